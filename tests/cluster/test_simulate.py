"""`mortise simulate` and `mortise advise`."""

import json
import os
import random
import signal
import subprocess
import time
import tomllib
from datetime import datetime, timedelta

import pytest

from browsing import Browser
from budgeting import ME
from harness import (MORTISE, clean_environment, execute, mortise, ordinary_user, running_cluster,
                     wait_until)
from keeping import NO_RESTRICTED_CORES, SOME_MEMORY

NODES = """[[nodes]]
names = "n[1-2]"
sockets = 2
cores_per_socket = 4
memory = "16GiB"
gpus = [{ type = "a", socket = 0 }, { type = "a", socket = 1 }]
"""
QUEUE = '[[queues]]\nname = "all"\n'
KEEP = NODES + QUEUE + "keep = { cores = 2 }\n"
ACCOUNTED = KEEP + "[pools.cpu]\nrate = 0\n[pools.gpu]\nrate = 0\n"  # pools bring slurmdbd
COLUMNS = "JobID|User|Account|Partition|Submit|Start|End|Timelimit|ReqTRES|State"
SACCT = "sacct -S 2020-01-01"  # by itself it forgets at midnight the jobs that have ended


def history(folder, jobs):
    """Each job is its arrival and its length in minutes, its partition, and its resources."""
    def moment(minutes):
        return (datetime(2026, 4, 1) + timedelta(minutes=minutes)).isoformat()

    (folder / "history").write_text(COLUMNS + "\n" + "".join(
        f"{number}|ann|astro|{queue}|{moment(at)}|{moment(at)}|{moment(at + length)}|08:00:00|"
        f"{resources},node=1|COMPLETED\n"
        for number, (at, length, queue, resources) in enumerate(jobs, 1)))
    return folder / "history"


def site(folder, text):
    (folder / "site.toml").write_text(text)
    return ["--site", folder / "site.toml"]


def simulate(*arguments, **options):
    return json.loads(mortise("simulate", *arguments, "--json", **options).stdout)


# CPU jobs fill both nodes for four hours. After one, GPU jobs come for the other three.
BLOCKED = [(0, 240, "all", "cpu=4,mem=1G")] * 4 + [(60, 180, "all", "cpu=2,gres/gpu=1,mem=1G")] * 4


@pytest.mark.by_release
def test_an_ordinary_user_sees_what_keeping_cores_would_have_gained(folder):
    (own := folder / "own").mkdir()
    own.chmod(0o777)
    prefix = folder / "prefix"
    execute(["cmake", "--install", MORTISE.parents[1], "--prefix", prefix])
    jobs = [*BLOCKED, (0, 1, "all", "cpu=4,gres/gpu=3"), (0, 1, "all", "cpu=7")]
    said = execute([prefix / "bin/mortise", "simulate", history(folder, jobs), *site(folder, KEEP),
                    "--json", "--html", own / "page.html"],
                   env=clean_environment(TMPDIR=own), **ordinary_user()[1])
    stock, kept = json.loads(said.stdout)
    assert "100%" in said.stderr and os.listdir(own) == ["page.html"]
    assert (stock["setup"], stock["refused"], kept["refused"]) == ("stock Slurm", 1, 2)
    assert any("kept for devices" in message for message in kept["refusals"])
    assert "never started" not in str(kept["refusals"])
    assert [stock[figure] for figure in ("device_use", "core_use", "stranded_device_hours")] \
        == pytest.approx([0, 100, 16], abs=0.1)
    assert stock["device_wait_mean"] >= 3 * 3600
    assert [kept[figure] for figure in ("device_use", "core_use", "stranded_device_hours")] \
        == pytest.approx([75, 87.5, 0], abs=0.1)
    assert kept["device_wait_max"] <= 2 and kept["cpu_wait_max"] == pytest.approx(4 * 3600, abs=2)
    assert {bill["pool"]: bill["amount"] for bill in kept["bills"]} == {"cpu": 64, "gpu": 12}
    with Browser(folder).driver as page:
        page.get(f"file://{own}/page.html")
        assert "75.0" in page.find_element("css selector", "svg").text
        assert len(page.find_elements("css selector", "polyline")) == 4


def test_advice_is_a_site_file_or_says_that_nothing_would_be_gained(folder):
    advice = mortise("advise", history(folder, BLOCKED), *site(folder, NODES + QUEUE)).stdout
    assert tomllib.loads(advice) == {
        "nodes": [{"names": "n[1-2]", "keep": {"cores": 2, "memory": "1GiB"}}]}
    assert "75.0% in place of 0.0%" in advice and "87.5% in place of 100.0%" in advice
    assert "Nothing would be gained" in mortise(
        "advise", history(folder, BLOCKED[4:]), *site(folder, NODES + QUEUE)).stdout


@pytest.mark.by_release
def test_a_queue_that_borrows_fills_kept_cores_until_a_gpu_job_comes(folder):
    jobs = [(0, 240, "low", "cpu=2,mem=1G")] * 8 + [(120, 120, "all", "cpu=2,gres/gpu=1,mem=1G")]
    _, lent = simulate(history(folder, jobs),
                       *site(folder, KEEP + '[[queues]]\nname = "low"\nborrow = true\n'))
    assert (lent["preempted"], lent["stranded"]) == (1, 0) and lent["device_wait_max"] <= 5
    assert lent["core_course"][0] == pytest.approx(87.5, abs=1)  # without the work that was lost


@pytest.mark.by_release
def test_borrowers_fill_kept_cores_behind_a_backlog(folder):
    jobs = [(0, 120, "all", "cpu=4,mem=1G")] * 2 + [(1, 1, "all", "cpu=4,mem=1G")] * 2
    jobs += [(60, 60, "low", "cpu=4,mem=1G")] * 2
    _, lent = simulate(history(folder, jobs),
                       *site(folder, KEEP + '[[queues]]\nname = "low"\nborrow = true\n'))
    assert (lent["preempted"], lent["core_use"]) == (0, pytest.approx(75, abs=0.5))


@pytest.mark.by_release
def test_a_preempted_job_returns_when_slurm_would_requeue_it(folder):
    jobs = [(0, 240, "low", "cpu=8,mem=1G")] * 2 + [(60, 1, "all", "cpu=2,gres/gpu=1,mem=1G")]
    _, lent = simulate(history(folder, jobs),
                       *site(folder, KEEP + '[[queues]]\nname = "low"\nborrow = true\n'))
    assert lent["preempted"] == 1 and lent["device_wait_max"] <= 5
    assert lent["cpu_wait_max"] == pytest.approx(3600 + 121, abs=2)


@pytest.mark.by_release
@pytest.mark.parametrize("priority", ["basic", "multifactor"])
def test_a_clusters_own_scheduling_counts(folder, priority):
    """Also among jobs of one priority, where Slurm would let salloc pass those that wait."""
    (folder / "gres.conf").touch()
    jobs = [(0, 60, "p", "cpu=2"), (1, 60, "p", "cpu=4"), (2, 1, "p", "cpu=2"),
            (4, 1, "p", "cpu=5")]
    file = history(folder, jobs)
    file.write_text(file.read_text().replace(":03:00|08:00:00", ":03:00|00:05:00"))

    def mean_wait(scheduler):
        (folder / "slurm.conf").write_text(
            f"SchedulerType=sched/{scheduler}\nPriorityType=priority/{priority}\n"
            "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
            "NodeName=n1 Sockets=1 CoresPerSocket=4 RealMemory=999\n"
            "PartitionName=p Nodes=n1 Default=YES\n")
        said = mortise("simulate", file, "--conf", folder / "slurm.conf", "--json")
        (outcome,) = json.loads(said.stdout)
        assert "100%" in said.stderr
        assert outcome["refused"] == 1
        return outcome["cpu_wait_mean"] / 60

    assert mean_wait("backfill") == pytest.approx(59 / 3, abs=0.5)
    assert mean_wait("builtin") == pytest.approx((59 + 118) / 3, abs=0.5)


def test_ctrl_c_leaves_nothing(folder):
    (temporary := folder / "tmp").mkdir()
    jobs = [(minute, 9, "all", "cpu=2") for minute in range(50_000)]
    with subprocess.Popen([MORTISE, "simulate", history(folder, jobs), *site(folder, KEEP)],
                          env=clean_environment(TMPDIR=temporary)) as replay:
        wait_until(lambda: any(file.stat().st_size for file in temporary.glob("*/run/journal")),
                   "no job starts")
        daemons = [line.split()[0] for roster in temporary.glob("*/run/daemons")
                   for line in roster.read_text().splitlines()[1:]]
        replay.send_signal(signal.SIGINT)
    assert replay.returncode == 130 and not list(temporary.iterdir())
    assert daemons and not any(os.path.exists(f"/proc/{pid}") for pid in daemons)


@pytest.mark.by_release
def test_the_history_comes_from_slurmdbd():
    with running_cluster(ACCOUNTED) as cluster:
        for options in ("-c2", "-c3", "--gres=gpu:1"):
            cluster.submit(f"-A {ME} {options} --mem=1G -t5", "sleep 2")
        wait_until(lambda: cluster.lines(f"{SACCT} -nPX -o State") == ["COMPLETED"] * 3, "some run")
        arguments = ["--since", "2020-01-01", *site(cluster.folder, KEEP)]
        assert [(one["cpu_jobs"], one["device_jobs"])
                for one in simulate(*arguments, env=cluster.env)] == [(2, 1)] * 2
        cluster.end("slurmdbd")
        refusal = mortise("simulate", *arguments, env=cluster.env, check=False)
        assert refusal.returncode == 1 and "history: slurmdbd" in refusal.stderr


def use_in_sacct(text):
    """Of the GPUs and the cores, in percent, from the first submission to the last end."""
    rows = [dict(zip(COLUMNS.split("|"), line.split("|"))) for line in text.splitlines()[1:]]
    rows = [{**row, **{key: datetime.fromisoformat(row[key]) for key in ("Submit", "Start", "End")},
             **dict(item.split("=") for item in row["ReqTRES"].split(","))}
            for row in rows if row["ReqTRES"]]
    span = max(row["End"] for row in rows) - min(row["Submit"] for row in rows)
    return [100 * sum(int(row.get(name, 0)) * (row["End"] - row["Start"]) / span for row in rows)
            / supply for name, supply in (("gres/gpu", 4), ("cpu", 16))]


def test_a_history_recorded_in_real_time_replays_alike():
    """A real job starts a second or two after the one that made room. These jobs are long enough
    that each such second costs a third of a point."""
    rng = random.Random(1)
    with running_cluster(ACCOUNTED) as stock, running_cluster(ACCOUNTED) as kept:
        stock.reconfigure(("^(JobSubmit|PrEp)Plugins=.*", ""), NO_RESTRICTED_CORES, SOME_MEMORY)
        stock.end("mortised")
        for _ in range(14):
            options = rng.choice(["-c2", "-c4", "-c4", "-c2 --gres=gpu:1", "-c1 --gres=gpu:1"])
            script = f"sleep {4 * rng.randint(20, 35)}"
            for cluster in (stock, kept):
                cluster.submit(f"-A {ME} {options} --mem=1G -t5", script)
            time.sleep(rng.uniform(0, 3))
        for setup, cluster in enumerate((stock, kept)):
            wait_until(lambda: cluster.lines(f"{SACCT} -nPX -o State") == ["COMPLETED"] * 14,
                       "jobs are left", 600, 1)
            text = cluster.run(f"{SACCT} -aP -o {COLUMNS.replace('|', ',')}").stdout
            (cluster.folder / "history").write_text(text)
            for source in ([cluster.folder / "history"], ["--since", "2020-01-01"]):
                replayed = simulate(*source, *site(cluster.folder, KEEP), env=cluster.env)[setup]
                assert [replayed["device_use"], replayed["core_use"]] == pytest.approx(
                    use_in_sacct(text), abs=2), text
