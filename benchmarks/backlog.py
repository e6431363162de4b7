"""The daemon under a long queue that never stops changing."""

import contextlib
import os
import signal
import statistics
import time
from collections.abc import Iterator, Sequence

from controller import KINDS, POLICIES, fund, occupy
from harness import Cluster, running_cluster, wait_until
from rig import USUAL_SCHEDULING, Row, cpu_seconds, memory, shapes_site, timed

# These admit jobs while the daemon is paused, so that the controller has the same work.
POOLS = '[pools.cpu]\nwhen_spent = "deprioritize"\n[pools.gpu]\nwhen_spent = "deprioritize"\n'
WINDOW = 30  # the interval of Slurm's backfill
PAIRS = 4  # of windows, with the daemon and without: slurmctld's own time varies by a fifth


def queue_up(cluster: Cluster, jobs: int) -> None:
    """An update makes each member of an array a job of its own, far sooner than sbatch could."""
    for kind in KINDS:
        members = jobs // len(KINDS)
        array = cluster.submit(f"{kind} --array=1-{members}")
        for first in range(1, members, 2000):
            cluster.run(f"scontrol update job={array}_[{first}-{min(first + 1999, members - 1)}] "
                        "Comment=apart")


def is_ranked(cluster: Cluster) -> bool:
    def updates() -> list[str]:
        return [line for line in cluster.lines("sdiag") if "REQUEST_UPDATE_JOB" in line]
    before = updates()
    time.sleep(5)
    return updates() == before


def cost_of_window(clusters: list[Cluster]) -> list[dict[str, float]]:
    """Two jobs a second come and go. Returns the CPU time that each daemon took meanwhile."""
    def taken() -> list[dict[str, float]]:
        return [{name: cpu_seconds(cluster, name) for name in ("mortised", "slurmctld")}
                for cluster in clusters]
    before, start = taken(), time.monotonic()
    for tick in range(2 * WINDOW):
        time.sleep(max(0.0, start + tick / 2 - time.monotonic()))
        for cluster in clusters:
            cluster.run(f"scancel {cluster.submit(KINDS[tick % len(KINDS)])}")
    return [{name: now[name] - then[name] for name in now} for now, then in zip(taken(), before)]


def cost_while_paused(clusters: list[Cluster]) -> dict[str, float]:
    """Of the last cluster."""
    daemon = clusters[-1].pid_of("mortised")
    os.kill(daemon, signal.SIGSTOP)
    try:
        return cost_of_window(clusters)[-1]
    finally:
        os.kill(daemon, signal.SIGCONT)
        time.sleep(3)  # it asks at once, which is none of the next window's work


def mean(windows: Sequence[dict[str, float]], daemon: str) -> float:
    return statistics.mean(window[daemon] for window in windows)


def measure(scale: float) -> Iterator[Row]:
    sizes = [round(5000 * scale), round(50_000 * scale)]
    with contextlib.ExitStack() as stack:
        site = shapes_site(f"{POLICIES['kept cores']}\n{POOLS}")
        clusters = [stack.enter_context(running_cluster(site)) for _ in sizes]
        for cluster, jobs in zip(clusters, sizes):
            cluster.reconfigure(USUAL_SCHEDULING)
            fund(cluster)
            occupy(cluster)
            queue_up(cluster, jobs)
            wait_until(lambda: is_ranked(cluster), "the daemon is not done", 600)
        few, many, alone = zip(*((*cost_of_window(clusters), cost_while_paused(clusters))
                                 for _ in range(PAIRS)))
        least, most = (memory(cluster, "mortised", "VmHWM") / 1e6 for cluster in clusters)

    work = f"The daemon with {sizes[1]:,} waiting jobs"
    ours, beside = mean(many, "mortised"), mean(few, "mortised")
    yield timed(f"{work}: CPU time in {WINDOW} s", ours, f"{sizes[0]:,} jobs", beside, 12)
    yield Row(f"{work}: peak", most, f"{sizes[0]:,} jobs", least, 12, 200, "MB")
    ours, beside = mean(many, "slurmctld"), mean(alone, "slurmctld")
    yield timed(f"{work}: slurmctld's CPU time in {WINDOW} s", ours, "daemon paused", beside, 1.1)
