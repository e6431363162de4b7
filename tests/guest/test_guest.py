"""Inside the guest of scripts/test-guest: Mortise adopted by the manual, under systemd and cgroups.
It takes the machine over, and so refuses any other."""

import json
import socket
from pathlib import Path

import pytest

import images
from harness import BUILD, Cluster, clean_environment, wait_until
from manual import follow
from stock import SLURMDBD

NUMA_OF_GPU = [1, 0, 3, 2]  # neither in Slurm's order of cores nor in its order of tasks
MEMBER = {"user": 64100, "group": 64100, "extra_groups": []}
PROBE = f"python3 -S {Path(__file__).with_name('probe.py')}"

FILES = {
    "slurm.conf": """ClusterName=old
SlurmctldHost=head
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldLogFile=/var/log/slurm/slurmctld.log
SlurmdLogFile=/var/log/slurm/slurmd.log
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup,task/affinity
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
ReturnToService=2
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=head
AccountingStorageEnforce=associations
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
GresTypes=gpu
NodeName=head Sockets=2 CoresPerSocket=4 RealMemory=1200 Gres=gpu:4
PartitionName=batch Nodes=head Default=YES DefaultTime=30
""",
    "gres.conf": "Name=gpu File=/dev/nvidia[0-1] Cores=0-3\n"
                 "Name=gpu File=/dev/nvidia[2-3] Cores=4-7\n",
    "cgroup.conf": "ConstrainCores=yes\nConstrainDevices=yes\nConstrainRAMSpace=yes\n",
    "slurmdbd.conf": SLURMDBD.replace("/var/lib/slurm/dbd.pid", "/var/lib/slurm/slurmctld/dbd.pid")
    .replace("/var/log/", "/var/log/slurm/"),
}

BOOT = f"""
echo '127.0.0.1 localhost head' > /etc/hosts
ip address add 127.0.0.2/8 dev lo
for n in 0 1 2 3; do mknod -m 666 /dev/nvidia$n c 195 $n; done
useradd --uid 64100 member
cmake --install {BUILD} --prefix /usr/local
chown slurm /etc/slurm/slurmdbd.conf; chmod 600 /etc/slurm/slurmdbd.conf
options='--no-defaults --datadir=/var/lib/mysql --user=root --innodb-log-file-size=16M'
mariadb-install-db $options --skip-test-db --auth-root-authentication-method=normal
mkdir -p /run/mysqld /var/lib/mysql/slurm_acct_db
systemctl daemon-reload
systemctl start dbus munge
systemd-run mariadbd $options --skip-networking --socket=/run/mysqld/mysqld.sock
"""


class Guest(Cluster):
    controllers = ["head"]

    def __init__(self):
        super().__init__(Path("/tmp"))
        self.env = clean_environment(SLURM_CONF="/etc/slurm/slurm.conf")

    def __getitem__(self, host):
        return self

    def shell(self, script, **options):
        return self.run(["bash", "-ec", script], **options)

    def await_success(self, script):
        wait_until(lambda: self.shell(script, check=False).returncode == 0,
                   lambda: self.shell(script, check=False), deadline=300)

    def adopt(self, policy, of_node="", more=""):
        gpus = ", ".join(f'{{ type = "gpu", file = "/dev/nvidia{gpu}", '
                         f'cores = "{2 * numa}-{2 * numa + 1}" }}'
                         for gpu, numa in enumerate(NUMA_OF_GPU))
        (self.folder / "site.toml").write_text(
            f'from_slurm = true\n[[nodes]]\nnames = "head"\ngpus = [{gpus}]\n{of_node}\n'
            f'[[queues]]\nname = "batch"\n{policy}\n[pools.cpu]\n[pools.gpu]\n{more}')
        follow(self, ["head"], "adopting.md", "Put it in force")
        self.await_success("sinfo -h -o %t | grep -qx idle")
        self.await_success("mortise grant astro gpu 100")
        self.await_success("setpriv --reuid=member sbatch --test-only --gpus=1 --wrap true")

    def probe(self, options):
        return [json.loads(line) for line in self.lines(f"srun {options} {PROBE}", **MEMBER)]


@pytest.fixture(scope="module")
def guest():
    assert socket.gethostname() == "guest", "run this through scripts/test-guest"
    socket.sethostname("head")
    for name, text in FILES.items():
        Path("/etc/slurm", name).write_text(text)
    guest = Guest()
    guest.shell(BOOT)
    guest.await_success("mariadb -e ''")
    guest.run("systemctl start slurmdbd")
    guest.await_success("sacctmgr -i add cluster old")
    guest.shell("sacctmgr -i add account astro; sacctmgr -i add user member account=astro; "
                "systemctl start slurmctld slurmd")
    guest.await_success("sinfo -h -o %t | grep -qx idle")
    return guest


def rank_of(gpu):
    numa = NUMA_OF_GPU[gpu]
    return {"cpus": [2 * numa, 2 * numa + 1], "numa": [numa], "files": [f"/dev/nvidia{gpu}"]}


def four_ranks(guest, options="-c2"):
    return sorted(guest.probe(f"-n4 --gpus-per-task=1 {options}"), key=lambda rank: rank["files"])


def test_stock_slurm_puts_ranks_beside_the_gpus_of_others(guest):
    assert four_ranks(guest) != [rank_of(gpu) for gpu in range(4)]


def test_device_blocks_with_budgets(guest):
    guest.adopt('block = "device"')
    assert four_ranks(guest, "") == [rank_of(gpu) for gpu in range(4)]
    assert guest.probe("--gpus=1")[0] in [rank_of(gpu) for gpu in range(4)]
    guest.await_success("mortise statement astro --csv | grep -q gpu")
    assert guest.run("systemctl is-active mortised").stdout == "active\n"


def test_near_with_cards(guest):
    private = Cluster(Path("/srv"))  # whose emulated cards stay when it is gone
    (private.folder / "site.toml").write_text(
        '[[nodes]]\nnames = "head"\nsockets = 1\ncores_per_socket = 1\nmemory = "1G"\n'
        'fpgas = { type = "arria10", count = 2 }\n')
    private.run("mortise up --site site.toml")
    addresses = [card["pci"] for card in json.loads(private.run("mortise fpga --json").stdout)]
    private.run("mortise down")
    cards = ", ".join(f'{{ type = "arria10", socket = {at}, pci = "{pci}", '
                      f'interface_id = "{images.PAC_SHELL}", files = "/dev/dfl-port.{at}" }}'
                      for at, pci in enumerate(addresses))
    guest.shell("for n in 0 1; do mknod -m 666 /dev/dfl-port.$n c 120 $n; done")
    guest.adopt("near = true", f"fpgas = [{cards}]",
                f'[pools.fpga]\n[fpga]\nroot = "{private.state}/dev/head"\n')
    guest.run("mortise grant astro fpga 100")
    assert four_ranks(guest) == [rank_of(gpu) for gpu in range(4)]
    (task,) = guest.probe("--gres=fpga:1")
    assert task["files"] == [f"/dev/dfl-port.{task['cpus'][0] // 4}"]
