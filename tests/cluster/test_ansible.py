"""The Ansible role, and the plain data that it works from, on a cluster with a template."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ROOT, execute, wait_until
from manual import blocks
from stock import COMMON_SETTINGS, needs_namespaces, stock_cluster

pytestmark = needs_namespaces
MEMBER = {"user": "member"}
TEMPLATE = f"""ClusterName=old
{COMMON_SETTINGS}
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
GresTypes=gpu
NodeName={{{{ groups.slurm_nodes | join(",") }}}} Sockets=2 CoresPerSocket=4 \
RealMemory=8000 Gres=gpu:2
PartitionName=batch Nodes=ALL Default=YES DefaultTime=30
"""
GRES = "Name=gpu File=/dev/null Cores=0-3\nName=gpu File=/dev/zero Cores=4-7\n"
SITE = 'from_slurm = true\n[[queues]]\nname = "batch"\nkeep = { cores = 1 }\n'


def filled_in(*nodes):
    return re.sub("{{.*}}", ",".join(nodes), TEMPLATE)


@pytest.fixture
def stock():
    files = {"slurm.conf": filled_in("n1"), "gres.conf": GRES}
    with stock_cluster(files, [], ["n1", "n2"], shares_etc=False) as stock:
        for node in ("n1", "n2"):
            for name in ("slurm.conf", "gres.conf", "cgroup.conf"):
                (stock[node].etc / name).write_text((stock["head"].etc / name).read_text())
        stock["n1"].run("systemctl start slurmd")
        stock.await_nodes(["n1"])
        (stock.folder / "site.toml").write_text(SITE)
        yield stock


def play(stock, nodes, check=True, template=TEMPLATE, **variables):
    """Runs the manual's playbook. Returns what it printed."""
    folder = stock.folder
    for name, host in stock.hosts.items():
        python = folder / f"python-{name}"
        python.write_text(f'#!/bin/sh\nexec {" ".join(host.entered())} /usr/bin/python3 "$@"\n')
        python.chmod(0o755)
    (folder / "inventory").write_text("".join(
        f"[{group}]\n" + "".join(f"{name} ansible_python_interpreter={folder}/python-{name}\n"
                                 for name in names)
        for group, names in (("slurm_controllers", ["head"]), ("slurm_nodes", nodes))))
    (folder / "slurm.conf.j2").write_text(template)
    (folder / "gres.conf.j2").write_text(GRES)
    (folder / "slurm.yml").write_text(blocks("ansible.md", language="yaml")[0])
    # This machine's hardware is not that of the nodes.
    variables |= {"mortise_packages": [], "mortise_check_nodes": False, "ansible_become": False}
    return execute(
        ["ansible-playbook", "--connection=local", "--inventory=inventory", "slurm.yml",
         "--extra-vars", json.dumps(variables)], cwd=folder, check=check, timeout=600,
        env={**stock["head"].env, "LC_ALL": "C.UTF-8", "ANSIBLE_GATHERING": "explicit",
             "ANSIBLE_PIPELINING": "1",
             "ANSIBLE_ROLES_PATH": os.fspath(ROOT / "packaging/ansible/roles")}).stdout


def daemons(stock):
    return {name: host.shell("tail -v /run/*.unit").stdout for name, host in stock.hosts.items()}


def is_in_a_dry_run(head):
    """With its daemons restarted, since a step that starts without them fails."""
    return ("dry_run" in (head.etc / "mortise.conf").read_text()
            and "No reservations" in head.run("scontrol show reservations", check=False).stdout)


def test_it_adopts_adds_a_node_and_removes_with_no_job_lost(stock):
    head = stock["head"]
    gate = "until [ -e gate ]; do sleep 0.1; done; srun echo done"
    older = [head.submit("--gres=gpu:2", gate, **MEMBER) for _ in range(2)]
    head.wait_for(older[0], "RUNNING")

    play(stock, ["n1"])
    assert "kept" in head.refusal("-c8")
    assert "#mortise" not in (stock["n1"].etc / "slurm.conf").read_text()
    before = daemons(stock)
    assert re.findall(r"changed=(\d+)", play(stock, ["n1"])) == ["0", "0"]
    assert daemons(stock) == before

    play(stock, ["n1", "n2"])
    planned = head.submit("-w n2 -c2", gate, **MEMBER)
    head.wait_for(planned, "RUNNING")

    with ThreadPoolExecutor() as pool:
        removal = pool.submit(play, stock, ["n1", "n2"], mortise_state="absent")
        wait_until(lambda: removal.done() or is_in_a_dry_run(head), "no dry run", 300, pause=0.2)
        (stock.folder / "gate").touch()
        removal.result()
    for job in (*older, planned):
        assert (stock.folder / f"slurm-{job}.out").read_text().splitlines()[-1] == "done"
    assert (stock["n2"].etc / "slurm.conf").read_text() == filled_in("n1", "n2")
    assert sorted(file.name for file in stock["n2"].etc.iterdir()) == [
        "cgroup.conf", "gres.conf", "slurm.conf"]
    assert head.output_of("-c8", "echo stock", **MEMBER) == "stock\n"


def test_it_refuses_a_change_that_a_job_would_not_survive(stock):
    head = stock["head"]
    job = head.wait_for(head.submit(**MEMBER), "RUNNING").id
    (stock.folder / "site.toml").write_text("from_slurm = true\n")
    linear = TEMPLATE.replace("cons_tres", "linear").replace("CR_Core_Memory", "CR_Memory")
    before = daemons(stock)
    assert f"Jobs {job} would not survive" in play(stock, ["n1"], False, linear)
    assert daemons(stock) == before and not (head.etc / "mortise.conf").exists()
    assert "No reservations" in head.run("scontrol show reservations").stdout


def test_a_cluster_that_is_set_up_from_the_settings_passes_the_check(stock):
    head = stock["head"]
    data = json.loads(head.run("mortise render site.toml --json").stdout)

    def words(settings):
        return [f"{key}={value}" for key, value in settings.items()]

    conf = filled_in("n1").replace("GresTypes=gpu\n", "").replace("Gres=gpu:2", " ".join(
        words(data["nodes"]["n1"])))
    conf += "\n".join([*words(data["cluster"]), "Include mortise.conf\n"])
    head.run("systemctl stop slurmctld")
    for host in (head, stock["n1"]):
        for name, text in {**data["files"], "slurm.conf": conf}.items():
            (host.etc / name).write_text(text)
    stock["n1"].run("systemctl restart slurmd")
    head.shell("systemctl start slurmctld; systemctl start mortised")
    head.await_success("mortise check site.toml")
    assert "kept" in head.refusal("-c8")
