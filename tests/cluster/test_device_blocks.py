"""A block for each GPU, on nodes that have several to a socket."""

import json
import re

import pytest

from harness import EXAMPLES, running_cluster, shared_data
from shapes import Need, Shape, gpus, misplacements, site_of
from streams import Stream

BY_DEVICE = 'block = "device"\n'
LUMI_ORDER = (6, 7, 2, 3, 0, 1, 4, 5)
DGX = Shape("dgx", 8, 14, 2, 262144, gpus("h100", *range(8)), count=2, parts=4)
NUMA = Shape("numa", 4, 16, gpus=gpus("a100", 3, 2, 1, 0), count=2, parts=4)
LUMI = Shape("nid", 8, 7, 2, 65536, gpus("mi250", *LUMI_ORDER), count=2, parts=8, os_cores=1)


def capture(file, blocks, cores, threads, kind, order, **others):
    """The counts are those that the captures' own notes give."""
    return Shape(re.sub(r"\W|\d", "", file), blocks, cores, threads, gpus=gpus(kind, *order),
                 count=2, topology=str(shared_data(f"topology/{file}.xml")), **others)


def tioga():
    return [capture("eas-tioga", 8, 7, 2, "amd_instinct_mi200_mcm_oam_lc_mba_hpe", LUMI_ORDER,
                    os_cores=1)]


def other_captures():
    return [capture("g4dnmetal", 8, 6, 2, "tesla_t4", range(8)),
            capture("coral-lassen", 4, 10, 4, "tesla_v100_sxm2_16gb", range(4)),
            capture("cts1-pascal", 4, 9, 2, "tesla_p100_pcie_16gb", range(2))]


def run_20_jobs_of_one_gpu(cluster, shape):
    waiting = {cluster.submit(f"-w {shape.nodes[0]} --gpus=1") for _ in range(20)}
    while waiting:
        turn = [cluster.wait_for(job, "RUNNING") for job in sorted(waiting)[:len(shape.gpus)]]
        for job in turn:
            assert misplacements(shape, job.holdings[shape.nodes[0]], 1, Need(gpus=1)) == []
        cluster.cancel(*(job.id for job in turn))
        waiting -= {job.id for job in turn}


@pytest.mark.by_release
@pytest.mark.parametrize("options", ["--gpus=1 -c9", "--gres=gpu:1 --mem-per-gpu=10G",
                                     "-n2 --gpus-per-node=1 --blocks=2"])
def test_a_job_that_outgrows_its_block_takes_one_more_where_half_have_no_gpu(options):
    halves = Shape("a", 8, 8, gpus=gpus("a100", 2, 3, 6, 7), parts=4)
    with running_cluster(site_of([halves], keys=BY_DEVICE)) as cluster:
        for _ in range(2):
            job = cluster.start(options)
            assert misplacements(halves, job.holdings["a1"], 2, Need(gpus=2)) == []
            cluster.run(f"srun --jobid={job.id} -n1 --gpus=1 true")


@pytest.mark.parametrize("shapes_of", [
    pytest.param(lambda: [DGX, NUMA], id="dgx-numa"),
    pytest.param(lambda: [LUMI], id="lumi", marks=pytest.mark.by_release),
    tioga, other_captures])
def test_no_job_is_misplaced_or_waits_needlessly(shapes_of):
    shapes = shapes_of()
    with running_cluster(site_of(shapes, keys=BY_DEVICE)) as cluster:
        for shape in shapes[:2]:
            run_20_jobs_of_one_gpu(cluster, shape)
        stream = Stream(cluster, shapes, seed=1)
        stream.play(200)
        assert dict(stream.faults) == {}
        assert len(stream.ran) > 30, "too few jobs ran for the stream to show anything"
        assert "No fault" in cluster.run("mortise check").stdout


@pytest.mark.parametrize("example, cores, sockets", [
    ("dgx", 14, [0, 0, 0, 0, 1, 1, 1, 1]), ("lumi", 7, [0] * 8)])
def test_the_views_show_a_block_for_each_gpu(example, cores, sockets):
    with running_cluster(EXAMPLES / f"{example}.toml") as cluster:
        assert all(cluster.allocate("--gpus=1") for _ in range(16))
        blocks = json.loads(cluster.run("mortise nodes --json").stdout)[0]["blocks"]
        assert [block["socket"] for block in blocks] == sockets
        for block in blocks:
            assert (block["cores"], block["cores_held"]) == (cores, cores)
            assert [gpu["job"] for gpu in block["gpus"]] == [job["id"] for job in block["jobs"]]
        explanation = cluster.run(["mortise", "why", cluster.submit("--gpus=1")]).stdout
        assert re.search(r"block \d is held by", explanation)
        assert f"{cores + 1} cores do not fit one block of {cores}" in cluster.refusal(
            f"--blocks=1 -c{cores + 1} --hint=nomultithread")
