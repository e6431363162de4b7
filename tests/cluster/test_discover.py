"""mortise discover, on captures of real machines."""

import json

import pytest

from harness import execute, mortise, running_cluster, shared_data

MACHINES = ["dgx2.xml", "power8-4gpu.xml", "sl390s-3gpu.xml", "epyc-7763.xml", "epyc-7451.xml",
            "xeon-6230.xml", "x3950m2-16socket.xml"]


@pytest.mark.parametrize("machine", MACHINES)
def test_real_machines(machine):
    expected = json.loads(shared_data("topology/expected.json").read_text())[machine]
    found = json.loads(
        mortise("discover", "--json", "--topology", shared_data(f"topology/{machine}")).stdout)
    for total in ("sockets", "cores", "threads"):
        assert found[total] == expected[total]
    assert [(gpu["pci"], [gpu["socket"]]) for gpu in found["gpus"]] == sorted(
        (gpu["pci"], gpu["sockets"]) for gpu in expected["gpus"])


def test_the_entry_for_this_machine_is_a_site_file():
    machine = json.loads(mortise("discover", "--json").stdout)
    with running_cluster(mortise("discover").stdout) as cluster:
        assert cluster.lines("sinfo -h -o %N/%X/%m") == [
            f"{machine['name']}/{machine['sockets']}/{machine['memory_mib']}"]


@pytest.mark.parametrize("option, name, message", [
    ("--topology", "absent.xml", "absent.xml: cannot be read"),
    ("--topology", "notes.xml", "notes.xml: is not a topology"),
    ("--root", ".", "has no sys folder"),
])
def test_a_bad_source_is_an_error_and_not_this_machine(folder, option, name, message):
    (folder / "notes.xml").write_text("<notes/>")
    result = mortise("discover", option, name, cwd=folder, check=False)
    assert (result.returncode, result.stdout) == (1, "") and message in result.stderr


CAPTURES = {
    "tmp-dcp-rc-nlb3": ("arria10", 38), "tmp-dcp-rc-dfl0_patchset2-nlb0": ("arria10", None),
    "dfl_d5005_nlb0": ("stratix10", 43), "tmp-dcp-vc": ("n3000", 54),
    "tmp-dcp-vc-dfl0_patchset2-nlb0": ("n3000", ...), "dfl_n3000_nlb0": ("n3000", 50),
    "dfl_n6000_sku0_nlb0": ("n6000", ...), "dfl_n6000_sku1_nlb0": ("n6001", ...),
    "dfl_c6100_nlb0": ("c6100", ...), "tmp-1socket-nlb0": ("xeon_fpga", ...),
    "tmp-dfl0_patchset2-nlb0": ("xeon_fpga", ...),
}


@pytest.mark.parametrize("capture", CAPTURES)
def test_real_cards(folder, capture):
    archive = f"mock_sys_{capture}.tar.gz"
    (expected,) = json.loads(shared_data("fpga/expected.json").read_text())["sysfs"][archive]
    execute(["tar", "-xzf", shared_data(f"fpga/{archive}")], cwd=folder)
    (card,) = json.loads(mortise("discover", "--json", "--root", folder / "tmp").stdout)["fpgas"]
    for key in ("pci", "interface_id", "afu_id"):
        assert card[key] == expected[key]
    assert card["files"] == [expected["port"], expected["fme"]]
    assert (card["socket"], card["fault"]) == (max(expected["numa_node"] or 0, 0), None)
    kind, temperature = CAPTURES[capture]
    assert card["type"] == kind and temperature in (..., card["temperature"])
    assert f'pci = "{card["pci"]}"' in mortise("discover", "--root", folder / "tmp").stdout
