"""A running cluster goes from the last release to this build. scripts/test-upgrade builds both."""

import os
import shutil
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import pytest

import images
from budgeting import Project, exact, failure, report, runs_in_sacct
from cards import loads, put
from harness import BUILD, Cluster, Job, execute, numbers, scratch_folder, wait_until
from torque import User, number

RELEASED = os.environ.get("MORTISE_RELEASED_BUILD")
pytestmark = pytest.mark.skipif(
    not RELEASED, reason="MORTISE_RELEASED_BUILD is not set: scripts/test-upgrade builds it")

SITE = f"""
[[nodes]]
names = "block1,keep1"
sockets = 2
cores_per_socket = 4
memory = "16GiB"
gpus = [{{ type = "k40", socket = 0 }}, {{ type = "k40", socket = 1 }}]

[[nodes]]
names = "pac1"
sockets = 2
cores_per_socket = 4
memory = "16GiB"
fpgas = [{{ type = "arria10", socket = 0, interface_id = "{images.PAC_SHELL}" }}]

[[queues]]
name = "blocks"
nodes = "block1"
share = "blocks"
default_walltime = "1:00:00"

[[queues]]
name = "keep"
nodes = "keep1"
keep = {{ cores = 1 }}
default_walltime = "1:00:00"

[[queues]]
name = "cards"
nodes = "pac1"
default_walltime = "1:00:00"

[pools.cpu]
[pools.gpu]
[pools.fpga]
rate = 3

[fpga]
user_images = true
"""
SOCKETS = [{0, 1, 2, 3}, {4, 5, 6, 7}]
AFUS = {"fft": "11" * 16, "fir": "22" * 16, "own.gbs": "33" * 16}
DAEMONS = ["mortised", "slurmctld", "slurmd-block1", "slurmd-keep1", "slurmd-pac1"]

# Even in a job that the release started, the step starts after the upgrade. The last second gives
# every run a price.
SCRIPT = """cd {folder}
touch started.$SLURM_JOB_ID
until [ -e gate ]; do sleep 0.2; done
exec > seen.$SLURM_JOB_ID 2>&1
set -e
scontrol --details --oneliner show job $SLURM_JOB_ID | grep "^JobId=$SLURM_JOB_ID "
echo "$SLURM_NTASKS/$SLURM_CPUS_PER_TASK"
srun sh -c 'echo "$CUDA_VISIBLE_DEVICES/$FPGA_VISIBLE_DEVICES"'
[ -z "$FPGA_VISIBLE_DEVICES" ] || cat {folder}/state/dev/*/controls/$FPGA_PCI_ADDRESSES/loaded_id \\
    > card.$SLURM_JOB_ID
sleep 1
"""
# A step fills the CPUs that its job asked for, and not its block.
THREE_TASKS = "[ $(srun -c1 echo | wc -l) = 3 ]"
# Each step ends only once it has seen the other, which it cannot if one takes the job's counters.
MEET = "srun --exact -n1 sh -c 'touch $SLURM_JOB_ID.{}; until [ -e $SLURM_JOB_ID.{} ]; " \
       "do sleep 0.1; done'"
SIDE_BY_SIDE = f"{MEET.format('a', 'b')} & {MEET.format('b', 'a')}; wait $!"


@dataclass
class Case:
    """A submission, and what each of its runs must get and pay."""
    options: str
    layout: str  # SLURM_NTASKS/SLURM_CPUS_PER_TASK
    cores: int
    price: tuple[str, int]  # a pool, and its units for an hour
    gpus: int = 0
    image: str = ""
    cause: str = ""  # of its wait
    runs: int = 1
    then: str = ""  # more of its script
    id: int = field(default=0, init=False)


def running_cases():
    """They fill the cluster."""
    return {
        "block": Case("-p blocks -n1 -c3 --gpus=1", "1/3", 4, ("gpu", 1), gpus=1),
        "qsub": Case("-q blocks -l nodes=1:ppn=2:gpus=1", "2/1", 4, ("gpu", 1), gpus=1),
        "kept cpu": Case("-p keep -n3 -c2", "3/2", 6, ("cpu", 6), then=SIDE_BY_SIDE),
        "kept gpu": Case("-p keep -n2 -c1 --gres=gpu:2", "2/1", 2, ("gpu", 2), gpus=2),
        "card": Case("-p cards -n1 --gres=fpga:1", "1/", 1, ("fpga", 3), image="fft"),
    }


def waiting_cases():
    return {
        "one block": Case("-p blocks -n2 -c2 --gpus=1", "2/2", 4, ("gpu", 1), 1, cause="block"),
        "two blocks": Case("-p blocks --blocks=2 -n3 --gpus=2", "3/", 8, ("gpu", 2), 2,
                           cause="block"),
        "array": Case("-p blocks -c3 --array=1-3", "/3", 4, ("gpu", 1), cause="block", runs=3,
                      then=THREE_TASKS),
        "just paid": Case("-p blocks --gpus=1", "/", 4, ("gpu", 1), 1, cause="block"),
        "unfunded": Case("-p blocks -n2 --gpus=1", "2/", 4, ("gpu", 1), 1, cause="budget"),
        "waiting qsub": Case("-q blocks -l nodes=1:ppn=3:gpus=1", "3/1", 4, ("gpu", 1), 1,
                             cause="block"),
        "kept cpus": Case("-p keep -n2 -c2 --array=1-2", "2/2", 4, ("cpu", 4), cause="cores",
                          runs=2, then=SIDE_BY_SIDE),
        "kept core": Case("-p keep -n1 --gres=gpu:1", "1/", 1, ("gpu", 1), 1, cause="device"),
        "stored image": Case("-p cards -n2 --gres=fpga:1", "2/", 2, ("fpga", 3), image="fir",
                             cause="device"),
        "own image": Case("-p cards -n1 --gres=fpga:1", "1/", 1, ("fpga", 3), image="own.gbs",
                          cause="device"),
    }


class Installation(Cluster):
    """A private cluster that runs from a prefix. The release's supervisor stands in for systemd: it
    starts what is installed there, and leaves the configuration and the cards as they are."""

    def __init__(self, folder):
        super().__init__(folder)
        self.prefix = folder / "prefix"
        self.env["PATH"] = f"{self.prefix}/bin:{os.environ['PATH']}"
        self.script = SCRIPT.format(folder=folder)

    def install(self, build):
        if self.prefix.exists():
            shutil.rmtree(self.prefix)
        execute(["cmake", "--install", build, "--prefix", self.prefix])

    def supervise(self, verb):
        self.run([Path(RELEASED).resolve() / "bin/mortise", verb])

    def start_release(self):
        self.install(RELEASED)
        self.run(["mortise", "up", "--site", put(self, "site.toml", SITE.encode())])
        shutil.rmtree(self.state / "lib")  # its copy of the plugins
        (self.state / "lib").symlink_to(self.prefix / "lib/mortise")

    def upgrade(self):
        self.install(BUILD)
        for daemon in DAEMONS:
            self.end(daemon)
        self.supervise("up")
        for daemon in DAEMONS:
            mapped = [line for line in Path(f"/proc/{self.pid_of(daemon)}/maps").read_text()
                      .splitlines() if str(self.prefix) in line]
            assert mapped and not any(line.endswith("(deleted)") for line in mapped), daemon


@pytest.fixture
def lab():
    with scratch_folder() as folder:
        installation = Installation(folder)
        try:
            installation.start_release()
            yield installation
        finally:
            installation.supervise("down")
            for log in ("slurmctld.log", "mortised.out"):  # which pytest shows after a failure
                print(execute(["tail", "-n100", installation.state / "log" / log], False).stdout)


def submit(user, project, case):
    script = user.cluster.script + case.then
    if case.options.startswith("-q"):
        case.id = number(user.qsub(f"-A {project.name} {case.options}", script))
    else:
        image = f" --fpga-image={case.image}" if case.image else ""
        case.id = project.submit(case.options + image, script)


def amounts(lab):
    return {(line["project"], line["pool"]):
            [line[figure] for figure in ("granted", "used", "held", "available")]
            for line in report(lab, "balance")}


def answers(user, cases):
    """What `why` and qstat say of each job."""
    said = {}
    for name, case in cases.items():
        why = report(user.cluster, f"why {case.id}")
        record = user.record(f"{case.id}[]" if case.runs > 1 else str(case.id))
        said[name] = {"cause": why["cause"], "needs": why["needs"], **{
            key: value for key, value in record.items()
            if key.startswith(("Resource_List", "job_state", "queue", "Account", "Output_Path"))}}
    return said


def check_guard(lab, name, case):
    def size():
        fields = lab.job(case.id).fields
        return [fields.get(key) for key in ("NumTasks", "MinCPUsNode", "MinMemoryNode",
                                            "MinMemoryCPU", "ExcNodeList")]

    before = size()
    for change in ("NumTasks=5", "MinCPUsNode=5", "MinMemoryNode=100", "ExcNodeList=pac1"):
        failure(lab, f"scontrol update job {case.id} {change}")
        assert size() == before, f"{name}: {change}"


def runs_of(lab, case):
    return [job for job in lab.jobs().values()
            if int(job.fields.get("ArrayJobId", job.id)) == case.id]


def await_end(lab, cases):
    def left():
        return {name: (job.state, job.fields["Reason"]) for name, case in cases.items()
                for job in runs_of(lab, case) if job.state in ("PENDING", "RUNNING", "COMPLETING")}
    wait_until(lambda: not lab.lines(
        ["squeue", "-h", "-j", ",".join(str(case.id) for case in cases.values())]), left, 180)


def check_run(lab, name, case, job):
    seen = (lab.folder / f"seen.{job.id}").read_text()
    assert (job.state, job.fields["Restarts"]) == ("COMPLETED", "0"), f"{name}: {seen}"
    record, layout, *tasks = (line for line in seen.splitlines() if not line.startswith("srun:"))
    ((node, holding),) = Job.parse(record).holdings.items()
    assert (len(holding.cpus), len(holding.gpus)) == (case.cores, case.gpus), name
    if node == "block1":
        sockets = {index for index, cores in enumerate(SOCKETS) if cores <= holding.cpus}
        assert len(sockets) * 4 == case.cores and holding.gpus <= sockets, name
    assert layout == case.layout, name
    assert [[numbers(devices) for devices in task.split("/")] for task in tasks] == (
        [[holding.gpus, holding.fpgas]] * int(case.layout.split("/")[0] or 1)), name
    if case.image:
        assert (lab.folder / f"card.{job.id}").read_text().split() == [AFUS[case.image]], name


def check_charges(lab, name, case):
    pool, hourly = case.price
    due = sorted((label, pool, Fraction(hourly * seconds, 3600))
                 for label, _, seconds, _ in runs_in_sacct(lab, f"-j {case.id}"))
    assert len(due) == case.runs and all(amount for _, _, amount in due), name
    assert sorted((line["job"], line["pool"], exact(line["used"]))
                  for line in report(lab, f"statement --by job --job {case.id}")) == due, name


def test_no_job_is_lost_in_an_upgrade(lab):
    user = User(lab)
    for name, afu in AFUS.items():
        put(lab, name, images.gbs(afu=afu))
    lab.run("mortise fpga add fft ./fft")
    lab.run("mortise fpga add fir ./fir")
    rich, tight, poor = (Project(lab, cpu=100, gpu=100, fpga=100), Project(lab, gpu=1),
                         Project(lab, gpu=1))
    rich.finish("-p keep", seconds=1)
    rich.await_settlement()

    running, waiting = running_cases(), waiting_cases()
    for name, case in running.items():
        submit(user, rich, case)
        wait_until((lab.folder / f"started.{case.id}").exists, f"{name} does not start")
    for name, case in waiting.items():
        submit(user, {"just paid": tight, "unfunded": poor}.get(name, rich), case)
    unfunded = waiting["unfunded"]
    lab.run(f"mortise correct {poor.name} gpu --granted=-0.5 --note cut")
    wait_until(lambda: lab.job(unfunded.id).fields["Reason"] == "JobHeldAdmin", "it is not held")
    rich.await_figures("held", cpu=14, gpu=12, fpga=9)
    tight.await_figures("available")
    books, said = amounts(lab), answers(user, waiting)
    assert {name: (answer["cause"], answer["job_state"]) for name, answer in said.items()} == {
        name: (case.cause, "H" if case is unfunded else "Q") for name, case in waiting.items()}

    lab.upgrade()

    # A job that waits for funds holds none, where the release counted it as holding its cost.
    assert books[poor.name, "gpu"] == [0.5, 0, 1, -0.5]
    books[poor.name, "gpu"] = [0.5, 0, 0, 0.5]
    wait_until(lambda: amounts(lab) == books, lambda: f"{amounts(lab)} was {books}")
    # The queues were down until the nodes had registered, which jobs say until the next pass.
    wait_until(lambda: "PartitionDown" not in lab.lines("squeue -h -o %r"), "a queue stays down")
    assert answers(user, waiting) == said
    assert {lab.job(case.id).state for case in running.values()} == {"RUNNING"}
    for name, case in waiting.items():
        if not case.image:  # the queue of the cards is stock Slurm's
            check_guard(lab, name, case)
    assert amounts(lab) == books
    lab.run(f"scontrol update job {waiting['two blocks'].id} TimeLimit=30")
    rich.await_figures("held", cpu=14, gpu=11, fpga=9)
    newcomer = Case("-p blocks -n3 --gpus=1", "3/", 4, ("gpu", 1), gpus=1)
    submit(user, rich, newcomer)

    (lab.folder / "gate").touch()
    cases = {**running, **waiting, "newcomer": newcomer}
    await_end(lab, {name: case for name, case in cases.items() if case is not unfunded})
    assert lab.job(unfunded.id).fields["Reason"] == "JobHeldAdmin"
    poor.grant(gpu=0.5)
    await_end(lab, cases)

    for name, case in cases.items():
        assert len(runs := runs_of(lab, case)) == case.runs, name
        for job in runs:
            check_run(lab, name, case, job)
    # Side by side, these would have taken the kept cores.
    first, second = sorted((job.fields["StartTime"], job.fields["EndTime"])
                           for job in runs_of(lab, waiting["kept cpus"]))
    assert first[1] <= second[0]
    assert loads(lab) == len(AFUS)

    for project in (rich, tight, poor):
        project.await_figures("held")
    for name, case in cases.items():
        check_charges(lab, name, case)
    assert report(lab, "ledger audit")["findings"] == []
