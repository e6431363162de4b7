"""Measures Mortise beside stock Slurm, and prints the tables of docs/performance.md."""

import argparse

import backlog
import books
import commands
import controller
import fill
import replay_report
from harness import BUILD
from replay import replay
from rig import Row

PARTS = {"commands": commands.measure, "submissions": controller.submissions,
         "job-submit": controller.time_inside, "launch": controller.launch,
         "funds": controller.funded_start, "growth": controller.growth, "daemon": backlog.measure,
         "balance": books.balance, "tree": books.tree, "statement": books.statement,
         "fill": fill.measure}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "replay"], metavar="PART",
                        default=[*PARTS, "replay"], help="among %(choices)s")
    parser.add_argument("--scale", type=float, default=1, help="of the counts of jobs and runs")
    parser.add_argument("--seeds", type=int, default=3, help="of each mix in the replay")
    options = parser.parse_args()

    if chosen := [measure for name, measure in PARTS.items() if name in options.only]:
        print(Row.HEAD)
        for measure in chosen:
            for row in measure(options.scale):
                print(row, flush=True)
    if "replay" in options.only:
        outcomes = list(replay(options.seeds))
        picture = BUILD / "benchmarks" / "replay.png"
        replay_report.plot(outcomes, picture)
        print(f"\n{replay_report.table(outcomes)}\n\nThe plot is {picture}")


if __name__ == "__main__":
    main()
