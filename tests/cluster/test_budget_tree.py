"""Faculties and their groups, coordinators, warnings and invoices."""

import csv
from datetime import date, timedelta

import pytest

from budgeting import BUDGETS, GPU, ME, Project, failure, needs_root, report
from harness import as_user, wait_until

SITE = BUDGETS.read_text().replace(
    '"GPU-hours"', '"GPU-hours"\nprice = 0.5\ncurrency = "EUR"\nwarn_at = ["80%"]\nwarn_days = 14')


def gpu_line(project, **options):
    return report(project.cluster, f"balance {project.name}", **options)[-1]


@pytest.mark.by_release
def test_a_shared_grant_pays_for_the_accounts_below_after_their_own(cluster):
    faculty = Project(cluster, gpu=100)
    group = Project(cluster, parent=faculty)
    group.refusal(GPU)
    faculty.grant("--shared", gpu=3)
    subgroup = Project(cluster, parent=group)
    assert "has 3 left" in subgroup.refusal(f"{GPU} -t181")
    group.grant(gpu=1)
    group.start(f"{GPU} -t120")
    subgroup.start(GPU)
    faculty.await_figures("held", gpu=2)
    assert gpu_line(faculty)["with_below"] == {"granted": 104, "used": 0, "held": 3,
                                               "available": 101}
    subgroup.await_state(subgroup.submit(f"{GPU} -t61"), "unfunded")
    subgroup.cluster.cancel(*[job for job, state in subgroup.states().items()
                              if state == "unfunded"])
    subgroup.finish(GPU)
    cluster.clear()
    own, below = (project.await_settlement().get("gpu", 0) for project in (group, subgroup))
    faculty.await_figures("used", gpu=below)
    assert gpu_line(faculty)["with_below"]["used"] == pytest.approx(own + below)
    assert [line["used"] for line in report(cluster, f"statement {faculty.name} --by pool")] == [
        pytest.approx(own + below)]


@needs_root
@pytest.mark.by_release
def test_a_coordinator_passes_funds_down_and_caps_a_member(cluster):
    faculty, stranger = Project(cluster, "bin", gpu=10), Project(cluster, gpu=10)
    group = Project(cluster, f"daemon,{ME}", parent=faculty)
    cluster.run(f"sacctmgr -i add coordinator account={faculty.name} names=bin")
    dean, member = as_user("bin"), as_user("daemon")
    cluster.run(f"mortise transfer {faculty.name} {group.name} gpu 6", **dean)
    cluster.run(f"mortise cap {group.name} gpu 2 --user daemon", **dean)
    for command in (f"transfer {group.name} {faculty.name} gpu 1", f"grant {group.name} gpu 1",
                    f"transfer {faculty.name} {stranger.name} gpu 1",
                    f"transfer {stranger.name} {group.name} gpu 1",
                    f"cap {stranger.name} gpu 1 --user {ME}",
                    f"cap {group.name} gpu 1 --user demon"):
        failure(cluster, f"mortise {command}", **dean)
    assert "only a coordinator" in failure(
        cluster, f"mortise cap {group.name} gpu none --user daemon", **member)
    assert gpu_line(faculty, **dean)["with_below"]["granted"] == 10

    assert "the cap of daemon has 2 left" in failure(
        cluster, f"sbatch -A {group.name} {GPU} -t121 --wrap true", **member)
    first, second = (group.submit(f"{GPU} -t90", **member) for _ in range(2))
    cluster.wait_for(first, "RUNNING")
    group.start(f"{GPU} -t120")
    group.await_state(second, "unfunded")
    assert gpu_line(group, **member)["caps"]["daemon"]["available"] == 0.5
    cluster.run(f"mortise cap {group.name} gpu none --user daemon", **dean)
    cluster.wait_for(second, "RUNNING")
    assert {(entry["kind"], entry["author"]) for entry in report(
        cluster, f"statement {group.name} --by entry")} == {
            ("transfer", "bin"), ("cap", "bin"), ("uncap", "bin")}


@needs_root
def test_a_heavy_user_goes_behind_a_light_one(cluster):
    project, light = Project(cluster, f"daemon,{ME}", gpu=100), as_user("daemon")
    project.finish("--gres=gpu:4")
    project.await_settlement()
    blocker = Project(cluster, gpu=8).start("-N2 --gres=gpu:4")
    whole = "-N2 --gres=gpu:4"
    jobs = [project.submit(whole, "true"), project.submit(whole, **light)]
    cluster.cancel(blocker)
    cluster.wait_for(jobs[1], "RUNNING")
    assert cluster.job(jobs[0]).state == "PENDING"


def test_an_account_of_another_cluster_gets_no_grant(cluster):
    cluster.run("sacctmgr -i add cluster other")
    cluster.run("sacctmgr -i add account elsewhere cluster=other")
    assert "no project \"elsewhere\" on this cluster" in failure(
        cluster, "mortise grant elsewhere gpu 1")
    cluster.run("sacctmgr -i remove cluster other")


@needs_root
@pytest.mark.by_release
def test_users_are_warned_at_submission_and_coordinators_once(cluster):
    mailbox, program = cluster.folder / "mailbox", cluster.folder / "mail"
    program.write_text(f'#!/bin/sh\necho "$3: $2" >> {mailbox}\n')
    program.chmod(0o755)
    mailbox.touch()
    cluster.end("mortised")
    cluster.reconfigure(("^MailProg=.*", f"MailProg={program}"))
    project, last = Project(cluster, f"sys,{ME}"), date.today() + timedelta(14)
    cluster.run(f"sacctmgr -i add coordinator account={project.name} names=sys")
    submit = f"sbatch -A {project.name} {GPU} -t1 --hold --wrap true"
    project.grant(gpu=10)
    assert cluster.run(submit).stderr == ""

    cluster.run(f"mortise correct {project.name} gpu --used 8 --note history")
    used = f"project {project.name} has used 80% of its gpu budget, and has 2 GPU-hours left"
    assert used in cluster.run(submit).stderr
    wait_until(mailbox.read_text, "no mail")
    cluster.end("mortised")
    cluster.run("mortise up")
    other = Project(cluster, "sys")
    cluster.run(f"sacctmgr -i add coordinator account={other.name} names=sys")
    other.grant(f"--until {last}", gpu=5)
    wait_until(lambda: other.name in mailbox.read_text(), "no second mail")
    assert mailbox.read_text().splitlines() == [
        f"sys: Slurm budgets: {used}",
        f"sys: Slurm budgets: project {other.name} loses 5 GPU-hours of its gpu budget unless it "
        f"uses them by {last}"]


def test_an_invoice_and_a_balance_for_a_period(cluster):
    project, other, year = Project(cluster), Project(cluster), date.today().year
    project.grant(f"--period {year - 1}Q1 --carry-over", gpu=30)
    project.grant(f"--period {year - 1}Q2", gpu=100)
    project.grant(f"--period {year + 1}Q2", gpu=50)
    cluster.run(f"mortise correct {project.name} gpu --used 41 --period {year - 1}-05-01 --note x")
    command = f"mortise statement {project.name} --invoice --period {year - 1}Q2"
    assert list(csv.DictReader(cluster.run(f"{command} --csv").stdout.splitlines())) == [{
        "project": project.name, "pool": "gpu", "opening": "30", "granted": "100", "shared": "0",
        "written_off": "0", "used": "41", "lapsed": "59", "closing": "30", "unit": "GPU-hours",
        "cost": "20.5", "currency": "EUR"}]
    assert cluster.run(command).stdout.split()[-2:] == ["20.50", "EUR"]

    cluster.run(f"mortise transfer {project.name} {other.name} gpu 20 --period {year + 1}")
    assert [report(cluster, f"balance {one.name} --period {period}")[-1]["available"]
            for one in (project, other) for period in (f"{year - 1}Q2", year, f"{year + 1}Q2")] == [
        89, 30, 60, 0, 0, 20]
