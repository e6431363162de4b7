"""Seeded streams of random jobs and cancellations, judged from Slurm's record of each job."""

import collections
import random
import time
from dataclasses import dataclass

from harness import DEADLINE, slurm_release
from shapes import Need, misplacements

JOBS_PER_ROUND = 25
MOST_WAITING = 20


@dataclass
class Order:
    options: str
    need: Need
    blocks: int
    nodes: int
    shapes: list  # those that its --constraint allows


def gpus_by_socket(shape, need):
    return {sum(socket == at and need.type in ("", kind) for kind, at in shape.gpus)
            for socket in range(shape.sockets)}


def is_exempt(shape, blocks, need):
    """The documented limit: Slurm cannot always tie GPUs to some of a node's unequal sockets."""
    return need.gpus > 0 and 1 < blocks < shape.sockets and len(gpus_by_socket(shape, need)) > 1


def may_be_left_out(shape, order):
    """The other one: from 25.11 on, a block with several GPUs is sought either on nodes of one
    socket or on those where a socket has too few."""
    def has_too_few(other):
        return any(0 < count < order.need.gpus for count in gpus_by_socket(other, order.need))
    able = [s for s in order.shapes if s.has_room(range(s.sockets), order.blocks, order.need)]
    return (slurm_release() >= (25, 11) and order.blocks == 1
            and any(s.sockets == 1 for s in able) and any(map(has_too_few, able))
            and (shape.sockets == 1 or has_too_few(shape)))


def spell(rng, need, nodes):
    """One of the many ways to ask for the same thing."""
    tasks = rng.choice([n for n in range(1, need.cpus + 1) if need.cpus % n == 0])
    options = [f"-N{nodes}", rng.choice([f"-n{tasks * nodes}", f"--ntasks-per-node={tasks}"]),
               f"-c{need.cpus // tasks}"]
    if need.gpus:
        kind = f"{need.type}:" if need.type else ""
        spellings = [f"--gres=gpu:{need.gres}", f"--gpus-per-node={need.gres}",
                     f"--gpus={kind}{need.gpus * nodes}"]
        if need.gpus % tasks == 0:
            spellings.append(f"--gpus-per-task={kind}{need.gpus // tasks}")
        options.append(rng.choice(spellings))
    if need.memory:
        options.append(f"--mem-per-cpu={need.memory // need.cpus}" if need.memory_by_cpu
                       else f"--mem={need.memory}")
    if need.one_thread:
        by_task = tasks == need.cpus and rng.random() < 0.5
        options.append("--ntasks-per-core=1" if by_task else "--threads-per-core=1")
    if rng.random() < 0.1:
        options.append("--distribution=block:block")
    return options


def random_order(rng, shapes, with_blocks_option):
    """Sized for some blocks of one shape, so that large and small nodes both get work."""
    while True:
        model = rng.choice(shapes)
        size = rng.choice([1, 1, 1, 2, 2, rng.randint(1, model.sockets)])
        cpus = rng.randint(1, size * model.cores * model.threads)
        count = rng.randint(0, min(len(model.gpus), 2 * size))
        need = Need(cpus, count, rng.choice(model.gpus)[0] if count and rng.random() < 0.3 else "",
                    cpus * rng.randint(1, size * model.block_memory // cpus) * rng.randint(0, 1),
                    rng.random() < 0.1, rng.random() < 0.5)
        nodes = 2 if rng.random() < 0.1 else 1
        options = spell(rng, need, nodes)
        allowed = shapes
        if rng.random() < 0.2:
            allowed = [model]
            options.append(f"-C {model.name}")
        sizes = range(1, 17)
        if with_blocks_option and rng.random() < 0.4:
            sizes = [size]
            options.append(f"--blocks={size}")
        for blocks in sizes:
            able = [s for s in allowed if s.has_room(range(s.sockets), blocks, need)]
            memory = max((need.memory_on(s) for s in able), default=0)  # one amount for all nodes
            roomy = [s for s in able if blocks * s.block_memory >= memory]
            if sum(s.count for s in roomy if not is_exempt(s, blocks, need)) >= nodes:
                return Order(" ".join(options), need, blocks, nodes, roomy)
            if sum(s.count for s in able) >= nodes:
                break


class Stream:
    def __init__(self, cluster, shapes, seed, with_plugin=True):
        self.cluster = cluster
        self.shapes = shapes
        self.shape_of = {node: shape for shape in shapes for node in shape.nodes}
        self.rng = random.Random(seed)
        self.with_plugin = with_plugin
        self.orders = {}
        self.ran = set()
        self.faults = collections.defaultdict(dict)

    def report(self, fault, job, remark=""):
        self.faults[fault][job.id] = f"{self.orders[job.id].options} got {job.holdings} {remark}"

    def audit(self, running):
        """Judges every allocation, and returns each node's free sockets."""
        free = {node: set(range(shape.sockets)) for node, shape in self.shape_of.items()}
        for job in running:
            self.ran.add(job.id)
            order = self.orders[job.id]
            if len(job.holdings) != order.nodes:
                self.report("wrong node count", job)
            for node, holding in job.holdings.items():
                shape = self.shape_of[node]
                for fault in misplacements(shape, holding, order.blocks, order.need):
                    self.report(fault, job)
                if not shape.sockets_of(holding) <= free[node]:
                    self.report("shared block", job)
                free[node] -= shape.sockets_of(holding)
        return free

    def could_start(self, order, free):
        return order.nodes <= sum(
            shape.has_room(free[node], order.blocks, order.need)
            for shape in order.shapes
            if not is_exempt(shape, order.blocks, order.need) and not may_be_left_out(shape, order)
            for node in shape.nodes)

    def settle(self, deadline):
        """Waits until no waiting job fits free blocks. Returns the running and the waiting."""
        end = time.monotonic() + deadline
        while True:
            jobs = self.cluster.jobs().values()
            running = [job for job in jobs if job.state == "RUNNING"]
            waiting = [job for job in jobs if job.state == "PENDING"]
            free = self.audit(running)
            needless = [job for job in waiting if self.could_start(self.orders[job.id], free)]
            if not needless or time.monotonic() > end:
                for job in needless:
                    self.report("needless wait", job, self.cluster.run("sinfo -h -R").stdout)
                return running, waiting
            time.sleep(0.2)

    def play(self, count, deadline=DEADLINE):
        while len(self.orders) < count and not (self.with_plugin and self.faults):
            for _ in range(JOBS_PER_ROUND):
                order = random_order(self.rng, self.shapes, self.with_plugin)
                job_id = self.cluster.submit(order.options, check=self.with_plugin)
                self.orders[job_id] = order
            running, waiting = self.settle(deadline)
            # The waiting go first, so that none can start and end without being seen.
            for jobs, kept in ((waiting, MOST_WAITING), (running, len(running) // 3)):
                ids = sorted(job.id for job in jobs)
                if doomed := random.Random(len(self.orders)).sample(ids, max(len(ids) - kept, 0)):
                    self.cluster.cancel(*doomed)
        self.settle(deadline)
