"""Grants, reports, and who may make or see them."""

import csv
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import tomllib
import unicodedata
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from itertools import takewhile

import pytest

from budgeting import BUDGETS, GPU, ME, Project, failure, needs_root, report
from harness import DEADLINE, as_user, running_cluster, wait_until

SITE = BUDGETS


def test_a_grant_changes_only_its_own_pool(cluster):
    project = Project(cluster, cpu=100)
    project.grant(gpu=7.5, fpga=2)
    assert [[line[key] for key in ("project", "pool", "granted", "used", "held", "available")]
            for line in report(cluster, f"balance {project.name}")] == [
        [project.name, "cpu", 100, 0, 0, 100], [project.name, "fpga", 2, 0, 0, 2],
        [project.name, "gpu", 7.5, 0, 0, 7.5]]


def test_only_a_grant_in_force_admits(cluster):
    project = Project(cluster)
    today = date.today()
    for period in (f"--period {today.year - 1}Q4", f"--from {today + timedelta(2)}"):
        cluster.run(f"mortise grant {project.name} gpu 100 {period}")
    project.refusal(GPU)
    cluster.run(f"mortise grant {project.name} gpu 2 --period {today.year - 1} --carry-over")
    cluster.run(f"mortise grant {project.name} gpu 3 --until {today + timedelta(1)}")
    gpu = report(cluster, f"balance {project.name}")[-1]
    assert (gpu["granted"], gpu["expires"]) == (5, str(today + timedelta(1)))
    project.submit(GPU)


@pytest.mark.parametrize("command, cause", [
    ("grant rooot gpu 1", 'did you mean "root"'), ("grant root gpus 1", 'did you mean "gpu"'),
    ("grant root gpu -5", "is negative"), ("grant root gpu 1e30", "out of range"),
    ("grant root gpu 1,000", "could be 1000"), ("grant root gpu", "give a project"),
    ("grant root gpu 1 --until 03/04/2099", "the day or the month first"),
    ("balance rooot", 'did you mean "root"'), ("statement --by week", "choose among"),
    ("refund 999999", "has not been charged"), ("transfer root root gpu 1", "name two projects"),
    ("estimate --nonsense", "unrecognized option"), ("grant --import none.csv", "cannot be read")])
def test_bad_input_is_refused_with_the_cause(cluster, command, cause):
    before = report(cluster, "statement --by entry")
    assert cause in failure(cluster, f"mortise {command}")
    assert report(cluster, "statement --by entry") == before


def test_a_sheet_is_imported_whole_and_once(cluster):
    one, two = Project(cluster), Project(cluster)
    sheet = cluster.folder / "grants.csv"
    rows = f"project,pool,amount,note\n{one.name},gpu,1500.5,café\n{two.name},cpu,20,\n"
    sheet.write_text(rows + f"{two.name}x,cpu,1,\n")
    assert "line 4: there is no project" in failure(cluster, f"mortise grant --import {sheet}")
    sheet.write_text(rows)
    assert "Would grant 20 core" in cluster.run(f"mortise grant --import {sheet} --dry-run").stdout
    assert one.figures("granted") == {}
    cluster.run(f"mortise grant --import {sheet}")
    sheet.write_text(f"\ufeffGrants;;;\r\n;;;\r\nPROJECT;Pool;Amount;Note\r\n{two.name};CPU;20;\r\n"
                     f";;;\r\n{one.name.title()};gpu;1500,5;café\r\n")
    assert "0 rows new, and 2 imported" in cluster.run(f"mortise grant --import {sheet}").stdout
    assert (one.figures("granted"), two.figures("granted")) == ({"gpu": 1500.5}, {"cpu": 20})


def test_transfers_refunds_and_corrections_say_who_made_them(cluster):
    giver, taker = Project(cluster, gpu=10), Project(cluster)
    array = giver.submit(f"{GPU} --array=1-2", "sleep 2")
    wait_until(lambda: len(report(cluster, f"statement --job {array}")) == 2, "it is not charged")
    giver.await_figures("held")  # the daemon's list of jobs may be older than its charges
    for command in (f"refund {array}_2 --note 'node fault'", f"refund {array}",
                    f"transfer {giver.name} {taker.name} gpu 4",
                    f"correct {giver.name} gpu --granted -1 --note=typo",
                    f"correct {giver.name} gpu --used=+2 --note '=HYPERLINK(\"x\")'"):
        cluster.run(f"mortise {command}")
    assert (giver.figures("available"), taker.figures("available")) == ({"gpu": 3}, {"gpu": 4})
    entries = report(cluster, f"statement {giver.name} --by entry")
    assert {entry["author"] for entry in entries} == {ME}
    assert sorted((entry["kind"], entry["job"] or "") for entry in entries) == [
        ("correction", ""), ("correction", ""), ("grant", ""), ("refund", f"{array}_1"),
        ("refund", f"{array}_2"), ("transfer", "")]
    sheet = cluster.run(f"mortise statement {giver.name} --by entry --csv").stdout.splitlines()
    assert "'=HYPERLINK(\"x\")" in [row["note"] for row in csv.DictReader(sheet)]


def test_every_view_of_a_statement_has_the_same_total(cluster):
    project = Project(cluster, cpu=100, gpu=10)
    project.finish("-c16")
    project.finish(GPU)
    used = project.await_settlement()
    for by in ("project", "pool", "user", "queue", "qos", "job", "day", "month", "quarter",
               "year"):
        command = f"statement {project.name} --by {by} --user {ME} --pool CPU"
        rows = csv.DictReader(cluster.run(f"mortise {command} --csv").stdout.splitlines())
        assert sum(float(row["used"]) for row in rows) == pytest.approx(used["cpu"], abs=2e-6)
        assert sum(line["used"] for line in report(cluster, command)) == pytest.approx(used["cpu"])
        assert "core-hours" in cluster.run(f"mortise {command}").stdout
    assert report(cluster, f"statement {project.name} --period 2020Q1") == []


def test_the_balance_shows_a_bar_and_the_day_it_runs_out(cluster):
    project = Project(cluster, gpu=10)
    cluster.run(f"mortise correct {project.name} gpu --used 3 --note history")
    project.submit(f"{GPU} -t120 --hold")
    line = cluster.run(f"mortise balance {project.name}").stdout.splitlines()[-1]
    assert line.split()[1:] == ["gpu", "10", "3", "2", "5", "GPU-hours", "[###++.....]", "3",
                                str(date.today() + timedelta(3))]


def test_an_estimate_reads_a_script_and_submits_nothing(cluster):
    project = Project(cluster, gpu=1)
    (cluster.folder / "train.sh").write_text(
        f"#!/bin/sh\n#SBATCH -A {project.name} --gres=gpu:2 -t 90 --export=NONE\n")
    output = cluster.run("mortise estimate train.sh").stdout
    assert "gpu  3 GPU-hours  of 1 available" in output and "It would be refused" in output
    assert report(cluster, "estimate -t 30 train.sh")["admitted"]
    assert project.figures("held") == {} and not cluster.lines("squeue -h")


def test_a_live_backup_is_a_whole_ledger(cluster):
    project = Project(cluster, gpu=10)
    cluster.run("mortise ledger backup copy.db")
    assert "there already" in failure(cluster, "mortise ledger backup copy.db")
    project.grant(gpu=5)
    cluster.end("mortised")
    ledger = cluster.state / "daemon" / "ledger.db"
    (cluster.folder / "copy.db").rename(ledger)
    with sqlite3.connect(ledger) as newer:
        newer.execute("PRAGMA user_version = 3")
    assert "use a newer Mortise" in failure(cluster, "mortise up")
    newer.execute("PRAGMA user_version = 2")
    newer.close()
    cluster.run("mortise up")
    assert project.figures("granted") == {"gpu": 10}


def test_a_restored_backup_gives_the_same_charges_and_a_lost_ledger_stops_the_daemon():
    with running_cluster(BUDGETS) as cluster:
        project = Project(cluster, cpu=100)
        cluster.run("mortise ledger backup copy.db")
        site, ledger = cluster.state / "etc/mortise.toml", cluster.state / "daemon/ledger.db"
        site.write_text(site.read_text().replace("\nrate = 1\n", "\nrate = 2\n"))
        wait_until(lambda: "reloaded" in cluster.log_of("mortised"), "the site is not read again")
        job = project.finish("-c6")
        (run,) = wait_until(lambda: report(cluster, f"statement --job {job}"), "no charge")
        assert run["used"] == pytest.approx(12 * run["seconds"] / 3600)
        cluster.end("mortised")
        for lose in (lambda: ledger.write_bytes(b""), ledger.unlink):
            lose()
            assert "put a backup in its place" in failure(cluster, "mortise up")
        (cluster.folder / "copy.db").rename(ledger)
        cluster.run("mortise up")
        assert wait_until(lambda: report(cluster, f"statement --job {job}"), "no charge") == [run]


@needs_root
def test_a_second_user_can_neither_grant_nor_read_other_books(cluster):
    own, other = Project(cluster, "daemon", gpu=2), Project(cluster, gpu=777)
    theirs = other.finish(GPU)
    other.await_settlement()
    user = as_user("daemon")
    for command in (f"grant {own.name} gpu 1", f"transfer {other.name} {own.name} gpu 1",
                    f"refund {theirs}", f"correct {own.name} gpu --granted 1 --note x",
                    "ledger backup stolen.db", "ledger audit", "ledger settle"):
        assert "Slurm's administrators and" in failure(cluster, f"mortise {command}", **user)
    for command in (f"mortise balance {other.name}", f"mortise statement {other.name}",
                    f"mortise estimate -A {other.name} {GPU}",
                    f"sbatch -A {other.name} --gres=gpu:4 --array=1-999 --wrap true"):
        refusal = failure(cluster, command, **user)
        assert "not a member" in refusal and "776" not in refusal
    for command in ("balance", "statement --by entry", "statement --by job",
                    f"statement --job {theirs}"):
        assert other.name not in json.dumps(report(cluster, command, **user))
    assert report(cluster, "statement --by pool", **user) == []
    assert report(cluster, f"balance {own.name}", **user)[-1]["available"] == 2
    for file in ("daemon/ledger.db", "daemon/ledger.db-wal", "daemon/holds", "db"):
        path = cluster.state / file
        assert path.exists()
        failure(cluster, f"test -r {path} -o -w {path}", **user)

    cluster.run("sacctmgr -i modify user daemon set adminlevel=operator")
    cluster.run(f"mortise grant {other.name} cpu 1", **user)
    cluster.run("sacctmgr -i modify user daemon set adminlevel=none")
    assert report(cluster, f"statement {other.name} --by entry")[-1]["author"] == "daemon"
    failure(cluster, f"mortise grant {other.name} cpu 1", **user)


@needs_root
def test_a_second_user_cannot_escape_a_charge(cluster):
    own, other = Project(cluster, "bin", gpu=2), Project(cluster, gpu=10)
    user = as_user("bin")
    assert "no default account" in failure(cluster, f"srun {GPU} true", **as_user("sys"))
    assert "only priced" in failure(cluster, f"sbatch {GPU} --wrap true", **user,
                                    extra_env={"SLURM_MORTISE_ESTIMATE": "1"})
    job = cluster.submit(GPU, **user)
    slurmd = cluster.pid_of("slurmd-" + cluster.wait_for(job, "RUNNING").fields["NodeList"])
    wait_until(lambda: cluster.job(job).fields["RunTime"] > "00:01:01", "it does not run", 90)
    changes = ("TimeLimit=1", f"Account={other.name}", "AdminComment=x", "Partition=nowhere",
               "TimeLimit=1 EndTime=now+10minutes")
    for change in changes:
        failure(cluster, f"scontrol update job={job} {change}", **user)
    for alias in (f"+{job}", job + 2**32, f"{job}+0"):
        failure(cluster, f"scontrol update job={alias} TimeLimit=1", **user)
    os.kill(slurmd, signal.SIGSTOP)  # until the job has left its node, its old record can change
    try:
        cluster.run(f"scontrol requeue {job}", **user)
        failure(cluster, f"scontrol update job={job} TimeLimit=1", **user)
    finally:
        os.kill(slurmd, signal.SIGCONT)
    cluster.cancel(job)
    assert own.await_settlement()["gpu"] > 61 / 3600


@pytest.mark.by_release
def test_a_call_needs_a_credential_that_was_made_for_it(cluster):
    port = tomllib.loads((cluster.state / "etc" / "mortise.toml").read_text())["daemon"]["port"]
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        decoy = shutil.copytree(cluster.state / "etc", cluster.folder / "decoy")
        site = decoy / "mortise.toml"
        site.write_text(site.read_text().replace(f"port = {port}",
                                                 f"port = {listener.getsockname()[1]}"))
        pool.submit(cluster.run, "mortise statement", {"SLURM_CONF": str(decoy / "slurm.conf")})
        listener.settimeout(DEADLINE)
        with listener.accept()[0] as caller, caller.makefile() as lines:
            stray = dict(line.strip().split(": ") for line in takewhile(str.strip, lines)
                         if line.startswith("X-Slurm"))
    for headers, cause in (({}, b"rejects the request"), (stray, b"another request")):
        request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/balance", b'{"project":""}',
                                         {"Content-Type": "application/json", **headers})
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        assert cause in refusal.value.read()

    project = Project(cluster, cpu=1)
    idle = [socket.create_connection(("127.0.0.1", port)) for _ in range(8)]
    project.submit("--hold")
    for connection in idle:
        connection.close()


@needs_root
def test_under_private_data_a_member_sees_the_total_but_not_who_used_it():
    with running_cluster(BUDGETS) as cluster:
        project = Project(cluster, "root,daemon", cpu=10)
        job = project.finish()
        project.await_settlement()
        member = as_user("daemon")
        assert report(cluster, "statement --by job", **member)
        cluster.end("mortised")
        cluster.reconfigure((r"\A", "PrivateData=jobs\n"))
        assert report(cluster, "statement", **member) == report(cluster, "statement") != []
        for narrowed in ("--by job", "--by user", f"--job {job}"):
            assert report(cluster, f"statement {narrowed}", **member) == []
        assert "PrivateData" in failure(cluster, "mortise statement --user root", **member)


def test_a_letter_of_several_bytes_takes_one_column(cluster):
    project = Project(cluster)
    cluster.run(f"mortise grant {project.name} cpu 1 --note Größenänderung")
    command = f"mortise statement --by entry --project {project.name}"
    lines = cluster.run(command).stdout.splitlines()
    assert cluster.on_terminal(command, max(map(len, lines))).splitlines() == lines


def width_of(text):
    return sum(0 if unicodedata.combining(letter) else
               2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)


def test_wide_and_combining_characters_align():
    units = ["core-hours", "計算時間", "carte-e\u0301te\u0301"]
    site = BUDGETS.read_text().replace("GPU-hours", units[1]).replace("card-hours", units[2])
    with running_cluster(site) as cluster:
        project = Project(cluster, cpu=1, gpu=1, fpga=1)
        text = cluster.run(f"mortise balance {project.name}", {"LC_ALL": "C"}).stdout
    rows = [line for unit in units for line in text.splitlines() if unit in line]
    assert len(rows) == 3 and len({width_of(row[:row.index("[")]) for row in rows}) == 1


def test_wide_and_combining_characters_are_cut_whole(cluster):
    project = Project(cluster)
    notes = ["x" * 40, "計算" * 10, "e\u0301" * 40]
    for note in notes:
        cluster.run(f"mortise grant {project.name} cpu 1 --note {note}")
    shown = cluster.on_terminal(f"mortise statement --by entry --project {project.name}", 72)
    assert max(map(width_of, shown.splitlines())) <= 72
    room = len(re.search(r"(x+)\.\.\.", shown).group(1))
    for cut in (notes[1][:room // 2], notes[2][:room * 2]):
        assert f" {cut}..." in shown


def test_a_paragraph_wraps_by_columns(cluster):
    project = Project(cluster, cpu=1000)
    starts = []
    for word in ("xxxx", "計算", "e\u0301" * 4):
        job = project.submit(f"--hold -J '{' '.join([word] * 4)}'")
        first = cluster.on_terminal(f"mortise why {job}", len(f'Job {job} "') + 14).splitlines()[0]
        starts.append(first.count(word))
    assert starts == [3, 3, 3]
