"""The PBS commands beside Mortise's other features, beside none, and without a controller."""

import os
import signal
import subprocess

import pytest

from cards import cards, loads, settle
from harness import EXAMPLES, running_cluster, wait_until
from images import OTHER_SHELL, gbs
from torque import SHARED_SITE, User

NOBODY = 65534


def test_qsub_obeys_blocks():
    with running_cluster(EXAMPLES / "blocks.toml") as cluster:
        user = User(cluster)
        for request, cpus, gpus in (("nodes=1:ppn=8:gpus=1", 10, 1), ("ncpus=14", 20, 0),
                                    ("blocks=2", 20, 0)):
            job = user.start(f"-l {request}")
            holding, = user.slurm_job(job).holdings.values()
            assert (len(holding.cpus), len(holding.gpus)) == (cpus, gpus)
            assert holding.gpus <= {cpu // 10 for cpu in holding.cpus}
        assert user.output_of("-l nodes=2:ppn=3", "wc -l <$PBS_NODEFILE; srun echo | wc -l") \
            == "6\n6\n"
        assert "\n3\n" in user.says("qsub -I -x -l nodes=1:ppn=3 'srun echo | wc -l'")
        assert "11 cores do not fit" in user.refusal("echo true | qsub -l blocks=1,ncpus=11", 190)


def test_qsub_obeys_kept_cores():
    with running_cluster(EXAMPLES / "keep.toml") as cluster:
        user = User(cluster)
        user.start("-l nodes=gpu1:ppn=10")
        late = user.qsub("-l nodes=gpu1:ppn=1")
        assert user.output_of("-l nodes=gpu1:ppn=1:gpus=1", "echo $CUDA_VISIBLE_DEVICES") == "0\n"
        assert user.state(late) == "Q"
        assert "kept" in user.refusal("echo true | qsub -l nodes=gpu2:ppn=11", 190)
        assert "\n3\n" in user.says("qsub -I -x -l nodes=gpu2:ppn=3 'srun echo | wc -l'")


def test_qsub_names_an_fpga_image():
    with running_cluster(EXAMPLES / "fpga.toml") as cluster:
        user = User(cluster)
        (user.work / "fft.gbs").write_bytes(gbs())
        (user.work / "other.gbs").write_bytes(gbs(shell=OTHER_SHELL))
        user.run("mortise fpga add fft fft.gbs")
        job = user.qsub("", "#PBS -l fpga_image=fft\necho $FPGA_VISIBLE_DEVICES")
        index = int(user.output(job))
        settle(cluster)
        assert cards(cluster)[user.host_of(job), index]["image"] == "fft"
        assert loads(cluster) == 1

        (user.work / "own.gbs").write_bytes(gbs(b"own"))
        assert "\n0,1\n" in user.says(
            "qsub -I -x -l nodes=1:fpgas=2,fpga_image=own.gbs 'echo $FPGA_VISIBLE_DEVICES'")
        assert loads(cluster) == 3
        assert "shell" in user.refusal("echo true | qsub -l fpga_image=other.gbs", 190)
        assert "fft" in user.refusal("echo true | qsub -l fpga_image=fftt", 168)

        job = user.qsub("-h -l fpga_image=own.gbs", "echo ran")
        user.run(f"rm own.gbs; qrls {job}")
        assert user.wait_for(job, "C")["exit_status"] != "0"
        assert user.file_of(job).read_text() == ""
        assert "own.gbs" in user.file_of(job, "Error_Path").read_text()


def test_a_cluster_without_mortise():
    with running_cluster(SHARED_SITE) as cluster:
        (cluster.state / "etc" / "plugstack.conf").write_text("".join(
            line for line in (cluster.state / "etc" / "plugstack.conf").open()
            if "loopback" in line))
        cluster.reconfigure((r"^(JobSubmitPlugins|CliFilterPlugins)=.*\n", ""))
        site = cluster.state / "etc" / "mortise.toml"
        site.rename(site.with_name("hidden"))
        user = User(cluster)
        assert user.output_of("-l nodes=1:gpu:ppn=12", "sort -u $PBS_NODEFILE") == "g1\n"
        assert user.record(user.qsub("-h -q halves@head"))["queue"] == "halves"
        assert "did you mean plain?" in user.refusal("echo true | qsub -l nodes=1:plane", 190)
        assert "48:00:00" in user.refusal("echo true | qsub -l walltime=49:00:00", 190)
        assert "np = 12\n     properties = gpu\n" in user.says("pbsnodes g1")


@pytest.mark.skipif(os.geteuid() != 0, reason="a second user needs root")
def test_a_second_user():
    with running_cluster(SHARED_SITE) as cluster:
        root, other = User(cluster), User(cluster, NOBODY)
        job = other.qsub("-p 10 -v TOKEN=secret", "echo $TOKEN; id -u")
        assert other.output(job) == f"secret\n{NOBODY}\n"
        assert other.file_of(job).stat().st_uid == NOBODY
        roots = root.start("-v TOKEN=secret -W umask=077")
        assert "TOKEN=secret" in root.says(f"qstat -f -1 {roots}")
        assert "secret" not in other.says(f"qstat -f -1 {roots}; scontrol show job")
        for command in ("qdel", "qhold", "qsig", "qrerun", "qalter -N mine", "qpeek"):
            assert "Unauthorized" in other.refusal(f"{command} {roots}", 159), command
        other.run("qdel all")
        assert root.state(roots) == "R"

        held = other.qsub("-h")
        root.run(f"qrls -h u {held} && qhold -h s {held}")
        assert "Unauthorized" in other.refusal(f"qrls -h s {held}", 159)
        assert other.run("pbsnodes -o n1", check=False).returncode != 0

        cluster.run("scontrol update partition=halves AllowGroups=root")
        assert "qsub: submit error (" in other.refusal("echo true | qsub -q halves@head", 159)


@pytest.fixture(scope="module")
def impatient():
    with running_cluster(SHARED_SITE) as cluster:
        cluster.reconfigure((r"^(MessageTimeout=.*\n)|\Z", ""), (r"\Z", "MessageTimeout=2\n"))
        yield cluster


def test_a_controller_that_is_down(impatient):
    user = User(impatient)
    impatient.end("slurmctld")
    for command in ("echo true | qsub -N lost", "qstat", "qstat 1 2", "qdel 1", "pbsnodes"):
        said = user.refusal(command, 1)
        assert said.count("\n") == 1 and "cannot connect to server head" in said, command
    patient = subprocess.Popen("qsub -b 60 -h -N patient -- true".split(), env=user.env,
                               cwd=user.work, stdout=subprocess.DEVNULL)
    impatient.run("mortise up")
    assert patient.wait(60) == 0
    assert [job["Job_Name"] for job in user.records()] == ["patient"]


def test_a_lost_answer_never_makes_two_jobs(impatient):
    user = User(impatient)
    controller = impatient.pid_of("slurmctld")
    os.kill(controller, signal.SIGSTOP)
    try:
        qsub = subprocess.Popen("qsub -h -N once -- true".split(), env=user.env, cwd=user.work,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert "looking for the job" in qsub.stderr.readline()
    finally:
        os.kill(controller, signal.SIGCONT)
    printed, _ = qsub.communicate(timeout=60)
    assert wait_until(lambda: user.says("qselect -N once"), "the job is lost") == printed
