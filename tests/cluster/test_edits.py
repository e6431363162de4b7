"""A waiting job that is edited becomes the job that could have been submitted so."""

import os
import random

import pytest

import parity
from harness import ordinary_user, wait_until

pytestmark = pytest.mark.by_release
SITE = parity.SITE
SEED = int(os.environ.get("MORTISE_SEED", 1))
EDITS = int(os.environ.get("MORTISE_REQUESTS", 60))
QUEUES = [f"{policy}{threads}" for policy in parity.POLICIES for threads in (1, 2)]
# For each part of a request, its spellings: sbatch's, and that of scontrol update.
PARTS = {
    "queue": [(f"-p {queue}", f"Partition={queue}") for queue in QUEUES],
    "nodes": [(f"-N{count}", f"NumNodes={count}-{count}") for count in (1, 2)],
    "tasks": [(f"-n{count}", f"NumTasks={count}") for count in (2, 3, 4, 6)],
    "cpus": [(f"-c{count}", f"CPUsPerTask={count}") for count in (1, 2, 3, 5)],
    "devices": [("", "Gres=gpu:0"),
                *((f"--gres=gpu:{count}", f"Gres=gpu:{count}") for count in (1, 2, 3, 4))],
    "memory": [("--mem=3000", "MinMemoryNode=3000"), ("--mem=40000", "MinMemoryNode=40000"),
               ("--mem-per-cpu=500", "MinMemoryCPU=500"),
               ("--mem-per-cpu=3000", "MinMemoryCPU=3000")],
}
SCRIPT = ("echo $SLURM_NTASKS $SLURM_CPUS_PER_TASK $SLURM_TASKS_PER_NODE $SLURM_JOB_NUM_NODES; "
          "srun echo task")


def outcome(cluster, job):
    """What a held job asks for and gets, once it is released on the empty cluster."""
    asked = cluster.job(job).fields
    cluster.run(f"scontrol release {job}")
    held = cluster.wait_for(job, "RUNNING")
    cluster.cancel(job)
    return (asked.get("AdminComment", "").partition("}")[2], parity.totals(held),
            len(held.holdings))


def test_seeded_edits_by_the_owner_equal_submissions(cluster):
    parity.configure(cluster, "DefMemPerCPU=1000")
    rng = random.Random(SEED)
    owner = {**ordinary_user()[1], "check": False}
    wrong, compared = [], 0
    for _ in range(EDITS):
        before = {part: rng.choice(spellings) for part, spellings in PARTS.items()}
        changes = {part: rng.choice(PARTS[part])
                   for part in rng.sample(list(PARTS), rng.randint(1, 3))}
        after = {**before, **changes}
        first, second = (" ".join(option for option, _ in request.values())
                         for request in (before, after))
        if all("stock" in options for options in (first, second)):
            continue
        if not (edited := cluster.submit(f"--hold {first}", **owner)):
            continue
        change = " ".join(words for _, words in changes.values())
        answer = cluster.run(f"scontrol update job {edited} {change}", **owner)
        fits = cluster.run(f"sbatch --test-only {second} --wrap true", **owner)
        fresh = fits.returncode == 0 and cluster.submit(f"--hold {second}", **owner)
        if fresh and answer.returncode == 0:
            compared += 1
            if (got := outcome(cluster, edited)) != (right := outcome(cluster, fresh)):
                wrong.append(f"{first}, then {change}: {got}, not {right}")
        # Slurm itself does not ask of an update whether any node could hold it.
        elif fresh or (answer.returncode == 0 and fits.stderr.startswith("sbatch: error: ")):
            wrong.append(f"{first}, then {change}: {answer.stderr or 'accepted'}")
        cluster.clear()
    assert wrong == []
    assert compared > EDITS / 2


@pytest.mark.parametrize("first, change, second", [
    ("-p blocks1 -n2", "NumTasks=5 CPUsPerTask=2", "-p blocks1 -n5 -c2"),
    ("-p stock1 -n3", "Partition=blocks2", "-p blocks2 -n3"),
    ("-p blocks2 -n3", "Partition=stock1 NumTasks=4", "-p stock1 -n4"),
    ("-p blocks1 -N1 --ntasks-per-node=3", "NumNodes=2", "-p blocks1 -N2 --ntasks-per-node=3"),
    ("-p keep2 -n2 -c3", "Gres=gpu:1 NumTasks=3", "-p keep2 -n3 -c3 --gres=gpu:1"),
])
def test_the_script_of_an_edited_job_starts_its_new_tasks(cluster, first, change, second):
    parity.configure(cluster, "DefMemPerCPU=1000")
    job = cluster.submit(f"--hold {first}", SCRIPT)
    cluster.run(f"scontrol update job {job} {change}")
    cluster.run(f"scontrol release {job}")
    assert cluster.output(job) == cluster.output_of(second, SCRIPT)


def test_an_edited_job_keeps_its_place_and_no_exclusion_of_its_move(cluster):
    parity.configure(cluster, "DefMemPerCPU=1000")
    blocker = cluster.start("-p blocks2 -N2 --blocks=2")
    first = cluster.submit("-p blocks1 -N2 --begin=now+1hour")
    second = cluster.submit("-p blocks2 -N2 --blocks=2")
    cluster.run(f"scontrol update job {first} Partition=blocks2 Gres=gpu:4 StartTime=now")
    wait_until(lambda: cluster.job(first).fields["ExcNodeList"] == "(null)", "nodes stay excluded")
    cluster.cancel(blocker.id)
    assert parity.totals(cluster.wait_for(first, "RUNNING"))["GPUs"] == 8
    assert cluster.job(second).state == "PENDING"
