"""Beside kept cores, the site's own order stands, and each kind of node has its own keep."""

import pytest

from budgeting import ME, report
from harness import running_cluster, slurm_release, wait_until

pytestmark = pytest.mark.by_release
SITE = """
[[nodes]]
names = "small"
sockets = 1
cores_per_socket = 8
memory = "16GiB"
gpus = { type = "a", count = 2 }

[[nodes]]
names = "large"
sockets = 1
cores_per_socket = 32
memory = "64GiB"
gpus = { type = "b", count = 2 }
keep = { cores = 14 }

[[queues]]
name = "small"
nodes = "small"
keep = { cores = 1 }

[[queues]]
name = "all"
keep = { cores = 1 }

[pools.cpu]
rate = 0
"""
LENDING = SITE.split("[pools")[0] + '[[queues]]\nname = "low"\nborrow = true\n'
SMALL = SITE.split('[[nodes]]\nnames = "large"')[0]
RESERVE = f"scontrol create reservation=two start=now duration=60 users={ME} nodes=small corecnt=2"


def running(cluster, name):
    return len(cluster.lines(f"squeue -h -t running -n {name}"))


@pytest.mark.parametrize("how", ["qos", "administrator"])
def test_an_urgent_job_is_not_passed_by_gpu_jobs_that_would_delay_it(cluster, how):
    if how == "qos":
        cluster.run("sacctmgr -i add qos urgent priority=100")
        cluster.run(f"sacctmgr -i modify user {ME} set qos+=urgent")
        cluster.reconfigure(("^PriorityType=", "PriorityWeightQOS=1000\nPriorityType="))
    cluster.start("-c1 -t600")
    for _ in range(30):
        cluster.submit("-J flow --gres=gpu:1 -c3 -t600", "echo >> started; sleep 2")
    started = cluster.folder / "started"
    wait_until(lambda: started.exists() and running(cluster, "flow") == 2,
               "the GPU jobs do not flow")
    urgent = cluster.submit("-c5 -t600" + " --qos=urgent" * (how == "qos"), "wc -l < started")
    if how == "administrator":
        cluster.run(f"scontrol update job={urgent} priority=10000000")
    before = len(started.read_text())
    assert int(cluster.output(urgent)) <= before + 4  # which were being started, or start beside it


def test_an_administrators_job_is_first_and_a_release_undoes_that(cluster):
    cluster.start("-c8 --gres=gpu:2")
    jobs = [cluster.submit(options) for options in ("--gres=gpu:1", "", "-c2")]
    cluster.run(f"scontrol update job={jobs[2]} priority=10000000")
    wait_until(lambda: cluster.run("squeue -h -t pending -S -p,i -o %i").stdout.split()
               == [str(job) for job in reversed(jobs)], lambda: cluster.lines("squeue -o '%i %Q'"))
    assert "mortise:priority=1" in cluster.run(f"scontrol show job {jobs[2]}").stdout
    cluster.run(f"scontrol release {jobs[2]}")
    assert "mortise:priority" not in cluster.run(f"scontrol show job {jobs[2]}").stdout


def test_why_names_a_suspended_job_that_holds_the_counters(cluster):
    suspended = cluster.start("-c6 --mem=12G").id
    cluster.run(f"scontrol suspend {suspended}")
    waiting = cluster.submit("-c4 --mem=100M")
    wait_until(lambda: cluster.job(waiting).fields["Reason"] != "None"
               or cluster.job(waiting).state == "RUNNING", "Slurm has not looked")
    if cluster.job(waiting).state != "RUNNING":  # as it is where Slurm keeps the cores itself
        said = cluster.run(f"mortise why {waiting}").stdout
        assert f"job {suspended} " in said and "suspended" in said


def test_each_kind_of_node_keeps_its_own(cluster):
    cluster.submit("-p all -J cpu --array=1-20 -o /dev/null")
    wait_until(lambda: running(cluster, "cpu") == 6 + 4, lambda: running(cluster, "cpu"))
    for options in ("-c14 --gres=gpu:b:1", "-c1 --gres=gpu:a:1") * 2:
        cluster.start(f"-p all {options}")
    assert running(cluster, "cpu") == 10


def test_a_queue_borrows_kept_cores_until_a_gpu_job_needs_them():
    with running_cluster(LENDING) as cluster:
        cluster.submit("-p low -w large -J low -c2 --mem=1G --array=1-20 -o /dev/null")
        wait_until(lambda: running(cluster, "low") == 16, lambda: running(cluster, "low"))
        assert "stranded" not in cluster.run("mortise nodes").stdout
        assert report(cluster, "check") == []
        assert "preempt_youngest_first" in cluster.run("scontrol show config").stdout
        cluster.start("-p all -c14 --gres=gpu:b:1")
        wait_until(lambda: running(cluster, "low") == 9, lambda: running(cluster, "low"))


def test_behind_a_backlog_only_borrowers_with_no_reserve_start():
    """Backfill has promised the whole node to a job that waits, before a borrower would end."""
    with running_cluster(SITE + '[[queues]]\nname = "low"\nborrow = true\n') as cluster:
        cluster.run("sacctmgr -i add qos borrow flags=NoReserve")
        cluster.run(f"sacctmgr -i modify user {ME} set qos+=borrow")
        cluster.start("-c6 --mem=1G -t60")
        cluster.submit("-c6 --mem=1G -t60")
        cluster.submit("-p low -w small -J plain --mem=1G -t120")
        job = cluster.start("-p low -w small --qos=borrow --mem=1G -t120")
        assert cluster.job(job.id).fields["TimeLimit"] == "02:00:00"
        assert running(cluster, "plain") == 0


def test_a_gpu_job_takes_its_core_back_from_behind_a_backlog():
    with running_cluster(LENDING) as cluster:
        cluster.start("-c6 --mem=1G -t60")
        cluster.start("-p low -w small -c2 --mem=1G -t600")
        cluster.submit("-c6 --mem=1G -t60")
        cluster.start("-c1 --mem=1G -t600 --gres=gpu:1")


def test_without_kept_memory_there_is_no_counter_of_it():
    nodes = SITE.split("[[queues]]")[0].replace("14 }", "14, memory = 0 }")
    with running_cluster(nodes) as cluster:
        job = cluster.start("-w large -c4")
        assert "keep_mem" not in cluster.run(f"scontrol show job {job.id}").stdout
        has_counters = "keep_" in cluster.run("scontrol show node large").stdout
        assert has_counters == (slurm_release() < (24, 5))
        assert cluster.allocate("-w large -c1") is None
        cluster.start("-c14 --gres=gpu:b:1")


@pytest.fixture
def reserved(cluster):
    """Two cores of the small node, whose other spare cores CPU jobs have taken."""
    cluster.run(RESERVE)
    cluster.submit("-J cpu --mem=100M --array=1-8 -o /dev/null")
    wait_until(lambda: running(cluster, "cpu") == (6 if slurm_release() < (24, 5) else 4),
               lambda: running(cluster, "cpu"))
    yield cluster
    cluster.clear()
    wait_until(lambda: cluster.run("scontrol delete reservation=two", check=False).returncode == 0,
               "the reservation stays")


def test_a_reservations_job_gets_its_cores_until_it_leaves_the_reservation(reserved):
    reserved.start("--reservation=two -c2 --mem=100M")
    leaving = reserved.submit("-H --reservation=two -c2 --mem=100M")
    reserved.run(f"scontrol update job={leaving} reservation=")
    has_counters = "keep_core" in reserved.run(f"scontrol show job {leaving}").stdout
    assert has_counters == (slurm_release() < (24, 5))


@pytest.mark.skipif(slurm_release() < (24, 5), reason="no reservation can hold counters")
def test_a_reservation_of_cores_strands_no_gpu(reserved):
    assert "stranded" not in reserved.run("mortise nodes").stdout
    for _ in range(2):
        reserved.start("--gres=gpu:1 --mem=100M")


def test_a_gpu_with_only_reserved_cores_left_is_shown_as_stranded():
    with running_cluster(SMALL) as cluster:
        cluster.run(RESERVE)
        cluster.start("-c5 --mem=100M")
        cluster.start("--reservation=two --mem=100M")
        # Slurm 22.05 lists a reservation's cores only once it has saved its state.
        wait_until(lambda: "0:a free, 1:a stranded" in cluster.run("mortise nodes").stdout,
                   lambda: cluster.run("mortise nodes").stdout)


def test_a_step_inherits_gpus_of_two_types():
    site = SMALL.replace('{ type = "a", count = 2 }', '[{ type = "a" }, { type = "b" }]')
    with running_cluster(site + "keep = { cores = 1 }\n") as cluster:
        job = cluster.start("-c4 --gpus=a:1,b:1")
        assert cluster.lines(f"srun --jobid={job.id} printenv SLURM_STEP_GPUS") == ["0,1"]
