"""What a job really gets: its CPU affinity, and the variables that select its GPUs."""

import os

import pytest

from harness import numbers, running_cluster

pytestmark = pytest.mark.by_release
needs_two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0) or os.cpu_count() < 2,
                                    reason="pinning needs two CPUs")
QUEUE = '[[queues]]\nname = "batch"\nshare = "blocks"\n'
AFFINITY = "sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/self/status"
SITE = """
[[nodes]]
names = "twin"
sockets = 2
cores_per_socket = 1
memory = "2GiB"
gpus = [{ type = "k40", socket = 1 }, { type = "k40", socket = 0 }]

[[nodes]]
names = "amd"
sockets = 2
cores_per_socket = 4
memory = "2GiB"
gpus = [{ type = "mi250", vendor = "amd", socket = 0 },
        { type = "mi250", vendor = "amd", socket = 1 }]

[[nodes]]
names = "medley"
sockets = 2
cores_per_socket = 4
memory = "2GiB"
gpus = [
  { type = "uhd", vendor = "intel", socket = 0 },
  { type = "k40", socket = 0 },
  { type = "p100", socket = 1 },
  { type = "k40", socket = 1 },
]
""" + QUEUE


@needs_two_cpus
def test_two_jobs_are_each_pinned_to_the_socket_of_their_gpu(cluster):
    # srun returns before its step has ended, and the next would say that it waits for it.
    script = (f"echo $CUDA_VISIBLE_DEVICES; {AFFINITY}; srun {AFFINITY}; "
              f"srun --quiet --cpu-bind=none {AFFINITY}; touch $SLURM_JOB_ID.up; "
              "until [ $(ls *.up | wc -l) = 2 ]; do sleep 0.1; done")
    jobs = [cluster.submit("-w twin --gpus=1", script) for _ in range(2)]
    seen = dict(cluster.output(job).split("\n", 1) for job in jobs)
    # The node's two sockets are this machine's first two threads, and GPU 0 is on the second.
    first, second = (cluster.run(f"hwloc-calc --po -I pu pu:{n}").stdout for n in (0, 1))
    assert seen == {"0": 3 * second, "1": 3 * first}


@needs_two_cpus
def test_each_rank_runs_beside_its_own_gpu_unless_its_user_binds_it(cluster):
    first, second = (cluster.run(f"hwloc-calc --po -I pu pu:{n}").stdout.strip() for n in (0, 1))
    report = ["sh", "-c", f"echo $SLURM_PROCID $CUDA_VISIBLE_DEVICES $({AFFINITY})"]
    srun = ["srun", "-w", "twin", "-n2", "--gpus-per-task=1"]
    assert {tuple(line.split()[1:]) for line in cluster.lines(srun + report)} == {
        ("0", second), ("1", first)}
    for order in [(first, second), (second, first)]:
        bound = cluster.lines([*srun, f"--cpu-bind=map_cpu:{','.join(order)}", *report])
        assert tuple(line.split()[2] for line in bound) == order


@needs_two_cpus
@pytest.mark.parametrize("launch", ["srun {}", "salloc srun {}"])
def test_the_tasks_of_one_block_get_a_core_each(launch):
    site = '[[nodes]]\nnames = "n"\nsockets = 1\ncores_per_socket = 2\nmemory = "1G"\n' + QUEUE
    with running_cluster(site) as cluster:
        masks = cluster.lines(launch.format(f"-n2 -m block:block --cpu-bind=threads {AFFINITY}"))
    assert [len(numbers(mask)) for mask in masks] == [1, 1] and masks[0] != masks[1]


@pytest.mark.parametrize("options, expected", [
    ("-w amd --gpus=2", {"ROCR_VISIBLE_DEVICES": "0,1"}),
    ("-w amd", {"ROCR_VISIBLE_DEVICES": ""}),
    ("-w medley", {"CUDA_VISIBLE_DEVICES": "", "ZE_AFFINITY_MASK": "-1"}),
    ("-w medley --gpus=uhd:1", {"CUDA_VISIBLE_DEVICES": "", "ZE_AFFINITY_MASK": "0",
                                "ZE_ENABLE_PCI_ID_DEVICE_ORDER": "1",
                                "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}),
    ("-w medley --gpus=p100:1", {"CUDA_VISIBLE_DEVICES": "1", "ZE_AFFINITY_MASK": "-1",
                                 "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}),
    ("-w medley --gpus=k40:2", {"CUDA_VISIBLE_DEVICES": "0,2", "ZE_AFFINITY_MASK": "-1",
                                "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}),
])
def test_each_runtime_is_told_of_the_jobs_gpus_in_its_own_numbering(cluster, options, expected):
    show = "env | grep -E '^(CUDA_VISIBLE|CUDA_DEVICE|ROCR_|ZE_)'"
    script, step = cluster.output_of(options, f"{show}; echo; srun {show}").split("\n\n")
    for output in (script, step):
        assert dict(line.split("=") for line in output.splitlines()) == expected


def test_each_task_gets_its_own_gpu_from_the_jobs_blocks(cluster):
    show = "printenv CUDA_VISIBLE_DEVICES"
    assert cluster.lines(f"srun -w medley -n2 --gpus-per-task=k40:1 {show}") == ["0", "2"]
