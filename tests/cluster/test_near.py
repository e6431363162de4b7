"""Jobs that share sockets, each beside its own GPUs."""

import random

import pytest

from harness import running_cluster, slurm_release
from parity import everyday_request, totals
from shapes import Shape, gpus, site_of

pytestmark = pytest.mark.by_release
NODE = Shape("n", 2, 16, gpus=gpus("a100", 0, 0, 1, 1), block_memory=65536, count=2)
SITE = site_of([NODE], "cores", "near = true\n")


def free_by_socket(running, node):
    """Cores and GPUs."""
    held = [job.holdings[node] for job in running if node in job.holdings]
    return [(NODE.cores - sum(cpu // NODE.cores == socket for part in held for cpu in part.cpus),
             2 - sum(NODE.gpus[gpu][1] == socket for part in held for gpu in part.gpus))
            for socket in range(NODE.sockets)]


def play(cluster, length=250):
    """Returns the GPU jobs that ran, those off their socket, and those refused beside room."""
    rng = random.Random(1)
    running, ran, misplaced, refused = [], [], [], []
    for _ in range(length):
        cores, count = rng.choice([1, 2, 4, 6, 8, 12]), rng.choice([0, 0, 1, 1, 1, 2])
        spelling = rng.choice(["--gres=gpu:", "--gpus=", "--gpus-per-node="])
        options = (f"-N1 {rng.choice(['-c', '-n'])}{cores} --mem=1G"
                   + f" {spelling}{count}" * (count > 0))
        if job := cluster.allocate(options):
            running.append(job)
            (part,) = job.holdings.values()
            assert len(part.cpus) == cores, options
            ran += [options] * (count > 0)
            if count and not NODE.sockets_of(part) <= {NODE.gpus[gpu][1] for gpu in part.gpus}:
                misplaced.append(f"{options} got {part}")
        elif any(free >= cores and idle >= count
                 for node in NODE.nodes for free, idle in free_by_socket(running, node)):
            refused.append(f"{options}: {[free_by_socket(running, n) for n in NODE.nodes]}")
        if not job or rng.random() < 0.2:
            cluster.cancel(running.pop(rng.randrange(len(running))).id)
    return ran, misplaced, refused


def test_cores_are_on_the_sockets_of_the_gpus(cluster):
    ran, misplaced, refused = play(cluster)
    assert (misplaced, refused) == ([], [])
    assert len(ran) > 60


def test_the_judge_finds_faults_in_a_plain_queue():
    with running_cluster(site_of([NODE], "cores")) as cluster:
        assert play(cluster, 100)[1]


def test_everyday_requests_get_as_much_as_without_it(cluster):
    def given(options):
        job = cluster.allocate(options, may_be_refused=True)
        cluster.clear()
        return job and len(job.holdings) == 1 and totals(job)

    rng = random.Random(1)
    requests = [options for _ in range(80) if "gpu" in (options := everyday_request(rng))]
    pairs = [(options, given(f"{options} --gres-flags=disable-binding"), given(options))
             for options in requests]
    assert not (unlike := [str(row) for row in pairs if row[1] and row[1] != row[2]]), \
        "\n".join(unlike)
    assert sum(bool(row[1]) for row in pairs) > 20


@pytest.mark.parametrize("options", ["-c4 --gres=gpu:1", "-n4 --gres=gpu:2", "-N2 -n4 --gpus=2"])
def test_a_script_has_the_tasks_that_it_asked_for(cluster, options):
    # srun returns before its step has ended, and the next would say that it waits for it.
    script = "echo $SLURM_NTASKS/$SLURM_NTASKS_PER_NODE; srun echo x; srun --quiet -n4 -c1 echo y"
    assert (cluster.output_of(options, script)
            == cluster.output_of(f"{options} --gres-flags=disable-binding", script))


def test_a_job_larger_than_a_socket_runs_as_in_stock_slurm(cluster):
    assert len(cluster.allocate("-w n1 -c20 --gpus=1").holdings["n1"].cpus) == 20


def test_why_tells_that_the_free_cores_are_far(cluster):
    first = cluster.allocate("-w n1 -c14 --gres=gpu:1").holdings["n1"]
    second = cluster.allocate("-w n1 -c4 --gres=gpu:2").holdings["n1"]
    assert NODE.sockets_of(first) != NODE.sockets_of(second)
    waiting = cluster.submit("-w n1 -c4 --gres=gpu:1")
    assert "only 2 of them near a free device" in cluster.run(["mortise", "why", waiting]).stdout
    cluster.cancel(waiting)
    assert cluster.allocate("-w n1 -c4 --gres=gpu:1 --gres-flags=disable-binding")


@pytest.mark.parametrize("os_cores", [0, 1])
def test_a_backlog_leaves_each_gpu_its_core(os_cores):
    node = Shape("n", 2, 4, gpus=gpus("a100", 0, 0, 1, 1), os_cores=os_cores)
    with running_cluster(site_of([node], "cores", "near = true\nkeep = {}\n")) as cluster:
        assert [bool(cluster.allocate("-c1")) for _ in range(5)] == [True] * 4 + [False]
        parts = [cluster.allocate("--gres=gpu:1").holdings["n1"] for _ in range(4)]
        assert all(cpu % node.span >= os_cores for part in parts for cpu in part.cpus)
        if slurm_release() >= (24, 5):
            assert all(node.sockets_of(part) == {node.gpus[min(part.gpus)][1]} for part in parts)
