"""The daemon asks Slurm every second for years, so whatever it leaks fills the host."""

import socket
import subprocess
import urllib.request

import pytest

from budgeting import BUDGETS, ME, Project
from harness import MORTISE, execute, ordinary_user, wait_until

pytestmark = pytest.mark.by_release
SITE = BUDGETS


@pytest.fixture
def port():
    """It stays bound, so that the kernel gives it to nobody else. A server may still listen."""
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def scrape(port):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
        return answer.read()


def test_no_reply_from_slurm_is_leaked(cluster, port):
    project = Project(cluster, cpu=1000)
    cluster.run("scontrol update node=gpu1 Comment=note Extra=more")
    cluster.run(f"scontrol create reservation Nodes=gpu1 Users={ME} Start=now+1days Duration=1")
    project.submit("--hold")
    cluster.end("mortised")
    variables = {**cluster.env, "LSAN_OPTIONS": "fast_unwind_on_malloc=0",
                 "LD_PRELOAD": execute("g++ -print-file-name=liblsan.so").stdout.strip()}
    with open(cluster.folder / "report", "w+") as report:
        daemon = subprocess.Popen([MORTISE.with_name("mortised"), f"--metrics={port}"],
                                  env=variables, stderr=report)
        try:
            wait_until((cluster.state / "daemon" / "heartbeat").exists, "it does not start")
            project.submit("--time=1", script="sleep 1")
            wait_until(lambda: project.figures("used"), "the run is not charged")
            cluster.run("mortise balance", **ordinary_user()[1], check=False)
            # A scrape waits only three seconds for the daemon's reading of the cluster.
            wait_until(lambda: b"mortise_controller_up 1" in scrape(port), lambda: scrape(port))
        finally:
            daemon.terminate()
            daemon.wait()
        report.seek(0)
        text = report.read()
    assert daemon.returncode == 0, text
