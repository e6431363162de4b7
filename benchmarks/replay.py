"""Real jobs on the example sites, under each set-up at the same time."""

import contextlib
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from harness import EXAMPLES, Cluster, Job, running_cluster
from images import gbs
from workloads import SITES, Mix, Order, Setup, Site

WARM_UP = 6
SPAN = 26


@dataclass(frozen=True)
class Outcome:
    """Of one set-up, mix and seed. Use is a percentage, and counts only what jobs asked for."""
    site: str
    mix: str
    setup: str
    device_use: float
    core_use: float
    cpu_wait: float | None
    device_wait: float | None
    misplaced: int | None
    loads: int | None


def is_misplaced(job: Job, socket: int) -> bool:
    """Every job fits one socket, and a GPU has the number of its own."""
    return any(len({cpu // socket for cpu in part.cpus} | part.gpus) > 1
               for part in job.holdings.values())


def count_loads(cluster: Cluster) -> int:
    return sum(log.read_text().count("fpgaconf") for log in cluster.state.glob("dev/*/tools.log"))


def play(cluster: Cluster, site: Site, setup: Setup, mix: Mix, seed: int) -> Outcome:
    orders = mix.orders(seed, SPAN)
    loads, zero = count_loads(cluster), time.time()
    ids: list[int] = []
    misplaced: set[int] = set()
    looks = [float(second) for second in range(2, SPAN + 1, 2)]  # which no job is too short for
    events: list[tuple[float, Order | None]] = [(order.arrival, order) for order in orders]
    for moment, order in sorted(events + [(look, None) for look in looks], key=lambda e: e[0]):
        time.sleep(max(0.0, zero + moment - time.time()))
        if order is not None:
            ids.append(cluster.submit(f"{order.options} {setup.options_of(order)} -o %j.start",
                                      f"date +%s.%N; exec sleep {order.seconds}"))
        elif site.socket:
            misplaced |= {job.id for job in cluster.jobs().values()
                          if job.state == "RUNNING" and is_misplaced(job, site.socket)}
    cluster.run("scancel --state=pending")
    cluster.clear()

    def start_of(job: int) -> float:
        """A job that still waits at the end has waited until then."""
        file = cluster.folder / f"{job}.start"
        stamps = [word for word in file.read_text().split()[:1] if word[0].isdigit()
                  ] if file.exists() else []
        return min(float(stamps[0]) - zero, SPAN) if stamps else SPAN

    runs = list(zip(orders, map(start_of, ids)))
    parts = [(order, max(0.0, min(start + order.seconds, SPAN) - max(start, WARM_UP))
              / (SPAN - WARM_UP)) for order, start in runs]

    def wait(with_device: bool) -> float | None:
        waits = [start - order.arrival for order, start in runs
                 if bool(order.gpus or order.image) == with_device]
        return statistics.mean(waits) if waits else None

    return Outcome(
        site.example, mix.name, setup.name,
        100 * sum(part for order, part in parts if order.gpus or order.image) / site.devices,
        100 * sum(order.cores * part for order, part in parts) / site.cores,
        wait(False), wait(True), len(misplaced) if site.socket else None,
        count_loads(cluster) - loads if orders[0].image else None)


def replay(seeds: int) -> Iterator[Outcome]:
    for site in SITES:
        with contextlib.ExitStack() as stack:
            text = (EXAMPLES / f"{site.example}.toml").read_text()
            clusters = [stack.enter_context(running_cluster(
                text.replace('share = "blocks"', setup.policy) if setup.policy else text))
                for setup in site.setups]
            for cluster, setup in zip(clusters, site.setups):
                setup.apply(cluster)
                for image in range(1, 7):
                    (cluster.folder / f"{image}.gbs").write_bytes(gbs(afu=str(image) * 32))
            pool = stack.enter_context(ThreadPoolExecutor(len(clusters)))
            for mix in site.mixes:
                for seed in range(1, seeds + 1):
                    players = [pool.submit(play, cluster, site, setup, mix, seed)
                               for cluster, setup in zip(clusters, site.setups)]
                    yield from (player.result() for player in players)
