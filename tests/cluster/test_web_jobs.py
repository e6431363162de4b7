"""The live page shows the job that was meant, and keeps it in its address."""

import re

from selenium.webdriver import ActionChains, Keys

import browsing
from browsing import served
from budgeting import ME
from harness import wait_until

SITE = browsing.SITE
IDS = "#queue-view tbody th"


def focused_job(browser):
    return browser.driver.execute_script("return document.activeElement.dataset.job")


def test_the_last_member_of_an_array_is_not_the_first(cluster, browser, url):
    array = cluster.submit("--array=1-3", "[ $SLURM_ARRAY_TASK_ID != 3 ]")
    browser.open(f"{url}#queue?search={array}+failed")
    browser.expect_all(IDS, f"{array}_3")
    browser.find("#queue-view td.name").click()
    browser.expect(f"Job {array}_3", "dialog")
    browser.expect("It ended with status 1", "dialog")


def test_a_search_its_filters_and_a_job_survive_a_reload_and_back(cluster, browser, url):
    job = cluster.submit("--hold -p kept -J marked")
    cluster.submit("--hold -J marked")
    browser.find('nav [href="#queue"]').click()
    browser.find("[aria-label='Search jobs']").send_keys("mark")
    browser.find("[aria-label=Queue] [aria-label=Queue]").send_keys("kept")
    browser.find("[type=checkbox]").click()
    browser.expect_all(IDS, str(job))
    browser.find(f'[data-job="{job}"]').click()
    address = browser.driver.current_url
    assert address == f"{url}#queue?search=mark&queue=kept&user={ME}&job={job}"

    browser.driver.refresh()
    browser.expect(f"Job {job}: marked", "dialog")
    browser.expect_all(IDS, str(job))
    browser.driver.back()
    wait_until(lambda: not browser.count("dialog[open]"), "it stays open")
    assert browser.find("[aria-label='Search jobs']").get_attribute("value") == "mark"
    assert browser.find("[type=checkbox]").is_selected()
    with served(cluster) as of_colleague:
        browser.open(of_colleague + address[len(url):])
        browser.expect(f"Job {job}: marked", "dialog")
        browser.open("about:blank")


def test_the_queue_finds_what_it_shows_with_exact_ids_first(cluster, browser, url):
    array = cluster.submit("--hold --array=3-5")
    decoy = cluster.submit(f"--hold --nice=-100 -J like-{array}_4")
    parts = cluster.submit("--hold -p kept : -p kept")
    named = cluster.submit("--hold -J \u00c4\u00d6")
    wide = cluster.start("-N2").id
    browser.find('nav [href="#queue"]').click()
    for search, found in ((f"{array}_4", [f"{array}_[3-5]", decoy]), (f"{parts}+1", [f"{parts}+1"]),
                          ("\u00e4\u00f6 held", [named]), ("BLOCK2 running", [wide])):
        # Selenium's clear() tells the page nothing, whose next poll would put the old text back.
        browser.find("[aria-label='Search jobs']").send_keys(Keys.CONTROL, "a", Keys.NULL, search)
        browser.expect_all(IDS, *map(str, found))
    cluster.cancel(parts)  # its second component cannot be cancelled alone


def test_the_map_marks_a_job_and_never_cuts_an_id(cluster, browser, url):
    array = cluster.submit("-p kept --array=101-104")
    browser.find(f'[data-job="{array}_104"]')
    browser.find("[aria-label='Find nodes']").send_keys(f"{array}_102")
    wait_until(lambda: browser.count(".found") == browser.count(".node") == 1, browser.text)
    assert browser.attribute(".found", "data-job") == f"{array}_102"
    assert browser.use(".held:not(.found)[data-job]",
                       lambda one: one.value_of_css_property("opacity")) == "0.3"

    browser.open(url)
    browser.find(".run[data-job]")
    whole_pieces = browser.driver.execute_script("""
        return [...document.querySelectorAll(".run[data-job] span")].filter(piece =>
            piece.offsetTop < 12 && piece.offsetWidth <= piece.parentNode.offsetWidth)
            .map(piece => piece.textContent)""")
    assert {f"_{member}" for member in range(101, 105)} <= set(whole_pieces)
    browser.find("[aria-label=kept1] h3 a").click()
    browser.driver.refresh()
    browser.expect_all(".node h3 a", "kept1")


def test_focus_stays_on_a_row_that_changes(cluster, browser, url):
    job = cluster.submit("--hold -J steady")
    browser.open(f"{url}#queue?search=steady")
    browser.find(f'[data-job="{job}"]').send_keys(Keys.ENTER)
    browser.expect("It is held", "dialog")
    cluster.run(f"scontrol release {job}")
    browser.expect("running", "tbody")
    ActionChains(browser.driver).send_keys(Keys.ESCAPE).perform()
    wait_until(lambda: focused_job(browser) == str(job), "it is lost with the dialog")
    cluster.cancel(job)
    browser.expect("cancelled", "tbody")
    assert focused_job(browser) == str(job)


def test_a_row_and_its_dialog_name_one_zone(cluster, browser):
    job = cluster.submit("--begin=now+1hour")
    cluster.env["TZ"] = "XYZ-9"
    try:
        with served(cluster) as url:
            browser.open(f"{url}#queue?search={job}&job={job}")
            browser.expect("may not start before", "dialog")
            (time,) = re.findall(r"\d\d:\d\d XYZ", browser.text("dialog"))
            browser.expect(time, "tbody")
            browser.open("about:blank")
    finally:
        del cluster.env["TZ"]


def test_a_job_that_is_requeued_and_held_has_no_start(cluster, browser, url):
    job = cluster.start("--requeue -J again").id
    cluster.run(f"scontrol requeuehold {job}")
    browser.open(f"{url}#queue?search=again")
    browser.expect_all("#queue-view :is(.state, td:last-child)", "held", "")
