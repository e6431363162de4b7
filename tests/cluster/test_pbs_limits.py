"""qsub names the limit of Slurm's for which a job is refused, with its value."""

import pytest

from budgeting import BUDGETS, ME, Project, await_in_controller
from harness import running_cluster, wait_until

pytestmark = pytest.mark.by_release


@pytest.fixture(scope="module")
def module_cluster():
    with running_cluster(BUDGETS) as cluster:
        cluster.reconfigure(("=associations", "=limits,qos"),
                            ("^PartitionName=work", "PartitionName=work MaxNodes=2"))
        wait_until(lambda: cluster.run("mortise check", check=False).returncode == 0, "not ready")
        yield cluster


def refusal(user, options, code):
    script = user.write("job.sh", "true")
    return user.refusal(f"qsub -h {options} {script}", code)


def test_of_a_queue(cluster, user):
    project = Project(cluster, cpu=100)
    assert "MaxNodes=2" in refusal(user, f"-A {project.name} -l nodes=3:ppn=16", 190)


def test_of_a_qos(cluster, user):
    project = Project(cluster, cpu=100)
    cluster.run("sacctmgr -i add qos small MaxTRESPerJob=cpu=2 Flags=DenyOnLimit")
    cluster.run(f"sacctmgr -i modify user {ME} account={project.name} "
                "set qos=small defaultqos=small")
    trial = f"sbatch --test-only -A {project.name} -n4 --wrap true"
    wait_until(lambda: "QOSMax" in cluster.run(trial, check=False).stderr, "slurmctld lags")
    assert "QOS small has MaxTRESPerJob=cpu=2" in refusal(
        user, f"-A {project.name} -l nodes=1:ppn=4", 190)


def test_of_an_account_above(cluster, user):
    faculty = Project(cluster)
    group = Project(cluster, parent=faculty, cpu=100)
    cluster.run(f"sacctmgr -i modify account {faculty.name} set GrpSubmitJobs=1")
    await_in_controller(cluster, f"flags=assoc accounts={faculty.name}", "GrpSubmitJobs=1(")
    user.qsub(f"-h -A {group.name}")
    assert f"account {faculty.name} has GrpSubmitJobs=1 (1 in use)" in refusal(
        user, f"-A {group.name}", 228)
