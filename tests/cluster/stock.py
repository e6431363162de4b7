"""A cluster as an administrator has it: hosts in namespaces of their own, each with its /etc/slurm,
its munged and its daemons, and Mortise installed but not configured."""

import contextlib
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import (BUILD, Cluster, clean_environment, execute, scratch_folder, slurm_release,
                     wait_until)

needs_namespaces = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for namespaces")
SYSTEMCTL = Path(__file__).with_name("systemctl")

ACCOUNTS = {"root": 0, "slurm": 64030, "member": 64100, "nobody": 65534}

COMMON_SETTINGS = """
SlurmctldHost=head
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm
SlurmdSpoolDir=/var/spool/slurmd
SlurmctldPidFile=/var/lib/slurm/pid
SlurmctldLogFile=/var/log/slurmctld.log
SlurmdLogFile=/var/log/slurmd.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1,bf_max_time=30
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=head
AccountingStorageEnforce=associations
"""

SLURMDBD = """AuthType=auth/munge
DbdHost=head
SlurmUser=slurm
PidFile=/var/lib/slurm/dbd.pid
LogFile=/var/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
"""

# The first process of a host. It stays, to reap the daemons.
BOOT = """
hostname $1
for folder in /run /var/lib /var/spool; do mount -t tmpfs -o mode=755 tmpfs $folder; done
mount --bind hosts/$1/log /var/log
mount --bind hosts/$1/etc /etc/slurm
for file in hosts passwd group; do mount --bind $file.txt /etc/$file; done
ip link set lo up
install -d -o slurm /var/lib/slurm
mkdir /var/spool/slurmd /run/munge /run/slurm /run/mysqld
echo ready
while :; do sleep 1000 & wait; done
"""


class Host(Cluster):
    """Its commands run in the shared folder, as root unless `user` is given."""

    def __init__(self, folder, name, shared_etc):
        super().__init__(folder)
        self.name = name
        self.logs = folder / "hosts" / name / "log"
        self.logs.mkdir(parents=True)
        self.logs.chmod(0o1777)
        self.etc = self.logs.with_name("etc")
        if shared_etc:
            self.etc.symlink_to(shared_etc)
        else:
            self.etc.mkdir()
        self.env = clean_environment(
            SLURM_CONF="/etc/slurm/slurm.conf", HOME=folder,
            PATH=f"{folder}/bin:{folder}/prefix/bin:{os.environ['PATH']}:/usr/sbin")
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--net", "--uts", "--pid", "--mount-proc", "--kill-child",
             "bash", "-ec", BOOT, "boot", name], cwd=folder, env=self.env, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"ready\n"
        self.pid = Path(
            f"/proc/{self.holder.pid}/task/{self.holder.pid}/children").read_text().strip()

    def entered(self, user="root"):
        """What goes before a command that is to run here."""
        uid = str(ACCOUNTS[user])
        return ["nsenter", "--target", self.pid, "--mount", "--net", "--uts", "--pid", "--root",
                "--wd", "--setuid", uid, "--setgid", uid]

    def run(self, command, extra_env=(), user="root", **options):
        words = shlex.split(command) if isinstance(command, str) else command
        return super().run([*self.entered(user), *words], extra_env, **options)

    def shell(self, script, **options):
        return self.run(["bash", "-ec", script], **options)

    def await_success(self, command):
        wait_until(lambda: self.run(command, check=False).returncode == 0,
                   lambda: f"{self.name}: {self.run(command, check=False)}")

    def halt(self):
        self.holder.kill()
        self.holder.communicate()
        wait_until(lambda: not Path(f"/proc/{self.pid}/root").exists(), f"{self.name} is still up")


class Stock:
    def __init__(self, folder, controllers):
        self.folder = folder
        self.controllers = controllers
        self.hosts = {}

    def __getitem__(self, name):
        return self.hosts[name]

    def prepare(self, names):
        execute(["cmake", "--install", BUILD, "--prefix", self.folder / "prefix"])
        (self.folder / "bin").mkdir()
        (self.folder / "bin/systemctl").write_text(SYSTEMCTL.read_text())
        (self.folder / "bin/systemctl").chmod(0o755)
        (self.folder / "passwd.txt").write_text("".join(
            f"{name}:x:{uid}:{uid}::{self.folder}:/bin/bash\n" for name, uid in ACCOUNTS.items()))
        (self.folder / "group.txt").write_text("".join(
            f"{name}:x:{uid}:\n" for name, uid in ACCOUNTS.items()))
        (self.folder / "hosts.txt").write_text("127.0.0.1 localhost\n" + "".join(
            f"10.0.0.{number} {name}\n" for number, name in enumerate(names, 1)))
        (self.folder / "munge.key").write_bytes(os.urandom(128))
        (self.folder / "munge.key").chmod(0o600)

    def boot(self, name, shares_etc):
        """The head comes first. It has the database, and routes between the others."""
        head = self.hosts.get("head")
        host = self.hosts[name] = Host(self.folder, name, shares_etc and head and head.etc)
        address = f"10.0.0.{len(self.hosts)}"
        if head:
            execute(["nsenter", "--target", head.pid, "--net", "ip", "link", "add", "name", name,
                     "type", "veth", "peer", "name", "eth0", "netns", host.pid])
            head.shell(
                f"ip address add 10.0.0.1 peer {address} dev {name}; ip link set dev {name} up; "
                "echo 1 > /proc/sys/net/ipv4/ip_forward")
            host.shell(f"ip address add {address} peer 10.0.0.1 dev eth0; ip link set eth0 up; "
                       "ip route add 10.0.0.0/24 via 10.0.0.1")
        host.run("systemctl start munge")

    def start(self, files, nodes):
        head = self["head"]
        inert = "disabled" if slurm_release() >= (24, 11) else "cgroup/v1"
        for name, text in {**files, "cgroup.conf": f"CgroupPlugin={inert}\n",
                           "slurmdbd.conf": SLURMDBD}.items():
            (head.etc / name).write_text(text)
        head.shell("chown slurm /etc/slurm/slurmdbd.conf; chmod 600 /etc/slurm/slurmdbd.conf; "
                   "systemctl start mariadb; systemctl start slurmdbd")
        head.await_success("sacctmgr -i add cluster old")
        head.shell("sacctmgr -i add account astro; sacctmgr -i add user member account=astro")
        if len(self.controllers) > 1:  # a StateSaveLocation that they share
            head.run("install -d -o slurm /etc/slurm/saved")
        for controller in self.controllers:
            self[controller].run("systemctl start slurmctld")
        for node in nodes:
            self[node].run("systemctl start slurmd")
        self.await_nodes(nodes)

    def await_nodes(self, nodes):
        """Until each has registered with this controller, and is in service."""
        def states():
            return self["head"].run("scontrol --oneliner show nodes", check=False).stdout

        wait_until(lambda: sum("SlurmdStartTime=2" in line and not any(
            word in line for word in ("DRAIN", "DOWN", "NOT_RESPONDING", "INVAL"))
            for line in states().splitlines()) == len(nodes), states)

    def print_logs(self):
        for log in sorted(self.folder.glob("hosts/*/log/*d.out")):
            lines = log.read_text(errors="replace").splitlines()
            print(f"== {log}", *[line for line in lines if "pmix" not in line][-20:], sep="\n")


@contextlib.contextmanager
def stock_cluster(files, nodes, others=(), shares_etc=True, controllers=("head",)):
    """`files` are those of the head's /etc/slurm, for a cluster named "old"."""
    with scratch_folder() as folder:
        stock = Stock(folder, controllers)
        names = ["head", *nodes, *others]
        try:
            stock.prepare(names)
            for name in names:
                stock.boot(name, shares_etc)
            stock.start(files, nodes)
            yield stock
        finally:
            stock.print_logs()  # which pytest shows after a failure
            for host in stock.hosts.values():
                host.halt()
