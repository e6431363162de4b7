"""A short set of the page's tests, in Firefox."""

import pytest

import test_web
import test_web_budgets
import test_web_jobs
from browsing import FIREFOX, Browser, firefox
from harness import scratch_folder

pytestmark = pytest.mark.skipif(not (FIREFOX / "geckodriver").exists(),
                                reason="scripts/test-clients installs it")
SITE = test_web_budgets.SITE.replace("[pools.gpu]", '[pools.gpu]\nwhen_spent = "deprioritize"')


@pytest.fixture(scope="module")
def browser():
    with scratch_folder() as folder:
        browser = Browser(folder, firefox)
        yield browser
        browser.driver.quit()


@pytest.mark.parametrize("test", [
    test_web.test_a_jobs_words_stay_text,
    test_web_jobs.test_a_search_its_filters_and_a_job_survive_a_reload_and_back,
    test_web_jobs.test_the_map_marks_a_job_and_never_cuts_an_id,
    test_web_jobs.test_focus_stays_on_a_row_that_changes,
    test_web_budgets.test_a_plot_figures_that_add_up_and_a_statement])
def test_in_firefox(cluster, browser, url, test):
    test(cluster, browser, url)
