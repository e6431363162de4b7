"""An Alveo under AMD's real xrt-smi, which Debian testing has, and under its stand-in."""

import os
import shutil

import pytest

import images
from cards import await_drains, drains, loaded_id, put, run_job, tool_calls
from harness import BUILD, ROOT, running_cluster

PCI = "0000:11:00.1"
UUID = "ab" * 16
BLANK = "0" * 32
SITE = """
[[nodes]]
names = "alveo"
sockets = 1
cores_per_socket = 4
memory = "8G"
fpgas = [{ type = "u280" }]

[fpga]
user_images = true
"""


@pytest.fixture(params=["xbutil", "xrt-smi"], ids=["emulated", "real"])
def tool(request):
    if request.param == "xrt-smi" and not (shutil.which("xrt-smi") and os.geteuid() == 0):
        pytest.skip("needs root, and the xrt-smi of `scripts/test-release 26.05`")
    return request.param


@pytest.fixture
def alveo(tool):
    with running_cluster(SITE) as cluster:
        if tool == "xrt-smi":
            folder = cluster.state / "dev/alveo/bin"
            (folder / tool).symlink_to(ROOT / "tests/cluster/real-xrt-smi")
            shutil.copy(BUILD / "tests/cluster/xocl_stub.so", folder)
        yield cluster


def test_what_the_tool_does(alveo, tool):
    def call(words):
        result = alveo.run(f"{alveo.state}/dev/alveo/bin/{tool} {words} -d {PCI}", check=False)
        return result.returncode, loaded_id(alveo, "alveo", PCI), result.stdout + result.stderr

    first = put(alveo, "a.xclbin", images.xclbin(UUID))
    twin = put(alveo, "b.xclbin", images.xclbin(UUID, bits=b"unloadable"))
    for file in (first, twin):  # the second is skipped, so its bits do not matter
        status, held, output = call(f"program -u {file}")
        assert (status, held) == (0, UUID) and f"program succeeded on {PCI}" in output, output

    alveo.run("mortise fpga fault alveo 0 reset-refused")
    status, held, output = call("reset --force")
    assert (status, held) == (0, UUID) and f"Reset failed on Device[{PCI}]" in output, output

    alveo.run("mortise fpga fault alveo 0 kernel-hangs")
    status, held, output = call(f"program -u {first}")
    assert (status, held) == (1, UUID) and f"Could not program device {PCI}" in output, output
    status, held, output = call("reset --force")
    assert (status, held) == (0, BLANK) and f"Successfully reset Device[{PCI}]" in output, output
    assert call(f"program -u {first}")[:2] == (0, UUID)


def test_a_load_the_same_uuid_a_hung_kernel_and_a_refused_reset(alveo, tool):
    def verbs_for(file, command="true"):
        before = len(tool_calls(alveo, tool))
        run_job(alveo, f"--gres=fpga:1 --fpga-image={file}", command)
        return [call.split()[1] for call in tool_calls(alveo, tool)[before:]]

    first = put(alveo, "a.xclbin", images.xclbin(UUID))
    twin = put(alveo, "b.xclbin", images.xclbin(UUID, bits=b"other bits"))
    assert verbs_for(first) == ["program"] and loaded_id(alveo, "alveo", PCI) == UUID
    assert verbs_for(first) == []
    assert verbs_for(twin) == ["reset", "program"]

    assert verbs_for(twin, "mortise fpga fault alveo 0 kernel-hangs") == ["reset"]
    assert (loaded_id(alveo, "alveo", PCI), drains(alveo)) == (BLANK, {})
    assert verbs_for(twin) == ["program"]

    alveo.run("mortise fpga fault alveo 0 reset-refused")
    refused = run_job(alveo, f"--gres=fpga:1 --fpga-image={first}", "echo ran", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "refused to reset" in refused.stderr
    assert "refused to reset" in await_drains(alveo, "alveo")["alveo"]
    alveo.run("mortise fpga fault alveo 0 none")
    await_drains(alveo)
    assert verbs_for(first) == ["program"]
