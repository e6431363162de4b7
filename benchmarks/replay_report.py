"""The outcomes of the replay, as a table and as a plot."""

import statistics
from pathlib import Path

from matplotlib.figure import Figure

from replay import Outcome

COLUMNS = {"device_use": "Device time used, %", "core_use": "Core time used, %",
           "cpu_wait": "Wait of CPU jobs, s", "device_wait": "Wait of device jobs, s",
           "misplaced": "Misplaced jobs", "loads": "Image loads"}


def by_case(outcomes: list[Outcome]) -> dict[tuple[str, str], list[Outcome]]:
    cases: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in outcomes:
        cases.setdefault((f"{outcome.site}: {outcome.mix}", outcome.setup), []).append(outcome)
    return cases


def figures(seeds: list[Outcome], column: str) -> list[float]:
    return [figure for seed in seeds if (figure := getattr(seed, column)) is not None]


def table(outcomes: list[Outcome]) -> str:
    rows = [["Site and mix", "Set-up", *COLUMNS.values()], ["---"] * (2 + len(COLUMNS))]
    for case, seeds in by_case(outcomes).items():
        columns = (figures(seeds, column) for column in COLUMNS)
        rows.append([*case, *(f"{statistics.mean(one):.1f}" if one else "" for one in columns)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def plot(outcomes: list[Outcome], file: Path) -> None:
    """A bar for each mean, and a dot for each seed."""
    cases = by_case(outcomes)
    mixes = list(dict.fromkeys(mix for mix, _ in cases))
    places = [row + 0.7 * mixes.index(mix) for row, (mix, _) in enumerate(cases)]
    figure = Figure(figsize=(11, 6), layout="constrained")
    columns = ["device_use", "core_use", "device_wait", "misplaced", "loads"]
    panels = figure.subplots(1, len(columns), sharey=True)
    for panel, column in zip(panels, columns):
        for place, ((_, setup), seeds) in zip(places, cases.items()):
            if values := figures(seeds, column):
                panel.barh(place, statistics.mean(values),
                           color="#1f6fb2" if setup in ("Mortise", "near") else "#bbbbbb")
                panel.plot(values, [place] * len(values), "k.", markersize=4, clip_on=False)
        panel.set_title(COLUMNS[column], fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(places, [f"{mix} – {setup}" if setup == "Mortise" else setup
                                  for mix, setup in cases])
    panels[0].invert_yaxis()
    figure.savefig(file, dpi=90)
