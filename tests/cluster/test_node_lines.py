"""Import reads each form of node line as a running slurmctld does."""

import re
import tomllib

import pytest

from harness import hosts, mortise, running_cluster

pytestmark = pytest.mark.by_release
SITE = '[[nodes]]\nnames = "real"\nsockets = 1\ncores_per_socket = 1\nmemory = "1GiB"\n'
FORMS = [
    "", "CPUs=16", "Procs=6", "CPUs=2", "CPUs=32 ThreadsPerCore=2", "CPUs=16 CoresPerSocket=4",
    "CPUs=18 CoresPerSocket=4", "CPUs=32 CoresPerSocket=8 ThreadsPerCore=2", "Sockets=4",
    "Sockets=2 CPUs=16", "Sockets=2 CoresPerSocket=8 ThreadsPerCore=2",
    "Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 CPUs=16",
    "Sockets=2 CoresPerSocket=8 CPUs=17", "Boards=2 SocketsPerBoard=2 CoresPerSocket=4",
    "Boards=2 CoresPerSocket=4", "Boards=2 Sockets=4 CoresPerSocket=4",
    "Boards=2 CPUs=24 CoresPerSocket=4", "Sockets=3 SocketsPerBoard=2 CoresPerSocket=4",
    "Sockets=0 CoresPerSocket=0 ThreadsPerCore=0", "CPUs=8 Procs=4", "cpus = 4",
    "Sockets=2 CoresPerSocket=010", "Sockets=0x2 CoresPerSocket=4 RealMemory=64k",
    "Sockets=2 CoresPerSocket=4 MemSpecLimit=512", "Sockets=2 Sockets=3",
]


def lines_of(forms):
    return "NodeName=DEFAULT RealMemory=4000 State=DOWN\n" + "".join(
        f"NodeName=form{number} NodeAddr=127.0.0.1 Port={2000 + number} {form}\n"
        for number, form in enumerate(forms)) + """NodeName=DEFAULT CPUs=12 CoresPerSocket=3
NodeName=heir NodeAddr=127.0.0.1 Port=2100 Procs=6
"""


def by_node(site):
    return {node: (group["sockets"], group["cores_per_socket"] * group["threads_per_core"],
                   int(group["memory"][:-3]) << {"M": 0, "G": 10}[group["memory"][-3]])
            for group in tomllib.loads(site)["nodes"] for node in hosts(group["names"])}


@pytest.mark.parametrize("forms, selection", [
    (FORMS, "cons_tres"), (["Sockets=2 CoresPerSocket=8 CPUs=2"], "linear")])
def test_each_form_gives_the_sockets_cpus_and_memory_that_slurm_reports(forms, selection):
    with running_cluster(SITE) as cluster:
        cluster.reconfigure((r"\Z", lines_of(forms)), ("cons_tres", selection),
                            ("^SelectTypeParameters=.*", ""))
        reported = {}
        for line in cluster.lines("scontrol --oneliner show nodes"):
            node = {"MemSpecLimit": 0, **dict(re.findall(r"(\w+)=(\S+)", line))}
            reported[node["NodeName"]] = (
                int(node["Sockets"]), int(node["CPUTot"]) // int(node["Sockets"]),
                int(node["RealMemory"]) - int(node["MemSpecLimit"]))
        assert len(reported) == len(forms) + 2
        for source in ([], ["--live"]):
            assert by_node(mortise("import", *source, env=cluster.env).stdout) == reported
