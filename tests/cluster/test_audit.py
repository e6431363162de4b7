"""mortise check on running jobs, with job_submit/mortise and without it."""

import json
import os
import random
import re
import time

import pytest

from harness import running_cluster

pytestmark = pytest.mark.by_release
SITE = """
[[nodes]]
names = "a,b"
sockets = 2
cores_per_socket = 4
memory = "8GiB"
gpus = [{ type = "k40", socket = 0 }, { type = "k40", socket = 1 }]

[[queues]]
name = "blocks"
nodes = "a"
share = "blocks"

[[queues]]
name = "kept"
nodes = "b"
keep = { cores = 1 }
"""


def findings(cluster, about=r"\bjob \d"):
    found = json.loads(cluster.run("mortise check --json", check=False).stdout)
    return [finding for finding in found if re.search(about, finding["what"])]


def test_planned_jobs_are_not_named(cluster):
    for options in ("--gpus=1 -c3", "--hint=nomultithread --mem=4G", "-p kept -n6",
                    "-p kept --gpus=1"):
        cluster.start(options)
    assert findings(cluster) == []
    cluster.clear()
    for options in ("--exclusive", "-p kept --gpus=2 --mem=0 -c8"):
        cluster.start(options)
    assert findings(cluster) == []


def test_no_job_of_a_stream_on_unlike_nodes_is_named():
    groups = "".join(f"""
[[nodes]]
names = "a{number},b{number}"
sockets = {sockets}
cores_per_socket = 3
threads_per_core = {threads}
memory = "{memory}M"
gpus = [{{ type = "k40", socket = 1 }}, {{ type = "p100", socket = 0 }},
        {{ type = "k40", socket = {sockets - 1} }}]
""" for number, (sockets, threads, memory) in enumerate([(2, 1, 8191), (3, 2, 10000)]))
    queues = SITE[SITE.index("[[queues]]"):].replace('"a"', '"a[0-1]"').replace('"b"', '"b[0-1]"')
    draw = random.Random(1)
    choices = [["-p blocks", "-p kept"], ["", "-c2", "-n3", "-n5", "-N2", "-N2 -n6"],
               ["", "", "--gres=gpu:1", "--gres=gpu:p100:1", "--gpus=2"],
               ["", "", "--mem=3G", "--mem-per-cpu=700M", "--hint=nomultithread"]]
    with running_cluster(groups + queues) as cluster:
        running, started = [], 0
        for _ in range(150):
            options = " ".join(draw.choice(words) for words in choices)
            if job := cluster.allocate(options, may_be_refused=True):
                running.append(job.id)
                started += 1
                assert findings(cluster) == [], options
            elif running:
                cluster.cancel(running.pop(draw.randrange(len(running))))
        assert started >= 40


def test_without_the_plugin_each_misplaced_job_is_named():
    with running_cluster(SITE) as cluster:
        sound = cluster.start("--gpus=1 --mem=1G")
        cluster.reconfigure(("^JobSubmitPlugins=.*", ""),
                            (r" SelectTypeParameters=CR_Socket\w+", ""))
        first, second = (cluster.start("-c1 --mem=1G").id for _ in range(2))
        greedy = cluster.start("-p kept -c6 --mem=7G").id
        block = 1 - min(sound.holdings["a"].cpus) // 4
        expected = {
            f"job {first} on a has only 1 of the 4 cores of block {block}",
            f"job {first} on a shares block {block} with job {second}",
            f"job {second} on a has only 1 of the 4 cores of block {block}",
            f"job {second} on a shares block {block} with job {first}",
            f"job {greedy} on b leaves 1024MiB of the 2048MiB kept for 2 idle devices, "
            "and so strands 1"}
        found = findings(cluster)
        assert {finding["what"] for finding in found} == expected
        assert all(finding["severity"] == "fault" and "without Mortise's plan" in finding["remedy"]
                   for finding in found)

        later = time.time() + 60
        os.utime(cluster.state / "etc/mortise.toml", (later, later))
        assert {(finding["severity"], finding["what"]) for finding in findings(cluster)} == {
            ("warning", what) for what in expected}


def test_a_dry_runs_jobs_are_counted_in_one_warning():
    with running_cluster("dry_run = true\n" + SITE) as cluster:
        small = cluster.start("-c1").id
        cluster.start("-p kept -c8")
        cluster.start("-p blocks -c1")
        (finding,) = findings(cluster)
        assert finding["severity"] == "warning"
        assert f"would not allow 3 running jobs: job {small} on a has only 1" in finding["what"]


def test_thread_ids_that_are_added_to_gres_conf_later_are_a_fault():
    with running_cluster(SITE) as cluster:
        gres = cluster.state / "etc/gres.conf"
        gres.write_text(gres.read_text().replace("Cores=0-3", "CPUs=0-3,8-11", 1))
        (finding,) = findings(cluster, "counts threads")
        assert finding["severity"] == "fault" and "gres.conf:2: CPUs=0-3,8-11" in finding["what"]
