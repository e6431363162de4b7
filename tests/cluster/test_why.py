"""mortise why: each cause is built on a real cluster."""

import re

import pytest

import images
from budgeting import BUDGETS, GPU, Project
from cards import put
from explaining import follow, texts, why
from harness import EXAMPLES, running_cluster, slurm_release, wait_until

SITE = """
name = "lab"

[[nodes]]
names = "block[1-2],kept[1-2],plain[1-2]"
sockets = 2
cores_per_socket = 4
memory = "16GiB"
gpus = [{ type = "k40", socket = 0 }, { type = "p100", socket = 1 }]

[[queues]]
name = "plain"
nodes = "plain[1-2]"
default_walltime = "90m"

[[queues]]
name = "blocks"
nodes = "block[1-2]"
share = "blocks"
default_walltime = "2h"

[[queues]]
name = "kept"
nodes = "kept[1-2]"
keep = { cores = 1, memory = "1GiB" }
default_walltime = "2h"
"""


@pytest.fixture(scope="module")
def module_cluster():
    """Hidden queues are never suggested, so each test has its own queue's remedies."""
    with running_cluster(SITE) as cluster:
        cluster.reconfigure((r"^(PartitionName=\w+)", r"\1 Hidden=YES"))
        yield cluster


@pytest.mark.by_release
def test_a_block(cluster):
    holders = [
        cluster.start(f"-p blocks -w block{node} -J train -t {node}:00:00 --gres=gpu:k40:1")
        for node in (2, 1)
    ]
    job = cluster.submit("-p blocks --gpus=2")
    answer = why(cluster, job, "block")
    assert answer["needs"] == "2 blocks and 2 GPUs on 1 node, in queue blocks, for up to 2:00:00"
    assert [one["jobs"] for one in answer["obstacles"]] == [[str(one.id)] for one in holders[::-1]]
    sooner = holders[1]
    assert re.match(rf'block1: block 0 is held by job {sooner.id} \(\w+, "train"\) until .*'
                    + sooner.fields["EndTime"][11:16], texts(answer))
    assert answer["remedy"]["text"] == "With 1 GPU, it would start now."
    follow(cluster, job, answer["remedy"])


@pytest.mark.parametrize("holder, options, cause, text, change", [
    ("--gres=gpu:k40:1", "--gres=gpu:k40:1", "device", "GPU 0 is held by job", "any type of GPU"),
    ("-c5", "-c4", "cores", "it has 3 cores free, not 4", "--cpus-per-task=3"),
    ("--mem=10G", "--mem=8G", "memory", "6GiB of memory free, not 8GiB", "--mem=6144M"),
    ("-c1", "--exclusive", "cores", "it must be empty", "no --exclusive"),
    ("-p kept -c5", "-p kept -c2", "kept", "3 cores free, but keeps 2 cores", "--cpus-per-task=1"),
])
def test_what_is_short(cluster, holder, options, cause, text, change):
    cluster.start(f"-N2 {holder}")
    job = cluster.submit(options)
    answer = why(cluster, job, cause)
    assert text in texts(answer) and f"ith {change}, it would start" in answer["remedy"]["text"]
    assert (answer["remedy"]["warning"] is None) == (change == "any type of GPU")
    assert (answer["remedy"]["command"] is None) == (
        change in ("no --exclusive", "any type of GPU"))
    follow(cluster, job, answer["remedy"])


def test_no_change_is_suggested_where_none_would_help(cluster):
    cluster.start("-N2 --exclusive")
    answer = why(cluster, cluster.submit(), "cores")
    assert answer["remedy"] is None and "would start it now" in answer["notes"][-1]


@pytest.mark.by_release
def test_a_job_that_is_ahead(cluster):
    cluster.start("-w plain1 -t 1:00:00")
    ahead = cluster.submit("-N2 --exclusive -J wide")
    wait_until(lambda: "plans to start it at" in str(why(cluster, ahead)["notes"]), "no plan")
    job = cluster.submit()
    answer = why(cluster, job, "priority")
    assert f"to job {ahead} " in texts(answer) and "TimeLimit=0:5" in answer["remedy"]["command"]
    follow(cluster, job, answer["remedy"])


@pytest.mark.parametrize("options, cause, text",
                         [("--hold", "hold", "at its user's wish"),
                          ("--begin=now+1hour", "time", "may not start before")])
def test_a_hold_and_a_start_time(cluster, options, cause, text):
    job = cluster.submit(options)
    answer = why(cluster, job, cause)
    assert text in answer["summary"]
    follow(cluster, job, answer["remedy"])


def test_dependencies(cluster):
    first = cluster.start("-J first").id
    job = cluster.submit(f"-d afterok:{first}")
    assert f'afterok job {first} ("first"), which is running until' in texts(
        why(cluster, job, "dependency"))
    assert why(cluster, job)["remedy"] is None
    cluster.cancel(first)
    wait_until(lambda: "can no longer happen" in why(cluster, job)["summary"], "it still hopes")
    follow(cluster, job, why(cluster, job)["remedy"])


def test_an_arrays_limit_and_pbs_ids(cluster):
    array = cluster.submit("--array=1-3%1")
    for name in (f"{array}[3].lab", f"{array}_2", f"{array}[].lab", f"{array}.lab"):
        answer = why(cluster, name, "limit")
        assert answer["job"].startswith(f"{array}_[2-3")
    assert why(cluster, f"{array}[1].lab")["cause"] == "running"
    cluster.run(answer["remedy"]["command"])
    why(cluster, f"{array}_3", "running")


def test_a_change_to_an_array_spares_its_running_members(cluster):
    array = cluster.submit("--array=1-4 --exclusive")
    why(cluster, f"{array}_2", "running")
    cluster.run(f"scontrol uhold {array}_[3-4]")
    assert why(cluster, array, "hold")["remedy"]["command"] == f"scontrol release '{array}_[3-4]'"
    cluster.run(why(cluster, array)["remedy"]["command"])
    why(cluster, array, "cores")


def test_a_suspended_job_is_not_blamed_for_cores(cluster):
    suspended = cluster.start("-w plain1 -c8 --mem=1G").id
    cluster.run(f"scontrol suspend {suspended}")
    running = cluster.start("-w plain1 -c5 --mem=1G").id
    answer = why(cluster, cluster.submit("-w plain1 -c4 --mem=1G"), "cores")
    assert [one["jobs"] for one in answer["obstacles"]] == [[str(running)]]


@pytest.mark.by_release
def test_a_reservation(cluster):
    cluster.run("scontrol create reservation reservation=repair start=now+1hour duration=60 "
                "nodes=plain[1-2] users=daemon,root")
    try:
        inside = cluster.submit("-p plain --reservation=repair -t 5")
        assert '"repair" begins at' in why(cluster, inside, "reservation")["summary"]
        job = cluster.submit()
        answer = why(cluster, job, "reservation")
        assert 'before the job would end, for "repair"' in texts(answer)
        follow(cluster, job, answer["remedy"])
    finally:
        cluster.clear()
        cluster.run("scontrol delete reservation=repair")


def test_a_long_job_is_not_told_to_end_in_minutes(cluster):
    cluster.run("scontrol create reservation reservation=soon start=now+30minutes duration=60 "
                "nodes=plain[1-2] users=daemon")
    try:
        assert why(cluster, cluster.submit("-t 4:00:00"), "reservation")["remedy"] is None
    finally:
        cluster.run("scontrol delete reservation=soon")


@pytest.mark.by_release
@pytest.mark.parametrize("queue", ["plain", "blocks", "kept"])
def test_memory_for_each_gpu_is_not_all_memory(cluster, queue):
    cluster.start(f"-p {queue} -N2 --gres=gpu:2")
    job = cluster.submit(f"-p {queue} --gpus=1 --mem-per-gpu=5G")
    wait_until(lambda: "plans to start it" in str(why(cluster, job)["notes"]), "no plan")
    answer = why(cluster, job)
    assert answer["cause"] in ("device", "block") and "alone" not in answer["needs"]


def test_a_drained_node_and_a_stopped_queue(cluster):
    cluster.run("scontrol update node=plain1 state=drain reason=fan")
    cluster.run("scontrol update partition=kept state=down")
    try:
        assert "stopped by an administrator" in why(cluster, cluster.submit("-p kept"),
                                                    "queue")["summary"]
        job = cluster.submit("-w plain1")
        answer = why(cluster, job, "node")
        assert texts(answer) == "plain1: it is drained: fan"
        follow(cluster, job, answer["remedy"])
    finally:
        cluster.run("scontrol update node=plain1 state=resume")
        cluster.run("scontrol update partition=kept state=up")


def test_it_says_when_it_cannot_tell(cluster):
    cluster.run("scontrol create partition=foreign nodes=plain1")
    try:
        cluster.start("-w plain1 --exclusive")
        answer = why(cluster, cluster.submit("-p foreign"))
        assert answer["cause"] == "unknown" and "not in the site file" in answer["summary"]
    finally:
        cluster.clear()
        cluster.run("scontrol delete partition=foreign")


def test_a_sick_card_and_an_image_that_did_not_load():
    with running_cluster(EXAMPLES / "fpga.toml") as cluster:
        bad = put(cluster, "bad.gbs", images.gbs(b"unloadable"))
        failed = cluster.wait_for(cluster.submit(f"--no-requeue --gres=fpga:2 --fpga-image={bad}"),
                                  "FAILED")
        assert "partial reconfiguration failed" in why(cluster, failed.id, "image")["summary"]
        forged = '''--dependency=singleton '--fpga-image=./a"mortise:hold=1".gbs' '''
        failed = cluster.wait_for(cluster.submit(f"--gres=fpga:1 {forged}"), "FAILED")
        assert "did not load" in why(cluster, failed.id, "image")["summary"]
        assert "mortise:hold=" not in cluster.run(f"scontrol show job {failed.id}").stdout.split(
            "AdminComment")[1].split("\n")[0]
        own_fault = why(cluster, cluster.wait_for(cluster.submit("", "exit 3"), "FAILED").id)
        assert "with status 3" in own_fault["summary"]
        assert "no failure of its own" in own_fault["notes"][0]

        cluster.run("mortise fpga fault pac1 0 hot")
        wait_until(lambda: "pac1" in cluster.run("sinfo -R").stdout, "pac1 is not drained")
        assert "0 is hotter than 95 C" in texts(
            why(cluster, cluster.submit("-w pac1 --gres=fpga:1"), "card"))


@pytest.mark.skipif(slurm_release() < (23, 2), reason="sbatch has no --tres-per-task")
@pytest.mark.by_release
def test_cards_for_each_task_are_suggested_as_cards():
    with running_cluster(EXAMPLES / "fpga.toml") as cluster:
        cluster.start("-w alveo1 --gres=fpga:2")
        job = cluster.submit("-n1 --tres-per-task=gres/fpga:3")
        remedy = why(cluster, job, "device")["remedy"]
        assert "--tres-per-task=gres/fpga:2" in remedy["options"]
        follow(cluster, job, remedy)


def test_a_change_may_lead_to_nodes_that_a_policy_had_excluded():
    nodes = "".join(f'[[nodes]]\nnames = "{kind}"\nsockets = 1\ncores_per_socket = 4\n'
                    f'memory = "8GiB"\ngpus = [{{ type = "{kind}" }}]\n' for kind in ("old", "new"))
    with running_cluster(nodes + '[[queues]]\nname = "all"\nshare = "blocks"\n') as cluster:
        cluster.start("--gres=gpu:new:1")
        job = cluster.submit("--gres=gpu:new:1")
        remedy = why(cluster, job, "block")["remedy"]
        assert "any type of GPU" in remedy["text"]
        follow(cluster, job, remedy)


def test_budgets_and_limits():
    with running_cluster(BUDGETS) as cluster:
        project = Project(cluster, cpu=100, gpu=1)
        job = project.submit(f"{GPU} --begin=now+1hour")
        cluster.run(f"mortise correct {project.name} gpu --granted=-0.75 --note less")
        assert "gpu budget is 0.75 GPU-hours short" in texts(why(cluster, job, "budget"))

        project.start("--gres=fpga:1")
        behind = project.submit("--gres=fpga:1")
        wait_until(lambda: "behind all other jobs, because" in texts(why(cluster, behind)),
                   lambda: why(cluster, behind))

    with running_cluster(BUDGETS) as cluster:
        cluster.reconfigure(("=associations", "=limits"))
        wait_until(lambda: cluster.run("mortise check", check=False).returncode == 0, "not ready")
        project = Project(cluster, cpu=100)
        cluster.run(f"sacctmgr -i modify account {project.name} set GrpJobs=1")
        running = project.start()
        answer = why(cluster, project.submit(), "limit")
        assert "AssocGrpJobsLimit" in answer["summary"]
        assert answer["obstacles"][0]["jobs"] == [str(running)]
        assert f"account {project.name} has GrpJobs=1 (1 in use)" in texts(answer)


def test_on_a_terminal_it_fits_and_a_jobs_name_stays_text(cluster):
    cluster.start("-N2 --exclusive -J '\x1b[2Jwipe'")
    job = cluster.submit()
    why(cluster, job, "cores")
    text = cluster.on_terminal(f"mortise why {job}", 50)
    assert "wipe" in text and "\x1b" not in text and max(map(len, text.splitlines())) <= 50


@pytest.mark.parametrize("job, message", [("99999", 'has no job "99999"'),
                                          ("train", "is no job id")])
def test_an_unknown_job(cluster, job, message):
    result = cluster.run(f"mortise why {job}", check=False)
    assert (result.returncode, result.stdout) == (1, "") and message in result.stderr


def test_job_zero_is_no_other_job(cluster):
    cluster.submit("--hold")
    assert 'has no job "0"' in cluster.run("mortise why 0", check=False).stderr


def test_a_controller_that_is_down():
    with running_cluster(SITE) as cluster:
        cluster.end("slurmctld")
        assert "Unable to contact slurm controller" in cluster.run("mortise why 1",
                                                                   check=False).stderr
