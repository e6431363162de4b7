"""A queue is drained for maintenance: its waiting jobs move to another, and avoid a sick node."""

import random

import pytest

from harness import wait_until
from shapes import Need, Shape, gpus, misplacements

pytestmark = pytest.mark.by_release
OLD = Shape("old", 2, 4, gpus=gpus("k40", 0, 1), count=2)
NEW = Shape("new", 2, 6, gpus=gpus("k40", 0, 1), count=7, block_memory=16384)
BARE = Shape("bare", 2, 6, count=4, block_memory=16384)
SITE = OLD.entry() + NEW.entry() + BARE.entry() + "".join(
    f'[[queues]]\nname = "{name}"\nnodes = "{nodes}"\nshare = "blocks"\n'
    for name, nodes in (("old", "old[1-2]"), ("new", "new[1-7],bare[1-4]")))


def test_two_hundred_waiting_jobs_move_and_are_placed_rightly(cluster):
    rng = random.Random(1)
    needs = {}
    for _ in range(200):
        need = Need(rng.randint(1, 8), rng.choice([0, 1, 1, 2]), memory=rng.choice([0, 3000]))
        options = (f"--hold -c{need.cpus}" + f" --gres=gpu:{need.gpus}" * bool(need.gpus)
                   + f" --mem={need.memory}" * bool(need.memory))
        needs[cluster.submit(options)] = need
    everyone = ",".join(map(str, needs))
    cluster.run(f"scontrol update job={everyone} Partition=new ExcNodeList=new3")
    cluster.run(f"scontrol release {everyone}")

    def judge_those_that_run():
        running = [job for job in cluster.jobs().values() if job.state == "RUNNING"]
        for job in running:
            need = needs.pop(job.id)
            ((node, holding),) = job.holdings.items()
            shape = BARE if node in BARE.nodes else NEW
            assert node in shape.nodes and node != "new3"
            blocks = 1 if shape.holds([0], need) else 2
            assert not misplacements(shape, holding, blocks, need), (need, holding)
        if running:
            cluster.cancel(*(job.id for job in running))
        return not needs
    wait_until(judge_those_that_run, lambda: f"{len(needs)} jobs never ran", 180)
