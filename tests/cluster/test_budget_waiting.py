"""Jobs that wait for funds, and the check before a launch."""

import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from budgeting import BUDGETS, GPU, Project, needs_root, report, starts_in_sacct
from harness import as_user, wait_until

SITE = BUDGETS


def await_empty_queue(cluster, deadline=240):
    wait_until(lambda: not cluster.lines("squeue -h"), lambda: cluster.run("squeue").stdout,
               deadline, pause=0.5)


def test_three_hundred_short_jobs_all_run_on_67_times_their_use(cluster):
    project = Project(cluster, cpu=20_000 / 3600)
    for _ in range(300):
        project.submit("-t 1:00:00 -o /dev/null", "sleep 1")
    await_empty_queue(cluster, 600)
    wait_until(lambda: cluster.lines(f"sacct -nPX -A {project.name} -o State")
               == ["COMPLETED"] * 300, "not all have run")
    project.await_settlement()
    assert all(used + 3600 * running <= 20_000
               for _, used, running in starts_in_sacct(cluster, project.name))


@pytest.mark.by_release
def test_of_thirty_racing_jobs_never_more_than_five_run(cluster):
    project = Project(cluster, gpu=0.5)
    script = "until [ -e together ]; do sleep 0.2; done; sleep 2"  # or slow starts may not overlap
    with ThreadPoolExecutor(30) as racers:
        jobs = racers.map(lambda _: project.submit(f"{GPU} -t6", script), range(30))
        wait_until(lambda: len(cluster.lines("squeue -h -t running")) >= 4, project.states)
        (cluster.folder / "together").touch()
        jobs = list(jobs)
    await_empty_queue(cluster)
    project.await_settlement()
    starts = starts_in_sacct(cluster, project.name)
    assert sorted(int(job) for job, *_ in starts) == sorted(jobs)
    assert all(used + 360 * running <= 1800 for _, used, running in starts)
    assert max(running for *_, running in starts) >= 4


@pytest.mark.by_release
def test_an_array_runs_while_funds_last(cluster):
    project = Project(cluster, cpu=100)
    array = project.submit("-a 1-500%4 -t 4:00:00 -o /dev/null",
                           "until [ -e go ]; do sleep 1; done")
    wait_until(lambda: len(cluster.lines("squeue -h -t running")) == 4, project.states)
    assert wait_until(lambda: project.figures("held"), "nothing is held")["cpu"] <= 100
    cluster.run("touch go")
    wait_until(lambda: len(project.runs()) > 30, project.states, 120, pause=0.5)
    cluster.run(f"mortise correct {project.name} cpu --granted=-97 --note cut")
    # A list from before the cut may show only unfunded members, of which some were then released.
    later = Project(cluster, cpu=1)
    later.await_state(later.submit("--hold"), "waiting")
    wait_until(lambda: set(project.states().values()) == {"unfunded"}, project.states)
    assert cluster.lines(f"squeue -h -j {array} -t running") == []


def test_a_small_cut_holds_only_what_is_no_longer_paid_for(cluster):
    project, other = Project(cluster, gpu=1000), Project(cluster, gpu=8)
    other.start("-N2 --gres=gpu:4")
    array = project.submit(f"{GPU} -a 1-1000")
    cluster.run(f"mortise correct {project.name} gpu --granted=-2 --note cut")
    project.await_figures("wanted", gpu=2)
    assert project.figures("held") == {"gpu": 998}
    assert [job for job, state in project.states().items() if state == "unfunded"] == [
        f"{array}_999", f"{array}_1000"]


def test_a_job_that_begins_later_is_judged_by_the_grants_of_then(cluster):
    project, start = Project(cluster), date.today() + timedelta(40)
    project.grant(f"--from {start}", gpu=1)
    project.refusal(GPU)
    assert f"has 1 left on {start}" in project.refusal(f"{GPU} -t61 --begin={start}T12:00")
    project.await_state(project.submit(f"{GPU} --begin={start}T12:00"), "unfunded")


@pytest.mark.by_release
def test_every_command_waits_its_turn(cluster):
    project = Project(cluster, gpu=1.5)
    first = project.start(GPU)
    answer = report(cluster, f"estimate -A {project.name} {GPU}")
    assert answer["admitted"] and answer["waits"]
    (cluster.folder / "job.sh").write_text("true\n")
    with ThreadPoolExecutor() as clients:
        waiting = [clients.submit(cluster.run, command) for command in (
            f"srun -A {project.name} {GPU} true", f"salloc -A {project.name} {GPU} true",
            f"srun -A {project.name} {GPU} -t30 : -A {project.name} {GPU} -t30 true",
            f"qsub -A {project.name} -l nodes=1:gpus=1 job.sh")]
        try:
            wait_until(lambda: len(project.states()) == 6, project.states)
            assert cluster.lines("squeue -h -t running -o %i") == [str(first)]
        finally:
            cluster.cancel(first)
        assert "the job waits for funds" in waiting[0].result().stderr
        for client in waiting:
            client.result()
    await_empty_queue(cluster)
    wait_until(lambda: len(project.runs()) == 6, project.runs)
    project.await_settlement()


@needs_root
@pytest.mark.by_release
def test_only_an_operator_can_release_a_job_without_funds(cluster):
    project, user = Project(cluster, "daemon", gpu=1), as_user("daemon")
    cluster.wait_for(project.submit(GPU, **user), "RUNNING")
    job = project.submit(GPU, **user)
    project.await_state(job, "unfunded")
    for command in (f"release {job}", f"hold {job}", f"release {job}", f"uhold {job}",
                    f"update job={job} Priority=100", f"update job={job} Nice=5", f"release {job}"):
        cluster.run(f"scontrol {command}", check=False, **user)
        assert cluster.job(job).fields["Priority"] == "0", command
    why = report(cluster, f"why {job}", **user)
    assert why["cause"] == "budget"
    assert [obstacle["text"] for obstacle in why["obstacles"]] == [
        "its gpu budget has 0 GPU-hours available, but the jobs that wait for it need 1, "
        "of which this one needs 1"]
    cluster.run(f"scontrol release {job}")
    cluster.wait_for(job, "RUNNING")
    project.await_figures("available", gpu=-1)


@pytest.mark.by_release
def test_a_requeued_job_does_not_launch_unchecked(cluster):
    project = Project(cluster, gpu=1)
    job = project.submit(GPU, "echo launched >> launches; sleep 1000")
    wait_until((cluster.folder / "launches").exists, "it does not run")
    wait_until(lambda: cluster.job(job).fields["RunTime"] > "00:00:01", "it does not run")
    cluster.end("mortised", signal.SIGKILL)
    cluster.run(f"scontrol requeue {job}")
    log = cluster.state / "log" / "slurmctld.out"
    # It takes some 50 s: for its credential to expire, then for the plugin to give up.
    wait_until(lambda: f"job {job} may not launch" in log.read_text(), lambda: cluster.job(job),
               120)
    cluster.run("mortise up")
    project.await_state(job, "unfunded")
    assert (cluster.folder / "launches").read_text() == "launched\n"
    wait_until(lambda: project.figures("used"), "the first run is not charged")
    assert project.figures("used")["gpu"] < 14 / 3600  # and so not the wait for the daemon
    project.grant(gpu=1)
    wait_until(lambda: (cluster.folder / "launches").read_text() == "launched\n" * 2,
               lambda: cluster.job(job))


def test_a_job_is_checked_against_what_it_really_got(cluster):
    """The partition turns exclusive while the daemon cannot see it."""
    project = Project(cluster, cpu=2)
    job = project.submit("-w cpu1 --hold", "touch overdrawn")
    try:
        cluster.run(["sh", "-ec", "scontrol update partition=work OverSubscribe=EXCLUSIVE; "
                     f"scontrol release {job}"])
        project.await_state(job, "unfunded")
        wait_until(lambda: project.figures("wanted") == {"cpu": 16}, project.states)
    finally:
        cluster.cancel(job)
        cluster.run("scontrol update partition=work OverSubscribe=NO")
    assert not (cluster.folder / "overdrawn").exists()


@pytest.mark.by_release
@pytest.mark.skipif(not shutil.which("scrontab"), reason="Debian 12 leaves out scrontab")
def test_scrontab_runs_only_while_it_is_paid_for(cluster):
    cluster.reconfigure((r"\A", "ScronParameters=enable\n"))
    project = Project(cluster, cpu=1)
    blocker = Project(cluster, cpu=16).start("-w cpu1 -c16")  # a minute may begin before the cut
    (cluster.folder / "table").write_text(
        f"#SCRON -A {project.name} -w cpu1 -t 30 -o /dev/null\n"
        f"* * * * * echo ran >> {cluster.folder}/ticks\n")
    cluster.run("scrontab table")
    cluster.run(f"mortise correct {project.name} cpu --used 0.9 --note history")
    cluster.cancel(blocker)
    try:
        wait_until(lambda: re.search(r"may not launch: project \S+ needs 0.5 core-hours",
                                     cluster.log_of("slurmctld")), "it is not checked", 130)
        assert not (cluster.folder / "ticks").exists()
        project.grant(cpu=1)
        wait_until((cluster.folder / "ticks").exists, lambda: cluster.jobs(), 130)
    finally:
        cluster.run("scrontab -r")
    (cluster.folder / "table").write_text(f"#SCRON -A {project.name} -t 600\n* * * * * true\n")
    refusal = cluster.run("scrontab table", check=False)
    assert refusal.returncode != 0 and "violates accounting" in refusal.stdout
    assert "needs 10 core-hours" in cluster.log_of("slurmctld")  # which scrontab does not show
