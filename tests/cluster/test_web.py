"""mortise web, in Chromium."""

import http.server
import re
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from selenium.webdriver import ActionChains, Keys

import images
from browsing import SITE, api, await_first_reading, fetch, served
from budgeting import Project, needs_root
from cards import put, store
from harness import BUILD, as_user, running_cluster, wait_until


def test_a_job_appears_without_a_reload_and_has_its_why_one_click_away(cluster, browser, url):
    browser.expect("No job is running.")
    browser.driver.execute_script("window.notReloaded = true")
    holder = cluster.start("-N2 --gpus=2 -J train").id
    assert "GPU" in browser.attribute(f'[aria-label=block2] .device[data-job="{holder}"]', "title")
    waiting = cluster.submit("--blocks=2 --gpus=1 -t 90")
    browser.find('nav [href="#queue"]').click()
    browser.click(f'tr [data-job="{waiting}"]')
    browser.expect(f'is held by job {holder} (', "dialog")
    browser.expect("Submitted again with --blocks=1", "dialog")
    browser.expect("Take care", "dialog")
    cluster.cancel(holder)
    browser.expect("It does not wait", "dialog")
    assert browser.driver.execute_script("return window.notReloaded")


def test_states_differ_by_more_than_colour(cluster, browser, url):
    def sign(selector):
        return browser.use(selector, lambda one: one.text)

    cluster.start("-w block1")
    cluster.start("-p cards -c4")
    cluster.run("mortise fpga fault pac1 1 hot")
    try:
        assert sign(".node .sick") == "F1\u00d7"
        browser.find('nav [href="#cards"]').click()
        browser.expect("is hotter than 95 C")
    finally:
        cluster.run("mortise fpga fault pac1 1 none")
    browser.find('nav [href="#map"]').click()
    assert sign(".node .stranded").endswith("!")
    assert sign(".node .unused").endswith("\u2013")
    assert sign("[aria-label=kept1] .kept") == "K"


def test_cards_on_a_drained_node_are_out_of_service(cluster, browser, url):
    browser.open(url + "#cards")
    cluster.run("scontrol update node=pac1 state=drain reason=fan")
    try:
        browser.expect_all("#cards-view td:nth-child(3)", "out of service", "out of service")
    finally:
        cluster.run("scontrol update node=pac1 state=resume")


def test_a_cards_image_and_shell(cluster, browser, url):
    store(cluster, "fourier", images.gbs())
    for image in ("fourier", put(cluster, "own.gbs", images.gbs(b"own"))):
        cluster.start(f"-p cards --gres=fpga:1 --fpga-image={image}")
    browser.find('nav [href="#cards"]').click()
    browser.expect("fourier")
    browser.expect("(private)")
    browser.expect("\u00b0C")


def test_search_filters_and_the_keyboard(cluster, browser, url):
    browser.find('nav [href="#queue"]').click()
    held = cluster.submit("--hold -J needle")
    cluster.start("-p kept -J haystack")
    browser.expect("haystack")
    browser.find("[aria-label=Queue] [aria-label=Queue]").send_keys("kept")
    wait_until(lambda: "needle" not in browser.text("#queue-view tbody"), "the filter keeps it")
    browser.find("[aria-label=Queue] [aria-label=Queue]").send_keys(Keys.HOME)
    browser.find("[aria-label='Search jobs']").send_keys("NEED")
    wait_until(lambda: browser.text("tbody").count("\n") < 2 and "needle" in browser.text("tbody"),
               "not found")
    ActionChains(browser.driver).send_keys(Keys.TAB * 4, Keys.ENTER).perform()
    browser.expect(f"Job {held}: needle", "dialog")
    ActionChains(browser.driver).send_keys(Keys.ESCAPE).perform()
    assert browser.driver.switch_to.active_element.get_attribute("data-job") == str(held)


def test_a_jobs_words_stay_text(cluster, browser, url):
    markup = "<img src=x onerror=alert(1)>"
    job = cluster.start(f"-J '{markup}' --comment '<b>bold</b>'").id
    assert markup in browser.attribute(f'[data-job="{job}"]', "title")
    browser.find('nav [href="#queue"]').click()
    browser.expect("<b>bold</b>")
    browser.find(f'tr [data-job="{job}"]').click()
    browser.expect(markup, "dialog")
    assert browser.count("img, td b") == 0


def test_themes_and_a_narrow_screen(cluster, browser, url):
    def paper():
        return browser.driver.execute_script(
            "return getComputedStyle(document.body).backgroundColor")

    before = paper()
    browser.find("#theme").click()
    assert paper() != before
    cluster.start("")
    browser.resize(340, 600)
    for view, content in (("map", ".node .held"), ("queue", "tbody tr"), ("cards", "tbody tr")):
        browser.find(f'nav [href="#{view}"]').click()
        browser.find(content)
        assert browser.driver.execute_script("return document.documentElement.scrollWidth") <= 340
        if view != "map":
            assert browser.use(content, lambda row: browser.driver.execute_script(
                "const box = arguments[0].closest('.scroll');"
                "return box.scrollWidth <= box.clientWidth && arguments[0].offsetHeight < 110",
                row))
    browser.resize(1200, 800)


def test_without_the_token_or_with_a_foreign_host_there_is_nothing(cluster):
    with served(cluster, "--allow-host", "portal") as url:
        root, token = url[:-1].rsplit("/", 1)
        assert fetch(url, Host="localhost:8000")[0] == fetch(url, Host="Portal")[0] == 200
        for answer in (fetch(f"{root}/"), fetch(f"{root}/api/map"),
                       fetch(f"{root}/{token[::-1]}/api/map"), fetch(url, Host="elsewhere"),
                       fetch(url, Host="localhost.elsewhere"), fetch(f"{url}api/map", "POST"),
                       fetch(f"{url}../../CMakeCache.txt")):
            assert answer == (404, "")
        await_first_reading(url)
        assert "has no job" in api(url, "why?job=99999")["error"]


@pytest.mark.parametrize("strips_prefix", [True, False])
def test_under_a_proxys_prefix(cluster, browser, strips_prefix):
    with served(cluster) as url:
        root, token = url[:-1].rsplit("/", 1)

        class Proxy(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                known = self.path.startswith("/node/login/")
                status, body = fetch(root +
                                     self.path[len("/node/login") * strips_prefix:]) if known else (
                                         404, "")
                self.send_response(status)
                self.send_header("Content-Type",
                                 "text/html" if self.path.endswith("/") else "text/css")
                self.end_headers()
                self.wfile.write(body.encode())

        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            browser.open(f"http://127.0.0.1:{proxy.server_port}/node/login/{token}/")
            browser.find("[aria-label=block1]")
            browser.open("about:blank")
            proxy.shutdown()


def test_it_follows_a_cluster_that_comes_back_on_other_ports(browser):
    with running_cluster(SITE + "[pools.gpu]\n") as cluster, served(cluster) as url:
        browser.open(url + "#queue")
        browser.expect("The queue is empty.")
        port = int((cluster.state / "run" / "port").read_text())
        # One of its range that it does not use, while no other cluster can yet have taken it.
        with socket.create_server(("127.0.0.1", port + 100)):
            cluster.run("mortise down")
            browser.expect("Stale", "#stale")
            cluster.run("mortise up")
        assert int((cluster.state / "run" / "port").read_text()) != port
        project = Project(cluster, gpu=7)
        project.submit("--hold -J afterwards")
        browser.expect("afterwards")
        browser.open(f"{url}#budgets?project={project.name}")
        browser.expect("7 with no end")


def test_it_says_when_its_data_is_stale(browser):
    with running_cluster(SITE) as cluster:
        with served(cluster) as url:
            browser.open(url)
            browser.find(".node")
            browser.find('nav [href="#queue"]').click()
            browser.expect("The queue is empty.")
            cluster.end("slurmctld")
            browser.expect("Unable to contact slurm controller", "#stale")
            assert browser.text("#stale").startswith("Stale") and browser.count(".node") == 4
            cluster.run("mortise up")
            wait_until(lambda: browser.count("#stale[hidden]"), "it stays stale")
        browser.expect("mortise web does not answer", "#stale")


@needs_root
def test_private_data_stays_private(browser):
    with running_cluster(SITE) as cluster:
        for part in ("bin", "share"):
            shutil.copytree(BUILD / part, cluster.folder / part, symlinks=True)
        cluster.reconfigure((r"\A", "PrivateData=jobs\n"))
        secret = cluster.start("-N2 --blocks=2 --gpus=2 -J secret").id
        own = cluster.submit("-J mine", **as_user("daemon"))
        with served(cluster, program=cluster.folder / "bin/mortise", **as_user("daemon")) as url:
            browser.open(url)
            assert "may not see" in browser.find("[aria-label=block1] .device.held").get_attribute(
                "title")
            why = api(url, f"why?job={own}")
            assert "jobs that you may not see" in why["obstacles"][0]["text"]
            assert "that you may see" in api(url, f"why?job={secret}")["error"]
            assert "secret" not in str([why, api(url, "map"), api(url, "jobs")])
            cluster.reconfigure(("PrivateData=jobs", "PrivateData=jobs,nodes"))
            browser.expect("You may not see this cluster's nodes.")
            assert api(url, "map")["map"]["nodes"] == []


def test_ten_pages_cost_the_controller_no_more_than_one(cluster):
    def readings():
        found = re.search(r"REQUEST_RESERVATION_INFO .*? count:(\d+)", cluster.run("sdiag").stdout)
        return int(found.group(1)) if found else 0

    def page(until):
        asked = 0
        while readings() < until:
            assert api(url, "map")["map"] and "jobs" in api(url, "jobs")
            asked += 1
        return asked

    with served(cluster) as url, ThreadPoolExecutor(10) as pages:
        start, until = time.monotonic(), readings() + 3
        await_first_reading(url)
        assert sum(pages.map(page, [until] * 10)) >= 10
        # A single page gets a reading every two seconds at most.
        assert readings() - (until - 3) <= (time.monotonic() - start) / 2 + 1


def test_a_thousand_nodes_and_ten_thousand_jobs(browser):
    with running_cluster(SITE.split("[[nodes]]\nnames = \"pac1\"")[0]) as cluster:
        site = cluster.state / "etc" / "mortise.toml"
        site.write_text(
            re.sub(r'= "block\[1-2\],kept1"', '= "block[1-2],kept1,far[1-997]"', site.read_text()))
        # Declared and never started. The controller's port is its own on 127.0.0.1 alone.
        port = (cluster.state / "run" / "port").read_text()
        far = "".join(
            f"NodeName=far{n} NodeAddr=127.1.{n // 250}.{n % 250 + 1} Port={port} Sockets=2 "
            "CoresPerSocket=4 RealMemory=16384 Gres=gpu:k40:2\n" for n in range(1, 998))
        cluster.reconfigure(
            (r"\A", "MaxJobCount=20000\nMaxArraySize=20000\nSlurmdTimeout=0\n"),
            ("^(PartitionName=batch Nodes=)", far + r"\1far[1-997],"))
        array = cluster.submit("--hold --array=1-10000 -J many")
        cluster.run(f"scontrol update job={array}_[1-9999] Comment=apart")
        with served(cluster) as url:
            browser.open(url)
            browser.expect("10,000")
            assert browser.count(".node") == 1000
            browser.find("[aria-label='Find nodes']").send_keys("far997")
            wait_until(lambda: browser.count(".node") == 1, "the others stay")
            browser.find('nav [href="#queue"]').click()
            browser.expect("1 to 100 of 10,000 jobs")
            browser.find("[aria-label='Search jobs']").send_keys(f"{array}_9876")
            browser.expect("1 job", "[role=status]")
            browser.find("tr [data-job]").click()
            browser.expect("It is held", "dialog")
