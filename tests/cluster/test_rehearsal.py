"""--conf of mortise run and mortise up."""

import re

import pytest

from harness import Cluster, mortise, wait_until

pytestmark = pytest.mark.by_release
# Whatever must not be taken says "foreign". Its hosts are in a domain that never resolves.
REAL = """ClusterName=Big
SlurmctldHost=foreign.invalid(127.0.9.9)
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=foreign.invalid
AuthInfo=/foreign/munge
StateSaveLocation=/foreign/state
Prolog=/foreign/prolog
JobSubmitPlugins=foreign
Licenses=solver@foreign.invalid:2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory,CR_ONE_TASK_PER_CORE
DefMemPerCPU=300
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PriorityType=priority/multifactor
PriorityWeightAge=500
PriorityWeightTRES=GRES/foreign=9
SchedulerParameters=bf_continue,bf_interval=7
GresTypes=gpu
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=16512 MemSpecLimit=512
NodeName=c[001-900] NodeHostname=foreign[001-900] Weight=3
NodeName=g1 NodeAddr=127.0.9.10 Port=9 Gres=gpu:a100:2
PartitionName=cpu Nodes=c[001-900] Default=YES DefaultTime=45 AllowGroups=foreign QOS=foreign
PartitionName=low Nodes=g1 DefMemPerGPU=1234
PartitionName=high Nodes=g1 PriorityTier=9 PreemptMode=OFF
PartitionName=maint Nodes=ALL State=DOWN
"""


@pytest.fixture
def real(folder):
    (folder / "real").mkdir()
    (folder / "real/gres.conf").write_text("Name=gpu Type=a100 File=/foreign/gpu[0-1]\n")
    (folder / "real/slurm.conf").write_text(REAL)
    return folder / "real/slurm.conf"


@pytest.fixture
def private(folder):
    cluster = Cluster(folder)
    yield cluster
    cluster.run("mortise down")


def test_it_schedules_as_the_real_cluster_and_takes_nothing_foreign(real, private):
    notes = private.run(["mortise", "up", "--conf", real]).stderr
    assert "JobSubmitPlugins" in notes and "Prolog" in notes and "foreign" not in notes
    for file in (private.state / "etc").glob("*.*"):
        assert not re.search(rb"foreign|127\.0\.9", file.read_bytes()), file
    assert private.lines("sinfo -h -o '%R %N'") == [
        "cpu c[001-004]", "high g1", "low g1", "maint c[001-004],g1"]
    settings = private.run("scontrol show config").stdout
    assert "bf_continue,bf_interval=7," in settings and "bf_interval=1" not in settings

    job = private.start("-n2")
    assert (job.fields["NumCPUs"], job.fields["TimeLimit"]) == ("4", "00:45:00")
    assert sum(held.memory for held in job.holdings.values()) == 1200
    victim = private.start("-p low --gpus=2")
    assert victim.holdings["g1"].memory == 2468
    private.start("-p high --gpus=1")
    private.wait_for(victim.id, "PREEMPTED")
    assert private.run("mortise check").stdout == "No fault found.\n"


def test_up_remembers_the_rehearsal_until_it_is_given_another(real, private):
    def default_memory():
        return re.search(r"DefMemPer\w+ *= *(\w+)", private.run("scontrol show config").stdout)[1]

    private.run(["mortise", "up", "--conf", real])
    private.run(["mortise", "up", "--conf", real])
    real.write_text(REAL.replace("DefMemPerCPU=300", "DefMemPerCPU=400"))
    assert "running another" in private.run(["mortise", "up", "--conf", real], check=False).stderr
    private.run("mortise down")
    private.run("mortise up")
    assert default_memory() == "300"
    private.run("mortise down")
    private.run(["mortise", "up", "--site", private.state / "etc/emulated.toml"])
    assert default_memory() == "UNLIMITED"


def test_a_site_adds_its_policy(real, private):
    site = private.folder / "site.toml"
    site.write_text(mortise("import", real).stdout.replace('"cores"', '"blocks"', 1))
    real.write_text(REAL.replace(",CR_ONE_TASK_PER_CORE", "") + "FederationParameters=fed_display")
    notes = private.run(["mortise", "up", "--site", site, "--conf", real]).stderr
    assert "slurm.conf:27: FederationParameters=fed_display does not go with blocks" in notes
    assert private.start("-n1").fields["NumCPUs"] == "8"
    wait_until(lambda: private.run(["mortise", "check", site], check=False).returncode == 0,
               lambda: private.run(["mortise", "check", site], check=False))


def test_run_with_select_linear_and_with_no_file(folder):
    conf = folder / "slurm.conf"
    assert "no such file" in mortise("run", "--conf", conf, "--", "true", check=False).stderr
    conf.write_text("SelectType=select/linear\nNodeName=n[1-9] CPUs=6 RealMemory=900\n"
                    "PartitionName=all Nodes=ALL Default=YES\n")
    assert mortise("run", "--conf", conf, "--", "srun", "-n1", "printenv",
                   "SLURM_JOB_CPUS_PER_NODE", cwd=folder).stdout == "6\n"


def test_a_site_of_only_policy_needs_conf(real, private):
    site = private.folder / "site.toml"
    site.write_text('[[queues]]\nname = "cpu"\nshare = "blocks"\n')
    assert "--conf" in private.run(["mortise", "up", "--site", site], check=False).stderr
    real.write_text(REAL.replace(",CR_ONE_TASK_PER_CORE", ""))
    private.run(["mortise", "up", "--site", site, "--conf", real])
    assert private.start("-n1").fields["NumCPUs"] == "8"
    assert private.start("-n1 -p low").fields["NumCPUs"] == "2"
    assert "No fault" in private.run(["mortise", "check", site]).stdout
