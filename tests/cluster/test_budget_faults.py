"""The books, while daemons hang and die."""

import contextlib
import itertools
import os
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

from budgeting import (BUDGETS, GPU, Project, await_books_after_crashes, failure, mend_crash,
                       report, runs_in_sacct)
from harness import running_cluster, wait_until

SITE = BUDGETS
SEED = int(os.environ.get("MORTISE_SEED", 1))


def test_while_the_daemon_is_hung_or_down(cluster):
    project, broke = Project(cluster, cpu=100, gpu=10), Project(cluster)
    committed = project.submit(f"{GPU} --hold", "sleep 2")
    funded, hopeless = [], []
    for how in (signal.SIGSTOP, signal.SIGKILL):
        os.kill(cluster.pid_of("mortised"), how)
        funded += [project.submit(GPU, "true") for _ in range(4)]
        hopeless.append(broke.submit(GPU))
        failure(cluster, f"scontrol update job={committed} TimeLimit=600")
        project.finish("--gres=fpga:1")
    assert "does not answer" in failure(cluster, "mortise balance")
    cluster.run(f"scontrol release {committed}")
    cluster.output(committed)
    assert {cluster.job(job).state for job in funded} == {"PENDING"}
    cluster.run("mortise up")
    for job in funded:
        cluster.output(job)
    assert sorted(project.await_settlement()) == ["fpga", "gpu"]
    assert broke.states() == {str(job): "unfunded" for job in hopeless}


def test_a_daemon_that_wakes_keeps_no_hold_for_a_late_answer(cluster):
    project = Project(cluster, gpu=1)
    os.kill(cluster.pid_of("mortised"), signal.SIGSTOP)
    first, second = (project.submit(GPU) for _ in range(2))
    os.kill(cluster.pid_of("mortised"), signal.SIGCONT)
    cluster.wait_for(first, "RUNNING")
    project.await_figures("held", gpu=1)
    assert project.states()[str(second)] == "unfunded"


def test_restarts_under_eight_clients_refuse_no_job(cluster):
    project = Project(cluster, cpu=640)
    with ThreadPoolExecutor(8) as clients:
        jobs = [clients.submit(project.submit, "--hold") for _ in range(640)]
        for moment in (50, 300):
            jobs[moment].result()
            cluster.end("mortised")
            cluster.run("mortise up")
        assert len({job.result() for job in jobs}) == 640
    project.await_figures("held", 180, cpu=640)
    wait_until(lambda: set(cluster.lines("squeue -h -o %r")) == {"JobHeldUser"}, project.states)


def test_a_run_of_which_slurmdbd_never_hears_is_charged():
    """slurmctld loses the message, as when its queue for slurmdbd overflows."""
    with running_cluster(BUDGETS) as cluster:
        cluster.reconfigure((r"\A", "MinJobAge=15\n"))  # long enough for the daemon to see its end
        project = Project(cluster, cpu=100)
        cluster.end("slurmdbd")
        job = project.finish("-c12")
        seconds = int(cluster.job(job).fields["RunTime"][-2:])
        wait_until(lambda: not cluster.lines("squeue -h -t all"), "slurmctld keeps the job", 150)
        cluster.end("slurmctld")
        (messages,) = cluster.state.rglob("dbd.messages")
        messages.unlink()
        cluster.run("mortise up")
        project.await_figures("used", cpu=12 * seconds / 3600)
        assert project.runs() == [] and project.figures("held") == {}
        wait_until(lambda: "slurmdbd has no such run" in cluster.run(
            "mortise ledger audit", check=False).stdout, "the audit finds nothing")


def test_a_run_stays_held_while_slurmdbd_is_down(cluster):
    project = Project(cluster, cpu=100)
    cluster.end("slurmdbd")
    project.finish("-c16")
    wait_until(lambda: 0 < project.figures("held").get("cpu", 0) < 1, "its time is not held")
    project.grant(cpu=1)
    cluster.run("mortise up")
    assert list(project.await_settlement()) == ["cpu"]


def test_the_balance_predicts_admission_after_a_controller_crash(cluster):
    project = Project(cluster, gpu=4)
    project.start(GPU)
    kept = project.submit(f"{GPU} --hold")
    cluster.end("slurmctld")  # which saves those two
    cluster.run("mortise up")
    project.submit(f"{GPU} --hold")
    cluster.end("slurmctld", signal.SIGKILL)
    cluster.run("mortise up")
    jobs = cluster.lines("squeue -h -o %i")
    assert str(kept) in jobs
    project.await_figures("held", gpu=len(jobs))
    minutes = round(project.figures("available")["gpu"] * 60)
    assert [report(cluster, f"estimate -A {project.name} {GPU} -t{limit}")["waits"]
            for limit in (minutes, minutes + 1)] == [False, True]


def test_a_job_that_is_cancelled_long_after_its_suspension_is_charged(cluster):
    """Slurm dates its end back to the suspension, which the daemon has long passed."""
    project = Project(cluster, cpu=100, gpu=10)
    first, second = project.start("-c4"), project.start(GPU)
    wait_until(lambda: cluster.job(second).fields["RunTime"] > "00:00:01", "it does not run")
    cluster.run(f"scontrol suspend {first},{second}")
    suspended = time.time()
    with contextlib.closing(sqlite3.connect(cluster.state / "daemon" / "ledger.db")) as ledger:
        wait_until(lambda: ledger.execute("SELECT settled_until FROM marks").fetchall()[0][0]
                   > suspended + 62, "the daemon does not move on", 150)
    cluster.cancel(first)
    wait_until(lambda: project.figures("used"), "it is not charged")
    cluster.end("mortised", signal.SIGKILL)
    cluster.cancel(second)
    cluster.run("mortise up")
    assert sorted(project.await_settlement()) == ["cpu", "gpu"]


class Chaos:
    KINDS = ["-c1", "-c2", "-n3", GPU, f"{GPU} -c4", "--gres=gpu:2", "-N2"]

    def __init__(self, cluster):
        self.cluster = cluster
        self.random = random.Random(SEED)
        self.projects = [Project(cluster, cpu=1000, gpu=1000) for _ in range(3)]
        self.acknowledged = set()
        (cluster.folder / "ran").mkdir()

    def submit(self):
        project = self.random.choice(self.projects)
        kind = "--gres=fpga:1" if self.random.random() < 0.02 else self.random.choice(self.KINDS)
        script = f"touch ran/$SLURM_JOB_ID; sleep {self.random.choice([0, 1, 1, 2, 3])}"
        project.submit(f"{kind} -t5 -o /dev/null", script)

    def disturb(self, command, state):
        pick = self.random.random()
        if jobs := self.cluster.lines(f"squeue -h -t {state} -o %i"):
            self.cluster.run(f"{command} {jobs[int(pick * len(jobs))]}", check=False)

    def grant(self, note):
        command = f"mortise grant {self.projects[0].name} fpga 1 --note {note}"
        if self.cluster.run(command, check=False).returncode == 0:
            self.acknowledged.add(note)

    def kill(self, daemon, step):
        """With grants under way, so that some meet the signal."""
        with ThreadPoolExecutor(4) as clients:
            grants = [clients.submit(self.grant, f"{step}-{number}") for number in range(8)]
            grants[self.random.randrange(4)].result()
            self.cluster.end(daemon, signal.SIGKILL)
        if daemon == "slurmdbd":
            self.submit()
        self.cluster.run("mortise up")

    def mend(self):
        """What a crash of slurmctld leaves to an administrator. Returns the jobs that are left."""
        mend_crash(self.cluster)
        jobs = [line.split(maxsplit=3) for line in self.cluster.lines("squeue -h -o '%i %T %M %r'")]
        for job, state, elapsed, _ in jobs:
            if state == "RUNNING" and elapsed > "0:08":
                self.cluster.run(f"scancel {job}", check=False)
        if {"Resources"} <= {job[3] for job in jobs} and {job[1] for job in jobs} == {"PENDING"}:
            self.cluster.run("scontrol reconfigure")  # it counts devices that no job has as in use
        return [job for job in jobs if job[3] != "BeginTime"], jobs

    def play(self, jobs):
        victims = dict(zip(self.random.sample(range(20, jobs), 9),
                           ["mortised", "slurmctld", "slurmdbd"] * 3))
        for step in itertools.count():
            self.submit()
            if step % 10 == 0:  # so that the kills meet jobs of every state, to the end
                wait_until(lambda: len(self.mend()[0]) < 60, self.mend, 240)
                # A crash loses the jobs that were submitted in its last seconds.
                if step > jobs and len({run[0] for run in runs_in_sacct(self.cluster)}) >= jobs:
                    break
            if self.random.random() < 0.12:
                self.disturb(*self.random.choice([("scontrol requeue", "running"),
                                                  ("scancel", "running"), ("scancel", "pending")]))
            if step in victims:
                self.kill(victims[step], step)
        wait_until(lambda: not self.mend()[1], self.mend, 240)


def test_five_hundred_jobs_with_kills_at_random_moments():
    with running_cluster(BUDGETS) as cluster:
        chaos = Chaos(cluster)
        chaos.play(500)
        await_books_after_crashes(cluster)
        jobs = [job for job, *_ in runs_in_sacct(cluster)]
        assert len(jobs) > len(set(jobs)) >= 500
        notes = [entry["note"] for entry in report(cluster, "statement --by entry --pool fpga")]
        assert len(notes) == len(set(notes)) and set(notes) >= chaos.acknowledged > set()
