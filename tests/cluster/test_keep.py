"""What users and administrators see of kept cores, on examples/keep.toml."""

import json
from collections import Counter

import pytest

from harness import EXAMPLES, slurm_release, wait_until
from keeping import NO_RESTRICTED_CORES

pytestmark = pytest.mark.by_release
SITE = EXAMPLES / "keep.toml"


def cpus_of(job):
    return sorted(len(holding.cpus) for holding in job.holdings.values())


def node_report(cluster, name):
    nodes = json.loads(cluster.run("mortise nodes --json").stdout)
    node = next(node for node in nodes if node["name"] == name)
    return node["kept"], [gpu["state"] for block in node["blocks"] for gpu in block["gpus"]]


@pytest.mark.parametrize("options, cpus", [
    ("--gres=gpu:2 -N2 -n24", 24), ("--gres=gpu:1 -N2 -n20", 20), ("-N1 -n24 -O", 1),
    ("--mincpus=17", 17), ("-n152", 152), ("-c18", 18), ("--gres=gpu:1 -c19", 19),
    ("--gres=gpu:2 -c20 --mem=64G", 20), ("--gpus=2 -c20", 20), ("--gpus=4 -n40", 40),
    ("--gres=gpu:1 -N8 -n120", 120), ("--mem=60G", 1),
    ("--gres=gpu:1 --mem=62G", 1), ("--exclusive -N5", 40), ("--exclusive --gpus=4 -n40", 40),
    ("--mem=0 --gres=gpu:2", 1),
    ("-N2 --gpus=4 --ntasks-per-gpu=3", 12), ("-w gpu[1,8] -n28 -N2", 28),
    ("-n3 : -n1 --gpus=1", 3), ("--gpus=3 --cpus-per-gpu=6", 18),
])
def test_a_request_that_fits_runs(cluster, options, cpus):
    assert sum(cpus_of(cluster.start(options))) == cpus


def test_a_request_that_later_releases_refuse_fares_as_there(cluster):
    job = cluster.allocate("--gpus=16 -n128", may_be_refused=True)
    assert (job and sum(cpus_of(job))) == (None if slurm_release() >= (24, 11) else 128)


@pytest.mark.parametrize("options, remedy", [
    ("-c19", "at most 18 CPUs on a node"), ("--gres=gpu:1 -c20", "at most 19 CPUs on a node"),
    ("-N1 -w gpu1 -n11", "at most 10 CPUs on a node"), ("-n153", "at most --ntasks=152"),
    ("-N2 -n37", "at most --ntasks=36"), ("--mem=61G", "at most --mem=61440M"),
    ("--gres=gpu:1 --mem=63G", "at most --mem=63488M"), ("--exclusive -N6", "--gres=gpu:2"),
    ("--mem=0 --gres=gpu:1", "--mem=0 would strand"), ("--gres=keep_mem:1", "leave it out"),
])
def test_a_request_that_needs_what_is_kept_is_refused_with_the_most(cluster, options, remedy):
    assert remedy in cluster.refusal(options)


@pytest.mark.parametrize("options", ["--exclusive", "--mem=0", "--exclusive=user"])
def test_jobs_that_close_a_node_stay_off_the_gpus(cluster, options):
    options += " -c8"
    assert [list(cluster.start(options).holdings)[0][:3] for _ in range(5)] == ["cpu"] * 5
    assert cluster.allocate(options) is None


STEPS_MEET = """for step in 1 2; do
    srun -n1 --exact {} sh -c "touch $SLURM_JOB_ID.$step
        until [ -e $SLURM_JOB_ID.1 -a -e $SLURM_JOB_ID.2 ]; do sleep 0.1; done; echo met" &
done; wait"""


@pytest.mark.parametrize("options, step", [
    ("-n2", ""), ("-N1 -n2", ""), ("-n2 --gres=gpu:2", "--gres=gpu:1"),
    ("-N1 -n4 --gres=gpu:1", "--gres=none"),
])
def test_steps_run_side_by_side(cluster, options, step):
    assert cluster.output_of(options, STEPS_MEET.format(step)).split() == ["met", "met"]


def test_steps_run_side_by_side_under_salloc(cluster):
    result = cluster.run(["salloc", "-n2", "sh", "-c", STEPS_MEET.format("")])
    assert result.stdout.split() == ["met", "met"]


@pytest.mark.parametrize("options", ["--gres=gpu:1 -c4", "--gpus=1 -c4", "-n1 --gpus-per-task=1"])
def test_a_step_inherits_its_jobs_gpus(cluster, options):
    assert cluster.output_of(options, "srun printenv CUDA_VISIBLE_DEVICES") in ("0\n", "1\n")


def test_an_overcommitted_script_has_its_tasks(cluster):
    assert cluster.output_of("-N1 -n24 -O", "srun echo task").split() == ["task"] * 24
    assert cluster.lines("srun -N1 -n24 -O echo task") == ["task"] * 24


@pytest.mark.parametrize("options", ["--gpus=4", "-N2 --gres=gpu:2", "-n12", "-N4 --gpus=4",
                                     "-N2 -n12 --gres=gpu:2", "-N4 -n12 --gres=gpu:1"])
def test_tasks_counted_by_the_gpu(cluster, options):
    options += " --ntasks-per-gpu=3"
    show = "sh -c 'echo $SLURMD_NODENAME/$CUDA_VISIBLE_DEVICES'"
    seen = cluster.output_of(options, f"srun {show}").split()
    assert sorted(Counter(seen).values()) == [3] * 4
    assert cluster.lines("srun --gpus=4 --ntasks-per-gpu=3 echo task") == ["task"] * 12


def test_a_job_can_submit_another(cluster):
    inner = "sbatch --parsable -n2 --gres=gpu:1 --wrap 'srun printenv CUDA_VISIBLE_DEVICES'"
    inner_id = int(cluster.output_of("-n3", f"srun -n1 {inner}"))
    assert len(cluster.output(inner_id).split()) == 2


@pytest.mark.parametrize("change", [
    "NumCPUs=153", "NumTasks=153", "MinCPUsNode=20", "CPUsPerTask=20", "MinMemoryNode=64000",
    "TresPerTask=gres:keep_core:1", "OverSubscribe=NO",
])
def test_an_update_is_no_way_round(cluster, change):
    job = cluster.submit("--hold -n2")
    before = cluster.job(job).fields
    assert cluster.run(f"scontrol update job={job} {change}", check=False).returncode != 0
    assert cluster.job(job).fields == before


def test_harmless_updates_pass(cluster):
    job = cluster.submit("--hold -n2")
    cluster.run(f"scontrol update job={job} TimeLimit=5 Name=other Nice=10 Partition=all")
    assert cluster.job(job).fields["JobName"] == "other"


def test_nodes_shows_what_is_kept(cluster):
    cluster.start("-w gpu1 --gres=gpu:1 -c11")
    kept, states = node_report(cluster, "gpu1")
    assert kept == {"cores": 1, "memory_mib": 2048} and sorted(states) == ["free", "held"]
    table = cluster.run("mortise nodes").stdout
    assert "KEPT" in table and "1 core, 2GiB" in table and "2 cores, 4GiB" in table


def test_nodes_marks_devices_that_jobs_from_before_keep_have_stranded(cluster):
    cluster.reconfigure(("^JobSubmitPlugins", "#JobSubmitPlugins"), NO_RESTRICTED_CORES)
    cluster.start("-w gpu1 -c11 --mem=1G")
    cluster.start("-w gpu2 --mem=0")
    cluster.reconfigure(("^#JobSubmitPlugins", "JobSubmitPlugins"))
    wait_until(lambda: node_report(cluster, "gpu1")[1] == ["free", "stranded"], "no mark")
    assert node_report(cluster, "gpu2")[1] == ["stranded", "stranded"]
    assert "v100 stranded" in cluster.run("mortise nodes").stdout
