"""Histories for `mortise simulate`, as sacct would print them."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from fill import Fleet, read

HOUR = 3600
DAY = 24 * HOUR
# Users ask for more time than they need, and in round figures.
LIMITS = (HOUR, 4 * HOUR, 12 * HOUR, DAY, 2 * DAY, 4 * DAY)


@dataclass(frozen=True)
class PastJob:
    arrival: float
    seconds: float
    cores: int
    gpus: int = 0
    memory: int = 0
    borrows: bool = False


def as_sacct(jobs: Iterable[PastJob], span: float, partition: Callable[[PastJob], str]) -> str:
    """No job has waited, and those that outlast `span` still run."""
    def moment(seconds: float) -> str:
        return (datetime(2026, 4, 1) + timedelta(seconds=round(seconds))).isoformat()

    lines = ["JobID|Account|Partition|Submit|Start|End|TimelimitRaw|ReqTRES"]
    for number, job in enumerate(jobs, 1):
        limit = next((limit for limit in LIMITS if limit >= 1.5 * job.seconds), LIMITS[-1])
        resources = (f"cpu={job.cores}" + f",gres/gpu={job.gpus}" * (job.gpus > 0)
                     + f",mem={job.memory}M" * (job.memory > 0) + ",node=1")
        end = job.arrival + job.seconds
        lines.append(f"{number}|p{number % 4}|{partition(job)}|{moment(job.arrival)}|"
                     f"{moment(job.arrival)}|{moment(end) if end < span else 'Unknown'}|"
                     f"{limit // 60}|{resources}")
    return "\n".join(lines) + "\n"


def from_trace(fleet: Fleet, count: int, span: float, load: float,
               longest: float = LIMITS[-1]) -> list[PastJob]:
    """Jobs drawn from the trace, which arrive at random. Their lengths are stretched, up to the
    longest, until they ask for that share of the GPU time."""
    rng = random.Random(1)
    pods = rng.choices([pod for pod in read("openb_pod_list_default") if pod["scheduled_time"]],
                       k=count)
    lengths = [max(1, int(pod["deletion_time"]) - int(pod["scheduled_time"])) for pod in pods]
    stretch = 1.0
    for _ in range(30):
        asked = sum(min(stretch * length, longest) * int(pod["num_gpu"])
                    for pod, length in zip(pods, lengths))
        stretch *= load * fleet.gpus * span / asked
    return sorted((PastJob(rng.uniform(0, span), min(stretch * length, longest),
                           max(1, ceil(int(pod["cpu_milli"]) / 1000)), int(pod["num_gpu"]),
                           max(1, int(pod["memory_mib"])))
                   for pod, length in zip(pods, lengths)), key=lambda job: job.arrival)


@dataclass(frozen=True)
class Kind:
    at_once: float  # how many would run at a time if none had to wait
    cores: tuple[int, ...]
    gpus: int = 0
    borrows: bool = False


def from_mix(kinds: Iterable[Kind], mean_length: float, span: float) -> list[PastJob]:
    """Each kind arrives at its own steady rate, at random moments."""
    rng = random.Random(1)
    return sorted((PastJob(rng.uniform(0, span), rng.uniform(0.5, 1.5) * mean_length,
                           rng.choice(kind.cores), kind.gpus, borrows=kind.borrows)
                   for kind in kinds for _ in range(round(kind.at_once * span / mean_length))),
                  key=lambda job: job.arrival)
