"""What a site gains, by `mortise simulate`."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fill import Fleet
from harness import EXAMPLES, MORTISE, clean_environment, hosts, scratch_folder, slurm_release
from histories import DAY, HOUR, LIMITS, Kind, PastJob, as_sacct, from_mix, from_trace
from rig import Row, timed

Outcome = dict[str, Any]
Sizes = dict[str, tuple[int, int, int]]  # by node: cores, MiB and GPUs

HEAD = ("| History | Set-up | GPU time, % | Core time, % | Stranded GPU time, % "
        "| Wait of GPU jobs, min | Wait of CPU jobs, min | Misplaced | Refused |\n"
        + "|---" * 9 + "|")
SETTINGS = """ClusterName=bench
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,bf_interval=1,preempt_youngest_first
EnforcePartLimits=ANY
GresTypes=gpu
DefMemPerCPU=1000
"""
PREEMPTION = ("PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
              "PartitionName=low Nodes=ALL PriorityTier=0\n")
# Those of examples/keep.toml
KEEP_NODES: Sizes = {**{f"cpu{number}": (8, 32768, 0) for number in range(1, 6)},
                     **{f"gpu{number}": (cores, 65536, 2)
                        for number, cores in enumerate((12, 12, 14, 16, 16, 18, 20, 20), 1)}}
CPU_JOBS = (2, 4, 6)
KEEP_MIXES = {"CPU backlog": (Kind(60, CPU_JOBS), Kind(15, (1,), 1)),
              "GPU backlog": (Kind(40, CPU_JOBS), Kind(26, (1,), 1)),
              "Few GPU jobs": (Kind(60, CPU_JOBS), Kind(2, (1,), 1)),
              "Few GPU jobs, and a backlog that may borrow":
              (Kind(60, CPU_JOBS), Kind(2, (1,), 1), Kind(30, (1,), borrows=True))}
BLOCK_MIXES = {"Socket-sized jobs": (Kind(6, (8, 10)), Kind(18, (6, 8, 10), 1)),
               "Small jobs": (Kind(24, (1, 2, 4)), Kind(16, (2, 4), 1))}
SMALL_KEEP = 'keep = { cores = 3, memory = "8GiB" }'
MIX_SPAN = 10 * HOUR


def mortise(*words: object) -> str:
    return subprocess.run([MORTISE, *map(str, words)], env=clean_environment(), check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def written(file: Path, text: str) -> Path:
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    return file


@dataclass
class Trial:
    """One history on one set of nodes, each with half of its GPUs on either socket."""
    folder: Path
    sizes: Sizes
    jobs: list[PastJob]
    span: float

    @property
    def lends(self) -> bool:
        return any(job.borrows for job in self.jobs)

    def arguments(self, name: str, more: dict[str, str] | None = None,
                  partitions: dict[str, str] | None = None) -> list[object]:
        """`more` has settings by node, and `partitions` those of the CPU jobs."""
        nodes = "".join(f"NodeName={node} Sockets=2 CoresPerSocket={cores // 2} "
                        f"RealMemory={memory} Weight={1 + gpus} {f'Gres=gpu:a:{gpus}' * (gpus > 0)}"
                        f" {(more or {}).get(node, '')}\n"
                        for node, (cores, memory, gpus) in self.sizes.items())
        written(self.folder / name / "gres.conf", "".join(
            f"NodeName={node} Name=gpu Type=a File=/dev/nvidia{at} "
            f"Cores={2 * at // gpus * cores // 2}-{(2 * at // gpus + 1) * cores // 2 - 1}\n"
            for node, (cores, _, gpus) in self.sizes.items() for at in range(gpus)))
        conf = written(self.folder / name / "slurm.conf", "".join([
            SETTINGS, nodes, "PartitionName=all Nodes=ALL Default=YES\n", PREEMPTION * self.lends,
            *(f"PartitionName={name} {line}\n" for name, line in (partitions or {}).items())]))
        history = as_sacct(self.jobs, self.span, lambda job: (
            "low" if job.borrows
            else ",".join(partitions) if partitions and not job.gpus else "all"))
        return [written(self.folder / name / "history", history), "--conf", conf]

    def advice(self) -> str:
        return mortise("advise", *self.arguments("plain"), *self.plain_site())

    def plain_site(self) -> list[object]:
        return ["--site", written(self.folder / "plain.toml", self.lending() + "\n")]

    def lending(self) -> str:
        return '[[queues]]\nname = "low"\nborrow = true\n' * self.lends

    def with_keep(self, advice: str) -> list[Outcome]:
        site = written(self.folder / "keep.toml", "from_slurm = true\n" + self.lending() + advice)
        stock, kept = json.loads(
            mortise("simulate", *self.arguments("plain"), "--site", site, "--json"))
        return [stock, {**kept, "setup": "`keep`"}]

    def rivals(self, advice: str) -> dict[str, list[object]]:
        """The arguments for stock Slurm's own ways to keep as many cores."""
        kept = {node: int(cores) for names, cores in
                re.findall(r'names = "(.*)"\nkeep = { cores = (\d+)', advice)
                for node in hosts(names)}
        spare: dict[int, list[str]] = {}
        for node, (cores, _, gpus) in self.sizes.items():
            spare.setdefault(cores - gpus * kept.get(node, 0), []).append(node)
        rivals = {"MaxCPUsPerNode": self.arguments("most", partitions={
            f"c{cores}": f"Nodes={','.join(nodes)} MaxCPUsPerNode={cores}"
            for cores, nodes in spare.items()})}
        if slurm_release() >= (24, 5):
            rivals["RestrictedCoresPerGPU"] = self.arguments("restricted", {
                node: f"RestrictedCoresPerGPU={cores}" for node, cores in kept.items()})
        # Only a site file can say which jobs are borrowers.
        return {name: arguments + self.plain_site() * self.lends
                for name, arguments in rivals.items()}


def on_stock(name: str, arguments: list[object]) -> Outcome:
    return {**json.loads(mortise("simulate", *arguments, "--json"))[0], "setup": f"`{name}`"}


def rows(history: str, outcomes: list[Outcome]) -> str:
    return "\n".join(
        f"| {history * (one is outcomes[0])} | {one['setup']} | {one['device_use']:.1f} | "
        f"{one['core_use']:.1f} | {one['stranded']:.1f} | {one['device_wait_mean'] / 60:.0f} | "
        f"{one['cpu_wait_mean'] / 60:.0f} | {one['misplaced']} | {one['refused']} |"
        for one in outcomes)


def compared(trials: dict[str, Trial], advice: str) -> Iterator[str]:
    with ThreadPoolExecutor(2) as pool:
        rivals = [[pool.submit(on_stock, *rival) for rival in trial.rivals(advice).items()]
                  for trial in trials.values()]
    for (name, trial), others in zip(trials.items(), rivals):
        stock, kept = trial.with_keep(advice)
        yield rows(name, [stock, *(other.result() for other in others), kept])


def trace(scale: float) -> Iterator[str]:
    """The advice is for a week at the middle load. Without any, a small keep shows its cost."""
    fleet = Fleet(40)
    with scratch_folder() as folder:
        def trial(load: float, days: float) -> Trial:
            (own := folder / f"{load}-{days}").mkdir()
            return Trial(own, fleet.sizes,
                         from_trace(fleet, round(10_000 * days / 30), days * DAY, load), days * DAY)

        advice = trial(0.65, 7 * scale).advice()
        if "[[nodes]]" not in advice:
            yield f"| A week of the trace | {advice.strip('# ').split('.')[0]} |"
            advice = f'[[nodes]]\nnames = "{",".join(fleet.sizes)}"\n{SMALL_KEEP}\n'
        yield from compared({f"Trace, load {load:.0%}": trial(load, 30 * scale)
                             for load in (0.5, 0.65, 0.8)}, advice)


def mixes(scale: float) -> Iterator[str]:
    """The advice is for the CPU backlog."""
    span = MIX_SPAN * scale
    with scratch_folder() as folder:
        trials = {}
        for number, (name, kinds) in enumerate(KEEP_MIXES.items()):
            (own := folder / str(number)).mkdir()
            trials[name] = Trial(own, KEEP_NODES, from_mix(kinds, HOUR, span), span)
        yield from compared(trials, trials["CPU backlog"].advice())

        blocks = EXAMPLES / "blocks.toml"
        near = written(folder / "near.toml",
                       blocks.read_text().replace('share = "blocks"', "near = true"))
        for name, kinds in BLOCK_MIXES.items():
            history = written(folder / "history",
                              as_sacct(from_mix(kinds, HOUR, span), span, lambda job: "batch"))
            outcomes = json.loads(mortise("simulate", history, "--site", blocks, near, "--json"))
            yield rows(name, [{**one, "setup": setup} for one, setup in
                              zip(outcomes, ("stock Slurm", "blocks", "`near`"))])


def speed(scale: float) -> Iterator[Row]:
    """Stock Slurm and a keep, side by side, so the time is that of the slower. Each job costs in
    proportion to those that run beside it, and jobs of days take weeks to fill the nodes. So the
    short history and its tenfold have jobs of hours, with which both have one load."""
    fleet = Fleet(40)
    with scratch_folder() as folder:
        site = written(folder / "site.toml", fleet.site(SMALL_KEEP))

        def seconds(days: float, longest: float) -> float:
            jobs = from_trace(fleet, round(10_000 * days / 30), days * DAY, 0.65, longest)
            history = written(folder / "history", as_sacct(jobs, days * DAY, lambda job: "all"))
            start = time.perf_counter()
            mortise("simulate", history, "--site", site)
            return time.perf_counter() - start

        work = f"`mortise simulate` of {round(10_000 * scale):,} jobs on 30 nodes"
        yield timed(work, seconds(30 * scale, LIMITS[-1]), "a tenth, at a lower load",
                    seconds(3 * scale, LIMITS[-1]), 12, 600_000)
        yield timed(f"{work}, of 12 hours at most", seconds(30 * scale, 12 * HOUR),
                    "a tenth of them", seconds(3 * scale, 12 * HOUR), 12)
