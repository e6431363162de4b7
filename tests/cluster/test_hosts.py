"""A controller, a login host and two configless nodes, each with a network of its own."""

import json
import shlex
import shutil
import types

import pytest

import images
from harness import EXAMPLES, running_cluster, wait_until
from manual import follow
from stock import COMMON_SETTINGS, needs_namespaces, stock_cluster
from torque import Terminal

pytestmark = [needs_namespaces, pytest.mark.by_release]
NODES = ["pac1", "pac2"]
MEMBER = {"user": "member"}

FILES = {"slurm.conf": f"""ClusterName=old
{COMMON_SETTINGS}
SlurmctldParameters=enable_configless
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName=pac[1-2] NodeAddr=10.0.0.[2-3] Sockets=2 CoresPerSocket=6 RealMemory=8000
PartitionName=batch Nodes=ALL Default=YES DefaultTime=30
"""}


def site_with_cards(folder):
    """Takes two nodes' emulated cards from a private cluster. Each node finds its own in /run."""
    with running_cluster(EXAMPLES / "fpga.toml") as private:
        cards = [
            card for card in json.loads(private.run("mortise fpga --json").stdout)
            if card["node"] == "pac1"
        ]
        for node in NODES:
            shutil.copytree(private.state / "dev" / node, folder / node, symlinks=True)
            for link in [path for path in (folder / node).rglob("*") if path.is_symlink()]:
                target = str(link.readlink()).replace(f"{private.state}/dev", str(folder))
                link.unlink()
                link.symlink_to(
                    target.replace(f"{private.state}/lib", f"{folder}/prefix/lib/mortise"))
    entries = ", ".join(
        f'{{ type = "arria10", socket = {card["socket"]}, pci = "{card["pci"]}", '
        f'interface_id = "{images.PAC_SHELL}", files = "/run/cards/dev/dfl-port.{card["index"]}" }}'
        for card in cards)
    return f"""
[[nodes]]
names = "pac[1-2]"
sockets = 2
cores_per_socket = 6
memory = "8000MiB"
fpgas = [{entries}]

[[queues]]
name = "batch"
default_walltime = "30m"

[pools.cpu]
[pools.fpga]

[fpga]
user_images = true
store = "{folder}/images"
root = "{folder}/%n"
tools = "{folder}/%n/bin"
"""


@pytest.fixture(scope="module")
def stock():
    with stock_cluster(FILES, NODES, ["login"], shares_etc=False) as stock:
        (stock.folder / "site.toml").write_text(site_with_cards(stock.folder))
        for node in NODES:
            stock[node].shell(f"systemctl stop slurmd; ln -s {stock.folder}/{node} /run/cards")
        follow(stock, [], "adopting.md", "Put it in force")
        for node in NODES:
            stock[node].run("systemctl start slurmd")
        shutil.copytree(stock["head"].etc, stock["login"].etc, dirs_exist_ok=True)
        stock.await_nodes(NODES)
        for name in ("head", "login"):
            stock[name].await_success("mortise check site.toml")
        stock["login"].shell("mortise grant astro cpu 100; mortise grant astro fpga 10")
        yield stock


def test_an_interactive_job_from_the_login_host(stock):
    login = stock["login"]
    user = types.SimpleNamespace(work=stock.folder, env=login.env)
    with Terminal(user, shlex.join([*login.entered("member"), "qsub", "-I", "-l",
                                    "nodes=pac2"])) as terminal:
        terminal.expect(r"qsub: job \d+\.old ready")
        terminal.type("echo $(id -un) on $(hostname) from $PBS_O_HOST; exit\n")
        terminal.expect("member on pac2 from login")
        terminal.expect("completed")


def test_an_image_is_loaded_on_a_node_that_fetched_its_configuration(stock):
    login = stock["login"]
    assert not list(stock["pac1"].etc.iterdir())
    (stock.folder / "fft.gbs").write_bytes(images.gbs())
    login.run("mortise fpga add fft fft.gbs")
    for node, image in zip(NODES, ("fft", "./fft.gbs")):
        result = login.run(
            f"srun -w {node} --gres=fpga:1 --fpga-image={image} printenv FPGA_PCI_ADDRESSES",
            **MEMBER)
        assert "fpgaconf" in (stock.folder / node / "tools.log").read_text()
        shown = (images.AFU, False) if image == "fft" else (None, True)
        wait_until(lambda: (node, result.stdout.strip(), *shown) in [
            (card["node"], card["pci"], card["afu_id"], card["private"])
            for card in json.loads(login.run("mortise fpga --json", **MEMBER).stdout)],
            "no card shows the image")


def test_the_health_check_drains_a_node_with_a_sick_card(stock):
    login = stock["login"]
    login.run("mortise fpga fault pac2 0 hot")
    wait_until(lambda: "mortise:" in login.run("sinfo -R").stdout, "pac2 is not drained", 90)
    login.run("mortise fpga fault pac2 0 none")
    stock["pac2"].run("systemctl restart slurmd")  # which runs the check at once
    stock.await_nodes(NODES)


def test_the_balance_from_the_login_host(stock):
    login = stock["login"]

    def used():
        return {
            line["pool"]: line["used"]
            for line in json.loads(login.run("mortise balance --json", **MEMBER).stdout)
        }

    before = used()
    login.run("srun -c4 sleep 2", **MEMBER)
    wait_until(lambda: used()["cpu"] > before["cpu"], "the job is not charged")
    assert "operator" in login.run("mortise grant astro cpu 1", check=False, **MEMBER).stderr


def test_the_cluster_is_found_from_a_home_that_the_user_cannot_enter(stock):
    (stock.folder / "closed").mkdir(mode=0o700)
    result = stock["login"].shell(
        f"env -u SLURM_CONF HOME={stock.folder}/closed mortise nodes", **MEMBER)
    assert "pac[1-2]" in result.stdout


def test_check_finds_a_daemon_that_this_host_cannot_reach(stock):
    stock["head"].run("systemctl stop mortised")
    result = stock["login"].run("mortise check", check=False, **MEMBER)
    stock["head"].run("systemctl start mortised")
    assert result.returncode == 1 and "port 6821 of head, does not answer" in result.stdout
    stock["login"].await_success("mortise check")
