"""The daemon's metrics, with Prometheus's own tools, and the file for Open OnDemand."""

import contextlib
import http.client
import json
import re
import socket
import subprocess
from urllib.parse import quote

import pytest

import images
from browsing import fetch
from budgeting import GPU, ME, Project, failure
from cards import put, run_job
from harness import ROOT, execute, running_cluster, wait_until

RULES = ROOT / "packaging" / "alerts.yml"
SITE = """
[[nodes]]
names = "block1,plain1"
sockets = 2
cores_per_socket = 4
memory = "16GiB"
gpus = [{ type = "k40", socket = 0 }, { type = "k40", socket = 1 }]

[[nodes]]
names = "pac1"
sockets = 1
cores_per_socket = 4
memory = "16GiB"
fpgas = [{ type = "arria10" }]

[[queues]]
name = "plain"
nodes = "plain1,pac1"
default_walltime = "1h"

[[queues]]
name = "blocks"
nodes = "block1"
share = "blocks"
default_walltime = "1h"

[pools.gpu]

[fpga]
user_images = true
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def module_cluster():
    port = free_port()
    with running_cluster(SITE, MORTISE_METRICS=str(port)) as cluster:
        cluster.metrics = f"127.0.0.1:{port}"
        yield cluster


def scrape(cluster):
    return fetch(f"http://{cluster.metrics}/metrics")[1]


def expect(cluster, *lines):
    return wait_until(lambda: set(lines) <= set((text := scrape(cluster)).splitlines()) and text,
                      lambda: f"no {lines} in\n{scrape(cluster)}")


def whole_scrape(cluster):
    """One for which slurmctld is slow has only the daemon's own metrics."""
    return expect(cluster, "mortise_controller_up 1")


def test_devices_blocks_and_balances(cluster):
    project = Project(cluster, gpu=10)
    project.start(f"-p blocks {GPU}")
    project.start("-w plain1 -c8")
    expect(
        cluster,
        *(f'mortise_devices{{kind="gpu",type="k40",state="{state}"}} {count}'
          for state, count in (("busy", 1), ("idle", 1), ("stranded", 2))),
        'mortise_blocks{state="free"} 1',
        f'mortise_budget_available{{project="{project.name}",pool="gpu"}} 9')
    lag = re.search(r"^mortise_settlement_lag_seconds (\d+)", scrape(cluster), re.MULTILINE)
    assert int(lag.group(1)) < 900


def test_a_range_past_the_end_gets_nothing_beyond_the_text(cluster):
    for wanted in ("0-99999", "0-3,5-99999", "90000-99999"):
        try:
            text = fetch(f"http://{cluster.metrics}/metrics", Range=f"bytes={wanted}")[1]
        except http.client.IncompleteRead as cut:
            text = cut.partial
        assert len(text) < 2 * len(whole_scrape(cluster))


def test_refusals_by_reason(cluster):
    project = Project(cluster)
    project.refusal("-p blocks --blocks=1 -c5")
    project.refusal(GPU)
    project.refusal(GPU)
    project.estimate(GPU)
    expect(cluster, 'mortise_refusals_total{reason="blocks"} 1',
           'mortise_refusals_total{reason="budget"} 2', 'mortise_refusals_total{reason="keep"} 0')


def test_loads_skips_and_health(cluster):
    for _ in range(3):
        run_job(cluster, f"--gres=fpga:1 --fpga-image={put(cluster, 'fft.gbs', images.gbs())}")
    card = wait_until(lambda: re.search(r"mortise_card_healthy(\S+) 1", scrape(cluster)),
                      "no healthy card").group(1)
    cluster.run("mortise fpga fault pac1 0 hot")
    expect(cluster, f"mortise_image_loads_total{card} 1", f"mortise_image_skips_total{card} 2",
           f"mortise_card_healthy{card} 0")
    cluster.run("mortise fpga fault pac1 0 none")


def test_promtool_accepts_the_metrics_and_the_rules(cluster):
    name = 'a}b{c\u00e9'
    cluster.run(["sacctmgr", "-i", "add", "account", name])
    cluster.run(["mortise", "grant", name, "gpu", "1"])
    expect(cluster, 'mortise_budget_granted{project="a}b{c%C3%A9",pool="gpu"} 1')
    execute("promtool check metrics", input=scrape(cluster), stdin=None)
    execute(["promtool", "check", "rules", RULES])
    assert set(re.findall(r"mortise_\w+", RULES.read_text())) <= set(
        re.findall(r"mortise_\w+", whole_scrape(cluster)))


def test_prometheus_scrapes_them_raises_an_alert_and_fills_the_dashboard(cluster, folder):
    project = Project(cluster, gpu=10)
    cluster.run(f"mortise correct {project.name} gpu --used=+9.5 --note old")
    scrapes = [{"job_name": "mortise", "static_configs": [{"targets": [cluster.metrics]}]}]
    (folder / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(RULES)], "scrape_configs": scrapes}))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        with contextlib.suppress(OSError, ValueError):
            answer = fetch(f"http://{address}/api/v1/query?query={quote(expression)}")[1]
            return json.loads(answer)["data"]["result"]

    with subprocess.Popen(["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                           f"--web.listen-address={address}"], cwd=folder) as server:
        try:
            assert wait_until(lambda: query("sum(mortise_devices)"),
                              "nothing is scraped")[0]["value"][1] == "5"
            (alert, ) = wait_until(lambda: query('ALERTS{alertname="MortiseBudgetNearlySpent"}'),
                                   "no alert")
            assert alert["metric"]["project"] == project.name
            panels = json.loads(RULES.with_name("dashboard.json").read_text())["panels"]
            for target in (target for panel in panels for target in panel["targets"]):
                (series, *_) = wait_until(lambda: query(target["expr"].replace("$project", ".*")),
                                          f"no data for {target}")
                labels = re.findall(r"{{(\w+)}}", target["legendFormat"])
                assert set(labels) <= set(series["metric"])
        finally:
            server.terminate()


def test_metrics_are_off_by_default():
    with running_cluster(SITE) as cluster:
        listening = cluster.run("ss --listening --tcp --processes").stdout
        assert listening.count(f"pid={cluster.pid_of('mortised')},") == 1


def test_the_file_for_open_ondemand(cluster):
    project = Project(cluster, f"{ME},daemon", gpu=10.75)
    unfunded, expired = Project(cluster), Project(cluster)
    cluster.run(f"mortise grant {expired.name} gpu 5 --period 2020")
    cluster.run("mortise balance --ondemand balances.json --pool GPU")
    file = json.loads((cluster.folder / "balances.json").read_text())
    assert file["version"] == 1
    assert file["config"] == {"unit": "GPU-hours", "project_type": "project"}

    def values(one):
        return {line["user"]: line["value"]
                for line in file["balances"] if line["project"] == one.name}

    assert values(project) == {ME: 10, "daemon": 10}
    assert (values(unfunded), values(expired)) == ({}, {ME: 0})
    assert 'no pool "cpu"' in failure(cluster, "mortise balance --ondemand other.json --pool cpu")


@pytest.mark.parametrize("command", [
    "nodes", "fpga cards", "balance", "statement --by job", "statement --by entry"])
def test_a_listing_fits_the_terminal(cluster, command):
    project = Project(cluster, gpu=1000000)
    cluster.cancel(project.start(GPU))
    project.start(f"-p blocks {GPU} -J {'long' * 30}")
    text = cluster.on_terminal(f"mortise {command}", 72)
    assert 1 < len(text.splitlines()) and max(map(len, text.splitlines())) <= 72
    assert "\x1b" not in text


def test_a_dead_controller_and_a_dead_node_show():
    port = free_port()
    with running_cluster(SITE, MORTISE_METRICS=str(port)) as cluster:
        cluster.metrics = f"127.0.0.1:{port}"
        card = wait_until(lambda: re.search(r"mortise_card_healthy\S+", scrape(cluster)), "no card")
        cluster.end("slurmd-pac1")  # or its next registration would put it back in service
        cluster.run("scontrol update node=pac1 state=down reason=dead")
        expect(cluster, f"{card.group()} 0", "mortise_controller_up 1")
        cluster.end("slurmctld")
        expect(cluster, "mortise_controller_up 0")


def test_a_refusal_near_devices_has_its_own_reason():
    port = free_port()
    site = SITE.split("[[queues]]")[0] + '[[queues]]\nname = "all"\nnear = true\n'
    with running_cluster(site, MORTISE_METRICS=str(port)) as cluster:
        cluster.metrics = f"127.0.0.1:{port}"
        cluster.refusal("--gres=gpu:1 -w nowhere")
        expect(cluster, 'mortise_refusals_total{reason="near"} 1')
