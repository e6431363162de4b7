"""Sites that keep cores, random requests for them, and a judge that shares no code with Mortise."""

from dataclasses import dataclass
from math import ceil

# An edit of slurm.conf. It matches on the releases that lack the setting, too.
NO_RESTRICTED_CORES = (r"( Gres=gpu\S*)( RestrictedCoresPerGPU=\d+)?", r"\1")
# Without the plugin, a job that names no memory would take all of a node's.
SOME_MEMORY = (r"^SelectType=", r"DefMemPerCPU=100\n\g<0>")


@dataclass
class Node:
    name: str
    sockets: int
    cores: int
    threads: int
    memory: int
    gpus: int = 0
    fpgas: int = 0

    @property
    def devices(self):
        return self.gpus + self.fpgas

    def toml(self):
        def entries(kind, count):
            return ", ".join(f'{{ type = "{kind}", socket = {index % self.sockets} }}'
                             for index in range(count))
        return (f'[[nodes]]\nnames = "{self.name}"\nsockets = {self.sockets}\n'
                f'cores_per_socket = {self.cores // self.sockets}\n'
                f'threads_per_core = {self.threads}\nmemory = "{self.memory}M"\n'
                f'gpus = [{entries("v100", self.gpus)}]\n'
                f'fpgas = [{entries("arria10", self.fpgas)}]\n')


@dataclass
class Ask:
    tasks: int
    cpus_per_task: int
    nodes: int = 0
    gpus: int = 0
    fpgas: int = 0
    memory: int = 0
    memory_per_cpu: int = 0

    def __str__(self):
        gres = ",".join(f"{name}:{count}" for name, count in
                        (("gpu", self.gpus), ("fpga", self.fpgas)) if count)
        options = {"ntasks": self.tasks, "cpus-per-task": self.cpus_per_task, "nodes": self.nodes,
                   "gres": gres, "mem": self.memory, "mem-per-cpu": self.memory_per_cpu}
        return " ".join(f"--{name}={value}" for name, value in options.items() if value)


@dataclass
class Site:
    nodes: list
    cores: int
    memory: int

    def toml(self):
        keep = f'keep = {{ cores = {self.cores}, memory = "{self.memory}M" }}'
        return "".join(node.toml() for node in self.nodes) + f'[[queues]]\nname = "all"\n{keep}\n'

    def room(self, node, ask):
        """The most tasks of the request that an empty node can hold beside what it keeps."""
        idle = node.devices - ask.gpus - ask.fpgas
        if ask.gpus > node.gpus or ask.fpgas > node.fpgas:
            return 0

        def holds(tasks):
            cores = ceil(tasks * ask.cpus_per_task / node.threads)
            memory = ask.memory or cores * node.threads * ask.memory_per_cpu
            return (cores <= node.cores - idle * self.cores
                    and memory <= node.memory - idle * self.memory)
        return sum(holds(tasks) for tasks in range(1, node.cores * node.threads + 1))

    def fits(self, ask):
        rooms = sorted(filter(None, (self.room(node, ask) for node in self.nodes)), reverse=True)
        return len(rooms) >= ask.nodes and sum(rooms[:ask.nodes or None]) >= ask.tasks

    def is_at_the_edge(self, ask):
        """The limit in docs/keep.md: it needs nearly all that several nodes have."""
        def short_room(node):
            own = (ask.gpus + ask.fpgas) * self.cores * node.threads
            return self.room(node, ask) - max(1, ceil(own / ask.cpus_per_task))
        rooms = sorted((max(0, short_room(node)) for node in self.nodes), reverse=True)
        one_node = ask.nodes <= 1 and any(self.room(n, ask) >= ask.tasks for n in self.nodes)
        return self.fits(ask) and not one_node and sum(rooms[:ask.nodes or None]) < ask.tasks

    def random_ask(self, rng):
        """Half of them are the largest of their kind that fits, or just too large."""
        ask = Ask(1, rng.choice([1, 1, 1, 2, 3, 5]), rng.choice([0, 0, 1, 1, 2, 3]),
                  rng.choice([0, 0, 0, 1, 1, 2]))
        if any(node.fpgas for node in self.nodes):
            ask.fpgas = rng.choice([0, 0, 0, 1])
        ask.memory, ask.memory_per_cpu = rng.choice(
            [(0, 0), (0, 0), (rng.randrange(1000, 64000), 0), (0, rng.randrange(100, 6000))])
        rooms = sorted((self.room(node, ask) for node in self.nodes), reverse=True)
        most = sum(rooms[:ask.nodes or None])
        ask.tasks = max(1, ask.nodes, rng.choice([most, most + 1, rng.randint(1, 8), 1]))
        return ask

    def random_options(self, rng):
        """Spellings whose fit the judge cannot foretell."""
        a, b = rng.randint(1, 4), rng.randint(1, 9)
        return rng.choice([
            f"--gpus={a}", f"--gpus={a} -n{a * b}", f"--gpus={a} --cpus-per-gpu={b}",
            f"--gpus={a} --mem-per-gpu={b * 7}G", f"-n{a} --gpus-per-task=1 -c{b}",
            f"--gpus={a} --ntasks-per-gpu={b}", f"-n{b * 3} --ntasks-per-node={b}",
            f"-n{a} --mincpus={b * 2}", f"-n{b * 4} -O", f"-N{a} -n{b * 5} -O -c{a}",
            f"-n{b} --ntasks-per-core=1", f"-n{b} -c{a} --threads-per-core=1",
            f"-n{b * 2} --hint=nomultithread --mem-per-cpu=3G", f"-N{a}-{a + 2} -n{b + a}",
            f"-n{b} --ntasks-per-socket={a}", "--exclusive", "--mem=0", "--exclusive=user",
            f"--exclusive --gres=gpu:{a}", f"--mem=0 --gpus={a}", f"-n{b} -m cyclic --spread-job",
            f"--sockets-per-node=2 --gpus-per-socket=1 -n{b}", f"-n{b * 3} --gres=gpu:v100:1"])

    def stranded(self, jobs):
        """A line for each node that has too little left for its idle devices."""
        faults = []
        for node in self.nodes:
            held = [job.holdings[node.name] for job in jobs if node.name in job.holdings]
            idle = node.devices - sum(len(part.gpus) + len(part.fpgas) for part in held)
            cores = node.cores - len({cpu // node.threads for part in held for cpu in part.cpus})
            memory = node.memory - sum(part.memory for part in held)
            if cores < idle * self.cores or memory < idle * self.memory:
                faults.append(f"{node.name} has {cores} cores and {memory}M for {idle} devices")
        return faults


SITES = {
    "plain": Site([Node("cpu1", 2, 8, 1, 32768), Node("gpu1", 2, 12, 1, 65536, 2),
                   Node("gpu2", 2, 14, 1, 65536, 2), Node("gpu3", 2, 20, 1, 65536, 2)], 1, 2048),
    "threads": Site([Node("cpu1", 2, 8, 2, 32768), Node("gpu1", 2, 12, 2, 65536, 2),
                     Node("gpu2", 2, 16, 2, 49152, 4), Node("gpu3", 2, 20, 2, 65536, 1)], 1, 4096),
    "mixed": Site([Node("cpu1", 1, 6, 1, 16384), Node("both1", 2, 12, 1, 65536, 2, 1),
                   Node("card1", 2, 16, 2, 32768, 0, 2), Node("gpu1", 2, 20, 1, 65536, 4),
                   Node("gpu2", 1, 8, 2, 65536, 1)], 2, 3000),
}
