"""Kinds of card that a site declares: the manual's examples, with stand-ins for their tools."""

import contextlib
import json

import pytest

from cards import (as_second_user, await_drains, cards, needs_root, put, run_job, set_load_timeout,
                   store, tool_calls)
from harness import mortise, running_cluster, wait_until
from manual import blocks

KINDS = "".join(blocks("other-cards.md", language="toml"))
V80 = "--gres=fpga:v80:1"
BASE = "0123456789abcdef0123456789abcdef"
SECRET, FFT = "5e" * 16, "11" * 16
SITE = """
[[nodes]]
names = "versal"
sockets = 1
cores_per_socket = 4
memory = "8G"
fpgas = [{ type = "v80", count = 2 }]

[[nodes]]
names = "cloud"
sockets = 1
cores_per_socket = 4
memory = "8G"
fpgas = [{ type = "f2", count = 2 }]

[fpga]
user_images = true
"""
# Each keeps a card's design in a file. Here a .pdi holds nothing but its uuid.
START = '#!/bin/sh\nroot=$(dirname "$0")/..\necho "${0##*/} $*" >>"$root/tools.log"\n'
AMI_TOOL = START + f"""card=$root/sys/bus/pci/devices/$3
[ ! -e "$card/deaf" ] || exit 0
case $1 in
cfgmem_program) cat "$7" >"$card/logic_uuid" ;;
device_boot) echo {BASE} >"$card/logic_uuid" ;;
esac
"""
AWS_TOOL = START + """slot=$root/slot$2
case ${0##*/} in
fpga-load-local-image) echo "$4" >"$slot" ;;
fpga-clear-local-image) rm -f "$slot" ;;
esac
if [ -e "$slot" ]; then state="$(cat "$slot")  loaded  0"; else state="No AFI  cleared  1"; fi
echo "AFI  $2  $state  ok  0  0x10212415"
echo "AFIDEVICE  $2  0x1d0f  0x9048  0000:9f:00.0"
"""
READ_V80 = ("sh -c 'cat $MORTISE_STATE/dev/versal/sys/bus/pci/devices/$FPGA_PCI_ADDRESSES/"
            "logic_uuid'")


def install(file, text):
    file.write_text(text)
    file.chmod(0o755)


def v80(cluster):
    return cluster.state / "dev/versal/sys/bus/pci/devices/0000:11:00.0"


@contextlib.contextmanager
def declared_cluster():
    with running_cluster(SITE + KINDS) as cluster:
        reason = await_drains(cluster, "versal", "cloud")["cloud"]
        assert "this node has no fpga-describe-local-image" in reason
        install(cluster.state / "dev/versal/bin/ami_tool", AMI_TOOL)
        for card in v80(cluster).parent.iterdir():
            (card / "dev_state").write_text("READY\n")
            (card / "logic_uuid").write_text(BASE + "\n")
        for verb in ("load", "clear", "describe"):
            install(cluster.state / f"dev/cloud/bin/fpga-{verb}-local-image", AWS_TOOL)
        await_drains(cluster)
        yield cluster


@pytest.fixture(scope="module")
def lab():
    with declared_cluster() as cluster:
        yield cluster


def test_the_store_and_the_steering_work_as_for_any_card(lab):
    store(lab, "fft", FFT.encode() + b"\n", ".pdi")
    store(lab, "fft", b"agfi-0123456789abcdef0\r\n", ".AGFI")
    for _ in range(2):
        run_job(lab, "-N2 --gres=fpga:2 --fpga-image=fft")
    assert {(node, card["image"], card["afu_id"]) for (node, _), card in cards(lab).items()} == {
        ("versal", "fft", FFT), ("cloud", "fft", "agfi-0123456789abcdef0")}
    assert len(tool_calls(lab, "ami_tool cfgmem_program", "fpga-load-local-image")) == 4
    assert tool_calls(lab, "fpga-load-local-image -S 1 -I agfi-0123456789abcdef0")

    own = put(lab, "own.pdi", SECRET.encode())
    seen = run_job(lab, f"--gres=fpga:1 --fpga-image={own}",
                   "printenv FPGA_PCI_ADDRESSES FPGA_DEVICE_FILES").stdout.split()
    assert seen == ["0000:11:00.0", f"{lab.state}/dev/versal/dev/ami1"]
    assert "v80" in lab.refusal(f"--gres=fpga:f2:1 --fpga-image={own}")


@pytest.mark.parametrize("content", [b"--help", b"agfi-1; reboot", b"", b"a" * 300])
def test_a_users_file_gives_roots_command_only_an_id(lab, content):
    assert "x.agfi" in lab.refusal(f"--gres=fpga:1 --fpga-image={put(lab, 'x.agfi', content)}")


@needs_root
def test_a_second_user_can_neither_find_nor_name_a_design(lab):
    own = put(lab, "takeover.pdi", SECRET.encode())
    assert run_job(lab, f"{V80} --fpga-image={own}", READ_V80).stdout == SECRET
    shown = lab.run("scontrol show node").stdout + json.dumps(list(cards(lab).values()))
    assert "takeover" not in shown and SECRET not in shown
    assert as_second_user(lab, V80, READ_V80).stdout == BASE + "\n"


def test_discovery_finds_them_by_their_ids(lab, folder):
    (folder / "kinds.toml").write_text(KINDS)
    found = json.loads(mortise("discover", "--root", lab.state / "dev/versal", "--site",
                               folder / "kinds.toml", "--json").stdout)["fpgas"]
    assert [(card["type"], card["vendor"], card["files"]) for card in found] == [
        ("v80", "other", ["/dev/ami1"]), ("v80", "other", ["/dev/ami2"])]


@pytest.mark.parametrize("script, reason", [
    ("echo 'Segmentation?'", "by what fpga-describe-local-image says: Segmentation?"),
    ("echo waiting; exec sleep 1000", "and was stopped after 3 s: waiting"),
    ("echo 'no such slot'; exit 3", "with status 3: no such slot")])
def test_a_health_command_that_goes_wrong_takes_its_card_out(lab, script, reason):
    tool = lab.state / "dev/cloud/bin/fpga-describe-local-image"
    set_load_timeout(lab, "3s")
    install(tool, f"#!/bin/sh\n{script}\n")
    try:
        wait_until(lambda: reason in (cards(lab)["cloud", 0]["fault"] or ""), lambda: cards(lab))
        await_drains(lab, "cloud")
    finally:
        install(tool, AWS_TOOL)
        set_load_timeout(lab, "2m")
    await_drains(lab)


def test_a_command_that_exits_well_and_does_nothing_is_noticed():
    with declared_cluster() as cluster:
        first, second = (put(cluster, f"{n}.pdi", n.encode()) for n in (SECRET, FFT))
        run_job(cluster, f"{V80} --fpga-image={first}")
        (v80(cluster) / "deaf").touch()
        result = run_job(cluster, f"{V80} --fpga-image={second}", "echo ran", check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert "still has its image" in await_drains(cluster, "versal")["versal"]


@pytest.mark.parametrize("open_to_all", ["tool", "folder"])
def test_a_command_that_ordinary_users_could_change_is_refused(folder, open_to_all):
    tool = folder / "bin" / "health"
    tool.parent.mkdir()
    install(tool, f"#!/bin/sh\ntouch {folder}/ran\necho READY\n")
    loose = tool if open_to_all == "tool" else tool.parent
    loose.chmod(0o777)
    with running_cluster(SITE + KINDS.replace('"/bin/cat"', f'"/bin/sh", "{tool}"')) as cluster:
        reason = await_drains(cluster, "versal", "cloud")["versal"]
        assert f"ordinary users could change {tool}: let only root write to {loose}" in reason
        assert not (folder / "ran").exists()
        loose.chmod(0o755)
        await_drains(cluster, "cloud")
