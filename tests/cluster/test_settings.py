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
                            (r"\A", "PriorityWeightAge=2000000000\n"))
        assert [what.split(" does not")[0].split(": ")[1] for what in findings(cluster)] == [
            "PriorityWeightAge=2000000000", "AccountingStorageEnforce=associations,nojobs"]
        assert findings(cluster)[0].startswith(f"{conf}:1: ")
        conf.write_text(sound)
        assert [what.split(" does not")[0] for what in findings(cluster)] == [
            "slurmctld: AccountingStorageEnforce=nojobs", "slurmctld: PriorityWeightAge=2000000000"]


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
