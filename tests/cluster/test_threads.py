"""slurmctld calls its plugins from many threads, and other threads change what they read."""

import contextlib
import os
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import images
from budgeting import ME, Project
from cards import put
from harness import BUILD, execute, running_cluster, wait_until
from soaking import SITE

pytestmark = pytest.mark.by_release
SANITIZED = Path(os.environ.get("MORTISE_THREADS_BUILD", BUILD / "threads")) / "lib" / "mortise"


def kinds_of_job(cluster):
    cards = [put(cluster, f"{n}.gbs", images.gbs(afu=str(n) * 32)) for n in (1, 2)]
    return ["-p blocks -c2 --gres=gpu:1", "-p kept -c2",
            *(f"-p kept --gres=fpga:1 --fpga-image={image}" for image in cards)]


@contextlib.contextmanager
def accounts_in_flux(cluster, project):
    """Yields the rounds so far. Each also changes the association that the jobs use."""
    done = threading.Event()
    rounds = []

    def churn():
        while not done.is_set():
            for change in ("add account passing", f"add user {ME} account=passing",
                           f"modify user {ME} account={project.name} set fairshare={len(rounds)}",
                           f"remove user {ME} account=passing", "remove account passing"):
                cluster.run(f"sacctmgr -i {change}")
            rounds.append(None)

    cluster.run(f"sacctmgr -i modify user {ME} set defaultaccount={project.name}")
    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        try:
            yield rounds
        finally:
            done.set()
        churning.result()


@contextlib.contextmanager
def crowded_controller(cluster):
    """A slurmctld under ThreadSanitizer, whose reports go to races.PID."""
    shutil.copy(BUILD / "tests" / "cluster" / "job_submit_crowd.so", cluster.state / "lib")
    conf = cluster.state / "etc" / "slurm.conf"
    conf.write_text(conf.read_text().replace("JobSubmitPlugins=mortise", "JobSubmitPlugins=crowd"))
    cluster.end("slurmctld")
    library = execute("g++ -print-file-name=libtsan.so").stdout.strip()
    # Without this it listens on every address, which test_private_cluster.py would see.
    loopback = cluster.state / "lib" / "libloopback_bind.so"
    # Slurm fills a job's list of GRES and frees it with two locks in opposite orders, whoever asks.
    # No two threads have that list at once.
    (cluster.folder / "known").write_text("deadlock:gres_job_list_delete\n")
    # The sanitizer cannot cope with every layout that a kernel may draw.
    controller = subprocess.Popen(
        ["setarch", "--addr-no-randomize", "env", f"LD_PRELOAD={library} {loopback}",
         shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"), "-D"],
        env={**cluster.env, "CROWD_PLUGINS": str(SANITIZED),
             "TSAN_OPTIONS": f"log_path={cluster.folder}/races:report_thread_leaks=0:"
                             f"suppressions={cluster.folder}/known"},
        cwd=cluster.folder, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: "UP" in cluster.run("scontrol ping", check=False).stdout,
                   "slurmctld does not start")
        yield
    finally:
        controller.kill()
        controller.wait()


def reports_on_mortise(folder):
    """Slurm's own races show too, wherever they pass through the C library."""
    reports = [report for file in folder.glob("races.*")
               for report in file.read_text().split("=" * 18)]
    return [report for report in reports if re.search(
        r"\((job_submit_mortise|gres_fpga)\.so", re.split(r"\n  (Location|Thread T)", report)[0])]


@pytest.mark.skipif(not SANITIZED.exists(), reason="scripts/test builds the preset 'threads'")
def test_no_hook_races_with_another_or_with_slurm():
    with running_cluster(SITE) as cluster:
        project = Project(cluster, cpu=10000, gpu=10000, fpga=10000)
        site = cluster.state / "etc" / "mortise.toml"
        with crowded_controller(cluster), accounts_in_flux(cluster, project):
            try:
                for options in kinds_of_job(cluster):
                    site.touch()  # and so is read again
                    job = project.submit(f"--hold {options}")
                    cluster.run(f"scontrol update job {job} TimeLimit=4 Account={project.name}")
                    cluster.run(f"scontrol update job {job} AdminComment=seen")
                    cluster.run(f"scontrol update job {job} MinMemoryNode=300")
                    assert cluster.run(f"scontrol update job {job} CPUsPerTask=99",
                                       check=False).stderr
                assert "--blocks" in project.refusal("--blocks=1 -c5")
                assert "not a member" in cluster.refusal("-A nowhere")
            finally:
                assert not (races := reports_on_mortise(cluster.folder)), races[0]


def test_the_controller_serves_sixteen_clients_while_accounts_come_and_go():
    with running_cluster(SITE) as cluster:
        project = Project(cluster, cpu=10000, gpu=10000, fpga=10000)
        kinds = kinds_of_job(cluster)
        controller = cluster.pid_of("slurmctld")

        def client(number):
            jobs = []
            while len(jobs) < 20 or (len(rounds) < 3 and len(jobs) < 200):
                jobs.append(project.submit(f"--hold {kinds[(number + len(jobs)) % len(kinds)]}"))
            return jobs

        with accounts_in_flux(cluster, project) as rounds, ThreadPoolExecutor(16) as pool:
            accepted = [job for jobs in pool.map(client, range(16)) for job in jobs]
        assert rounds and cluster.pid_of("slurmctld") == controller
        assert sorted(map(int, cluster.lines("squeue -h -o %i"))) == sorted(accepted)
