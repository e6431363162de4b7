"""Cards between jobs and over time."""

import pytest

from cards import cards, drains, run_job, tool_calls
from harness import EXAMPLES, wait_until

pytestmark = pytest.mark.by_release
SITE = EXAMPLES / "fpga.toml"


def fault(cluster, node, kind):
    cluster.run(f"mortise fpga fault {node} 1 {kind}")


@pytest.mark.parametrize("node, kind, reason", [
    ("pac1", "sick", "mortise: FPGA 0000:12:00.0 reports the fatal errors 0x1"),
    ("pac1", "hot", "mortise: FPGA 0000:12:00.0 is hotter than 95 C"),
    ("pac1", "gone", "mortise: FPGA 0000:12:00.0 is gone"),
    ("alveo1", "sick", "mortise: FPGA 0000:12:00.1 is not ready"),
    ("alveo1", "gone", "mortise: FPGA 0000:12:00.1 is gone"),
])
def test_a_card_that_is_unwell_leaves_and_returns(cluster, node, kind, reason):
    fault(cluster, node, kind)
    wait_until(lambda: drains(cluster) == {node: reason}, lambda: drains(cluster))
    assert reason in cluster.run("mortise nodes").stdout
    job = cluster.submit(f"-w {node} --gres=fpga:2", "echo ran")
    wait_until(lambda: "ReqNodeNotAvail" in cluster.job(job).fields["Reason"], "it does not wait")
    fault(cluster, node, "none")
    assert cluster.output(job) == "ran\n"
    assert drains(cluster) == {}


@pytest.mark.parametrize("administrator_first", [True, False])
def test_an_administrators_drain_is_never_undone(cluster, administrator_first):
    drain = "scontrol update NodeName=pac2 State=drain Reason=recabling"
    if administrator_first:
        cluster.run(drain)
    fault(cluster, "pac2", "sick")
    wait_until(lambda: cards(cluster)["pac2", 1]["fault"], "the fault is not seen")
    if not administrator_first:
        cluster.run(drain)
    fault(cluster, "pac2", "none")
    wait_until(lambda: not cards(cluster)["pac2", 1]["fault"], "the recovery is not seen")
    assert drains(cluster) == {"pac2": "recabling"}
    cluster.run("scontrol update NodeName=pac2 State=resume")


@pytest.mark.parametrize("node, call", [("pac1", "fpgainfo errors all --clear -S 0x0000 -B 0x12"),
                                        ("alveo1", "xbutil reset -d 0000:12:00.1")])
def test_the_errors_that_a_job_leaves_are_cleared_and_drain_nothing(cluster, node, call):
    before = len(tool_calls(cluster, call))
    run_job(cluster, f"-w {node} --gres=fpga:2", f"mortise fpga fault {node} 1 errors")
    assert len(tool_calls(cluster, call)) == before + 1
    assert {errors.read_text() for errors in cluster.state.glob(f"dev/{node}/controls/*/errors")
            } <= {"0\n", "0x0\n"}
    assert drains(cluster) == {}
