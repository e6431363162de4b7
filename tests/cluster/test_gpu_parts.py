"""Shards and MIG slices: shown, explained, given kept cores, and charged as part of a card."""

import pytest

from budgeting import Project, report
from explaining import why
from harness import wait_until

pytestmark = pytest.mark.by_release
SITE = """
[[nodes]]
names = "shared"
sockets = 2
cores_per_socket = 8
memory = "16GiB"
shards = 4
gpus = [{ type = "a100", socket = 0, count = 2 }, { type = "a100", socket = 1, count = 2 }]

[[nodes]]
names = "sliced"
sockets = 2
cores_per_socket = 4
memory = "8GiB"
gpus = [{ type = "1g.10gb", socket = 1, count = 4 }, { type = "3g.40gb", socket = 1 }]

[[queues]]
name = "all"
keep = { cores = 1 }
default_walltime = "1h"

[pools.cpu]
[pools.gpu]
"""


def gpu_states(cluster):
    blocks = report(cluster, "nodes")[0]["blocks"]
    return [gpu["state"] for block in blocks for gpu in block["gpus"]]


def test_shards_use_what_is_kept_for_their_gpus(cluster):
    project = Project(cluster, gpu=100)
    one = f"-A {project.name} -w shared --gres=shard:1"
    (gpu,) = cluster.run(f"srun {one} printenv CUDA_VISIBLE_DEVICES").stdout.split()
    assert cluster.allocate(one)
    assert gpu_states(cluster) == ["held" if index == int(gpu) else "free" for index in range(4)]
    assert all(cluster.allocate(one) for _ in range(15))
    assert gpu_states(cluster) == ["held"] * 4
    assert "No fault" in cluster.run("mortise check").stdout
    assert "0 shards free" in cluster.run(["mortise", "why", cluster.submit(one)]).stdout


def test_shards_strand_no_idle_gpu(cluster):
    project = Project(cluster, gpu=100)
    here = f"-A {project.name} -w shared"
    while cluster.allocate(f"{here} --gres=shard:1 -c3"):
        pass
    idle = gpu_states(cluster).count("free")
    assert idle >= 2 and "stranded" not in gpu_states(cluster)
    assert all(cluster.allocate(f"{here} --gres=gpu:1") for _ in range(idle))


@pytest.mark.parametrize("gres, part", [("shard:3", 3 / 4), ("gpu:3g.40gb:1", 3 / 7),
                                        ("gpu:1g.10gb:2", 2 / 7)])
def test_a_part_of_a_card_costs_that_part(cluster, gres, part):
    project = Project(cluster, gpu=100)
    assert project.estimate(f"--gres={gres}") == pytest.approx({"gpu": part}, abs=1e-5)
    project.finish(f"--gres={gres}")
    ((_, _, seconds, _),) = wait_until(project.runs, "slurmdbd has no run")
    wait_until(lambda: project.figures("used"), "nothing is charged")
    assert project.figures("used") == pytest.approx({"gpu": part * seconds / 3600}, rel=0.01)


def test_why_warns_that_any_type_of_gpu_may_be_a_slice(cluster):
    project = Project(cluster, gpu=100)
    project.start("--gres=gpu:a100:4")
    remedy = why(cluster, project.submit("--gres=gpu:a100:1"), "device")["remedy"]
    assert "any type of GPU" in remedy["text"] and "MIG slice" in remedy["warning"]
