"""Unmodified workflow tools. Each sums four squares in jobs, and cancels a job that would go on."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, running_cluster, wait_until
from torque import HEEDING_SIGINT, PRO_SITE, SHARED_SITE, ProUser

SITE = SHARED_SITE
CLIENTS = ROOT / "tests" / "clients"
CONDA_PYTHON = BUILD / "clients" / "bin" / "python"
SNAKEMAKE = ["snakemake", "--snakefile", CLIENTS / "Snakefile", "--jobs=4",
             "--cluster", "qsub -l nodes=1:ppn={threads}", "--cluster-cancel=qdel",
             "--cluster-status", CLIENTS / "snakemake-status"]
CANCELLED = "271"


def needs(path):
    return pytest.mark.skipif(not Path(path).exists(), reason="scripts/test-clients installs it")


@pytest.fixture
def endings(user):
    """Waits for the test's jobs to end, and gives their exit statuses by id."""
    earlier = set(user.says("qselect").split())

    def wait():
        wait_until(lambda: not user.says("qselect -s QWHRE"), lambda: user.says("qstat -t"))
        return {job["Job_Id"]: job["exit_status"]
                for job in user.records("-t", *set(user.says("qselect").split()) - earlier)}
    return wait


def test_snakemake_finishes(user, endings):
    user.run(SNAKEMAKE)
    assert (user.work / "total.txt").read_text() == "30 PBS_BATCH\n"
    assert list(endings().values()) == ["0"] * 5


def test_snakemake_sees_a_failure(user):
    result = user.run([*SNAKEMAKE, "--", "failing"], check=False)
    assert result.returncode == 1 and "Error executing rule failing on cluster" in result.stderr


def test_snakemake_cancels(user, endings):
    command = [*HEEDING_SIGINT, *SNAKEMAKE, "--", "endless"]
    with subprocess.Popen(command, env=user.env, cwd=user.work) as snakemake:
        try:
            wait_until((user.work / "started").exists, "the rule has not started")
            snakemake.send_signal(signal.SIGINT)
            assert list(endings().values()) == [CANCELLED]
        finally:
            snakemake.kill()


def test_ipyparallel(user, endings):
    assert user.says(["/usr/bin/python3", CLIENTS / "with_ipyparallel.py"]).endswith("30 1 2 3\n")
    assert list(endings().values()) == [CANCELLED] * 3


@needs("/usr/lib/R/site-library/batchtools")
def test_batchtools(user, endings):
    output = user.says(["Rscript", CLIENTS / "with_batchtools.R", CLIENTS / "batchtools.tmpl"],
                       extra_env={"USER": user.says("id -un").strip()})
    assert output.split()[-2:] == ["30", "TRUE"]
    assert sorted(endings().values()) == ["0"] * 4 + [CANCELLED]


@needs(CONDA_PYTHON)
def test_dask_jobqueue(user, endings):
    assert user.says([CONDA_PYTHON, CLIENTS / "with_dask.py"]) == "30 PBS_BATCH\n"
    assert list(endings().values()) == [CANCELLED] * 2


@needs(CONDA_PYTHON)
def test_parsl(user, endings):
    path = f"{CONDA_PYTHON.parent}:{user.env['PATH']}"
    output = user.says([CONDA_PYTHON, CLIENTS / "with_parsl.py", "TorqueProvider"],
                       extra_env={"PATH": path})
    assert output == "30 PBS_BATCH RUNNING\n"
    assert list(endings().values()) == [CANCELLED]


@needs(CONDA_PYTHON)
@pytest.mark.parametrize("program, printed, statuses", [
    (["with_dask.py"], "30 PBS_BATCH", [271] * 2),
    (["with_parsl.py", "PBSProProvider"], "30 PBS_BATCH RUNNING", [271])], ids=["dask", "parsl"])
def test_under_pbs_pro(program, printed, statuses):
    with running_cluster(PRO_SITE) as cluster:
        user = ProUser(cluster)
        path = f"{CONDA_PYTHON.parent}:{user.env['PATH']}"
        assert user.says([CONDA_PYTHON, CLIENTS / program[0], *program[1:]],
                         extra_env={"PATH": path}) == printed + "\n"
        wait_until(lambda: not user.says("qselect"), lambda: user.says("qstat"))
        assert [job["Exit_status"] for job in user.records()] == statuses


@pytest.mark.parametrize("queue", ["", "batch"])
def test_the_commands_of_nextflows_torque_executor(user, queue):
    script = user.write(".command.run", f"""#!/bin/bash
#PBS -N nf-ALIGN_1
#PBS -o {user.work}/.command.log
#PBS -j oe
#PBS -l nodes=1:ppn=2
#PBS -l walltime=01:00:00
#PBS -l mem=1gb
sleep 1000""")
    (job,) = user.says(f"qsub -N nf-ALIGN_1 {script}").splitlines()
    for state in "RC":
        user.wait_for(job, state)
        kept = re.findall("Job Id: .*|job_state = .*", user.says(f"qstat -f -1 {queue}"))
        assert kept[kept.index(f"Job Id: {job}") + 1] == f"job_state = {state}"
        user.run(f"qdel {job}", check=state == "R")
