"""Slurm never misplaces a block job: in random streams, and from every state of a node."""

import itertools

import pytest

from harness import running_cluster, shared_data
from shapes import Need, Shape, gpus, misplacements, site_of
from streams import Stream, is_exempt

SHAPES = [
    Shape("pair", 2, 10, gpus=gpus("k40", 0, 1), block_memory=32768, count=4),
    Shape("lopsided", 2, 6, 2, gpus=gpus("m2070", 0, 1, 1), count=2),
    Shape("single", 1, 4, 2, gpus=gpus("p100", 0, 0), count=2),
    Shape("odd", 2, 7, gpus=gpus("k40", 1), block_memory=16384, count=2),
    Shape("gaps", 4, 3, gpus=gpus("p100", 3, 1)),
    Shape("shuffled", 8, 2, 2, gpus=gpus("mi250", 6, 7, 2, 3, 0, 1, 4, 5), block_memory=4096),
    Shape("mixed", 2, 4, gpus=gpus("k40", 0, 1) + gpus("p100", 1)),
    Shape("sixteen", 16, 3, block_memory=2048),
    Shape("ramp", 3, 5, 4, gpus=gpus("v100", 1, 2, 2, 0, 2, 1)),
]
SITE = site_of(SHAPES)


@pytest.mark.parametrize("seed", [pytest.param(1, marks=pytest.mark.by_release), 2])
def test_a_stream_of_1000_jobs_has_no_fault(seed):
    with running_cluster(SITE) as cluster:
        stream = Stream(cluster, SHAPES, seed)
        stream.play(1000)
    assert dict(stream.faults) == {}
    assert len(stream.ran) > 500, "too few jobs ran for the stream to show anything"
    print(f"seed {seed}: {len(stream.orders)} jobs submitted, {len(stream.ran)} ran")


@pytest.mark.parametrize("selection, expected", [
    ("CR_Socket_Memory", {"spread job", "foreign device"}),
    ("CR_Core_Memory", {"spread job", "foreign device", "shared block", "needless wait"}),
])
def test_the_check_fails_without_the_plugin(selection, expected):
    with running_cluster(SITE) as cluster:
        conf = cluster.state / "etc" / "slurm.conf"
        conf.write_text(conf.read_text().replace("JobSubmitPlugins=mortise\n", "")
                        .replace("CR_Socket_Memory", selection))
        cluster.run("scontrol reconfigure")
        stream = Stream(cluster, SHAPES, seed=1, with_plugin=False)
        stream.play(200, deadline=2)
    assert expected <= set(stream.faults)
    print(selection, len(stream.ran), "ran:", {k: len(jobs) for k, jobs in stream.faults.items()})


def requests_for(shape):
    kinds = {""} | {kind for kind, _ in shape.gpus}
    needs = [Need(gpus=count, type=kind if count else "", one_thread=one_thread)
             for count in range(len(shape.gpus) + 1) for kind in sorted(kinds)
             for one_thread in {False, shape.threads > 1}]
    return [(blocks, need) for blocks in range(1, shape.sockets + 1)
            for need in dict.fromkeys(needs) if shape.has_room(range(shape.sockets), blocks, need)]


def try_every_state(cluster, shape):
    """Every request that fits the node, beside every choice of busy sockets."""
    node = shape.nodes[0]
    accepted = {}
    for blocks, need in requests_for(shape):
        options = (f"-w {node} --blocks={blocks}" + f" --gres=gpu:{need.gres}" * (need.gpus > 0)
                   + " --threads-per-core=1" * need.one_thread)
        trial = cluster.run(f"sbatch --test-only {options} --wrap true", check=False)
        if trial.returncode == 0:
            accepted[options] = blocks, need
        else:
            assert is_exempt(shape, blocks, need), trial.stderr
            assert "Slurm cannot be made to keep" in trial.stderr

    for count in range(1, shape.sockets + 1):
        for free in itertools.combinations(range(shape.sockets), count):
            fillers = [cluster.allocate(f"-w {node}") for _ in range(shape.sockets)]
            cluster.cancel(*(job.id for job in fillers
                             if shape.sockets_of(job.holdings[node]) <= set(free)))
            for options, (blocks, need) in accepted.items():
                case = f"{options} with sockets {free} free"
                if job := cluster.allocate(options):
                    assert misplacements(shape, job.holdings[node], blocks, need) == [], case
                    assert shape.sockets_of(job.holdings[node]) <= set(free), case
                    cluster.cancel(job.id)
                elif not is_exempt(shape, blocks, need):
                    assert not shape.has_room(free, blocks, need), case
            cluster.clear()


@pytest.mark.parametrize("shape", [s for s in SHAPES if s.sockets <= 4], ids=lambda s: s.name)
@pytest.mark.by_release
def test_every_request_from_every_state_of_a_node(cluster, shape):
    try_every_state(cluster, shape)


def test_blocks_on_a_site_made_from_a_real_machine():
    topology = shared_data("topology/sl390s-3gpu.xml")
    site = (f'[[nodes]]\nnames = "hp1"\ntopology = "{topology}"\n'
            '[[queues]]\nname = "batch"\nshare = "blocks"\n')
    with running_cluster(site) as cluster:
        assert cluster.output_of("--gpus=2", "echo $CUDA_VISIBLE_DEVICES") == "1,2\n"
        try_every_state(cluster, Shape("hp", 2, 6, 2, 36853 // 2 + 1, gpus("nvidia_06d2", 0, 1, 1)))
