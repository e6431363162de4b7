"""Jobs from slurmrestd, which loads no SPANK plugin and fills in less than sbatch."""

import json
import os
import re
import shutil
import subprocess

import pytest

from budgeting import Project
from harness import ordinary_user, slurm_release, wait_until
from shapes import Need, Shape, gpus, misplacements

SLURMRESTD = shutil.which("slurmrestd", path=os.environ["PATH"] + ":/usr/sbin")
pytestmark = [pytest.mark.by_release, pytest.mark.skipif(not SLURMRESTD, reason="needs slurmrestd")]
BLOCK = Shape("block", 2, 4, gpus=gpus("k40", 0, 1))
SITE = BLOCK.entry() + Shape("kept", 2, 4, gpus=gpus("k40", 0, 1)).entry() + """
[[queues]]
name = "blocks"
nodes = "block1"
share = "blocks"

[[queues]]
name = "kept"
nodes = "kept1"
keep = { cores = 1 }

[pools.cpu]
[pools.gpu]
"""
USER, BECOME = ordinary_user()  # slurmrestd does not run as root
GPU = {"gres": "gpu:1"} if slurm_release() < (23, 2) else {"tres_per_node": "gres/gpu:1"}


def post(cluster, project, **wishes):
    """Speaks HTTP to one slurmrestd over a pipe. Returns the job's id, or else the answer."""
    is_old = slurm_release() < (23, 2)
    version = {22: "v0.0.38", 24: "v0.0.41", 26: "v0.0.44"}[slurm_release()[0]]
    job = {"account": project.name, "current_working_directory": str(cluster.folder),
           "environment": {"PATH": "/bin"} if is_old else ["PATH=/bin"], "time_limit": 60, **wishes}
    body = json.dumps({"script": "#!/bin/sh\nexec sleep 1000", "job": job})
    request = (f"POST /slurm/{version}/job/submit HTTP/1.1\r\nConnection: Close\r\n"
               f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}")
    answer = subprocess.run(  # it serves the user who owns the pipe
        ["sh", "-c", 'cat | "$@"', "sh",
         SLURMRESTD, "-a", "rest_auth/local", "-s", version if is_old else "slurmctld"],
        input=request, capture_output=True, text=True, timeout=60, **BECOME,
        env={**cluster.env, "SLURMRESTD_SECURITY": "disable_unshare_sysv,disable_unshare_files"})
    found = re.search(r'"job_id": *([1-9]\d*)', answer.stdout)
    return int(found[1]) if found else answer.stdout + answer.stderr


def start(cluster, project, **wishes):
    job = post(cluster, project, **wishes)
    assert isinstance(job, int), job
    return cluster.wait_for(job, "RUNNING")


@pytest.mark.parametrize("wishes, blocks, need, held", [
    ({}, 1, Need(), {"gpu": 1}),
    ({"cpus_per_task": 2, **GPU}, 1, Need(2, 1), {"gpu": 1}),
    ({"tasks": 5}, 2, Need(5), {"gpu": 2}),
])
def test_a_job_gets_blocks_and_is_charged(cluster, wishes, blocks, need, held):
    project = Project(cluster, USER, cpu=100, gpu=100)
    job = start(cluster, project, partition="blocks", **wishes)
    assert misplacements(BLOCK, job.holdings["block1"], blocks, need) == []
    project.await_figures("held", **held)
    wait_until(lambda: cluster.job(job.id).fields["RunTime"] > "00:00:01", "its clock stands")
    cluster.cancel(job.id)
    ((_, _, seconds, _),) = wait_until(project.runs, "slurmdbd has no run")
    project.await_figures("used", gpu=held["gpu"] * seconds / 3600)


def test_a_job_leaves_what_is_kept_and_stays_within_its_budget(cluster):
    project = Project(cluster, USER, cpu=100, gpu=1)
    assert "kept for devices" in post(cluster, project, partition="kept", cpus_per_task=7) + (
        cluster.state / "log" / "slurmctld.log").read_text()
    start(cluster, project, partition="kept", tasks=6)
    waiting = post(cluster, project, partition="kept", tasks=1)
    start(cluster, project, partition="kept", **GPU)
    assert cluster.job(waiting).state == "PENDING"
    project.await_state(post(cluster, project, partition="blocks", **GPU), "unfunded")
    assert isinstance(post(cluster, project, partition="blocks", time_limit=120, **GPU), str)
