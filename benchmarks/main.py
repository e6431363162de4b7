"""Measures Mortise beside stock Slurm, and prints the tables of docs/performance.md."""

import argparse
from collections.abc import Callable, Iterator

import backlog
import books
import commands
import controller
import fill
import replay
from rig import Row

Parts = dict[str, Callable[[float], Iterator[object]]]
PARTS: Parts = {
    "commands": commands.measure, "submissions": controller.submissions,
    "job-submit": controller.time_inside, "launch": controller.launch,
    "funds": controller.funded_start, "growth": controller.growth, "daemon": backlog.measure,
    "balance": books.balance, "tree": books.tree, "statement": books.statement,
    "fill": fill.measure, "simulate": replay.speed}
GAINS: Parts = {"trace": replay.trace, "mixes": replay.mixes}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*PARTS, *GAINS], metavar="PART",
                        default=[*PARTS, *GAINS], help="among %(choices)s")
    parser.add_argument("--scale", type=float, default=1, help="of the counts of jobs and runs")
    options = parser.parse_args()

    for head, parts in ((Row.HEAD, PARTS), (replay.HEAD, GAINS)):
        if chosen := [measure for name, measure in parts.items() if name in options.only]:
            print(f"\n{head}")
            for measure in chosen:
                for row in measure(options.scale):
                    print(row, flush=True)


if __name__ == "__main__":
    main()
