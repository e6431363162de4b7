"""What import and render make of a site's own gres.conf."""

import re
import tomllib

import pytest

from harness import mortise
from test_render import BLOCKS, Files, active


def slurm_conf(gres="gpu:k40:4"):
    return ("ClusterName=lab\nSelectType=select/cons_tres\nGresTypes=gpu\n"
            "NodeName=a[1-2] Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=64000 "
            f"Gres={gres}\nPartitionName=gpu Nodes=a[1-2] Default=YES\n")


def in_blocks(folder, gres_conf, gres="gpu:k40:4", discovered=()):
    """`discovered` are the type, socket and minor number of each GPU, by its PCI address."""
    files = Files(folder, slurm_conf(gres), gres=gres_conf)
    files.edit(*BLOCKS)
    if discovered:
        entries = ", ".join(f'{{ type = "{kind}", socket = {socket}, file = "/dev/nvidia{minor}" }}'
                            for kind, socket, minor in discovered)
        files.site.write_text(re.sub(r"(?s)gpus = \[.*?\n\]", f"gpus = [{entries}]",
                                     files.site.read_text()))
    return files


def column(site, key):
    """Of the GPUs of each group."""
    return {group["names"]: [gpu.get(key) for gpu in group["gpus"]]
            for group in tomllib.loads(site)["nodes"]}


def in_force(texts):
    return "\n".join(re.findall(r"(?m)^#\| (.*)", texts["mortise.conf"]))


def test_render_notes_slurms_index_where_files_are_not_in_pci_order(folder):
    files = in_blocks(folder, "Name=gpu Type=k40 File=/dev/nvidia[0-3]\n",
                      discovered=[("k40", 0, 2), ("k40", 0, 3), ("k40", 1, 0), ("k40", 1, 1)])
    (files.etc / "gres.conf").write_text("NodeName=a1 Name=gpu Type=k40 File=/dev/nvidia[0-3]\n"
                                         "NodeName=a2 Name=gpu Type=k40 File=/dev/nvidia[2-3]\n"
                                         "NodeName=a2 Name=gpu Type=k40 File=/dev/nvidia[0-1]\n")
    texts = files.apply()
    assert column(in_force(texts), "index") == {"a1": [2, 3, 0, 1], "a2": [None] * 4}
    assert "NodeName=a1 Name=gpu Type=k40 File=/dev/nvidia0 Cores=8-15" in active(
        texts["gres.conf"])


def test_render_notes_that_autodetect_does_not_gather_types(folder):
    files = in_blocks(folder, "AutoDetect=nvml\n", "gpu:a100:2,gpu:v100:2",
                      [("v100", 0, 0), ("a100", 0, 1), ("v100", 1, 2), ("a100", 1, 3)])
    assert column(in_force(files.apply()), "index") == {"a[1-2]": [0, 1, 2, 3]}


def test_import_takes_the_order_of_types_from_slurm_conf(folder):
    files = in_blocks(folder, "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-7\n"
                              "Name=gpu Type=a10 File=/dev/nvidia2 Cores=8-15\n",
                      "gpu:a10:1,gpu:a100:2")
    site = files.site.read_text()
    assert column(site, "type") == {"a[1-2]": ["a100", "a100", "a10"]}
    assert column(site, "index") == {"a[1-2]": [1, 2, 0]}


def test_import_keeps_an_order_that_gres_conf_chose(folder):
    files = in_blocks(folder, "Name=gpu Type=k40 File=/dev/nvidia[2-3] Cores=0-7\n"
                              "Name=gpu Type=k40 File=/dev/nvidia[0-1] Cores=8-15\n")
    assert column(files.site.read_text(), "socket") == {"a[1-2]": [0, 0, 1, 1]}
    assert "not list the GPUs in the order of their files" in mortise(
        "import", files.etc / "slurm.conf").stderr


def test_thread_ids_are_named_with_their_line(folder):
    files = in_blocks(folder, "Name=gpu Type=k40 File=/dev/nvidia[0-1] Cores=0-7\n"
                              "Name=gpu Type=k40 File=/dev/nvidia[2-3] CPUs=8-15,24-31\n")
    named = "gres.conf:2: CPUs=8-15,24-31 counts threads, as the last core is 15"
    assert named in mortise("import", files.etc / "slurm.conf").stderr
    assert named in files.refusal()
    files.edit(*reversed(BLOCKS))
    assert "counts threads" not in files.render().stderr


def test_cores_finer_than_a_socket_are_kept(folder):
    lines = [f"Name=gpu Type=k40 File=/dev/nvidia{minor} Cores={cores}"
             for minor, cores in enumerate(["4-7", "0,1,3", "8-15", "12"])]
    files = in_blocks(folder, "\n".join(lines) + "\n")
    assert column(files.site.read_text(), "cores") == {"a[1-2]": ["4-7", "0-1,3", None, "12"]}
    texts = files.apply()
    assert active(texts["gres.conf"]) == lines
    assert column(in_force(texts), "cores") == column(files.site.read_text(), "cores")


@pytest.mark.parametrize("detection", ["NodeName=a1 AutoDetect=nvml",
                                       "AutoDetect=nvml\nNodeName=a2 AutoDetect=off"])
def test_autodetect_on_one_node_leaves_the_other_its_cores(folder, detection):
    files = in_blocks(folder, f"{detection}\n"
                              "NodeName=a[1-2] Name=gpu Type=k40 File=/dev/nvidia[0-1]\n",
                      "gpu:k40:2")
    assert sorted(line for line in active(files.apply()["gres.conf"]) if "File" in line) == [
        "NodeName=a1 Name=gpu Type=k40 File=/dev/nvidia0",
        "NodeName=a1 Name=gpu Type=k40 File=/dev/nvidia1",
        "NodeName=a2 Name=gpu Type=k40 File=/dev/nvidia0 Cores=0-7",
        "NodeName=a2 Name=gpu Type=k40 File=/dev/nvidia1 Cores=8-15"]


def test_render_does_not_change_the_order_in_which_slurmd_reads_gpus(folder):
    files = in_blocks(folder, "Name=gpu Type=k40 File=/dev/nvidia[0-2]\n"
                              "Name=gpu Type=k40 File=/dev/nvidia3\n")
    assert active(files.apply()["gres.conf"]) == [
        f"NodeName=a[1-2] Name=gpu Type=k40 File=/dev/nvidia{minor} Cores={cores}"
        for minor, cores in enumerate(["0-7", "0-7", "8-15", "8-15"])]
