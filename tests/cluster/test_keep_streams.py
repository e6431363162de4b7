"""Seeded requests on sites that keep cores, judged from Slurm's own record of each allocation."""

import itertools
import random

import pytest

from harness import running_cluster, slurm_release
from keeping import SOME_MEMORY, SITES, Ask

pytestmark = pytest.mark.by_release


@pytest.fixture(scope="module", params=SITES)
def site_and_cluster(request):
    with running_cluster(SITES[request.param].toml()) as cluster:
        yield SITES[request.param], cluster


@pytest.fixture
def kept(site_and_cluster):
    yield site_and_cluster
    site_and_cluster[1].clear()


def play(site, cluster, seed, length):
    """Returns the faults, and how many jobs ran."""
    rng = random.Random(seed)
    running, faults, ran = [], [], 0
    for _ in range(length):
        options = site.random_options(rng) if rng.random() < 0.4 else str(site.random_ask(rng))
        if job := cluster.allocate(options, may_be_refused=True):
            running.append(job)
            ran += 1
            faults += [f"after {options}: {fault}" for fault in site.stranded(running)]
        if running and (not job or rng.random() < 0.2):
            cluster.cancel(running.pop(rng.randrange(len(running))).id)
    return faults, ran


def test_no_device_is_ever_stranded(kept):
    faults, ran = play(*kept, seed=1, length=400)
    assert faults == []
    assert ran > 100


def test_a_request_runs_on_an_empty_cluster_exactly_if_it_fits(kept):
    site, cluster = kept
    rng = random.Random(2)
    wrong = []
    for ask in (site.random_ask(rng) for _ in range(150)):
        job = cluster.allocate(ask, may_be_refused=True)
        excused = site is not SITES["plain"] and site.is_at_the_edge(ask)
        if bool(job) != site.fits(ask) and not excused:
            wrong.append(f"{ask} {'ran' if job else 'did not run'}")
        if job:
            wrong += site.stranded([job])
            cluster.cancel(job.id)
    assert wrong == []


def test_tasks_that_divide_badly_are_refused_or_start_at_once(kept):
    site, cluster = kept
    asks = [Ask(*counts, memory_per_cpu=1397)
            for counts in itertools.product([7, 10, 13, 19], [1, 2, 3], [0, 2, 3], [0, 1])]
    # The limit in docs/keep.md: there Slurm itself refuses these, and names no remedy.
    refused_by_slurm = [(SITES["threads"], Ask(19, 3, 2, memory_per_cpu=1397)),
                        (SITES["mixed"], Ask(10, 3, 2, memory_per_cpu=1397))]
    wrong = []
    for ask in filter(site.fits, asks):
        answer = cluster.run(f"salloc --no-shell --immediate {ask}", check=False)
        is_known = slurm_release() == (22, 5) and (site, ask) in refused_by_slurm
        refusal = "configuration is not available" if is_known else "ask for"
        if answer.returncode != 0 and refusal not in answer.stderr:
            wrong.append(f"{ask}: {answer.stderr}")
        cluster.clear()
    assert wrong == []


def test_tasks_that_do_not_fill_whole_cores():
    with running_cluster(SITES["threads"].toml()) as cluster:
        for options, tasks in [("-N1 -n12 -c3", 12), ("-N2 --ntasks-per-node=2 -c3", 4)]:
            script = "echo $SLURM_CPUS_PER_TASK; srun -c3 echo 3"
            assert cluster.output_of(options, script).split() == ["3"] * (tasks + 1)
            assert cluster.lines(f"srun {options} printenv SLURM_CPUS_PER_TASK") == ["3"] * tasks


def test_a_device_job_whose_tasks_do_not_divide_among_its_nodes():
    show = "sh -c 'echo ${SLURM_CPUS_PER_TASK-1}'"
    with running_cluster(SITES["plain"].toml()) as cluster:
        for tasks, cpus, step in [(7, "3", "-c3"), (13, "1", "")]:
            options = f"-N2 -n{tasks} {step} --gres=gpu:1"
            assert cluster.output_of(options, f"srun {step} {show}").split() == [cpus] * tasks
            assert cluster.lines(f"srun {options} {show}") == [cpus] * tasks
            assert cluster.lines(f"salloc {options} srun {step} {show}") == [cpus] * tasks


def test_the_judge_finds_faults_without_the_plugin():
    with running_cluster(SITES["mixed"].toml()) as cluster:
        cluster.reconfigure(("^JobSubmitPlugins=.*", ""), SOME_MEMORY)
        assert play(SITES["mixed"], cluster, seed=1, length=60)[0]
