"""Cards as a GRES, on examples/fpga.toml: two pac nodes with two cards, and three Alveos."""

import ctypes
import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from cards import run_job, settle
from harness import BUILD, EXAMPLES, running_cluster, wait_until

pytestmark = pytest.mark.by_release
SITE = EXAMPLES / "fpga.toml"
SHOW = "env | grep ^FPGA_ | sort"
BLOCKS = """
[[nodes]]
names = "both"
sockets = 2
cores_per_socket = 4
memory = "8G"
gpus = [{ type = "k40", socket = 1 }]
fpgas = [{ type = "arria10", socket = 1 }, { type = "u280", socket = 0 },
         { type = "arria10", socket = 0 }]

[[nodes]]
names = "bare"
sockets = 1
cores_per_socket = 4
memory = "8G"

[[queues]]
name = "batch"
share = "blocks"
"""


def variables(output):
    return dict(line.split("=", 1) for line in output.splitlines())


def restart_with(cluster, node, settings):
    """Gives one node more of slurm.conf. The supervisor writes that only when it starts."""
    with open(cluster.state / "etc" / "unpinned.conf", "a") as conf:
        conf.write(settings)
    slurmd = cluster.pid_of(f"slurmd-{node}")
    os.kill(slurmd, signal.SIGTERM)
    wait_until(lambda: not os.path.exists(f"/proc/{slurmd}"), "slurmd lives on")
    cluster.run("mortise up")


def test_two_jobs_get_different_cards_and_a_third_waits(cluster):
    script = "echo $FPGA_VISIBLE_DEVICES $FPGA_PCI_ADDRESSES; exec sleep 1000"
    first, second, third = (cluster.submit("-w pac1 --gres=fpga:arria10:1", script) for _ in "123")

    def card_of(job):
        output = cluster.folder / f"slurm-{job}.out"
        return wait_until(lambda: output.exists() and output.read_text(), f"job {job} is silent")
    assert {card_of(first), card_of(second)} == {"0 0000:11:00.0\n", "1 0000:12:00.0\n"}
    wait_until(lambda: cluster.job(third).fields["Reason"] == "Resources", "it does not wait")
    freed = card_of(second)
    cluster.cancel(second)
    assert card_of(third) == freed


@pytest.mark.parametrize("launch", ["srun", "salloc", "sbatch"])
def test_a_three_card_job_sees_all_three(cluster, launch):
    if launch == "sbatch":
        output = cluster.output_of("--gres=fpga:3", SHOW)
    else:
        inner = "srun" if launch == "salloc" else ""
        output = cluster.run(f"{launch} --gres=fpga:3 {inner} sh -c '{SHOW}'").stdout
    seen = variables(output)
    assert seen["FPGA_VISIBLE_DEVICES"] == "0,1,2"
    assert seen["FPGA_PCI_ADDRESSES"] == "0000:11:00.1,0000:12:00.1,0000:13:00.1"
    assert [os.path.basename(file) for file in seen["FPGA_DEVICE_FILES"].split(",")] == [
        "renderD128", "xclmgmt0", "renderD129", "xclmgmt1", "renderD130", "xclmgmt2"]


def test_a_step_has_the_cards_that_it_asks_for(cluster):
    show = "sh -c 'echo ${FPGA_VISIBLE_DEVICES-none}'"
    # Without -Q, a step says so if it has to wait for the last one's cards.
    script = f"srun {show}; srun -Q --gres=fpga:1 {show}; srun -Q --gres=none {show}"
    assert cluster.output_of("--gres=fpga:arria10:2", script).split() == ["0,1", "0", "none"]


def test_mortise_prints_a_jobs_cards(cluster):
    inside = run_job(cluster, "--gres=fpga:arria10:2", "mortise fpga job")
    assert inside.stdout == "0000:11:00.0\n0000:12:00.0\n"
    job = cluster.allocate("-N2 --gres=fpga:arria10:1")
    for name in (job.id, f"{job.id}.head"):
        assert cluster.lines(f"mortise fpga job {name}") == [
            "pac1 0000:11:00.0", "pac2 0000:11:00.0"]


def test_cards_are_devices_of_a_block_and_jobs_without_them_have_no_variables():
    inherited = {"FPGA_VISIBLE_DEVICES": "0", "FPGA_PCI_ADDRESSES": "x", "FPGA_DEVICE_FILES": "y"}
    with running_cluster(BLOCKS) as cluster:
        for request, cpus, indices in [("fpga:arria10:1,gpu:1", range(4, 8), "0"),
                                       ("gpu:1,fpga:arria10:1", range(4, 8), "0"),
                                       ("fpga:arria10:1,fpga:u280:1", range(4), "1,2"),
                                       ("fpga:u280:1", range(4), "2"), ("fpga:2", range(4), "1,2"),
                                       ("fpga:arria10:2", range(8), "0,1")]:
            job = cluster.submit(f"--gres={request}", "echo $FPGA_VISIBLE_DEVICES; exec sleep 1000")
            assert cluster.wait_for(job, "RUNNING").holdings["both"].cpus == set(cpus), request
            output = cluster.folder / f"slurm-{job}.out"
            assert wait_until(lambda: output.exists() and output.read_text(), "") == indices + "\n"
            cluster.cancel(job)
        assert "3 FPGAs do not fit one block with 2" in cluster.refusal("--blocks=1 --gres=fpga:3")
        for node in ("both", "bare"):
            # The variables are planted after sbatch and srun have had their chance to remove them.
            export = "--export=ALL," + ",".join(f"{k}={v}" for k, v in inherited.items())
            assert cluster.output_of(f"-w {node} {export}", f"{SHOW}; srun sh -c '{SHOW}'") == ""
        assert cluster.run(f"salloc sh -c '{SHOW}'", extra_env=inherited).stdout == ""


def test_the_prolog_and_the_epilog_are_told_the_cards():
    with running_cluster(BLOCKS) as cluster:
        for name in ("prolog", "epilog"):
            script = cluster.folder / name
            script.write_text(f"#!/bin/sh\n/usr/bin/env | /usr/bin/grep ^FPGA_ > {script}.out\n:\n")
            script.chmod(0o755)
        restart_with(cluster, "both",
                     f"Prolog={cluster.folder}/prolog\nEpilog={cluster.folder}/epilog\n")
        in_job = variables(
            run_job(cluster, "--gres=fpga:arria10:2,fpga:u280:1", f"sh -c '{SHOW}'").stdout)
        assert in_job["FPGA_VISIBLE_DEVICES"] == "0,1,2"
        for name in ("prolog", "epilog"):
            assert variables((cluster.folder / f"{name}.out").read_text()) == in_job
        run_job(cluster, "-w both")
        assert (cluster.folder / "epilog.out").read_text() == ""


def test_task_cgroup_allows_a_cards_files_to_its_job_and_denies_them_to_others():
    with running_cluster(SITE) as cluster:
        shutil.copy(BUILD / "tests/cluster/cgroup_stub.so", cluster.state / "lib")
        (cluster.state / "etc/cgroup.conf").write_text(
            "CgroupPlugin=cgroup/stub\nConstrainDevices=yes\n")
        restart_with(cluster, "pac1",
                     "TaskPlugin=task/cgroup\nSlurmdDebug=debug\nDebugFlags=NO_CONF_HASH,Gres\n")
        log = cluster.state / "log" / "slurmd-pac1.log"

        def decisions(options):
            start = len(log.read_text())
            cluster.run(f"srun -w pac1 {options} true")
            found = re.findall(r"job devices\.(allow|deny): adding .*/([\w.-]+)\)",
                               log.read_text()[start:])
            return {file: verdict == "allow" for verdict, file in found}
        files = ["dfl-port.0", "dfl-fme.0", "dfl-port.1", "dfl-fme.1"]
        assert decisions("") == dict.fromkeys(files, False)
        settle(cluster)
        cluster.allocate("-w pac1 --gres=fpga:1")
        assert decisions("--gres=fpga:1") == {file: file.endswith("1") for file in files}


def restart_until_started(cluster, job, *edits):
    """Holds pac1 as it is for a moment: idle, since it has answered, but not yet registered."""
    slurmd = cluster.pid_of("slurmd-pac1")
    with ThreadPoolExecutor() as pool:
        os.kill(slurmd, signal.SIGSTOP)
        try:
            restart = pool.submit(cluster.reconfigure, *edits)
            wait_until(lambda: cluster.lines("sinfo -h -n pac1 -o %t", check=False) == ["unk"],
                       "the controller has not restarted")
            for state in ("DOWN Reason=unknown", "IDLE"):  # Slurm allows no shorter way
                cluster.run(f"scontrol update NodeName=pac1 State={state}")
            cluster.wait_for(job, "RUNNING")
        finally:
            os.kill(slurmd, signal.SIGCONT)
        restart.result()


@pytest.mark.parametrize("waits_for_nodes", [True, False])
def test_a_job_that_is_due_as_the_controller_restarts_never_runs_without_its_card(waits_for_nodes):
    with running_cluster(EXAMPLES / "fpga.toml") as cluster:
        cluster.run("scontrol update PartitionName=batch State=DOWN")  # which a restart forgets
        job = cluster.submit("-w pac1 --gres=fpga:1", "echo card $FPGA_VISIBLE_DEVICES")
        edits = [] if waits_for_nodes else [("^Include .*", "")]
        if waits_for_nodes or cluster.run("sinfo --version").stdout.split()[1] >= "23":
            cluster.reconfigure(*edits)
            assert cluster.output(job) in ("card 0\n", "card 1\n")
        else:
            restart_until_started(cluster, job, *edits)
            cluster.wait_for(job, "FAILED")
            assert "without choosing its cards" in (cluster.folder / f"slurm-{job}.out").read_text()


def test_the_controller_does_not_look_for_the_cards_of_a_cloud_node(folder):
    """It reads gres.conf for such a node, under its locks."""
    sysfs = folder / "sys/class/fpga_region"
    sysfs.mkdir(parents=True)
    libc, in_open = ctypes.CDLL(None), 0x20
    with running_cluster(EXAMPLES / "fpga.toml") as cluster, \
            open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as openings:
        assert libc.inotify_add_watch(openings.fileno(), bytes(sysfs), in_open) > 0
        with open(cluster.state / "etc/gres.conf", "a") as gres:
            gres.write(f"NodeName=cloud Name=fpga File={folder}/dev/dfl-port.0\n")
        cluster.reconfigure((r"\Z", "NodeName=cloud NodeAddr=127.0.0.1 State=CLOUD Gres=fpga:1\n"
                                    "PrivateData=cloud\n"))
        assert "Gres=fpga:1" in cluster.run("scontrol show node cloud").stdout
        assert openings.read(4096) is None
