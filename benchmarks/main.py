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
    "simulate": replay.speed}
FILL: Parts = {"fill": fill.measure}
GAINS: Parts = {"trace": replay.trace, "mixes": replay.mixes}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*PARTS, *FILL, *GAINS], metavar="PART",
                        default=[*PARTS, *FILL, *GAINS], help="among %(choices)s")
    parser.add_argument("--scale", type=float, default=1, help="of the counts of jobs and runs")
    options = parser.parse_args()

    last_head = ""
    for usual_head, parts in (("", PARTS), (fill.HEAD, FILL), (replay.HEAD, GAINS)):
        for measure in (measure for name, measure in parts.items() if name in options.only):
            for row in measure(options.scale):
                head = row.head if isinstance(row, Row) else usual_head
                print(row if head == last_head else f"\n{head}\n{row}", flush=True)
                last_head = head


if __name__ == "__main__":
    main()
