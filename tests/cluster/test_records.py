"""What job_submit leaves on a job, and what job_modify reads of slurmctld's own record."""

import os

import pytest

from budgeting import Project, failure
from harness import wait_until
from soaking import SITE as EVERY_FEATURE

pytestmark = pytest.mark.by_release
SITE = EVERY_FEATURE + """
[[nodes]]
names = "cpu1"
sockets = 2
cores_per_socket = 8
memory = "32GiB"

[[queues]]
name = "cpu"
nodes = "cpu1"
default_walltime = "5m"
"""


@pytest.fixture
def project(cluster):
    return Project(cluster, cpu=1000, gpu=1000)


def admin_comment(cluster, job):
    text = cluster.run(f"scontrol show job {job}").stdout
    return text.partition("AdminComment=")[2].partition("\n")[0]


@pytest.mark.parametrize("options, plan", [("-p blocks", "blocks{"), ("-p kept", "keep{")])
def test_the_request_and_the_plan_reach_slurmdbd(cluster, project, options, plan):
    job = project.finish(f"{options} -c3 --mem=700M", seconds=0)
    stored = wait_until(lambda: cluster.run(f"sacct -nPX -j {job} -o AdminComment").stdout.strip(),
                        "slurmdbd has no comment")
    request = stored.partition("mortise:v1=request{")[2].partition("}")[0]
    assert {"cpus-per-task=3", "mem=700"} <= set(request.split(";")) and plan in stored


def test_an_administrators_comment_does_not_cost_a_job_its_record(cluster, project):
    job = project.submit("--hold -c3")
    before = admin_comment(cluster, job).split()
    cluster.run(f"scontrol update job {job} AdminComment=ticket-7")
    assert admin_comment(cluster, job).split() == ["ticket-7", *before] and before


@pytest.mark.parametrize("queues", ["cpu,kept", "kept,cpu"])
def test_the_guard_sees_every_queue_of_a_job(cluster, project, queues):
    job = project.submit(f"--hold -p {queues} -n1")
    change = f"scontrol update job {job} CPUsPerTask=8 MinCPUsNode=8 NumCPUs=8"
    failure(cluster, f"{change} ExcNodeList=cpu1")
    assert cluster.job(job).fields["CPUs/Task"] == "1"
    cluster.run(change)
    cluster.run(f"scontrol release {job}")
    assert list(cluster.wait_for(job, "RUNNING").holdings) == ["cpu1"]


def test_an_edit_in_blocks_is_held_and_limited_like_a_submission(cluster):
    project = Project(cluster, gpu=1)
    job = project.submit("--hold -t30 -c1")
    cluster.run(f"scontrol update job {job} Gres=gpu:2")
    project.await_figures("held", gpu=1)
    assert "gres/gpu=2" in cluster.run(f"scontrol show job {job}").stdout
    failure(cluster, f"scontrol update job {job} Gres=gpu:2 TimeLimit=31")
    cluster.run(f"scontrol update job {job} Gres=gpu:0")
    assert "gres/gpu" not in cluster.run(f"scontrol show job {job}").stdout
    project.await_figures("held", gpu=0.5)


def test_submissions_go_on_while_the_site_file_hangs(cluster, project):
    site = cluster.state / "etc" / "mortise.toml"
    good = site.rename(site.with_name("good.toml"))
    os.mkfifo(site)  # which no reader gets past until somebody writes
    try:
        for _ in range(3):
            assert cluster.job(project.submit("--hold -c5")).fields["NumCPUs"] == "8"
    finally:
        pipe = os.open(site, os.O_RDWR)
        good.replace(site)
        os.close(pipe)
