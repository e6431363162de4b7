"""A site with dry_run = true logs what it would do, and leaves jobs alone."""

import re

import pytest

from budgeting import GPU, Project, failure, report
from harness import wait_until

pytestmark = pytest.mark.by_release
SITE = """
dry_run = true

[[nodes]]
names = "block,kept"
sockets = 2
cores_per_socket = 4
memory = "8GiB"
gpus = [{ type = "k40", socket = 0 }, { type = "k40", socket = 1 }]

[[queues]]
name = "blocks"
nodes = "block"
share = "blocks"
default_walltime = "1h"

[[queues]]
name = "kept"
nodes = "kept"
keep = { cores = 1 }
default_walltime = "1h"

[pools.cpu]
[pools.gpu]
"""


@pytest.fixture(scope="module", autouse=True)
def priorities_that_would_show_a_factor(module_cluster):
    module_cluster.reconfigure((r"\A", "PriorityType=priority/multifactor\n"))


def would(cluster, name):
    lines = (cluster.state / "log" / "slurmctld.log").read_text().splitlines()
    return [line.split(": would ")[1] for line in lines if f'dry run: job "{name}"' in line]


def test_a_job_gets_what_stock_slurm_would_give(cluster):
    project = Project(cluster, cpu=100)
    job = cluster.start(f"-A {project.name} -J small -c1")
    assert len(job.holdings["block"].cpus) == 1 and "AdminComment" not in job.fields
    assert job.fields["Priority"] == "1"
    assert would(cluster, "small") == ["give it 1 block on each of 1 node, with 4GiB", "admit it"]
    assert cluster.output_of("-n2", "srun echo x") == "x\nx\n"


def test_what_would_be_refused_runs_and_is_counted(cluster):
    project = Project(cluster)
    project.finish("-J wide --blocks=1 -c5")
    project.finish("-J greedy -p kept -c8")
    project.finish(f"-J poor {GPU}")
    assert "refuse: 5 cores do not fit one block" in would(cluster, "wide")[0]
    assert would(cluster, "greedy")[0].startswith("refuse: ")
    assert f"refuse: project {project.name} needs 1 GPU-hours" in would(cluster, "poor")[1]
    assert sorted(project.await_settlement()) == ["cpu", "gpu"]


def test_a_command_sums_it_up(cluster):
    project = Project(cluster, cpu=100)
    for cpus in (9, 10, 11):
        project.submit(f"--hold --blocks=2 -c{cpus}", check=False)
    first, *_ = rows = report(cluster, "dry-run")
    assert (first["jobs"], first["users"], first["refused"]) == (3, 1, True)
    assert first["would"].startswith("refuse: 9 cores")
    with (cluster.state / "log" / "slurmctld.log").open() as log:
        assert report(cluster, "dry-run -", stdin=log) == rows
    assert "cannot read" in failure(cluster, "mortise dry-run absent.log")


def test_the_daemon_and_the_guard_on_updates_only_log(cluster):
    job = Project(cluster).start()
    cluster.run(f"scontrol requeue {job}")
    wait_until(lambda: f"would change job {job} to held" in cluster.log_of("mortised"),
               "nothing is logged")
    cluster.run(f"scontrol update job={job} CPUsPerTask=5")
    assert cluster.job(job).fields["Priority"] == "1"
    log = (cluster.state / "log" / "slurmctld.log").read_text()
    assert re.search("a change .*would refuse: project", log)


def test_an_edit_is_rehearsed_as_it_would_be_planned(cluster):
    job = Project(cluster, gpu=100).submit("--hold")
    cluster.run(f"scontrol update job={job} CPUsPerTask=5")
    log = (cluster.state / "log" / "slurmctld.log").read_text()
    assert re.search("a change .*would give it 2 blocks", log)
