"""Output files: their names, and that they appear when the job ends, however it ends."""

import os
import time

import pytest

from harness import wait_until
from torque import SHARED_SITE, number

SITE = SHARED_SITE
BOTH = "echo out; echo err >&2"
LASTING = "echo err >&2; echo out; exec sleep 1000"


def files(folder):
    return {str(path.relative_to(folder)): path.read_text()
            for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("options, expected", [
    ("", {"w/STDIN.o#": "out\n", "w/STDIN.e#": "err\n"}),
    ("-d logs -N fit", {"w/fit.o#": "out\n", "w/fit.e#": "err\n"}),
    ("-j oe", {"w/STDIN.o#": "out\nerr\n"}),
    ("-j eo -e 100%j", {"w/100%j": "out\nerr\n"}),
    ("-o logs -e logs/", {"w/logs/STDIN.o#": "out\n", "w/logs/STDIN.e#": "err\n"}),
    ("-o same -e ./same", {"w/same": "out\nerr\n"}),
    ("-o '$PBS_JOBID.log' -e localhost:e", {"w/#.head.log": "out\n", "e": "err\n"}),
    ("-o /dev/null", {"w/STDIN.e#": "err\n"}),
    ("-t 3 -o o", {"w/o-3": "out\n", "w/STDIN.e#-3": "err\n"})])
def test_where_the_streams_go(user, options, expected):
    (user.work / "logs").mkdir()
    job = user.qsub(options, BOTH)
    user.wait_for(job, "C")
    assert files(user.home) == {name.replace("#", str(number(job))): text
                                for name, text in expected.items()}


def test_output_for_a_missing_folder_is_not_lost(user):
    job = user.qsub("-j oe -o missing/log", BOTH)
    user.wait_for(job, "C")
    text = (user.work / f"STDIN.o{number(job)}").read_text()
    assert text.startswith("out\nerr\n") and "cannot deliver this to" in text


def test_output_survives_a_script_that_cleans_its_folder(user):
    assert user.output_of("-d .", "echo before; find . -type f -delete; echo after") \
        == "before\nafter\n"


def test_kept_output_is_written_at_home_as_it_comes(user):
    job = user.start("-k oe", LASTING)
    assert files(user.home) == {f"STDIN.o{number(job)}": "out\n", f"STDIN.e{number(job)}": "err\n"}


@pytest.mark.parametrize("command, status", [
    ("qdel", "271"), ("qsig -s KILL", "271"), ("qsig -s USR1", "266"), ("scancel", "271")])
def test_output_appears_when_a_job_is_killed(user, command, status):
    job = user.start("", LASTING)
    assert not list(user.work.glob("STDIN*"))
    assert user.says(["qpeek", "-e", job]) == "err\n"
    user.run(f"{command} {number(job)}")
    assert user.wait_for(job, "C")["exit_status"] == status
    assert files(user.work) == {f"STDIN.o{number(job)}": "out\n", f"STDIN.e{number(job)}": "err\n"}


def test_a_job_may_have_a_last_word(user):
    job = user.start("", "trap 'echo bye; exit' TERM; echo hello; sleep 1000 & wait")
    user.run(["qdel", job])
    user.wait_for(job, "C")
    assert user.file_of(job).read_text() == "hello\nbye\n"


def test_output_appears_when_a_job_ignores_the_request_to_end(user):
    job = user.start("", "trap '' TERM; echo deaf; sleep 1000")
    user.run(["qdel", job])
    user.wait_for(job, "C")
    assert user.file_of(job).read_text() == "deaf\n"


def check_out_of_time(user, job):
    assert user.record(job)["exit_status"] == "-11"
    assert user.file_of(job).read_text() == "out\n"
    assert "=>> PBS: job killed: walltime" in user.file_of(job, "Error_Path").read_text()


def test_a_walltime_of_seconds_and_slurms_own_time_limit(user):
    """They share their wait, as a walltime counts the launch too and must outlast a slow one."""
    brief = user.qsub("-l walltime=12", LASTING)
    job = user.start("", LASTING)
    shorten = f"scontrol update job={number(job)} EndTime=now+1"  # refused if it arrives later
    wait_until(lambda: user.run(shorten, check=False).returncode == 0, "Slurm keeps the limit")
    user.wait_for(brief, "C")
    check_out_of_time(user, brief)
    wait_until(lambda: user.state(job) == "C", "Slurm, which looks twice a minute, lets it run", 90)
    check_out_of_time(user, job)


def test_a_rerun_job_has_one_file_at_its_very_end(user):
    job = user.start("-d . -j oe", "echo run; [ -e again ] || exec sleep 1000")
    user.run(["qrerun", job])
    user.wait_for(job, "Q")
    user.write("again", "")  # only now can the first run no longer see it
    assert not list(user.work.glob("STDIN*"))
    requeued = int(time.time())  # slurmd takes a launch in that same second for the one it ended
    wait_until(lambda: int(time.time()) > requeued, "time stands still")
    user.run(f"scontrol update job={number(job)} StartTime=now")
    assert user.output(job) == "run\nrun\n"


def test_what_a_job_leaves_running_cannot_write_late(user):
    pid = int(user.output_of("", "setsid sleep 1000 & echo $!"))
    assert not os.path.exists(f"/proc/{pid}")


def test_qpeek_follows_a_job_to_its_end(user):
    job = user.qsub("", "echo one; sleep 2; echo two")
    assert user.says(["qpeek", "-f", job]) == "one\ntwo\n"
    assert "no output yet" in user.refusal(["qpeek", user.qsub("-h")], 170)
