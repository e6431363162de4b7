"""The sites, set-ups and mixes of jobs that are replayed."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from harness import Cluster
from rig import make_stock

SECONDS = (3, 9)  # the shortest and the longest job


@dataclass(frozen=True)
class Order:
    arrival: float
    seconds: int
    cores: int
    gpus: int = 0
    image: int = 0

    @property
    def options(self) -> str:
        # Backfill needs limits that differ as the jobs do, and Slurm counts them in minutes.
        return (f"-c{self.cores} -t{self.seconds}" + f" --gres=gpu:{self.gpus}" * (self.gpus > 0)
                + f" --gres=fpga:arria10:1 --fpga-image={self.image}.gbs" * (self.image > 0))


@dataclass(frozen=True)
class Kind:
    at_once: float  # how many would run at a time if none had to wait
    cores: tuple[int, ...]
    gpus: int = 0
    images: int = 0


@dataclass(frozen=True)
class Setup:
    name: str
    edits: tuple[tuple[str, str], ...] | None = None  # of slurm.conf; None leaves Mortise on
    options_of: Callable[[Order], str] = lambda order: ""
    policy: str = ""  # in place of the example's blocks

    def apply(self, cluster: Cluster) -> None:
        if self.edits is not None:
            make_stock(cluster, *self.edits)


@dataclass(frozen=True)
class Mix:
    name: str
    kinds: tuple[Kind, ...]

    def orders(self, seed: int, span: float) -> list[Order]:
        """Each kind arrives at its own steady rate, at random moments."""
        rng = random.Random(seed)
        return sorted((Order(rng.uniform(0, span), rng.randint(*SECONDS), rng.choice(kind.cores),
                             kind.gpus, rng.randint(1, kind.images) if kind.images else 0)
                       for kind in self.kinds
                       for _ in range(round(kind.at_once * span / (sum(SECONDS) / 2)))),
                      key=lambda order: order.arrival)


@dataclass(frozen=True)
class Site:
    example: str
    cores: int
    devices: int
    setups: tuple[Setup, ...]
    mixes: tuple[Mix, ...]
    socket: int = 0  # its cores, where placement is judged


MORTISE = Setup("Mortise")
SITES = (
    Site("keep", 168, 16, (
        MORTISE, Setup("stock", ()),
        Setup("MaxCPUsPerNode",
              (("^PartitionName=all(.*)Default=YES(.*)",
                r"PartitionName=all\1Default=YES\2 MaxCPUsPerNode=10\nPartitionName=gpu\1\2"),),
              lambda order: "-p gpu" * order.gpus)),
         (Mix("CPU backlog", (Kind(60, (2, 4, 6)), Kind(15, (1,), 1))),
          Mix("GPU backlog", (Kind(40, (2, 4, 6)), Kind(26, (1,), 1))),
          Mix("few GPU jobs", (Kind(60, (2, 4, 6)), Kind(2, (1,), 1))))),
    Site("blocks", 200, 20, (
        MORTISE, Setup("near", policy="near = true"),
        Setup("CR_Core", ((" SelectTypeParameters=CR_Socket_Memory.*", " DefMemPerCPU=3000"),)),
        Setup("CR_Socket, binding",
              ((" SelectTypeParameters=CR_Socket_Memory.*",
                " SelectTypeParameters=CR_Socket_Memory DefMemPerCPU=3000"),),
              lambda order: "--gres-flags=enforce-binding" * order.gpus)),
         (Mix("socket-sized jobs", (Kind(6, (8, 10)), Kind(18, (6, 8, 10), 1))),
          Mix("small jobs", (Kind(24, (1, 2, 4)), Kind(16, (2, 4), 1)))), socket=10),
    Site("fpga", 36, 4, (MORTISE, Setup("no steering", ())),
         (Mix("2 images", (Kind(2.5, (1,), images=2),)),
          Mix("6 images", (Kind(2.5, (1,), images=6),)))),
)
