"""mortise why: in seeded streams, each suggestion starts its job, and warns of what it takes."""

import os
import random
import re

import pytest

from budgeting import ME
from explaining import follow, why
from harness import running_cluster, wait_until

pytestmark = pytest.mark.by_release
POLICIES = {"plain": "", "blocks": 'share = "blocks"', "devices": 'block = "device"',
            "near": "near = true", "kept": 'keep = { cores = 1, memory = "1GiB" }'}
# There are funds for all, but a job is held for them if mortised answers late.
PASSING_CAUSES = ("turn", "unknown", "budget")
SITE = f"""
[[nodes]]
names = "{",".join(f"{queue}[1-2]" for queue in POLICIES)}"
sockets = 2
cores_per_socket = 4
memory = "16GiB"
gpus = [{{ type = "k40", socket = 0, count = 2 }}, {{ type = "p100", socket = 1, count = 2 }}]
""" + "".join(f'[[queues]]\nname = "{queue}"\nnodes = "{queue}[1-2]"\n{policy}\n'
              for queue, policy in POLICIES.items())


def random_options(rng, queues):
    gpus = rng.choice(["", "", "--gres=gpu:1", "--gres=gpu:3", "--gres=gpu:k40:2", "--gpus=2"])
    size = rng.choice([
        f"-c{rng.randint(1, 6)}", f"-N1 -n{rng.randint(1, 6)}", f"-n{rng.randint(2, 9)}",
        f"-N2 -c{rng.randint(1, 4)}", f"-N2 --ntasks-per-node={rng.randint(1, 4)}"])
    memory = rng.choice(
        ["", "", f"--mem={rng.randint(1, 12)}G", f"--mem-per-cpu={rng.randint(1, 3)}G"])
    return f"-p {rng.choice(queues)} {gpus} {size} {memory} -t {rng.choice([30, 60, 120, 240])}"


def follow_a_stream(cluster, queues, count):
    """Returns the remedies."""
    rng = random.Random(int(os.environ.get("MORTISE_SEED", 1)))
    running, followed = [], []
    while len(followed) < count:
        options = random_options(rng, queues)
        if (job := cluster.submit(options, check=False)) is None:
            continue
        answer = wait_until(
            lambda: (found := why(cluster, job))["cause"] not in PASSING_CAUSES and found,
            lambda: (options, why(cluster, job), cluster.job(job)))
        if answer["cause"] == "running":
            running.append(job)
            continue
        if remedy := answer["remedy"]:
            print(options, answer)
            limit = cluster.job(job).fields["TimeLimit"]
            running.append(follow(cluster, job, remedy))
            followed.append(remedy)
            assert remedy["warning"] or cluster.job(running[-1]).fields["TimeLimit"] == limit
            assert remedy["warning"] or re.fullmatch(
                r"(Submitted again )?(in queue \w+ ?)?(with any type of GPU)?",
                remedy["text"].split(",")[0], re.IGNORECASE)
        else:
            cluster.cancel(job)
        if running:
            cluster.cancel(running.pop(rng.randrange(len(running))))
    return followed


@pytest.mark.parametrize("queue", POLICIES)
def test_within_a_queue(cluster, queue):
    for other in POLICIES:
        cluster.run(f"scontrol update partition={other} hidden={'no' if other == queue else 'yes'}")
    remedies = follow_a_stream(cluster, [queue], 15)
    assert sum(bool(remedy["command"]) for remedy in remedies) > 10


@pytest.mark.parametrize("pools", ["", "[pools.cpu]\n[pools.gpu]\n"], ids=["free", "budgets"])
def test_between_queues(pools):
    with running_cluster(SITE + pools) as cluster:
        for pool in ("cpu", "gpu") * bool(pools):
            cluster.run(f"mortise grant {ME} {pool} 100000")
        remedies = follow_a_stream(cluster, list(POLICIES), 25)
        assert any("Partition=" in (remedy["command"] or "") and not remedy["warning"]
                   for remedy in remedies)
