"""Node shapes, and a judge of allocations that shares no code with the plugin."""

import itertools
from dataclasses import dataclass
from math import ceil


@dataclass(frozen=True)
class Shape:
    name: str
    sockets: int
    cores: int
    threads: int = 1
    block_memory: int = 8192
    gpus: tuple = ()  # (type, socket), in the order of their indices
    count: int = 1
    parts: int = 1  # of these sockets make a real one
    os_cores: int = 0  # before the `cores` of each socket
    topology: str = ""  # a capture that stands for all the counts

    @property
    def nodes(self):
        return [f"{self.name}{number + 1}" for number in range(self.count)]

    @property
    def span(self):
        return self.os_cores + self.cores

    def place(self, socket):
        if self.parts == 1:
            return f"socket = {socket}"
        return f'cores = "{socket * self.span}-{(socket + 1) * self.span - 1}"'

    def entry(self):
        gpus = ", ".join(f'{{ type = "{kind}", {self.place(at)} }}' for kind, at in self.gpus)
        counts = (f"sockets = {self.sockets // self.parts}\n"
                  f"cores_per_socket = {self.span * self.parts}\n"
                  f"threads_per_core = {self.threads}\ngpus = [{gpus}]\n")
        aside = [at * self.span + n for at in range(self.sockets) for n in range(self.os_cores)]
        return (f'[[nodes]]\nnames = "{",".join(self.nodes)}"\nproperties = ["{self.name}"]\n'
                f'memory = "{self.block_memory * self.sockets}M"\n'
                + (f'topology = "{self.topology}"\n' if self.topology else counts)
                + f"os_cores = {aside}\n" * bool(aside))

    def sockets_of(self, holding):
        return {cpu // (self.span * self.threads) for cpu in holding.cpus}

    def holds(self, sockets, need):
        """Whether these very blocks are enough for one node's part of a job."""
        threads = 1 if need.one_thread else self.threads
        gpus = [1 for kind, socket in self.gpus if socket in sockets and need.type in ("", kind)]
        return (need.cpus <= len(sockets) * self.cores * threads and need.gpus <= len(gpus)
                and need.memory_on(self) <= len(sockets) * self.block_memory)

    def has_room(self, free, blocks, need):
        return any(self.holds(chosen, need) for chosen in itertools.combinations(free, blocks))


@dataclass(frozen=True)
class Need:
    """What a job wants on each of its nodes."""
    cpus: int = 1
    gpus: int = 0
    type: str = ""
    memory: int = 0
    one_thread: bool = False
    memory_by_cpu: bool = False

    def memory_on(self, shape):
        """Slurm gives --mem-per-cpu to every thread of a job's cores."""
        if not self.memory_by_cpu or self.one_thread:
            return self.memory
        return self.memory // self.cpus * ceil(self.cpus / shape.threads) * shape.threads

    @property
    def gres(self):
        return f"{self.type}:{self.gpus}".lstrip(":")


def gpus(kind, *sockets):
    return tuple((kind, socket) for socket in sockets)


def site_of(shapes, share="blocks", keys=""):
    return ("".join(shape.entry() for shape in shapes)
            + f'[[queues]]\nname = "batch"\nshare = "{share}"\n{keys}')


def misplacements(shape, holding, blocks, need):
    """The ways in which one node's part of an allocation breaks the promise of blocks."""
    sockets = shape.sockets_of(holding)
    held = [shape.gpus[index] for index in holding.gpus]
    faults = {
        "spread job": len(sockets) > blocks,
        "part of a block": len(holding.cpus) < blocks * shape.cores * shape.threads,
        "system's core": any(cpu // shape.threads % shape.span < shape.os_cores
                             for cpu in holding.cpus),
        "foreign device": any(socket not in sockets for _, socket in held),
        "wrong devices": len(held) != need.gpus or any(need.type not in ("", k) for k, _ in held),
        "too small": not shape.holds(sockets, need) or holding.memory < need.memory_on(shape),
        "neighbour's memory": holding.memory > len(sockets) * shape.block_memory,
    }
    return [fault for fault, found in faults.items() if found]
