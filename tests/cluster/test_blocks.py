"""The lab of examples/blocks.toml: ten nodes of two blocks, each 10 cores, 32GiB and a GPU."""

import pytest

from harness import wait_until

pytestmark = pytest.mark.by_release
FIRST, SECOND = set(range(10)), set(range(10, 20))


def held(job):
    (holding,) = job.holdings.values()
    return holding


@pytest.mark.parametrize("options, gpus", [("--blocks=1 -c8 --gres=gpu:1", 1),
                                           ("--blocks=1 -c10", 0)])
def test_one_block_leaves_the_other_whole(cluster, options, gpus):
    first = held(cluster.start(f"-w node01 {options}"))
    second = held(cluster.start("-w node01 -c10 --gres=gpu:1 --mem=32G"))
    assert sorted([first.cpus, second.cpus], key=min) == [FIRST, SECOND]
    assert first.memory == 32768
    assert [first.gpus, second.gpus] == [{min(first.cpus) // 10} if gpus else set(),
                                         {min(second.cpus) // 10}]


def test_two_blocks_close_the_node(cluster):
    job = held(cluster.start("-w node01 --blocks=2 -c14 --gres=gpu:2"))
    assert (job.cpus, job.gpus, job.memory) == (FIRST | SECOND, {0, 1}, 65536)
    assert cluster.allocate("-w node01 --mem=1M") is None


def test_of_21_one_block_jobs_20_run_and_one_waits(cluster):
    ids = [cluster.submit("--blocks=1" + " --gpus=1" * (n % 2)) for n in range(21)]
    wait_until(lambda: cluster.lines("squeue -h -o %T/%r")
               == ["PENDING/Resources"] + 20 * ["RUNNING/None"], "not 20 running and one waiting")
    cluster.cancel(ids[3])
    cluster.wait_for(ids[-1], "RUNNING")


def test_nobody_else_gets_the_gpu_of_a_block_that_does_not_use_it(cluster):
    cluster.allocate("-w node01")
    assert cluster.allocate("-w node01 --gpus=2") is None
    neighbour = held(cluster.allocate("-w node01 --gpus=1"))
    assert neighbour.gpus == {min(neighbour.cpus) // 10}
    assert cluster.allocate("-w node01 --gpus=1") is None


@pytest.mark.parametrize("options, nodes, cpus, gpus, memory", [
    ("", 1, 10, 0, 32768),
    ("-n11", 1, 20, 0, 65536),
    ("--mincpus=11", 1, 20, 0, 65536),
    ("--mem=33G", 1, 20, 0, 33792),
    ("--mem=0", 1, 20, 0, 65536),
    ("-n4 --mem-per-cpu=8G", 1, 10, 0, 32768),
    ("-n5 --mem-per-cpu=8G", 1, 20, 0, 40960),
    ("--gpus=k40:2", 1, 20, 2, 65536),
    ("--gpus=1 --cpus-per-gpu=11", 1, 20, 1, 65536),
    ("--gpus=1 --mem-per-gpu=4G", 1, 10, 1, 4096),
    ("-n4 --ntasks-per-gpu=2", 1, 20, 2, 65536),
    ("--sockets-per-node=2 --gpus-per-socket=1", 1, 20, 2, 65536),
    ("-n4 --ntasks-per-socket=2", 1, 20, 0, 65536),
    ("-N1 -n64 --overcommit", 1, 10, 0, 32768),
    ("-N3 --blocks=1 --gres=gpu:1", 3, 30, 3, 98304),
    ("-N2-4 -n50", 3, 60, 0, 196608),
    ("-n30", 3, 30, 0, 98304),
    ("-n40", 2, 40, 0, 131072),
    ("--gpus=3", 3, 30, 3, 98304),
    ("-N2 --gpus=3", 2, 40, 3, 131072),
    ("-w node[04,07]", 2, 20, 0, 65536),
    ("--exclusive", 1, 20, 2, 65536),
    ("--exclusive=user", 1, 10, 0, 32768),
    ("--oversubscribe --gres-flags=disable-binding --gpus=1", 1, 10, 1, 32768),
])
def test_a_job_gets_the_fewest_blocks_that_hold_it(cluster, options, nodes, cpus, gpus, memory):
    holdings = cluster.allocate(options).holdings.values()
    assert (len(holdings), sum(len(h.cpus) for h in holdings), sum(len(h.gpus) for h in holdings),
            sum(h.memory for h in holdings)) == (nodes, cpus, gpus, memory)


def test_each_member_of_an_array_gets_a_block(cluster):
    cluster.submit("--array=1-3 --gpus=1 -c2")
    wait_until(lambda: cluster.lines("squeue -h -r -o %T") == 3 * ["RUNNING"], "not all running")
    members = [held(job) for job in cluster.jobs().values() if job.state == "RUNNING"]
    assert [(len(h.cpus), h.gpus) for h in members] == [(10, {min(h.cpus) // 10}) for h in members]


def test_the_components_of_a_heterogeneous_job_get_whole_nodes(cluster):
    cluster.submit("-n1 -c2 : -n2")
    wait_until(lambda: cluster.lines("squeue -h -o %T/%C") == 2 * ["RUNNING/20"], "not two nodes")


@pytest.mark.parametrize("options, sentence", [
    ("--blocks=1 -c11", "11 cores do not fit one block of 10: ask for --blocks=2"),
    ("--blocks=1 -n11", "11 cores do not fit one block of 10: ask for --blocks=2"),
    ("--blocks=1 --gpus=2", "2 GPUs do not fit one block with 1: ask for --blocks=2"),
    ("--blocks=1 --mem=40G",
     "40GiB of memory does not fit one block with 32GiB: ask for --blocks=2"),
    ("--blocks=3", "3 blocks do not fit a node of 2: ask for at most --blocks=2"),
    ("-n201", "on each of 10 nodes, 21 cores do not fit one node of 20"),
    ("--blocks=1 --exclusive", "--exclusive takes a whole node, which is not one block"),
    ("--blocks=0", '"0" is not a number of blocks'),
    ("--blocks=two", '"two" is not a number of blocks'),
    ("--blocks=99999999999999999999", "is not a number of blocks"),
    ("-c21", "21 cores do not fit one node of 20: ask for at most 20 on a node"),
    ("-N1 -n21", "21 cores do not fit one node of 20: ask for --nodes=3"),
    ("-N11", "11 nodes are more than the 10 open to this job"),
    ("--gpus=a100:1", 'no node open to this job has any GPU of type "a100": ask for k40'),
    ("-w node11", 'no node "node11"'),
])
def test_a_job_that_can_never_run_is_refused_with_the_remedy(cluster, options, sentence):
    assert sentence in cluster.refusal(options)


@pytest.mark.parametrize("command", ["srun", "salloc"])
def test_every_command_shows_the_refusal(cluster, command):
    result = cluster.run(f"{command} --blocks=1 -c11 true", check=False)
    assert result.returncode != 0
    assert "11 cores do not fit one block of 10: ask for --blocks=2" in result.stderr


@pytest.mark.parametrize("options", [
    "-n2000000000", "-n2000000000 -c65000", "-N60000", "--mem-per-cpu=4000000T -c60000",
    "--gres=gpu:18446744073709551615", "--gpus=4000000000", "--blocks=18446744073709551615",
    "-x node[1-60000]", "-w a[1-60000]", "-C " + "(" * 3000, "-C " + "a|" * 5000, "-C ')&|*[]'",
    "-p ,,,nowhere", "--gres=gpu:%s%n:1", "--ntasks-per-node=65533 -N10",
], ids=lambda options: options[:30])
def test_absurd_requests_leave_the_controller_up(cluster, options):
    controller = cluster.pid_of("slurmctld")
    cluster.refusal(options)
    assert cluster.allocate("--blocks=1") and cluster.pid_of("slurmctld") == controller


def test_a_job_without_gpus_sees_none_even_if_it_inherited_some(cluster):
    inherited = {"CUDA_VISIBLE_DEVICES": "0,1"}
    show = "printenv CUDA_VISIBLE_DEVICES"
    assert cluster.output_of("", f"{show}; srun {show}", extra_env=inherited) == "\n\n"
    assert cluster.run(f"srun {show}", extra_env=inherited).stdout == "\n"
    # srun returns before its step has ended, and the next would say that it waits for it.
    steps = f"srun --gres=none {show}; srun --quiet {show}"
    assert cluster.output_of("--gpus=2", steps) == "\n0,1\n"


def test_a_job_submitted_from_a_job_does_not_inherit_its_blocks(cluster):
    nested = cluster.output_of("--blocks=2 -c14", "sbatch --parsable --wrap 'sleep 1000'")
    assert len(held(cluster.wait_for(int(nested), "RUNNING")).cpus) == 10
