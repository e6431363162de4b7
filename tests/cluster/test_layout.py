"""A user's layout means in blocks what it means in a queue that Mortise leaves alone."""

import re

import pytest

from shapes import Shape, gpus

pytestmark = pytest.mark.by_release
LAYOUT = ("SLURM_NTASKS", "SLURM_NPROCS", "SLURM_CPUS_PER_TASK", "SLURM_NTASKS_PER_NODE",
          "SLURM_NTASKS_PER_SOCKET", "SLURM_TASKS_PER_NODE", "SLURM_TRES_PER_TASK",
          "SLURM_JOB_NUM_NODES", "SLURM_DISTRIBUTION", "SLURM_OVERCOMMIT", "_MORTISE_LAYOUT")
# One line for each task: its node's position in the job, and how many GPUs it sees.
TASK = """sh -c 'echo task $SLURM_NODEID $(echo $CUDA_VISIBLE_DEVICES | tr , " " | wc -w)'"""

SITE = "".join(Shape(name, 2, 10, gpus=gpus("k40", 0, 1), block_memory=32768, count=3).entry()
               for name in ("block", "stock")) + """
[[queues]]
name = "blocks"
nodes = "block[1-3]"
share = "blocks"

[[queues]]
name = "stock"
nodes = "stock[1-3]"
"""

LAYOUTS = [
    "", "-c3", "-c14", "-n4", "-n14", "-n3 -c4", "-N2", "-N2 -c3", "-N2 -n6", "-N2 -n24",
    "-N2 --ntasks-per-node=3", "-N1 -n30 --overcommit", "-N2 -n4 -m cyclic",
    "--gpus=1", "--gpus=2 -c3", "--gpus=4 -c3", "--gres=gpu:k40:1 -n2", "-N2 --gpus=2",
    "-n2 --gpus-per-task=1", "-N2 -n4 --gpus-per-task=1", "-N2 -n3 --gpus-per-task=1",
    "--gpus=2 --gpus-per-task=1", "--gpus=1 --cpus-per-gpu=4", "--gres=gpu:2 --cpus-per-gpu=6",
    "--gpus=2 --ntasks-per-gpu=2", "-n4 --mem-per-cpu=8G", "-c2 --mem-per-cpu=16G",
    "--gpus=1 --mem-per-gpu=4G", "-n2 --mem=1G", "-n3 --ntasks-per-core=1",
]


def summary(output):
    """Stock Slurm may split six tasks on two nodes as 5 and 1, so only the totals must agree."""
    lines = [line.split() for line in output.splitlines()]
    tasks = [words for words in lines if words[0] == "task"]
    assert tasks, output
    variables = dict(words[0].split("=", 1) for words in lines if words[0] != "task")
    if split := variables.get("SLURM_TASKS_PER_NODE"):
        variables["SLURM_TASKS_PER_NODE"] = sum(
            int(each) * int(times or 1) for each, times in re.findall(r"(\d+)(?:\(x(\d+))?", split))
    return {node for _, node, _ in tasks}, sorted(seen for _, _, seen in tasks), variables


@pytest.mark.parametrize("options", LAYOUTS)
@pytest.mark.parametrize("command", ["srun {} " + TASK, "salloc {} srun " + TASK],
                         ids=["srun", "salloc"])
def test_interactive_tasks(cluster, command, options):
    # From 24.11 on, a stock srun allocates these two tasks and starts one.
    spelled_out = " -n2" * (command.startswith("srun") and options == "--gpus=2 --gpus-per-task=1")
    stock, blocks = (summary(cluster.run(command.format(f"-p {queue} {options}")).stdout)
                     for queue in ("stock" + spelled_out, "blocks"))
    assert blocks == stock


@pytest.mark.parametrize("options", ["", "-N2", "-N2 -c3", "-n4", "--gpus=1 --cpus-per-gpu=4"])
def test_salloc_reports_the_tasks_that_mpirun_is_to_start(cluster, options):
    stock, blocks = (cluster.lines(f"salloc -p {queue} {options} printenv SLURM_TASKS_PER_NODE")
                     for queue in ("stock", "blocks"))
    assert blocks == stock


@pytest.mark.parametrize("options", LAYOUTS)
def test_a_script_and_its_srun(cluster, options):
    script = f"env | grep -E '^({'|'.join(LAYOUT)})='; srun {TASK}"
    jobs = [cluster.submit(f"-p {queue} {options}", script) for queue in ("stock", "blocks")]
    stock, blocks = (summary(cluster.output(job)) for job in jobs)
    assert blocks == stock


@pytest.mark.parametrize("options, tasks", [("-c3", 1), ("--blocks=2 -c3", 1), ("--blocks=2", 1),
                                            ("--blocks=2 -n3", 3), ("--blocks=1 -N2 -c3", 2)])
def test_blocks_add_no_tasks(cluster, options, tasks):
    assert len(cluster.lines(f"srun {options} hostname")) == tasks


@pytest.mark.parametrize("job, step, tasks", [("-c3", "-c3", 1), ("-c6", "-c2", 3),
                                              ("--blocks=2", "-c5", 4), ("--blocks=2", "-n20", 20)])
def test_a_step_fills_the_cpus_that_its_job_asked_for(cluster, job, step, tasks):
    assert len(cluster.output_of(job, f"srun {step} hostname").splitlines()) == tasks


@pytest.mark.parametrize("memory", ["", "--mem-per-cpu=2G"])
def test_steps_run_side_by_side(cluster, memory):
    # Each step ends only once it has seen the other.
    meet = "srun --exact -n1 sh -c 'touch $SLURM_JOB_ID.{}; until [ -e $SLURM_JOB_ID.{} ]; " \
           "do sleep 0.1; done; echo met'"
    script = f"{meet.format('a', 'b')} & {meet.format('b', 'a')} & wait"
    assert cluster.output_of(f"-n2 {memory}", script) == "met\nmet\n"


def test_a_script_sees_its_memory_as_it_asked_for_it(cluster):
    show = "echo $SLURM_MEM_PER_CPU/$SLURM_MEM_PER_NODE"
    assert cluster.output_of("-n2 --mem-per-cpu=2G", show) == "2048/\n"
    assert cluster.output_of("-n2", show) == "/32768\n"


@pytest.mark.parametrize("outer, inner", [("blocks", "stock"), ("stock", "blocks")])
def test_a_job_submits_one_to_the_other_kind_of_queue(cluster, outer, inner):
    nested = cluster.output_of(f"-p {outer}", f"sbatch --parsable -p {inner} --wrap 'srun echo ok'")
    assert cluster.output(int(nested)) == "ok\n"


def test_a_stock_queue_is_untouched(cluster):
    job = cluster.start("-p stock -n3 -c2")
    (holding,) = job.holdings.values()
    assert len(holding.cpus) == 6
    assert (job.fields["NumTasks"], job.fields["ExcNodeList"]) == ("3", "(null)")
    assert cluster.output_of("-p stock", "echo ${CUDA_VISIBLE_DEVICES-unset}") == "unset\n"
    assert "is not shared by blocks" in cluster.refusal("-p stock --blocks=1")
    assert "name one kind with -p" in cluster.refusal("-p stock,blocks")
