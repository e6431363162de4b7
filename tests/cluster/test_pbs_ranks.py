"""Whatever starts a job's ranks starts one for each line of its node file."""

import os
import random
import shutil

import pytest

pytestmark = pytest.mark.by_release
POLICIES = {"plain": "", "blocks": 'share = "blocks"',
            "keep": 'keep = { cores = 1, memory = "1GiB" }'}
SITE = "".join(f"""
[[nodes]]
names = "{queue}[1-3]"
sockets = 2
cores_per_socket = 6
memory = "24GiB"
gpus = [{{ type = "k40", socket = 0 }}, {{ type = "k40", socket = 1 }}]

[[queues]]
name = "{queue}"
nodes = "{queue}[1-3]"
{policy}
""" for queue, policy in POLICIES.items())
WHERE = "printenv SLURMD_NODENAME"
ON_LOOPBACK = "env LD_PRELOAD=$(dirname $SLURM_CONF)/../lib/libloopback_bind.so"
LAUNCHERS = {
    "srun": f"srun {WHERE}",
    "pbsdsh": f"pbsdsh {WHERE}",
    "mpirun.openmpi": f"{ON_LOOPBACK} mpirun.openmpi --allow-run-as-root --bind-to none "
                      f"--mca oob_tcp_if_include lo {WHERE}",
    "mpiexec.mpich": f"{ON_LOOPBACK} mpiexec.mpich -localhost 127.0.0.1 -genvnone {WHERE}"}
UNLIKE = "select=1:ncpus=2+2:ncpus=4:mpiprocs=3"


def requests(seed):
    """Each with the lines of its node file."""
    rng = random.Random(seed)
    yield "select=2:ncpus=4:mpiprocs=4", 8
    yield "select=1:ncpus=4:mpiprocs=1+2:ncpus=4:mpiprocs=4", 9
    yield "select=1:ncpus=2:mpiprocs=4", 4
    for _ in range(5):
        count, cpus = rng.randint(1, 5), rng.randint(1, 4)
        ranks = rng.randint(1, cpus)
        gpus = rng.choice(["", ":ngpus=1"]) if count != 5 or ranks == 1 else ""
        place = ",place=scatter" if count <= 3 and rng.random() < 0.3 else ""
        yield f"select={count}:ncpus={cpus}:mpiprocs={ranks}{gpus}{place}", count * ranks
    nodes, slots = rng.randint(1, 3), rng.randint(1, 4)
    yield f"nodes={nodes}:ppn={slots}", nodes * slots
    yield f"procs={10 + slots}", 10 + slots


@pytest.mark.parametrize("queue", POLICIES)
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_ranks_are_the_lines_of_the_node_file(user, queue, launcher):
    if launcher.startswith("mpi") and not shutil.which(launcher):
        pytest.skip("scripts/test-clients installs it")
    cases = list(requests(f"{os.environ.get('MORTISE_SEED', 1)} {queue} {launcher}"))
    if launcher != "srun":  # which needs --het-group for that
        cases.append((UNLIKE, 7))
    script = f"sort $PBS_NODEFILE; echo; {LAUNCHERS[launcher]} </dev/null | sort"
    for request, lines in cases:
        listed, started = user.output_of(f"-q {queue} -l {request}", script).split("\n\n")
        assert len(listed.split()) == lines and started.split() == listed.split(), request


@pytest.mark.parametrize("queue", POLICIES)
@pytest.mark.parametrize("chunks, ranks", [(2, 1), (6, 2)])
def test_each_chunk_has_its_own_gpus(user, queue, chunks, ranks):
    seen = user.output_of(f"-q {queue} -l select={chunks}:ncpus=2:ngpus=1:mpiprocs={ranks}",
                          "srun sh -c 'echo $SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES'").split()
    assert not any("," in gpus for gpus in seen), seen
    assert sorted(seen.count(gpu) for gpu in set(seen)) == chunks * [ranks]


@pytest.mark.parametrize("queue", POLICIES)
def test_a_launchers_helper_has_all_the_gpus_of_its_host(user, queue):
    script = "pbs_tmrsh $(head -n1 $PBS_NODEFILE) printenv CUDA_VISIBLE_DEVICES"
    assert user.output_of(f"-q {queue} -l select=6:ngpus=1", script) == "0,1\n"


@pytest.mark.parametrize("request_, threads", [
    ("select=1:ncpus=8", "8 8"), ("select=1:ncpus=8:mpiprocs=4:ompthreads=2", "2 2"),
    ("nodes=1:ppn=8", "")])
def test_openmp_has_the_threads_that_pbs_would_give_it(user, request_, threads):
    assert user.output_of(f"-l {request_}", "echo $OMP_NUM_THREADS $NCPUS") == threads + "\n"


def test_pbsdsh_chooses_lines_and_numbers_its_tasks(user):
    def tasks(options):
        return f"echo $(pbsdsh {options} sh -c 'echo $PBS_NODENUM/$PBS_VNODENUM' | sort)\n"
    script = "".join(map(tasks, ["", "-u", "-n 3", "-c 5 -s", "-h $(tail -n1 $PBS_NODEFILE) --"]))
    script += "cd /; pbsdsh -n0 pwd; pbsdsh sh -c 'exit $PBS_VNODENUM' 2>/dev/null; echo $?"
    assert user.output_of("-l nodes=2:ppn=2", script).splitlines() == [
        "0/0 0/1 1/2 1/3", "0/0 1/2", "1/3", "0/0 0/0 0/1 1/2 1/3", "1/2", str(user.home), "3"]
    assert "not executing under PBS" in user.refusal("pbsdsh echo hi", 1)


def test_pbs_tmrsh_runs_a_command_on_one_of_the_jobs_hosts(user):
    last, *said = user.output_of(f"-l {UNLIKE}", """host=$(tail -n1 $PBS_NODEFILE); echo $host
        echo typed | pbs_tmrsh $host -l me 'echo $SLURMD_NODENAME;' cat
        pbs_tmrsh -n $host exit 7 2>/dev/null; echo $?
        pbs_tmrsh keep1 true 2>&1 | grep -o "not one of the job's"; true""").splitlines()
    assert said == [last, "typed", "7", "not one of the job's"]


def test_chunks_that_slurm_cannot_lay_out_are_refused(user):
    assert "cannot be spread evenly" in user.refusal(
        "echo true | qsub -l select=5:ncpus=2:mpiprocs=2:ngpus=1", 190)
