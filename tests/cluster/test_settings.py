"""mortise check, on settings that are added to a running cluster."""

import json

import pytest

from budgeting import ME
from harness import EXAMPLES, running_cluster, wait_until

pytestmark = pytest.mark.by_release


def findings(cluster, severity="fault", options=""):
    result = cluster.run(f"mortise check --json {options}", check=False)
    assert result.stdout, result.stderr
    return [one["what"] for one in json.loads(result.stdout) if one["severity"] == severity]


def test_a_setting_is_found_once_in_the_files_and_still_in_the_controller():
    with running_cluster(EXAMPLES / "budgets.toml") as cluster:
        conf = cluster.state / "etc/slurm.conf"
        sound = conf.read_text()
        cluster.reconfigure(("=associations", "=associations,nojobs"),
                            (r"\A", "FederationParameters=fed_display\n"))
        assert [what.split(" does not")[0].split(": ")[1] for what in findings(cluster)] == [
            "FederationParameters=fed_display", "AccountingStorageEnforce=associations,nojobs"]
        assert findings(cluster)[0].startswith(f"{conf}:1: ")
        conf.write_text(sound)
        assert [what.split(" does not")[0] for what in findings(cluster)] == [
            "slurmctld: AccountingStorageEnforce=nojobs",
            "slurmctld: FederationParameters=fed_display"]


def test_what_only_a_running_controller_has():
    with running_cluster(EXAMPLES / "budgets.toml") as cluster:
        cluster.run(f"mortise grant {ME} cpu 100")
        job = cluster.submit("--hold -t1")
        cluster.run(["scontrol", "update", f"job={job}", 'AdminComment={"a":1}'])
        assert [what.split(" does not")[0] for what in findings(cluster)] == [
            f"job {job}: AdminComment=JSON"]
        name = cluster.lines("sacctmgr -nP show cluster format=cluster")[0]
        cluster.run(f"sacctmgr -i add federation union clusters={name}")
        wait_until(lambda: any("Federation=union" in what for what in findings(cluster)),
                   lambda: findings(cluster))


def test_a_node_with_cards_and_an_extra_of_its_own():
    with running_cluster(EXAMPLES / "fpga.toml") as cluster:
        def is_found():  # the node soon writes its report there again
            cluster.run("scontrol update node=pac1 Extra=rack7")
            return any(what.startswith("pac1: slurmctld: Extra=rack7")
                       for what in findings(cluster))

        wait_until(is_found, lambda: findings(cluster))


PLAIN_NODES = """
[[nodes]]
names = "n[1-3]"
sockets = 2
cores_per_socket = 4
memory = "8GiB"

[[queues]]
name = "batch"
share = "blocks"
"""


def test_powered_down_cloud_nodes_and_future_ones_are_compared_too():
    with running_cluster(PLAIN_NODES) as cluster:
        shape = "NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=4 RealMemory=8192"
        cluster.reconfigure((r"^PartitionName=batch Nodes=\S+",
                             f"NodeName=n4 Port=2004 {shape} State=CLOUD\n"
                             f"NodeName=n5 Port=2005 {shape} State=FUTURE\n"
                             "SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendTime=9999\n"
                             "PartitionName=batch Nodes=n[1-5]"))
        assert findings(cluster) == ["queue batch has n[1-3] in the site, but n[1-5] in Slurm"]
        site = cluster.state / "etc/mortise.toml"
        site.write_text(site.read_text().replace("n[1-3]", "n[1-5]"))
        assert cluster.run("mortise check").stdout == "No fault found.\n"
        assert 'nodes = "n[1-5]"' in cluster.run("mortise import --live").stdout


def test_dynamic_nodes_that_the_site_lacks_and_that_slurm_lacks():
    with running_cluster(PLAIN_NODES) as cluster:
        cluster.reconfigure((r"\A", "MaxNodeCount=10\nTreeWidth=65533\n"),
                            (r"Nodes=n\[1-3\]", "Nodes=ALL"))
        cluster.run("scontrol create NodeName=n4 Sockets=2 CoresPerSocket=4 RealMemory=8192 "
                    "State=CLOUD")
        assert findings(cluster) == ["n4: a dynamic node in partition batch, but not in the site"]
        site = cluster.state / "etc/mortise.toml"
        site.write_text(site.read_text().replace("n[1-3]", "n[1-5]"))
        assert findings(cluster) == []
        assert findings(cluster, "warning") == ["n5: in the site, but no node of Slurm's just now"]


def test_a_partition_for_maintenance_is_no_fault_until_users_can_reach_it():
    with running_cluster(PLAIN_NODES) as cluster:
        cluster.run("scontrol create partition=maint nodes=ALL RootOnly=YES")
        assert findings(cluster) == []
        assert "maint" not in cluster.run("mortise import --live").stdout
        cluster.run("scontrol update partition=maint RootOnly=NO")
        assert "would break the blocks" in findings(cluster)[0]
