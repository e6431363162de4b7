"""mortise run, up, env and down."""

import contextlib
import json
import os
import pwd
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (BUILD, Cluster, DEADLINE, EXAMPLES, MORTISE, clean_environment, execute,
                     mortise, ordinary_user, running_cluster, wait_until)

SMALL = '[[nodes]]\nnames = "n1"\nsockets = 1\ncores_per_socket = 1\nmemory = "1G"\n'
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def family(root):
    """The pids of a process and all below it."""
    pairs = [line.split() for line in execute("ps -e -o pid=,ppid=").stdout.splitlines()]
    members = [root]
    for member in members:
        members += [int(pid) for pid, parent in pairs if int(parent) == member]
    return members


def living(pids):
    states = execute(["ps", "-o", "pid=,stat=,args=", "-p", ",".join(map(str, pids))], check=False)
    return [line for line in states.stdout.splitlines() if not line.split()[1].startswith("Z")]


def supervisor_of(cluster):
    return int(execute(f"ps -o ppid= -p {cluster.pid_of('munged')}").stdout)


def test_run_is_this_machine_and_returns_the_commands_status(folder):
    script = "pwd; sinfo -h -o %D/%c; srun -n1 echo ran; mortise --version >&2; exit 7"
    result = mortise("run", "--", "sh", "-c", script, cwd=folder, check=False,
                     env=clean_environment(TMPDIR=folder))
    machine = json.loads(mortise("discover", "--json").stdout)
    assert result.stdout.split() == [str(folder), f"1/{machine['threads']}", "ran"]
    assert result.returncode == 7
    assert list(folder.iterdir()) == []


def test_run_without_a_command_is_a_shell(folder):
    (folder / "typed").write_text("srun echo hello\n")
    with open(folder / "typed") as typed:
        result = mortise("run", stdin=typed, env=clean_environment(SHELL="/bin/sh"))
    assert result.stdout == "hello\n"


def test_a_directory_with_a_long_path(folder):
    deep = folder / ("d" * (78 - len(str(folder))))
    deep.mkdir()
    result = mortise("run", "sh", "-c", "sbatch -Q --wait -o out --wrap 'srun echo ran' && cat out",
                     cwd=folder, env=clean_environment(TMPDIR=deep))
    assert result.stdout == "ran\n"


def test_run_reports_a_missing_command():
    result = mortise("run", "--", "no-such-program", check=False)
    assert result.returncode == 127 and "cannot run no-such-program" in result.stderr


def test_run_inside_a_job_of_another_cluster():
    result = mortise("run", "--", "srun", "mortise", "run", "--site", EXAMPLES / "blocks.toml",
                     "--", "srun", "printenv", "SLURMD_NODENAME")
    assert result.stdout == "node01\n"


@pytest.mark.parametrize("ending, status", [(None, 0), (signal.SIGINT, 130), (signal.SIGTERM, 143),
                                            (signal.SIGKILL, -9)])
def test_no_process_is_left(folder, ending, status):
    stubborn = "trap '' TERM; setsid sleep 1000 & touch started; sleep 1000"
    script = f'sbatch --wrap "{stubborn}"; exec cat'
    (folder / "tmp").mkdir()
    with subprocess.Popen([MORTISE, "run", "--site", EXAMPLES / "blocks.toml", "sh", "-c", script],
                          cwd=folder, stdin=subprocess.PIPE,
                          env=clean_environment(TMPDIR=folder / "tmp")) as run:
        wait_until((folder / "started").exists, "the job did not start")
        members = family(run.pid)
        assert any("slurmstepd" in line for line in living(members))
        if ending:
            run.send_signal(ending)
        else:
            run.stdin.close()
        assert run.wait(DEADLINE) == status
        if ending == signal.SIGKILL:  # nobody was there to wait for the supervisor
            wait_until(lambda: not living(members), lambda: living(members))
    assert living(members) == []
    assert list((folder / "tmp").iterdir()) == []


def test_two_clusters_run_side_by_side():
    with running_cluster(SMALL) as first, running_cluster(SMALL.replace("n1", "m1")) as second:
        assert first.lines("srun printenv SLURMD_NODENAME") == ["n1"]
        assert second.lines("srun printenv SLURMD_NODENAME") == ["m1"]


def test_everything_listens_on_loopback_and_jobs_are_not_preloaded():
    with running_cluster(SMALL) as cluster:
        output = cluster.run("salloc srun sh -c 'echo \"[$LD_PRELOAD]\"; ss -Hltnp'").stdout
    sockets = re.findall(r"LISTEN +\d+ +\d+ +(\S+):\d+ .*\"(srun|salloc|slurmd|slurmctld)\"",
                         output)
    assert output.startswith("[]\n")
    assert {program for _, program in sockets} == {"srun", "salloc", "slurmd", "slurmctld"}
    assert {address for address, _ in sockets} == {"127.0.0.1"}


@needs_root
def test_a_host_name_that_does_not_resolve_to_loopback():
    script = f"hostname unknown-host && {MORTISE} run -- srun hostname"
    assert execute(["unshare", "--uts", "sh", "-c", script]).stdout == "unknown-host\n"


def test_nothing_outside_the_directory_is_written(folder):
    (folder / "tmp").mkdir()
    execute(["strace", "-f", "-qq", "-y", "-z", "-o", folder / "trace", "-e",
             "trace=openat,mkdir,mkdirat,rename,symlink,link,unlink,unlinkat,mknodat",
             MORTISE, "run", "--", "srun", "true"], env=clean_environment(TMPDIR=folder / "tmp"))
    calls = [line for line in (folder / "trace").read_text().splitlines()
             if "openat(" not in line or re.search("O_WRONLY|O_RDWR", line)]
    paths = {path for line in calls for path in re.findall(r'"(/[^"]*)"', line)}
    assert any(path.endswith("slurm.conf") for path in paths)
    assert [p for p in paths if not p.startswith((f"{folder}/tmp/", "/dev/null", "/proc/"))] == []


def run_as_ordinary_user(folder, site, script):
    """Returns the user's name, and the words that the script prints."""
    # Copies, since the build may lie where another user cannot read it.
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, folder / part)
    shutil.copy(EXAMPLES / site, folder)
    name, become = ordinary_user()
    result = execute([folder / "bin/mortise", "run", "--site", site, "sh", "-ec", script],
                     cwd=folder, env=clean_environment(HOME=folder, TMPDIR=folder), **become)
    return name, result.stdout.split()


def test_an_ordinary_user_runs_block_jobs(folder):
    name, words = run_as_ordinary_user(
        folder, "blocks.toml", "sbatch -Q --wait -o out --blocks=2 --gpus=2 --wrap "
        "'id -un; srun printenv CUDA_VISIBLE_DEVICES' && cat out")
    assert words == [name, "0,1"]


def test_an_ordinary_user_has_an_account_and_grants_to_it(folder):
    name, words = run_as_ordinary_user(
        folder, "budgets.toml",
        'mortise grant "$(id -un)" gpu 1 >&2; srun --gres=gpu:1 printenv SLURM_JOB_ACCOUNT')
    assert words == [name]


@needs_root
def test_a_second_user_submits_to_a_cluster_of_root():
    user = pwd.getpwnam("daemon")
    with running_cluster(EXAMPLES / "blocks.toml") as cluster:
        result = cluster.run("srun --blocks=1 id -un", user=user.pw_uid, group=user.pw_gid)
    assert result.stdout == "daemon\n"


def test_up_env_and_down_keep_the_queue(folder):
    (folder / "site.toml").write_text(SMALL)
    script = f"""{MORTISE} up --site site.toml && eval "$({MORTISE} env)" && echo $SLURM_CONF"""
    cluster = Cluster(folder)
    try:
        assert cluster.lines(["sh", "-c", script], extra_env={"SLURM_CONF": "/dev/null"}) == [
            cluster.env["SLURM_CONF"]]
        running, waiting = cluster.start("").id, cluster.submit("", "echo later")
        members = family(supervisor_of(cluster))
        cluster.run("mortise down")
        assert living(members) == []
        assert "no cluster is running" in cluster.run("mortise env", check=False).stderr

        cluster.run("mortise up")
        assert cluster.output(waiting) == "later\n"
        assert cluster.job(running).fields["Restarts"] == "1"
    finally:
        cluster.run("mortise down")


def test_down_requeues_no_member_of_an_array_that_has_ended():
    with running_cluster(SMALL) as cluster:
        array = cluster.submit("--array=1-2", '[ "$SLURM_ARRAY_TASK_ID" = 1 ] || exec sleep 1000')
        cluster.wait_for(array, "RUNNING")  # the last member, which has the array's number
        cluster.wait_for(array + 1, "COMPLETED")
        cluster.run("mortise down")
        cluster.run("mortise up")
        restarts = {number: job.fields["Restarts"] for number, job in cluster.jobs().items()}
        assert restarts == {array: "1", array + 1: "0"}


@pytest.mark.parametrize("victims", ["everything", "slurmctld", "supervisor"])
def test_up_after_a_crash_recovers_the_queued_jobs(victims):
    with running_cluster(SMALL) as cluster:
        running = cluster.start("").id
        waiting = cluster.submit("-J survivor", "echo recovered")
        saved = cluster.state / "queue" / "job_state"  # which each save removes for a moment
        wait_until(lambda: execute(["grep", "-q", "survivor", saved], check=False).returncode == 0,
                   "nothing saved")
        members = family(supervisor_of(cluster))
        doomed = {"everything": members, "slurmctld": [cluster.pid_of("slurmctld")],
                  "supervisor": members[:1]}[victims]
        for pid in doomed:
            with contextlib.suppress(ProcessLookupError):  # it ended with its parent
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not living(doomed), "the victims live")

        cluster.run("mortise up")
        cluster.cancel(running)
        assert cluster.output(waiting) == "recovered\n"
    assert living(members) == []


def test_up_twice_is_harmless_but_not_with_another_site():
    with running_cluster(SMALL) as cluster:
        controller = cluster.pid_of("slurmctld")
        cluster.run("mortise up --site site.toml")
        other = cluster.run(["mortise", "up", "--site", EXAMPLES / "blocks.toml"], check=False)
        assert other.returncode == 1 and "is running another site" in other.stderr
        assert cluster.pid_of("slurmctld") == controller


@pytest.mark.parametrize("damage, report", [
    ("echo elsewhere > queue/clustername", "slurmctld failed to start: .*CLUSTER NAME MISMATCH"),
    (": > etc/munge.key", "munged failed to start: .*Keyfile"),
    ("rm -r n/n1; ln -s nowhere n/n1", "slurmd-n1 failed to start: .*: chmod.*n/n1"),
])
def test_a_daemon_that_fails_is_reported_with_its_log_line(damage, report):
    with running_cluster(SMALL) as cluster:
        cluster.run("mortise down")
        cluster.run(["sh", "-c", f"cd state; {damage}"])
        result = cluster.run("mortise up", check=False)
        assert result.returncode == 1 and re.search(report, result.stderr), result.stderr
        roster = (cluster.state / "run" / "daemons").read_text().splitlines()[1:]
        assert living([1] + [line.split()[0] for line in roster])[1:] == []


def test_a_slurm_without_multiple_slurmd_is_refused(folder):
    """Debian's has it, so this slurmctld only logs what such a one does, and goes on like it."""
    real = shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin")
    (folder / "slurmctld").write_text(
        "#!/bin/sh\necho 'slurmctld: error: Duplicated NodeHostName localhost in the config file'\n"
        f'exec {real} "$@"\n')
    (folder / "slurmctld").chmod(0o755)
    result = mortise("run", "--site", EXAMPLES / "blocks.toml", "true", check=False,
                     env=clean_environment(PATH=f"{folder}:{os.environ['PATH']}"))
    assert result.returncode != 0 and "--enable-multiple-slurmd" in result.stderr


@pytest.mark.parametrize("name, prepare, message", [
    ("full", lambda path: (path / "thesis.tex").touch(), "holds other files"),
    ("newer", lambda path: (path / "format").write_text("mortise state 2\n"), "a newer Mortise"),
    ("open", lambda path: path.chmod(0o777), "anyone may write to it"),
    ("with blank", Path.exists, "blanks or punctuation"),
    ("long" * 25, Path.exists, "too long for the sockets"),
], ids=["full", "newer", "open", "blank", "long"])
def test_an_unusable_state_directory_is_refused_and_left_alone(folder, name, prepare, message):
    (folder / name).mkdir()
    prepare(folder / name)
    before = list((folder / name).iterdir())
    result = mortise("up", "--state", folder / name, check=False)
    assert result.returncode == 1 and message in result.stderr
    assert list((folder / name).iterdir()) == before


def test_a_bad_site_file_starts_nothing(folder):
    (folder / "site.toml").write_text(SMALL.replace("sockets", "socets"))
    result = mortise("run", "--site", "site.toml", "--", "true", cwd=folder, check=False)
    assert result.returncode == 1
    assert 'site.toml:3: socets: unknown key; did you mean "sockets"?' in result.stderr
