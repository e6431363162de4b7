"""Two controllers, each with its daemon, and one ledger in MariaDB."""

import contextlib
import itertools
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from budgeting import (await_books_after_crashes, failure, mend_crash, report, runs_in_sacct,
                       starts_in_sacct)
from harness import slurm_release, wait_until
from manual import blocks, follow
from stock import COMMON_SETTINGS, needs_namespaces, stock_cluster

pytestmark = needs_namespaces
SEED = int(os.environ.get("MORTISE_SEED", 1))
NODES = ["n1", "n2"]
CONTROLLERS = ["one", "two"]
DATABASE = "10.0.0.100"  # the head's second address, so that a route can cut off the ledger alone
TIGHT_SECONDS = 420

SETTINGS = COMMON_SETTINGS.replace(
    "SlurmctldHost=head", "SlurmctldHost=one\nSlurmctldHost=two").replace(
    "StateSaveLocation=/var/lib/slurm", "StateSaveLocation=/etc/slurm/saved")
FILES = {"slurm.conf": f"""ClusterName=old
{SETTINGS}
SlurmctldTimeout=6
MessageTimeout=4
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName=n[1-2] Sockets=1 CoresPerSocket=8 RealMemory=8000
PartitionName=batch Nodes=ALL Default=YES DefaultTime=1
"""}


def put_in_force(stock):
    follow(stock, NODES, "adopting.md", "Put it in force")
    stock.await_nodes(NODES)


@pytest.fixture(scope="module")
def stock():
    """It begins with a ledger in SQLite, and moves it as the manual says."""
    with stock_cluster(FILES, NODES, CONTROLLERS, controllers=CONTROLLERS) as stock:
        head, site = stock["head"], stock.folder / "site.toml"
        head.run(f"ip address add {DATABASE} dev lo")
        site.write_text("[pools.cpu]\n")
        put_in_force(stock)
        head.await_success("mortise grant astro cpu 1000")
        assert "keep the ledger in MariaDB" in head.run("mortise check", check=False).stdout
        follow(stock, NODES, "ledger.md", "Failover",
               extra_env={"PASSWORD": "s3cret #1", "DATABASE_HOST": DATABASE})
        site.write_text("[pools.cpu]\n" + blocks("ledger.md", "Failover", "toml")[0])
        put_in_force(stock)
        stock["two"].run("systemctl start mortised")
        head.await_success("mortise check")
        assert report(head, "balance astro")[0]["granted"] == 1000
        yield stock


def writers(stock):
    return [name for name in CONTROLLERS
            if stock[name].run("ss -Hltn sport = 6821").stdout]


def await_writer(stock, name):
    wait_until(lambda: writers(stock) == [name], lambda: f"{writers(stock)}, not {name}", pause=0.3)


@contextlib.contextmanager
def killed(host, daemon):
    host.shell(f"kill -KILL $(</run/{daemon}.unit); "
               f"while test -e /proc/$(</run/{daemon}.unit); do sleep 0.05; done")
    yield
    host.run(f"systemctl start {daemon}")


@contextlib.contextmanager
def taken_over(stock):
    """As the manual says: until it is reconfigured, a backup of 26.05 tells slurmdbd nothing."""
    with killed(stock["one"], "slurmctld"):
        if slurm_release() >= (26, 5):
            await_writer(stock, "two")
            stock["head"].await_success("scontrol reconfigure")
        yield


@contextlib.contextmanager
def cut_off(stock, name, address):
    """The head drops what that host sends to the address, as a failed switch would."""
    rule = f"iif {name} to {address} blackhole priority 0"
    stock["head"].shell(f"ip rule add {rule}; ip rule add lookup local priority 1; "
                        "ip rule delete lookup local priority 0")
    yield
    stock["head"].shell(f"ip rule add lookup local priority 0; ip rule delete {rule}; "
                        "ip rule delete lookup local priority 1")


class Load:
    """Jobs and grants from the head. One project can pay for only a few jobs at a time."""

    def __init__(self, head):
        self.head = head
        self.random = random.Random(SEED)
        self.accepted = 0
        self.allowed = 0
        self.grants = itertools.count()
        self.acknowledged = set()
        head.shell("sacctmgr -i add account tight; sacctmgr -i add user member account=tight; "
                   "install -d -o member ran; "
                   f"mortise grant tight cpu {TIGHT_SECONDS / 3600:.9f}")

    def submit(self, count):
        while self.accepted < count:
            wait_until(lambda: self.accepted < self.allowed, "the faults have stopped", 180)
            project = "tight" if self.accepted % 10 == 0 else "astro"
            result = self.head.run(
                ["sbatch", "-A", project, "-J", f"job{self.accepted}", "-o/dev/null", "--wrap",
                 f"touch ran/$SLURM_JOB_ID; sleep {self.random.randint(0, 2)}"],
                user="member", check=False)
            assert "budget" not in result.stderr or result.returncode == 0, result.stderr
            assert "policy" not in result.stderr, result.stderr
            self.accepted += result.returncode == 0
            if self.accepted % 5 == 0:
                self.grant()
            time.sleep(self.random.uniform(0, 0.2))

    def grant(self):
        note = f"grant{next(self.grants)}"
        if self.head.run(f"mortise grant astro cpu 1 --note {note}", check=False).returncode == 0:
            self.acknowledged.add(note)

    def run_on(self, jobs, clients):
        """Lets that many more be submitted, and returns when half of them are."""
        self.allowed += jobs
        wait_until(lambda: self.accepted >= self.allowed - jobs // 2 or clients.done(),
                   "no job is accepted", 120)
        if clients.done():
            clients.result()


def test_five_hundred_jobs_while_each_is_killed_and_one_is_cut_off(stock):
    head, load = stock["head"], Load(stock["head"])
    faults = [(partial(taken_over, stock), "two"),
              (partial(killed, stock["one"], "mortised"), "two"),
              (partial(killed, stock["two"], "slurmctld"), "one"),
              (partial(killed, stock["two"], "mortised"), "one"),
              (partial(cut_off, stock, "one", DATABASE), "two")]
    random.Random(SEED).shuffle(faults)
    with ThreadPoolExecutor() as pool:
        clients = pool.submit(load.submit, 500)
        for fault, writer in faults:
            load.run_on(50, clients)
            with fault():
                load.run_on(30, clients)
                await_writer(stock, writer)
                load.run_on(20, clients)
            await_writer(stock, "one")
            mend_crash(head)
        clients.result()

    wait_until(lambda: mend_crash(head) or not head.lines("squeue -h"),
               lambda: head.lines("squeue -l"), 240, 1)
    await_books_after_crashes(head)
    assert len(runs_in_sacct(head)) > 450
    for job, used, running in starts_in_sacct(head, "tight"):
        assert used + 60 * running <= TIGHT_SECONDS, job
    notes = [entry["note"] for entry in report(head, "statement astro --by entry")]
    assert len(notes) == len(set(notes)) and set(notes) >= load.acknowledged
    assert len(load.acknowledged) > 20


def test_without_the_database_jobs_are_accepted_and_wait(stock):
    head = stock["head"]
    head.run(f"ip address delete {DATABASE} dev lo")
    wait_until(lambda: not writers(stock), "a daemon still answers", pause=0.3)
    job = head.submit("-A astro -o /dev/null", "true", user="member")
    assert head.job(job).fields["Reason"].startswith("JobHeld")
    assert "does not answer" in failure(head, "mortise grant astro cpu 1")
    head.run(f"ip address add {DATABASE} dev lo")
    head.wait_for(job, "COMPLETED")
