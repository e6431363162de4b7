"""A cluster with every feature on, the work that keeps it busy, and the faults that befall it."""

import collections
import contextlib
import itertools
import os
import random
import re
import signal
import subprocess
import time
from datetime import datetime, timedelta

import images
import keeping
import shapes
from budgeting import Project, report, runs_in_sacct
from cards import put
from harness import BUILD, MORTISE, wait_until

BLOCK = shapes.Shape("block", 2, 4, gpus=shapes.gpus("k40", 0, 1), count=2)
DEVICES = shapes.Shape("device", 4, 4, gpus=shapes.gpus("k40", 0, 1, 2, 3), parts=2)
NEAR = shapes.Shape("near", 2, 4, gpus=shapes.gpus("k40", 0, 1))
IN_BLOCKS = {"blocks": BLOCK, "devices": DEVICES}
KEPT = keeping.Site([keeping.Node("kept1", 2, 8, 1, 32768, 2),
                     keeping.Node("pac1", 2, 6, 1, 32768, 0, 2)], 1, 1024)
NODES = [BLOCK.entry(), DEVICES.entry(), NEAR.entry(), *(node.toml() for node in KEPT.nodes)]
SITE = "".join(NODES) + """
[[queues]]
name = "blocks"
nodes = "block[1-2]"
share = "blocks"
default_walltime = "5m"

[[queues]]
name = "devices"
nodes = "device1"
share = "blocks"
block = "device"
default_walltime = "5m"

[[queues]]
name = "near"
nodes = "near1"
near = true
default_walltime = "5m"

[[queues]]
name = "kept"
nodes = "kept1,pac1"
keep = { cores = 1, memory = "1024M" }
default_walltime = "5m"

[fpga]
user_images = true

[pools.cpu]
when_spent = "refuse"
[pools.gpu]
when_spent = "refuse"
[pools.fpga]
when_spent = "deprioritize"
"""
MOST_WAITING = 25


def is_past(second):
    return datetime.fromisoformat(second) + timedelta(seconds=1) <= datetime.now()


class BlockProject(Project):
    def runs(self):
        """A block pays for its GPU, asked for or not."""
        return runs_in_sacct(self.cluster, "-r kept,near") + [
            (*run, {"gres/gpu": int(tres["cpu"]) // 4})
            for *run, tres in runs_in_sacct(self.cluster, "-r blocks,devices")]


class Work:
    """Each job leaves a file, with the image that it found on its card."""

    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.project = BlockProject(cluster, cpu=10000, gpu=10000, fpga=10000)
        self.images = [put(cluster, f"{n}.gbs", images.gbs(afu=str(n) * 32)) for n in (1, 2, 3)]
        self.numbers = itertools.count()
        self.expected = {}
        self.needs = {}
        self.to_move = set()
        self.register_at = 0
        self.misplaced = {}
        self.refusal = ""
        self.judged = collections.Counter()
        cluster.run("mkdir ran found")

    def submit(self):
        """False if it is refused."""
        number = next(self.numbers)
        kind = self.random.choice(
            ["blocks", "devices", "near", "moved", "qsub", "select", "cpu", "gpu", "card"])
        need = shapes.Need(self.random.randint(1, 4), self.random.randint(0, 1))
        image = self.random.choice(self.images) if kind == "card" else ""
        card = f"{self.cluster.state}/dev/pac1/controls/$FPGA_PCI_ADDRESSES/loaded_id"
        script = self.cluster.folder / f"job{number}"
        script.write_text(f"#!/bin/sh\nsleep {self.random.choice([0, 1, 1, 2])}\n"
                          f"cat {card if image else '/dev/null'} >>found/{number}\n"
                          "touch ran/$SLURM_JOB_ID\n")
        gpu = " --gres=gpu:1" * need.gpus
        command = {
            "blocks": f"sbatch -J{number} -c{need.cpus}{gpu}",
            "devices": f"sbatch -p devices -J{number} -c{need.cpus}{gpu}",
            "near": f"sbatch -p near -c{need.cpus} --gres=gpu:1",
            "moved": f"sbatch --parsable -H -p kept -J{number} -c{need.cpus}{gpu}",
            "select": f"qsub -N {number} -d . -j oe -q devices "
                      f"-l select=1:ncpus={need.cpus}:ngpus={need.gpus}",
            "qsub": f"qsub -N {number} -d . -j oe -l nodes=1:ppn={need.cpus}"
                    + ":gpus=1" * need.gpus,
            "cpu": f"sbatch -p kept -c{need.cpus}",
            "gpu": f"sbatch -p kept -c{need.cpus} --gres=gpu:1",
            "card": f"sbatch -p kept --gres=fpga:1 --fpga-image={image}"}[kind]
        self.needs[str(number)] = need
        result = self.cluster.run(f"{command} -A {self.project.name} -o /dev/null {script}",
                                  check=False)
        if result.returncode == 0:
            if kind == "moved":
                self.to_move.add(int(result.stdout))
            self.expected[number] = {image[0] * 32} if image else set()
        else:
            self.refusal = result.stderr
        return result.returncode == 0

    def inspect(self):
        """Judges what runs, and mends what Slurm leaves to its administrator. Counts the jobs."""
        jobs = [job for job in self.cluster.jobs().values()
                if job.state in ("PENDING", "RUNNING", "COMPLETING")]
        running = [job for job in jobs if job.state == "RUNNING"]
        for job in running:
            self.judged[job.fields["Partition"]] += 1
            (holding,) = job.holdings.values()
            if shape := IN_BLOCKS.get(job.fields["Partition"]):
                need = self.needs[job.fields["JobName"]]
                self.misplaced.update({job.id: f"{fault}: {need} got {job.holdings}" for fault in
                                       shapes.misplacements(shape, holding, 1, need)})
            elif job.fields["Partition"] == "near" and NEAR.sockets_of(holding) != holding.gpus:
                self.misplaced[job.id] = f"far from its GPU: {job.holdings}"
        self.misplaced.update({fault: running for fault in KEPT.stranded(running)})
        self.to_move = {job for job in self.to_move if not self.move(job)}
        for job in jobs:
            if "requeued_held" in job.fields["Reason"]:  # its launch met a slurmd that was down
                self.cluster.run(f"scontrol release {job.id}", check=False)
            elif job.fields["Reason"] == "BeginTime" and is_past(job.fields["SubmitTime"]):
                # slurmd would take a launch in the second of the requeue for the one it ended.
                self.cluster.run(f"scontrol update job={job.id} StartTime=now", check=False)
        self.register({job.fields["BatchHost"] for job in running
                       if job.fields["RunTime"] > "00:00:30"})
        return len(jobs)

    def register(self, nodes):
        """A launch is lost if slurmctld or slurmd ends in its midst. Slurm requeues such a job
        when its node next registers, unless the controller has only just started."""
        if nodes and time.monotonic() > self.register_at:
            self.register_at = time.monotonic() + 20
            for node in nodes:
                os.kill(self.cluster.pid_of(f"slurmd-{node}"), signal.SIGHUP)

    def move(self, job):
        """False while the budget cannot be checked."""
        command = f"scontrol update job={job} partition=devices && scontrol release {job}"
        return self.cluster.run(["sh", "-c", command], check=False).returncode == 0

    def admit(self, jobs):
        """Trying again, as a refusal tells its user to."""
        wait_until(lambda: self.inspect() <= MOST_WAITING, self.queue, 240)
        for _ in range(jobs):
            wait_until(self.submit, lambda: self.refusal)

    def queue(self):
        return self.cluster.run("squeue").stdout + self.cluster.run("sinfo -R").stdout

    def found(self):
        return {int(file.name): set(file.read_text().split())
                for file in (self.cluster.folder / "found").iterdir()}


class Faults:
    def __init__(self, work):
        self.work = work
        self.cluster = work.cluster
        self.granted = 0
        self.database_killed = []

    def all(self):
        victims = ["mortised", "slurmdbd", "mariadbd", "munged", "slurmd-block1", "slurmd-pac1"]
        return [(self.kill, victim) for victim in victims] + [
            (self.restart, "slurmctld"), (self.hang, "mortised"), (self.fill, "the ledger's disk"),
            (self.step_clock, 86400), (self.step_clock, -3600), (self.reconfigure, "Slurm")]

    def kill(self, daemon):
        self.cluster.end(daemon, signal.SIGKILL)
        if daemon == "mariadbd":
            self.database_killed.append(datetime.now())
        if daemon != "munged":  # without which no command reaches Slurm
            self.work.submit()
        self.cluster.run("mortise up")

    def explain(self, finding):
        """slurmdbd acknowledges a record whether or not its database could commit it."""
        ended = datetime.fromisoformat(re.search("ended at (.*?),", finding)[1])
        return any(abs(ended - kill) < timedelta(seconds=20) for kill in self.database_killed)

    def restart(self, daemon):
        """Killed, slurmctld itself loses its last seconds: see test_budget_faults.py."""
        self.cluster.end(daemon)
        self.cluster.run("mortise up")

    def hang(self, daemon):
        os.kill(self.cluster.pid_of(daemon), signal.SIGSTOP)
        try:
            for _ in range(8):
                self.work.submit()
        finally:
            os.kill(self.cluster.pid_of(daemon), signal.SIGCONT)

    def reconfigure(self, _):
        self.cluster.run("scontrol reconfigure")

    def grant(self):
        result = self.cluster.run(
            f"mortise grant {self.work.project.name} fpga 1 --note {'n' * 400}", check=False)
        self.granted += result.returncode == 0
        return result.stderr

    def fill(self, _):
        ballast = self.cluster.state / "daemon" / "ballast"
        with contextlib.suppress(OSError), open(ballast, "wb", buffering=0) as file:
            while file.write(bytes(4096)):
                pass
        try:
            # The journal has room of its own, which is used up first.
            assert any("disk is full" in self.grant() for _ in range(2000))
            self.work.admit(8)
        finally:
            ballast.unlink()

    def step_clock(self, seconds):
        """It stays wrong until all that has ended meanwhile is charged."""
        self.cluster.end("mortised")
        link = self.cluster.folder / "clock"
        preload = f"{self.cluster.env.get('LD_PRELOAD', '')} {BUILD}/tests/cluster/stepped_clock.so"
        variables = {**self.cluster.env, "LD_PRELOAD": preload, "STEPPED_CLOCK": str(link)}
        with open(self.cluster.state / "log" / "mortised.out", "a") as log:
            daemon = subprocess.Popen([MORTISE.with_name("mortised")], env=variables, stderr=log)
        try:
            wait_until((self.cluster.state / "daemon" / "heartbeat").exists, "it does not start")
            link.symlink_to(str(seconds))
            self.work.admit(8)
            wait_until(lambda: not self.work.inspect(), self.work.queue, 240)
            wait_until(self.is_settled, "runs are not charged under a wrong clock")
        finally:
            link.unlink(missing_ok=True)
            daemon.terminate()
            assert daemon.wait() == 0
        self.cluster.run("mortise up")

    def is_settled(self):
        lines = report(self.cluster, "statement --by job")
        ran = self.cluster.lines("sacct -nPXa -S 2020-01-01 -E now -s cd -o JobID,ElapsedRaw")
        return {line["job"] for line in lines} >= {
            line.split("|")[0] for line in ran if not line.endswith("|0")}
