"""scontrol update, and the choice of blocks on a site with unlike nodes and several queues."""

import pytest

from budgeting import ME, needs_root
from harness import as_user, ordinary_user, wait_until
from shapes import Shape, gpus

pytestmark = pytest.mark.by_release
SITE = "".join(shape.entry() for shape in [
    Shape("small", 2, 4, gpus=gpus("k40", 0, 1), count=2),
    Shape("large", 2, 16, gpus=gpus("a100", 0, 1)),
    Shape("plain", 2, 4, count=2),
]) + """
[[queues]]
name = "all"
nodes = "small[1-2],large1"
share = "blocks"

[[queues]]
name = "short"
nodes = "small[1-2]"
share = "blocks"
default_walltime = "30m"
max_walltime = "2:00:00"

[[queues]]
name = "stock"
nodes = "plain1"

[[queues]]
name = "whole"
nodes = "plain2"
share = "nodes"
"""


def update(cluster, job, change):
    return cluster.run(f"scontrol update job {job} {change}", check=False).returncode == 0


@pytest.mark.parametrize("change", [
    "NumCPUs=400", "CPUsPerTask=33", "MinCPUsNode=33", "NumNodes=4", "MinMemoryNode=40000",
    "Gres=gpu:3", "TresPerNode=gres:gpu:h100:1", "ReqSockets=3", "OverSubscribe=NO", "CoreSpec=1",
    "ExcNodeList=nowhere", "ReqNodeList=plain1", "Partition=short,stock",
])
def test_an_update_that_is_refused_changes_nothing(cluster, change):
    job = cluster.submit("--hold -p short,all -c2 --gres=gpu:1")
    before = cluster.job(job).fields
    assert not update(cluster, job, change)
    after = cluster.job(job).fields
    assert {**after, "LastSchedEval": ""} == {**before, "LastSchedEval": ""}


@pytest.mark.parametrize("options, change, nodes, cpus, memory", [
    ("-p short", "ExcNodeList=small1", ["small2"], 4, 8192),
    ("-p short -x small1", "ExcNodeList=small2", ["small1"], 4, 8192),
    ("-p short", "ReqNodeList=small2", ["small2"], 4, 8192),
    ("-p short --mem=7G", "MinMemoryNode=1000", ["small1", "small2"], 4, 1000),
    ("-p short -c2", "MinMemoryCPU=3000", ["small1", "small2"], 4, 6000),
    ("-p short --mem=12G", "MinMemoryNode=1000", ["small1", "small2"], 4, 1000),
    ("-p short", "Partition=all ExcNodeList=small[1-2]", ["large1"], 16, 8192),
    ("-p all", "Features=large", ["large1"], 16, 8192),
    ("-p all -c6", "ExcNodeList=", ["large1"], 16, 8192),
])
def test_a_waiting_job_is_planned_anew_for_its_user(cluster, options, change, nodes, cpus, memory):
    become = ordinary_user()[1]
    job = cluster.submit(f"--hold --gres=gpu:1 {options}", **become)
    cluster.run(f"scontrol update job {job} {change}", **become)
    cluster.run(f"scontrol release {job}")
    ((node, holding),) = cluster.wait_for(job, "RUNNING").holdings.items()
    assert node in nodes and (len(holding.cpus), holding.memory) == (cpus, memory)


@pytest.mark.parametrize("queue, target", [("stock", "all"), ("all", "stock"), ("all", "short")])
def test_a_move_that_slurm_denies_leaves_the_job_as_it_was(cluster, queue, target):
    job = cluster.submit(f"--hold -p {queue} -c6 -x small1")

    def fields():
        return {**cluster.job(job).fields, "LastSchedEval": ""}

    before = fields()
    cluster.run(f"scontrol update partition={target} State=DRAIN")
    try:
        assert not update(cluster, job, f"Partition={target} CPUsPerTask=7")
        wait_until(lambda: fields() == before, lambda: fields().items() ^ before.items())
    finally:
        cluster.run(f"scontrol update partition={target} State=UP")
    cluster.run(f"scontrol release {job}")
    assert cluster.wait_for(job, "RUNNING").fields["NumCPUs"] == before["NumCPUs"]


@needs_root
def test_another_users_update_leaves_no_trace(cluster):
    job = cluster.submit("--hold -p short")
    before = cluster.job(job).fields["AdminComment"]
    change = f"scontrol update job {job} ExcNodeList=small1"
    assert cluster.run(change, check=False, **as_user("daemon")).returncode != 0
    assert cluster.job(job).fields["AdminComment"] == before


def test_a_reservation_brings_its_own_queue(cluster):
    cluster.run(f"scontrol create reservation=r PartitionName=stock Nodes=plain1 Users={ME} "
                "Start=now Duration=5 Flags=ignore_jobs")
    try:
        assert len(cluster.start("--reservation=r").holdings["plain1"].cpus) == 1
    finally:
        cluster.clear()
        cluster.run("scontrol delete reservation=r")


def test_every_member_of_an_array_is_edited_and_that_outlives_a_restart(cluster):
    array = cluster.submit("--hold -p short --array=1-3")
    cluster.run(f"scontrol update job {array}_2 Comment=apart")
    cluster.run("mortise down")
    cluster.run("mortise up")
    cluster.run(f"scontrol update job {array} CPUsPerTask=5 Gres=gpu:2")
    cluster.run("mortise down")
    cluster.run("mortise up")
    assert cluster.lines("squeue -rh -o %C") == ["8"] * 3
    cluster.run(f"scontrol release {array}")
    running = wait_until(lambda: [job for job in cluster.jobs().values() if job.state == "RUNNING"],
                         "no member runs")
    assert [part.gpus for part in running[0].holdings.values()] == [{0, 1}]


@pytest.mark.parametrize("change", ["TimeLimit=10", "JobName=other", "Comment=x"])
def test_harmless_updates_pass(cluster, change):
    assert update(cluster, cluster.submit("--hold"), change)


@pytest.mark.parametrize("change", ["NumTasks=2", "MinMemoryNode=100", "Partition=whole"])
def test_jobs_of_other_queues_can_be_updated(cluster, change):
    assert update(cluster, cluster.submit("--hold -p stock"), change)


def test_an_allocation_without_a_script_is_guarded_too(cluster):
    assert not update(cluster, cluster.allocate("-N2").id, "NumNodes=1")


@pytest.mark.parametrize("options, node, cpus", [
    ("-c6", "large", 16), ("-c6 -w small2", "small2", 8), ("-c6 -C small", "small", 8),
    ("-c6 -x large1", "small", 8), ("-c6 -p short", "small", 8), ("-c6 --gpus=k40:1", "small", 8),
    ("-c6 -C 'small|plain'", "small", 8), ("-c6 -p short,all", "large", 16),
    ("-c6 --prefer=small", "large", 16),
])
def test_the_count_of_blocks_suits_the_nodes_that_the_job_can_get(cluster, options, node, cpus):
    ((name, holding),) = cluster.start(options).holdings.items()
    assert name.startswith(node) and len(holding.cpus) == cpus


def test_a_job_spans_nodes_of_unlike_size(cluster):
    holdings = cluster.allocate("-w small1,large1 -n8 --gpus-per-node=1").holdings
    assert {name: len(h.cpus) for name, h in holdings.items()} == {"small1": 4, "large1": 16}


def test_a_named_node_that_is_too_small_is_the_one_in_the_refusal(cluster):
    assert "9 cores do not fit one node of 8" in cluster.refusal("-w small1 -c9")


def test_the_other_ways_to_share_and_walltimes(cluster):
    assert len(cluster.allocate("-p whole -n1").holdings["plain2"].cpus) == 8
    assert all(cluster.allocate("-p stock -n1") for _ in range(8))
    assert cluster.allocate("-p short").fields["TimeLimit"] == "00:30:00"
    assert "time limit" in cluster.refusal("-p short -t 3:00:00").lower()


def test_a_broken_site_file_leaves_the_last_good_one_in_force(cluster):
    site = cluster.state / "etc" / "mortise.toml"
    good = site.read_text()
    try:
        site.write_text("sockets = [")
        assert len(cluster.allocate("-c6").holdings["large1"].cpus) == 16
        log = cluster.state / "log" / "slurmctld.log"
        wait_until(lambda: f"mortise: {site}:1:" in log.read_text(), "the fault is not logged")
    finally:
        site.write_text(good)
