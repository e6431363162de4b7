"""mortise check, on a private cluster in which one thing at a time is wrong."""

import json
import re
import struct

import pytest

from harness import EXAMPLES, execute, running_cluster, wait_until

pytestmark = pytest.mark.by_release
SITE = """
[[nodes]]
names = "a,b"
sockets = 2
cores_per_socket = 4
memory = "8GiB"
gpus = [{ type = "k40", socket = 0 }]

[[queues]]
name = "blocks"
nodes = "a"
share = "blocks"

[[queues]]
name = "kept"
nodes = "b"
keep = { cores = 1 }
"""


@pytest.fixture
def lab():
    with running_cluster(SITE) as cluster:
        wait_until(lambda: not faults(cluster), lambda: faults(cluster))
        yield cluster


def faults(cluster, options=""):
    result = cluster.run(f"mortise check --json {options}", check=False)
    findings = json.loads(result.stdout)
    assert all(finding["remedy"] for finding in findings)
    found = "\n".join(finding["what"] for finding in findings if finding["severity"] == "fault")
    assert result.returncode == (1 if found else 0)
    return found


@pytest.mark.parametrize("example", ["fpga", "budgets"])
def test_a_sound_cluster_has_no_fault(example):
    with running_cluster(EXAMPLES / f"{example}.toml") as cluster:
        copy = cluster.folder / "copy.toml"
        copy.write_text("# The same site\n" + (EXAMPLES / f"{example}.toml").read_text())
        for site in ([], [EXAMPLES / f"{example}.toml"], [copy]):
            assert cluster.run(["mortise", "check", *site]).stdout == "No fault found.\n"


def test_a_plugin_of_another_release_and_one_that_is_missing(lab):
    plugin = lab.state / "lib" / "job_submit_mortise.so"
    symbols = execute(["readelf", "--dyn-syms", "--wide", plugin]).stdout
    offset = int(re.search(r"(\w{16}) .* plugin_version$", symbols, re.MULTILINE).group(1), 16)
    content = bytearray(plugin.read_bytes())
    struct.pack_into("<I", content, offset, 21 << 16 | 8 << 8 | 5)
    plugin.unlink()  # slurmctld has the old one mapped
    plugin.write_bytes(content)
    (lab.state / "lib" / "cli_filter_mortise.so").unlink()
    (lab.state / "etc" / "plugstack.conf").write_text("# required spank_mortise.so\n")
    found = faults(lab)
    assert "job_submit_mortise.so was built for Slurm 21.08.5, but this host has 2" in found
    assert "cannot find cli_filter_mortise.so" in found
    assert "plugstack.conf does not load spank_mortise.so" in found
    for damaged in (b"empty", b"", content[:100], content[:len(content) // 2]):
        plugin.write_bytes(damaged)
        assert "job_submit_mortise.so is damaged" in faults(lab)


def test_a_plugin_that_is_not_loaded_and_a_partition_by_cores(lab):
    lab.reconfigure(("^JobSubmitPlugins=.*", ""), (" SelectTypeParameters=CR_Socket_Memory", ""))
    found = faults(lab)
    assert "slurmctld runs without mortise in JobSubmitPlugins" in found
    assert "partition blocks runs without SelectTypeParameters=CR_Socket_Memory" in found


def test_a_partition_that_breaks_blocks_and_a_daemon_that_is_down(lab):
    lab.run("scontrol create partition=debug nodes=a")
    assert faults(lab) == ("partition debug is not in the site, so its jobs would break the "
                           "blocks or kept cores of a")
    lab.end("mortised")
    assert "mortised shows no sign of life" in faults(lab)


def test_a_gpu_that_slurm_has_on_another_socket(lab):
    (lab.folder / "moved.toml").write_text(SITE.replace("socket = 0", "socket = 1"))
    found = faults(lab, "moved.toml")
    assert "a,b: the site has its k40 devices on socket 1, but Slurm has them on 0" in found
    assert "moved.toml is not the site that is in force" in found


def test_a_gpu_that_the_machine_has_on_another_socket(lab):
    def machine(socket, options=""):
        plain = execute(["lstopo-no-graphics", "-i", "pack:2 core:4 pu:1", "--of", "xml"]).stdout
        ends = [match.start() for match in re.finditer("^    </object>", plain, re.MULTILINE)][-2:]
        gpu = ('<object type="PCIDev" gp_index="999" pci_busid="0000:02:00.0" '
               'pci_type="0302 [10de:1023] [10de:097e] a1" pci_link_speed="0"/>\n')
        (lab.folder / "machine.xml").write_text(plain[:ends[socket]] + gpu + plain[ends[socket]:])
        return faults(lab, f"--node a --topology machine.xml {options}")

    assert machine(0) == ""
    assert machine(1) == "a: GPU 0 is on socket 1, but the site has it on socket 0"
    (lab.folder / "moved.toml").write_text(SITE.replace("= 0 }", '= 0, pci = "0000:99:00.0" }'))
    assert "the machine has no GPU at 0000:99:00.0" in machine(0, "moved.toml")


def test_a_setting_that_mortise_conf_would_override(lab):
    etc = lab.state / "etc"
    site = "".join(f"#| {line}\n" for line in (etc / "mortise.toml").read_text().splitlines())
    (etc / "mortise.conf").write_text(
        "KillWait=7\n# Written by `mortise render`, in format 1\n" + site)
    with open(etc / "slurm.conf", "a") as conf:
        conf.write("Include mortise.conf\n")
    assert "KillWait is set both in" in faults(lab)


def test_a_plugin_without_its_back(lab):
    (lab.state / "lib" / "libspank_mortise_impl.so").unlink()
    assert "spank_mortise.so needs libspank_mortise_impl.so beside it" in faults(lab)
    assert "install all of lib/mortise" in lab.refusal("--blocks=1")
