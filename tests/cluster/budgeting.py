"""Projects on a cluster with budgets, and a reading of sacct that shares no code with Mortise."""

import itertools
import json
import os
import pwd
import re
from collections import Counter
from datetime import datetime
from fractions import Fraction

import pytest

from harness import EXAMPLES, wait_until

BUDGETS = EXAMPLES / "budgets.toml"
GPU = "--gres=gpu:1"
ME = pwd.getpwuid(os.geteuid()).pw_name
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
numbers = itertools.count(1)


def exact(units):
    """A figure of the JSON, as the fraction that the ledger keeps."""
    return Fraction(round(units * 3_600_000), 3_600_000)


def report(cluster, command, **options):
    return json.loads(cluster.run(f"mortise {command} --json", **options).stdout)


def failure(cluster, command, **options):
    result = cluster.run(command, check=False, **options)
    assert result.returncode != 0, f"{command} succeeded: {result.stdout}"
    return result.stderr


def await_in_controller(cluster, selection, text):
    """sacctmgr returns before slurmctld has applied its change."""
    wait_until(lambda: text in cluster.run(f"scontrol show assoc_mgr {selection}").stdout,
               f"slurmctld has no {text} among {selection}")


def runs_in_sacct(cluster, selection=""):
    """Each run that has ended, as (job, project, seconds, allocated resources)."""
    runs = []
    for line in cluster.lines("sacct -nPXDa -S 2020-01-01 -o JobID,Account,NodeList,Submit,Start,"
                              f"End,Suspended,TimelimitRaw,AllocTRES {selection}"):
        job, project, nodes, submit, start, end, suspended, limit, tres = line.split("|")
        if not project:  # its end has overtaken its start on the way to slurmdbd
            continue
        if tres and nodes != "None assigned" and start[0].isdigit() and end[0].isdigit():
            time = datetime.fromisoformat(end) - datetime.fromisoformat(max(submit, start))
            paused = sum(int(part) * 60**i for i, part in enumerate(suspended.split(":")[::-1]))
            seconds = min(max(int(time.total_seconds()) - paused, 0), int(limit) * 60)
            runs.append((job, project, seconds, dict(pair.split("=") for pair in tres.split(","))))
    return runs


def dues(runs):
    """By project and pool, at the default rates."""
    totals = {}
    for _, project, seconds, tres in runs:
        devices = {pool: tres[f"gres/{pool}"] for pool in ("gpu", "fpga") if f"gres/{pool}" in tres}
        for pool, count in (devices or {"cpu": tres["cpu"]}).items():
            amount = Fraction(int(count) * seconds, 3600)
            totals[project, pool] = totals.get((project, pool), 0) + amount
    return {budget: amount for budget, amount in totals.items() if amount}


def mend_crash(cluster):
    """A slurmctld that was killed launches some jobs twice, for which it drains their nodes."""
    for node in cluster.lines("sinfo -hN -t drain -o %N"):
        cluster.run(f"scontrol update node={node} state=resume", check=False)
    for job, reason in (line.split(maxsplit=1) for line in cluster.lines("squeue -h -o '%i %r'")):
        if "failed" in reason and "held" in reason:
            cluster.run(f"scancel {job}", check=False)


def await_books_after_crashes(cluster, runs=None):
    """Until the ledger equals sacct, but for the runs whose record a crash has cost slurmdbd. The
    audit must name those, and their jobs must have left a file in `ran`."""
    def differences():
        findings = report(cluster, "ledger audit", check=False)["findings"]
        unheard = set(re.findall(r"job (\d+), which ended at (.*), is charged, but slurmdbd has no",
                                 "\n".join(findings)))
        heard = Counter()
        for line in report(cluster, "balance"):
            heard[line["project"], line["pool"]] += exact(line["used"]) + exact(line["held"])
        for run in report(cluster, "statement --by job"):
            if (run["job"], run["end"]) in unheard:
                heard[run["project"], run["pool"]] -= exact(run["used"])
        heard.subtract(dues(runs() if runs else runs_in_sacct(cluster)))
        return [*(item for item in heard.items() if item[1]), *findings[len(unheard):],
                *(job for job, _ in unheard if not (cluster.folder / "ran" / job).exists())]

    wait_until(lambda: not differences(), differences, 120, pause=1)


def starts_in_sacct(cluster, project):
    """At each start of a run: its job, the seconds that ended runs had taken, and those running."""
    spans = [(job, *map(datetime.fromisoformat, times)) for job, *times in (
        line.split("|") for line in cluster.lines(
            f"sacct -nPXDa -S 2020-01-01 -A {project} -o JobID,Start,End"))
        if all(time[0].isdigit() for time in times)]
    return [(job, sum((end - start).total_seconds() for _, start, end in spans if end <= now),
             sum(start <= now < end for _, start, end in spans)) for job, now, _ in spans]


class Project:
    """A new Slurm account, with its grants."""

    def __init__(self, cluster, members=ME, parent=None, **grants):
        self.cluster = cluster
        self.name = f"project{next(numbers)}"
        above = parent.name if parent else "root"
        cluster.run(f"sacctmgr -i add account {self.name} parent={above}")
        cluster.run(f"sacctmgr -i add user {members} account={self.name}")
        self.grant(**grants)
        await_in_controller(cluster, f"flags=assoc accounts={self.name}",
                            f"UserName={members.split(',')[0]}(")

    def grant(self, terms="", **grants):
        for pool, amount in grants.items():
            self.cluster.run(f"mortise grant {self.name} {pool} {amount} {terms}")

    def figures(self, figure):
        """Those that are not zero, by pool."""
        lines = report(self.cluster, f"balance {self.name}")
        return {line["pool"]: line[figure] for line in lines if line[figure]}

    def await_figures(self, figure, deadline=60, **expected):
        wait_until(lambda: self.figures(figure) == pytest.approx(expected),
                   lambda: f"{figure} is {self.figures(figure)}, not {expected}", deadline)

    def states(self):
        """Of the jobs in `mortise holds`."""
        return {line["job"]: line["state"] for line in report(self.cluster, f"holds {self.name}")}

    def await_state(self, job, state):
        wait_until(lambda: self.states().get(str(job)) == state, self.states)

    def runs(self):
        return runs_in_sacct(self.cluster, f"-A {self.name}")

    def await_settlement(self, deadline=60):
        """Until nothing is held, and the ledger equals sacct. Returns what it has used."""
        def both():
            due = dues(self.runs())
            return ({pool: exact(used) for pool, used in self.figures("used").items()},
                    {pool: amount for (_, pool), amount in due.items()})

        def agree():
            used, due = both()
            return used == due

        wait_until(lambda: not self.figures("held") and agree(),
                   lambda: f"held {self.figures('held')}; ledger and sacct: {both()}; "
                   + self.cluster.run("mortise ledger audit", check=False).stdout, deadline)
        return self.figures("used")

    def submit(self, options="", *script, **run_options):
        return self.cluster.submit(f"-A {self.name} {options}", *script, **run_options)

    def start(self, options=""):
        return self.cluster.wait_for(self.submit(options), "RUNNING").id

    def finish(self, options="", seconds=2):
        job = self.submit(options, f"sleep {seconds}")
        self.cluster.output(job)
        return job

    def refusal(self, options):
        return self.cluster.refusal(f"-A {self.name} {options}")

    def estimate(self, options):
        answer = report(self.cluster, f"estimate -A {self.name} {options}")
        return {line["pool"]: line["cost"] for line in answer["pools"]}
