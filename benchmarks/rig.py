"""What the benchmarks share: stock and outsized clusters, ways to measure, and a row of results."""

import os
import random
import re
import shlex
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import Cluster

# The private cluster schedules far more eagerly than Slurm does by default.
USUAL_SCHEDULING = ("^SchedulerParameters=.*", "MaxJobCount=100000\nMaxArraySize=100000")
# Where cores are kept, it is the plugin that gives a job its default memory.
WITHOUT_PLUGINS = ("^(JobSubmitPlugins|CliFilterPlugins|PrEpPlugins)=.*", "DefMemPerCPU=100")


@dataclass(frozen=True)
class Row:
    """A cost beside its baseline's, so that less is always better."""
    work: str
    ours: float
    beside: str
    theirs: float
    most_ratio: float | None = None
    most: float | None = None
    unit: str = "ms"

    @property
    def head(self) -> str:
        return (f"| Work | Mortise, {self.unit} | Beside | Its {self.unit} | Ratio | Target |\n"
                "|---|--:|---|--:|--:|---|")

    def __str__(self) -> str:
        ratio = self.ours / self.theirs
        targets = [f"{text} ≤ {figure(bound)}" + ", **missed**" * (value > bound)
                   for text, value, bound in (("ratio", ratio, self.most_ratio),
                                              (self.unit, self.ours, self.most))
                   if bound is not None]
        return (f"| {self.work} | {figure(self.ours)} | {self.beside} | {figure(self.theirs)} | "
                f"{figure(ratio)} | {'; '.join(targets)} |")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def timed(work: str, ours: float, beside: str, theirs: float, most_ratio: float | None = None,
          most_ms: float | None = None) -> Row:
    """From seconds."""
    return Row(work, 1000 * ours, beside, 1000 * theirs, most_ratio, most_ms)


def faster(work: str, ours: float, other: str, theirs: float, speedup: float | None) -> Row:
    return timed(work, ours, other, theirs, 1 / speedup if speedup else None)


def make_stock(cluster: Cluster, *edits: tuple[str, str]) -> None:
    """Takes out all of Mortise but the plugin that keeps clients on loopback."""
    stack = cluster.state / "etc" / "plugstack.conf"
    stack.write_text(re.sub(".*spank_mortise.*\n", "", stack.read_text()))
    cluster.reconfigure(WITHOUT_PLUGINS, *edits)
    if (cluster.state / "daemon" / "pid").exists():
        cluster.end("mortised")


def shapes_site(queue: str) -> str:
    """Ten shapes, with a node of each."""
    return "".join(
        f'[[nodes]]\nnames = "s{shape}n1"\nsockets = 2\ncores_per_socket = {4 + shape}\n'
        'memory = "64GiB"\ngpus = [{ type = "a", socket = 0 }, { type = "a", socket = 1 }]\n'
        for shape in range(10)) + f'[[queues]]\nname = "all"\ndefault_walltime = "1h"\n{queue}\n'


def declare_nodes(cluster: Cluster, total: int, *edits: tuple[str, str]) -> None:
    """Gives a cluster of `shapes_site` more nodes of each shape, which are never started."""
    each = total // 10
    etc = cluster.state / "etc"
    # The controller's port is its own on 127.0.0.1 alone, so nothing answers these.
    port = (cluster.state / "run" / "port").read_text()
    lines = re.findall(r"^NodeName=s\dn1 (.*) NodeAddr=.* Port=\d+(.*)",
                       (etc / "slurm.conf").read_text(), re.MULTILINE)
    declared = "".join(
        f"NodeName=s{shape}n[2-{each}] {size} NodeAddr=127.0.0.3 Port={port}{devices}\n"
        for shape, (size, devices) in enumerate(lines))
    site = etc / "mortise.toml"
    site.write_text(re.sub(r"\b(s\dn)1\b", rf"\1[1-{each}]", site.read_text()))
    cluster.reconfigure(USUAL_SCHEDULING, (r"\A", "SlurmdTimeout=0\n"),
                        (r"^(PartitionName=all Nodes=)\S+", declared + r"\1ALL"), *edits)


def timer(cluster: Cluster, command: str) -> Callable[[], float]:
    """It times one run. posix_spawn adds less to that than the subprocess module would."""
    words = shlex.split(command)
    program = cluster.run(["sh", "-c", 'command -v "$0"', words[0]]).stdout.strip()
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]

    def once() -> float:
        start = time.perf_counter()
        child = os.posix_spawn(program, words, cluster.env, file_actions=quiet)
        if os.waitpid(child, 0)[1] != 0:
            raise RuntimeError(f"{command} failed: {cluster.run(command, check=False).stderr}")
        return time.perf_counter() - start
    return once


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Each round takes every measure once, in an order of its own."""
    order = random.Random(1)
    taken: list[list[float]] = [[] for _ in measures]
    for _ in range(rounds):
        for at in order.sample(range(len(measures)), len(measures)):
            taken[at].append(measures[at]())
    return [statistics.median(figures) for figures in taken]


def from_clients(cluster: Cluster, options: Sequence[str], count: int, clients: int = 8) -> float:
    """Submits jobs with each of the options in turn, and returns the seconds that it took."""
    script = cluster.folder / "job.sh"
    script.write_text("#!/bin/sh\ntrue\n")
    kinds = [timer(cluster, f"sbatch -o /dev/null {one} {script}") for one in options]
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        for job in [pool.submit(kinds[number % len(kinds)]) for number in range(count)]:
            job.result()
    return time.perf_counter() - start


def cpu_seconds(cluster: Cluster, daemon: str) -> float:
    fields = Path(f"/proc/{cluster.pid_of(daemon)}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory(cluster: Cluster, daemon: str, field: str) -> int:
    status = Path(f"/proc/{cluster.pid_of(daemon)}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024
