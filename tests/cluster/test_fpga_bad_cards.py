"""A bad card costs one job at most its place, and a bad image costs no card."""

import pytest

import images
from cards import (READ_CARD, await_drains, await_programs, drains, put, run_job, set_load_timeout,
                   store, tool_calls)
from harness import EXAMPLES, running_cluster, wait_until

pytestmark = pytest.mark.by_release
BAD = images.gbs(b"unloadable", afu="bd" * 16)


def site(cards, timeout="2m"):
    return f"""
[[nodes]]
names = "pac[1-2]"
sockets = 1
cores_per_socket = 6
memory = "8G"
fpgas = [{{ type = "arria10", count = {cards} }}]

[fpga]
user_images = true
load_timeout = "{timeout}"
"""


def outcomes(cluster):
    """Of every job, once all have ended: its state, and how often it was requeued."""
    wait_until(lambda: not cluster.run("squeue -h").stdout, "jobs remain", 180)
    return sorted((job.state, int(job.fields["Restarts"])) for job in cluster.jobs().values())


def test_30_jobs_complete_though_one_card_of_three_fails_every_load():
    with running_cluster(site(3)) as cluster:
        cluster.run("mortise fpga fault pac1 0 load-fails")
        file = put(cluster, "a.gbs", images.gbs())
        for _ in range(30):
            cluster.submit(f"--gres=fpga:1 --fpga-image={file}", f"{READ_CARD} >>ran")
        assert outcomes(cluster) == 29 * [("COMPLETED", 0)] + [("COMPLETED", 1)]
        assert (cluster.folder / "ran").read_text().split() == 30 * [images.AFU]
        reason = await_drains(cluster, "pac1")["pac1"]
        assert "0000:11:00.0 is out of service: fpgaconf failed" in reason
        assert "partial reconfiguration failed" in reason
        cluster.run("mortise fpga fault pac1 0 none")
        await_drains(cluster)


def test_a_card_with_no_neighbour_is_judged_by_another_node():
    with running_cluster(site(1)) as cluster:
        cluster.run("mortise fpga fault pac1 0 load-does-nothing")
        file = put(cluster, "a.gbs", images.gbs())
        job = cluster.submit(f"--array=3 --gres=fpga:1 --fpga-image={file}", "true")
        assert outcomes(cluster) == [("COMPLETED", 1)]
        assert cluster.job(job).fields["NodeList"] == "pac2"
        assert "reports the id of a blank card" in await_drains(cluster, "pac1")["pac1"]


def test_a_bad_image_drains_nothing_and_is_requeued_once():
    with running_cluster(site(2)) as cluster:
        file = put(cluster, "bad.gbs", BAD)
        job = cluster.submit(f"--gres=fpga:1 --fpga-image={file}", "echo ran")
        assert outcomes(cluster) == [("FAILED", 1)]
        output = (cluster.folder / f"slurm-{job}.out").read_text()
        assert "partial reconfiguration failed" in output and "ran" not in output.split()
        assert "DRAIN" not in (cluster.state / "log/slurmctld.log").read_text()


@pytest.mark.parametrize("fault, drained", [("none", []), ("load-fails", ["pac1"])])
def test_an_image_that_the_card_once_took_tells_which_is_bad(fault, drained):
    with running_cluster(site(1)) as cluster:
        store(cluster, "fft", images.gbs())
        run_job(cluster, "-w pac1 --gres=fpga:1 --fpga-image=fft")
        cluster.run(f"mortise fpga fault pac1 0 {fault}")
        options = f"-w pac1 --gres=fpga:1 --fpga-image={put(cluster, 'bad.gbs', BAD)}"
        assert run_job(cluster, options, check=False).returncode == 1
        wait_until(lambda: len(tool_calls(cluster, "fpgaconf")) >= 3, "the card is not tried")
        await_drains(cluster, *drained)


def test_no_job_gets_a_sick_card_after_its_node_is_resumed():
    with running_cluster(site(1)) as cluster:
        cluster.run("mortise fpga fault pac1 0 sick")
        await_drains(cluster, "pac1")
        (cluster.state / "etc/health-check").write_text("#!/bin/sh\n")  # as between two checks
        await_programs(cluster, "(etc/health-check|lib/fpga-health)")  # it would undo the resume

        def resume():
            cluster.run("scontrol update NodeName=pac1 State=resume")
        resume()
        refused = run_job(cluster, "-w pac1 --gres=fpga:1", "echo ran", check=False)
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "reports the fatal errors" in refused.stderr
        await_drains(cluster, "pac1")

        resume()
        wait_until(lambda: cluster.lines("sinfo -h -n pac1 -o %t") == ["idle"], "it is not back")
        job = cluster.submit("--gres=fpga:1", "echo $SLURMD_NODENAME")
        assert outcomes(cluster) == [("COMPLETED", 1), ("FAILED", 0)]
        assert cluster.output(job) == "pac2\n"


@pytest.mark.parametrize("node, fault, image", [
    ("pac1", "load-hangs", images.gbs()), ("alveo1", "reset-hangs", images.xclbin())],
    ids=["load", "reset"])
def test_a_cancelled_job_frees_its_node_while_a_tool_hangs(node, fault, image):
    """The tool's own deadline, of two minutes, is beyond that of the wait."""
    with running_cluster(EXAMPLES / "fpga.toml") as cluster:
        cluster.run(f"mortise fpga fault {node} 0 {fault}")
        file = put(cluster, "image", image)
        job = cluster.submit(f"-w {node} --gres=fpga:1 --fpga-image=./{file}",
                             f"echo 1 >{cluster.state}/dev/{node}/controls/0000:11:00.1/bad_state;"
                             "touch ran; exec sleep 1000")
        wait_until(lambda: tool_calls(cluster, "fpgaconf") or (cluster.folder / "ran").exists(),
                   "nothing is loaded")
        cluster.cancel(job)
        assert cluster.lines("squeue -h") == []
        wait_until(lambda: tool_calls(cluster, "fpgaconf", "xbutil reset"), "no tool has hung")
        assert cluster.lines(f"srun -w {node} echo free") == ["free"]


def test_a_load_that_hangs_takes_its_card_out_of_service():
    with running_cluster(site(1, timeout="2s")) as cluster:
        cluster.run("mortise fpga fault pac1 0 load-hangs")
        options = f"-w pac1 --gres=fpga:1 --fpga-image={put(cluster, 'a.gbs', images.gbs())}"
        message = "fpgaconf hung on card 0000:11:00.0, and was stopped after 2 s"
        assert message in run_job(cluster, options, check=False).stderr
        assert message in await_drains(cluster, "pac1")["pac1"]
        cluster.run("mortise fpga fault pac1 0 none")
        set_load_timeout(cluster, "2m")
        await_drains(cluster)
        assert run_job(cluster, options, "echo ran").stdout == "ran\n" and drains(cluster) == {}


def test_a_missing_tool_takes_its_card_out_of_service():
    with running_cluster(site(1)) as cluster:
        tool = cluster.state / "dev/pac1/bin/fpgaconf"
        tool.rename(tool.with_name("aside"))
        options = f"-w pac1 --gres=fpga:1 --fpga-image={put(cluster, 'a.gbs', images.gbs())}"
        assert run_job(cluster, options, check=False).returncode == 1
        assert "this node has no fpgaconf" in await_drains(cluster, "pac1")["pac1"]
        tool.with_name("aside").rename(tool)
        await_drains(cluster)
