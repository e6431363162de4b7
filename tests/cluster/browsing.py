"""mortise web, and a browser in front of it."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess
from urllib.parse import urlsplit

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

from harness import BUILD, MORTISE, wait_until

FIREFOX = BUILD / "clients" / "bin"
SITE = """
name = "lab"

[[nodes]]
names = "block[1-2],kept1"
sockets = 2
cores_per_socket = 4
memory = "16GiB"
gpus = [{ type = "k40", socket = 0 }, { type = "k40", socket = 1 }]

[[nodes]]
names = "pac1"
sockets = 1
cores_per_socket = 4
memory = "16GiB"
fpgas = [{ type = "arria10", count = 2 }]

[[queues]]
name = "blocks"
nodes = "block[1-2]"
share = "blocks"
default_walltime = "1h"

[[queues]]
name = "kept"
nodes = "kept1"
keep = { cores = 1 }
default_walltime = "1h"

[[queues]]
name = "cards"
nodes = "pac1"
default_walltime = "1h"

[fpga]
user_images = true
"""


@contextlib.contextmanager
def served(cluster, *options, program=MORTISE, **identity):
    """Yields the address that it prints."""
    with subprocess.Popen([program, "web", *options], env=cluster.env, cwd=cluster.folder,
                          text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          **identity) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def fetch(url, method="GET", **headers):
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        connection.request(method, url.split(parts.netloc)[1], headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def api(url, path):
    return json.loads(fetch(f"{url}api/{path}")[1])


def await_first_reading(url):
    """The server waits only two seconds for it, and then answers without."""
    wait_until(lambda: api(url, "map")["map"], lambda: api(url, "map"))


def chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless=new", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "no-proxy-server", "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 "window-size=1200,800", f"user-data-dir={folder}/profile",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {
        "download.default_directory": str(folder),
        "profile.default_content_setting_values.automatic_downloads": 1})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def firefox(folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = str(FIREFOX / "FirefoxApp" / "firefox")
    options.add_argument("-headless")
    for name, value in {"network.dns.disabled": True, "network.proxy.type": 0,
                        "browser.download.folderList": 2,
                        "browser.download.dir": str(folder)}.items():
        options.set_preference(name, value)
    libraries = {**os.environ, "LD_LIBRARY_PATH": str(FIREFOX.parent / "lib"), "HOME": str(folder)}
    return webdriver.Firefox(options=options, service=FirefoxService(
        str(FIREFOX / "geckodriver"), log_path=os.devnull, env=libraries))


class Browser:
    def __init__(self, folder, start=chromium):
        self.folder = folder
        self.driver = start(folder)

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def find(self, selector):
        def shown():
            return self.driver.execute_script(
                "return [...document.querySelectorAll(arguments[0])]"
                ".find(one => one.checkVisibility())", selector)
        return wait_until(shown, lambda: f"no {selector} in {self.text()}")

    def use(self, selector, action):
        """For an element that the page may draw anew between the finding and the action."""
        def outcome():
            with contextlib.suppress(StaleElementReferenceException):
                return [action(self.find(selector))]
        return wait_until(outcome, f"{selector} never stays")[0]

    def click(self, selector):
        self.use(selector, lambda one: one.click())

    def attribute(self, selector, name):
        return self.use(selector, lambda one: one.get_attribute(name))

    def count(self, selector):
        return len(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def text(self, selector="body"):
        return self.driver.execute_script(
            "return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def expect(self, text, selector="body"):
        wait_until(lambda: text in self.text(selector),
                   lambda: f"no {text!r} in {self.text(selector)!r}")

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(one => one.innerText)",
            selector)

    def expect_all(self, selector, *texts):
        wait_until(lambda: self.texts(selector) == list(texts), lambda: self.texts(selector))

    def errors(self):
        if self.driver.name == "firefox":  # whose driver keeps no log
            return []
        return [
            entry["message"] for entry in self.driver.get_log("browser")
            if entry["level"] == "SEVERE"
        ]

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
