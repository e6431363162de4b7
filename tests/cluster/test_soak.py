"""Every fault, under load. scripts/soak runs more rounds of it, under the sanitizers."""

import contextlib
import ctypes
import os
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from budgeting import await_books_after_crashes, report
from harness import execute, running_cluster, wait_until
from soaking import SITE, Faults, Work

ROUNDS = int(os.environ.get("MORTISE_ROUNDS", 1))
SEED = int(os.environ.get("MORTISE_SEED", 1))
CLONE_NEWNS = 0x20000
SLURMSTEPD = "/usr/sbin/slurmstepd"


def wrap_slurmstepd(folder, variables):
    """slurmd starts an epilog's with no environment, in which the sanitizers could not load."""
    shutil.copy(SLURMSTEPD, folder)
    settings = shlex.join(f"{name}={value}" for name, value in variables.items())
    wrapper = folder / "wrapper"
    wrapper.write_text(f'#!/bin/sh\nexport {settings}\nexec {folder}/slurmstepd "$@"\n')
    wrapper.chmod(0o755)
    execute(["mount", "--bind", wrapper, SLURMSTEPD])


@contextlib.contextmanager
def cluster_with_small_disk(reports):
    """Its mounts are seen by this thread alone, and by what it starts."""
    assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0
    execute("mount --make-rprivate /")
    variables = {"LD_PRELOAD": os.environ.get("MORTISE_PRELOAD", ""),
                 "ASAN_OPTIONS": f"detect_leaks=0:detect_odr_violation=0:log_path={reports}/memory",
                 "UBSAN_OPTIONS": f"log_path={reports}/undefined"}
    with running_cluster(SITE, **variables) as cluster:
        cluster.env.update(variables)
        if variables["LD_PRELOAD"]:
            wrap_slurmstepd(cluster.folder, variables)
        cluster.end("mortised")
        execute(["mount", "-t", "tmpfs", "-o", "size=32m,mode=755", "ledger",
                 cluster.state / "daemon"])
        try:
            cluster.run("mortise up")
            yield cluster
        finally:
            cluster.run("mortise down")
            execute(["umount", cluster.state / "daemon"])


def soak(reports):
    with cluster_with_small_disk(reports) as cluster:
        work = Work(cluster, SEED)
        faults = Faults(work)
        for _ in range(ROUNDS):
            for fault, subject in work.random.sample(faults.all(), len(faults.all())):
                work.admit(8)
                print(f"after {len(work.expected)} jobs: {fault.__name__} {subject}", flush=True)
                fault(subject)
        wait_until(lambda: not work.inspect(), work.queue, 240)

        assert work.misplaced == {} and set(work.judged) == {"blocks", "devices", "near", "kept"}
        assert work.found() == work.expected, cluster.run("sacct -DX -S 2020-01-01 -E now -s f,nf")
        wait_until(lambda: not work.project.figures("held"), "funds are still held", 120)
        await_books_after_crashes(cluster, work.project.runs)
        assert set(work.project.figures("used")) == {"cpu", "gpu", "fpga"}
        assert work.project.figures("granted")["fpga"] == 10000 + faults.granted
        findings = report(cluster, "ledger audit", check=False)["findings"]
        assert all(map(faults.explain, findings)), findings


@pytest.mark.skipif(os.geteuid() != 0, reason="needs to mount a disk")
def test_no_job_is_lost_or_misplaced_and_the_books_balance(folder):
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(soak, folder).exception()
    assert [file.read_text() for file in folder.iterdir()] == []
    if outcome:
        raise outcome
