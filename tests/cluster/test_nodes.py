"""mortise nodes."""

import getpass
import json
import shlex

import pytest

from harness import clean_environment, mortise
from shapes import Shape, gpus, site_of

pytestmark = pytest.mark.by_release
SITE = site_of([Shape("lab", 2, 10, gpus=gpus("k40", 0, 1), count=4),
                Shape("smt", 2, 3, 2, gpus=gpus("a", 1) + gpus("b", 0) + gpus("a", 0))])
USER = getpass.getuser()


def test_the_table_shows_holders_and_folds_idle_nodes(cluster):
    job = cluster.allocate("-w lab1 --blocks=2 --gpus=1 -J train")
    table = [line.split() for line in cluster.run("mortise nodes").stdout.splitlines()]
    holder = [str(job.id), USER, "train"]
    assert table[:5] == [["NODE", "STATE", "BLOCK", "CORES", "DEVICES", "HELD", "BY"],
                         ["lab1", "allocated", "0", "10/10", "0:k40", "held", *holder],
                         ["1", "10/10", "1:k40", "unused", *holder],
                         ["lab[2-4]", "idle", "0", "0/10", "0:k40", "free", "-"],
                         ["1", "0/10", "1:k40", "free", "-"]]


def test_json_agrees_with_slurm_on_a_job_of_two_unlike_nodes(cluster):
    job = cluster.allocate("-w lab4,smt1 --gres=gpu:1")
    nodes = {node["name"]: node for node in json.loads(cluster.run("mortise nodes --json").stdout)}
    assert len(nodes) == 5
    for name, cpus_in_block in (("lab4", 10), ("smt1", 6)):
        (block,) = (block for block in nodes[name]["blocks"] if block["jobs"])
        holding = job.holdings[name]
        assert nodes[name]["state"] == "mixed"
        assert (block["socket"], block["cores_held"]) == (min(holding.cpus) // cpus_in_block,
                                                          block["cores"])
        assert {gpu["index"] for gpu in block["gpus"] if gpu["job"] == job.id} == holding.gpus


def test_a_drained_node_shows_its_reason(cluster):
    cluster.run("scontrol update NodeName=lab3 State=drain Reason='new fan'")
    try:
        table = cluster.run("mortise nodes").stdout
    finally:
        cluster.run("scontrol update NodeName=lab3 State=resume")
    assert "drained" in table and "(new fan)" in table


@pytest.mark.parametrize("variables, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(cluster, variables, coloured):
    on_terminal = cluster.run("script -qec 'mortise nodes' /dev/null",
                              extra_env={"TERM": "xterm", **variables})
    assert ("\033[32m" in on_terminal.stdout) == coloured
    assert "\033" not in cluster.run("mortise nodes").stdout


def test_a_jobs_name_stays_text(cluster):
    cluster.start("-J " + shlex.quote("\033[2J\"\udcff"))
    assert '?[2J"' in cluster.run("mortise nodes").stdout
    nodes = json.loads(cluster.run("mortise nodes --json").stdout)
    assert [job["name"] for node in nodes for block in node["blocks"] for job in block["jobs"]] == [
        "\033[2J\"\ufffd"]


@pytest.mark.parametrize("has_home", [True, False])
def test_without_a_cluster_it_says_how_to_get_one(folder, has_home):
    nowhere = clean_environment(SLURM_CONF="", XDG_STATE_HOME="", HOME=folder if has_home else "")
    result = mortise("nodes", check=False, env=nowhere)
    assert result.returncode == 1 and "mortise up" in result.stderr
