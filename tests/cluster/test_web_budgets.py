"""The live page's budgets."""

import csv
import os
import signal
from datetime import date, timedelta

import pytest

import browsing
from browsing import api, served
from budgeting import GPU, ME, Project
from harness import running_cluster, wait_until

SITE = browsing.SITE + "[pools.gpu]\n"


def day(offset):
    return date.today() + timedelta(offset)


def spend(project, amount, days_ago=0):
    project.cluster.run(f"mortise correct {project.name} gpu --used=+{amount} --note old "
                        f"--period {day(-days_ago)}")


def show(browser, url, project):
    browser.open(f"{url}#budgets?project={project.name}")
    browser.find(".pool")


def downloaded(file):
    """Its rows. A browser makes an empty file first, and then moves the whole one there."""
    wait_until(lambda: file.exists() and file.stat().st_size, "nothing is downloaded")
    return list(csv.DictReader(file.read_text().splitlines()))


def test_no_project(cluster, browser, url):
    browser.open(url + "#budgets")
    browser.expect("No project of yours has a budget.")


def test_a_plot_figures_that_add_up_and_a_statement(cluster, browser, url):
    project = Project(cluster, gpu=1000)
    spend(project, 38.1, 10)
    spend(project, 152.4, 3)
    show(browser, url, project)
    assert browser.texts(".pool dd") == ["1,000", "190.5", "0", "809.5"]
    browser.expect(f"It ends by use. At 17.32 a day, it runs out on {day(47)}.")
    # The height of the shaded area, in each column of the plot that has any.
    heights = browser.driver.execute_script("""
        const canvas = document.querySelector("canvas");
        return Array.from({length: canvas.width}, (_, column) => canvas.getContext("2d")
            .getImageData(column, 0, 1, canvas.height).data
            .filter((alpha, at) => at % 4 == 3 && alpha > 25 && alpha < 45).length);""")
    assert max(heights) > 15
    browser.find("#download").click()
    file = browser.folder / f"{project.name}-by-month.csv"
    assert sum(float(row["used"]) for row in downloaded(file)) == 190.5


def test_grants_that_end_have_lapsed_or_are_to_come(cluster, browser, url):
    ending, lapsed, coming = (Project(cluster) for _ in range(3))
    ending.grant(f"--period {day(-5)}..{day(2)}", gpu=100)
    spend(ending, 2)
    show(browser, url, ending)
    browser.expect(f"It ends by date, on {day(2)}. At 2 a day, 94 will lapse then.")
    ending.grant(f"--period {day(3)}..{day(9)}", gpu=100)
    show(browser, url, ending)
    browser.expect(f"94 will lapse then. The next grant begins on {day(3)}.")

    lapsed.grant(f"--period {day(-60)}..{day(-30)}", gpu=50)
    spend(lapsed, 20, 40)
    show(browser, url, lapsed)
    browser.expect(f"Its last grant expired on {day(-30)}.")
    (timeline,) = api(url, f"overview?project={lapsed.name}")["timelines"]
    course = {one["date"]: (one["granted"], one["used"]) for one in timeline["days"]}
    assert [course[str(day(offset))] for offset in (-61, -60, -40, -30, -29)] == [
        (0, 0), (50, 0), (50, 20), (50, 20), (0, 0)]
    assert browser.count("canvas") == 1

    coming.grant(f"--period {day(40)}..{day(130)}", gpu=70)
    show(browser, url, coming)
    browser.expect(f"A grant begins on {day(40)}.")
    browser.expect(f"70 from {day(40)} until {day(130)} to come")


def test_the_tree_caps_and_jobs_that_wait_for_funds(cluster, browser, url):
    faculty = Project(cluster)
    group = Project(cluster, parent=faculty)
    faculty.grant("--shared", gpu=1.5)
    cluster.run(f"mortise cap {group.name} gpu 1.25 --user {ME}")
    group.start(GPU)
    waiting = group.submit(GPU)
    group.await_state(waiting, "unfunded")
    show(browser, url, faculty)
    browser.click(f"[aria-label=Accounts] [href$={group.name}]")
    browser.expect("It draws on a shared grant")
    browser.expect_all(".pool tbody :is(th, td)", ME, "1.25", "0", "1", "0.25")
    browser.click(f'[aria-label="Jobs that wait for funds"] [data-job="{waiting}"]')
    browser.expect("cannot pay for it now", "dialog")


@pytest.mark.parametrize("is_slow", [True, False], ids=["slow", "down"])
def test_another_projects_figures_never_stand_in(browser, is_slow):
    with running_cluster(SITE) as cluster, served(cluster) as url:
        first, second = Project(cluster, gpu=111), Project(cluster, gpu=222)
        spend(first, 1)
        spend(second, 2)
        show(browser, url, first)
        wait_until(lambda: browser.count(f"[value={second.name}]"), "it is not offered")
        daemon = cluster.pid_of("mortised")
        if is_slow:
            os.kill(daemon, signal.SIGSTOP)
        else:
            cluster.end("mortised")
        try:
            browser.driver.execute_script(
                "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
                browser.find("[aria-label=Project]"), second.name)
            browser.find("#download").click()
            browser.expect("Looking" if is_slow else "does not answer", "#budgets-view")
            assert browser.count(".pool") == 0
        finally:
            if is_slow:
                os.kill(daemon, signal.SIGCONT)
        file = browser.folder / f"{second.name}-by-month.csv"
        if is_slow:
            browser.expect("222", ".pool")
            assert [row["used"] for row in downloaded(file)] == ["2"]
        else:
            assert not file.exists()
        assert not list(browser.folder.glob(f"{first.name}-*"))
        browser.open("about:blank")
