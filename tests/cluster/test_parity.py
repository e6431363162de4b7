"""A job gets what stock Slurm would give it, under the settings that real clusters have."""

import os
import random

import pytest

import parity
from harness import ordinary_user
from parity import configure, totals, try_everywhere

SITE = parity.SITE
SEED = int(os.environ.get("MORTISE_SEED", 1))
REQUESTS = int(os.environ.get("MORTISE_REQUESTS", 120))
SETTINGS = [
    pytest.param("DefMemPerCPU=1000", marks=pytest.mark.by_release),
    pytest.param("CR_ONE_TASK_PER_CORE DefMemPerCPU=1000", marks=pytest.mark.by_release),
    pytest.param("DefMemPerCPU=1500 MaxMemPerCPU=3000", marks=pytest.mark.by_release),
    pytest.param("DefCpuPerGPU=3 DefMemPerGPU=7000 DefMemPerCPU=500", marks=pytest.mark.by_release),
    "DefMemPerNode=9000 MaxMemPerNode=30000",
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_everyday_requests_get_no_less_and_break_no_promise(cluster, settings):
    configure(cluster, settings)
    rng = random.Random(f"{SEED} {settings}")
    judged = [parity.faults(cluster, parity.everyday_request(rng), 1 + number % 2)
              for number in range(REQUESTS)]
    assert not (faults := [fault for found in judged for fault in found or []]), "\n".join(faults)
    assert judged.count([]) > REQUESTS / 2


@pytest.mark.by_release
@pytest.mark.parametrize("settings, threads, options, policy, expected", [
    ("CR_ONE_TASK_PER_CORE", 2, "--blocks=1 --gpus=1", "blocks", {"CPUs": 16}),
    ("CR_ONE_TASK_PER_CORE", 2, "--blocks=2", "blocks", {"CPUs": 32}),
    ("CR_ONE_TASK_PER_CORE", 2, "-N1 -n13", "keep", "kept for devices"),
    ("MaxMemPerCPU=4000", 1, "--gpus=1 -c4", "blocks", {"CPUs": 8, "memory": 32000}),
    ("MaxMemPerCPU=4000", 1, "--gpus=4", "blocks", {"CPUs": 16, "memory": 64000}),
    ("MaxMemPerCPU=3000", 1, "--mem=45G", "keep", "kept for devices"),
    ("DefCpuPerGPU=10", 1, "--gpus=1", "blocks", {"CPUs": 16}),
    ("DefCpuPerGPU=8", 1, "--gpus=1", "keep", {"CPUs": 8}),
    ("DefMemPerGPU=15000", 1, "--gres=gpu:1", "keep", {"memory": 15000}),
    ("DefMemPerCPU=700", 1, "-c2", "keep", {"memory": 1400}),
    ("DefMemPerNode=9000", 1, "-c2", "keep", {"memory": 9000}),
    ("", 1, "--gres=gpu:1 -n1 --cpus-per-gpu=4", "keep", {"CPUs": 4}),
    ("", 1, "--gpus=2 -n2 --mincpus=6", "keep", {"CPUs": 6}),
    ("", 1, "--gpus=1 --ntasks-per-gpu=1 --cpus-per-gpu=4", "keep", {"CPUs": 4}),
    ("", 2, "-N1 --gpus-per-task=1 -n2 -c13", "keep", {"CPUs": 26}),
    ("", 2, "-c1 --mem-per-cpu=4G", "blocks", {"memory": 8192}),
])
def test_a_request_under_a_setting(cluster, settings, threads, options, policy, expected):
    configure(cluster, settings)
    job = try_everywhere(cluster, options, threads)[policy]
    if isinstance(expected, str):
        assert expected in job
    else:
        assert not isinstance(job, str), job
        assert expected.items() <= totals(job).items()


@pytest.mark.by_release
@pytest.mark.parametrize("options", [
    "--gres=gpu:1 -n1 --cpus-per-gpu=4", "--gpus=2 -n2 --mincpus=6", "--gpus=2 --cpus-per-gpu=3",
    "--gpus=2 --ntasks-per-gpu=2 --cpus-per-gpu=4", "-n2 --gpus-per-task=1 -c3",
    "-n2 --gpus-per-task=1 --cpus-per-gpu=3", "-N2 --gpus=2 --cpus-per-gpu=4",
])
@pytest.mark.parametrize("launch", ["srun {} {}", "salloc {} srun {}", "sbatch"])
def test_tasks_that_slurm_sees_as_one_start_as_asked(cluster, launch, options):
    configure(cluster, "DefMemPerCPU=1000")
    task = """sh -c 'echo $SLURM_NODEID $(echo $CUDA_VISIBLE_DEVICES | tr , " " | wc -w)'"""

    def tasks_in(queue):
        asked = f"-p {queue} {options}"
        if launch == "sbatch":
            return sorted(cluster.output_of(asked, f"srun {task}").splitlines())
        return cluster.lines(launch.format(asked, task))
    if cluster.run(f"sbatch --test-only -p stock2 {options} --wrap true", check=False).returncode:
        pytest.skip("this release of stock Slurm refuses the request")
    assert tasks_in("keep2") == tasks_in("stock2")


def test_steps_in_blocks_take_no_more_memory_than_their_job_has(cluster):
    configure(cluster, "")
    # Into a file, since an srun may pass its step's output on after the next step has begun.
    step = "srun --exact -n1 -c1 sh -c 'exec >> marks; echo +; sleep 0.3; echo -' &"
    cluster.output_of("-p blocks1 -n2 --mem-per-cpu=4G", f"{step * 3} wait")
    marks = (cluster.folder / "marks").read_text().split()
    assert len(marks) == 6
    assert max(marks[:n].count("+") - marks[:n].count("-") for n in range(7)) <= 2


@pytest.mark.by_release
def test_a_job_beside_kept_cores_pays_for_its_new_memory(cluster):
    configure(cluster, "")
    for options, change, memory in (("-N1 -n3 --mem=20G", "MinMemoryNode=30000", 30000),
                                    ("-n3 --mem-per-cpu=2G", "MinMemoryCPU=3000", 9000)):
        number = cluster.submit(f"--hold -p keep1 {options}", **ordinary_user()[1])
        cluster.run(f"scontrol update job {number} {change} ExcNodeList=keep1n1",
                    **ordinary_user()[1])
        cluster.run(f"scontrol release {number}")
        job = cluster.wait_for(number, "RUNNING")
        assert job.holdings["keep1n2"].memory == memory
        assert not list(parity.keep_faults(cluster, job, 1))
        cluster.clear()


def test_a_node_of_the_site_that_slurm_lacks_is_in_no_jobs_way(cluster):
    site = cluster.state / "etc" / "mortise.toml"
    before = site.read_text()
    small = '[[nodes]]\nnames = "absent"\nsockets = 2\ncores_per_socket = 1\nmemory = "1G"\n'
    assert '"blocks1n[1-2]"\nshare' in before
    site.write_text(before.replace('"blocks1n[1-2]"\nshare', '"blocks1n[1-2],absent"\nshare')
                    + small)
    try:
        assert cluster.allocate("-p blocks1 -c4")
    finally:
        site.write_text(before)
