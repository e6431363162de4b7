"""The fill test of a production trace: the share of GPUs that jobs get when none ever ends."""

import csv
import random
import statistics
from collections.abc import Iterator
from math import ceil

from harness import Cluster, Job, running_cluster, shared_data

MIXES = ("default", "multigpu50")
SEEDS = (1, 2, 3)
Entry = dict[str, str]


def read(name: str) -> list[Entry]:
    with shared_data(f"traces/{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def size_of(node: Entry) -> tuple[int, int, int]:
    """Cores, MiB and GPUs."""
    return int(node["cpu_milli"]) // 1000, int(node["memory_mib"]), int(node["gpu"])


class Fleet:
    """Every so many nodes by size, with half of its GPUs on each of two sockets."""

    def __init__(self, every: int = 50) -> None:
        sizes = sorted(map(size_of, read("openb_node_list_gpu_node")))[every // 2::every]
        self.sizes = {f"n{number}": size for number, size in enumerate(sizes)}
        self.gpus = sum(gpus for _, _, gpus in sizes)

    def site(self, policy: str) -> str:
        text = ""
        for name, (cores, memory, gpus) in self.sizes.items():
            devices = ", ".join(f'{{ type = "a", socket = {2 * at // gpus} }}'
                                for at in range(gpus))
            text += (f'[[nodes]]\nnames = "{name}"\nsockets = 2\ncores_per_socket = {cores // 2}\n'
                     f'memory = "{memory}M"\ngpus = [{devices}]\n')
        return f'{text}[[queues]]\nname = "all"\n{policy}\n'

    def is_misplaced(self, job: Job) -> bool:
        """It has a core off its GPUs' sockets, although those have enough."""
        ((node, part),) = job.holdings.items()
        cores, _, gpus = self.sizes[node]
        own = {2 * gpu // gpus for gpu in part.gpus}
        return (len(part.cpus) <= len(own) * cores // 2
                and not {2 * cpu // cores for cpu in part.cpus} <= own)

    def fill(self, cluster: Cluster, pods: list[Entry], seed: int) -> tuple[float, int]:
        """The percentage of GPUs in use, and the count of misplaced jobs."""
        rng = random.Random(seed)
        asked, jobs = 0, []
        while asked < self.gpus:
            pod = rng.choice(pods)
            gpus = int(pod["num_gpu"])
            asked += gpus
            options = (f"-N1 -c{max(1, ceil(int(pod['cpu_milli']) / 1000))} "
                       f"--mem={max(1, int(pod['memory_mib']))}"
                       + f" --gres=gpu:{gpus}" * bool(gpus))
            if job := cluster.allocate(options, may_be_refused=True):
                jobs.append(job)
        cluster.clear()
        used = sum(len(part.gpus) for job in jobs for part in job.holdings.values())
        return 100 * used / self.gpus, sum(map(self.is_misplaced, jobs))


HEAD = ("| Queue | GPUs used, % | Misplaced jobs | With more jobs of several GPUs, % "
        "| Misplaced jobs |\n|---|--:|--:|--:|--:|")


def measure(_scale: float) -> Iterator[str]:
    fleet = Fleet()
    pods = {mix: read(f"openb_pod_list_{mix}") for mix in MIXES}

    def outcomes(policy: str) -> dict[str, tuple[float, int]]:
        with running_cluster(fleet.site(policy)) as cluster:
            runs = {mix: [fleet.fill(cluster, pods[mix], seed) for seed in SEEDS] for mix in MIXES}
        return {mix: (statistics.mean(use for use, _ in seeds), sum(count for _, count in seeds))
                for mix, seeds in runs.items()}

    for policy in ("", 'share = "blocks"', 'block = "device"', "near = true"):
        cells = [f"{use:.1f} | {misplaced}" for use, misplaced in outcomes(policy).values()]
        yield f"| {f'`{policy}`' if policy else 'Plain'} | {' | '.join(cells)} |"
