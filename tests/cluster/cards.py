"""Looking at the emulated cards of a private cluster."""

import json
import os
import re

import pytest

from harness import as_user, wait_until

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
# For a job: the id that its first card itself reports.
READ_CARD = "cat $MORTISE_STATE/dev/$SLURMD_NODENAME/controls/${FPGA_PCI_ADDRESSES%%,*}/loaded_id"


def cards(cluster):
    return {(card["node"], card["index"]): card
            for card in json.loads(cluster.run("mortise fpga --json").stdout)}


def loaded_id(cluster, node, pci):
    """From the card itself, as no report shows that of a private design."""
    return plain_id((cluster.state / "dev" / node / "controls" / pci / "loaded_id").read_text())


def plain_id(text):
    return text.strip().replace("-", "")


def tool_calls(cluster, *starts):
    lines = [line for log in cluster.state.glob("dev/*/tools.log")
             for line in log.read_text().splitlines()]
    return [line for line in lines if line.startswith(starts)]


def loads(cluster):
    return len(tool_calls(cluster, "fpgaconf", "xbutil program"))


def put(cluster, name, content):
    (cluster.folder / name).write_bytes(content)
    return name


def drains(cluster):
    return dict(line.split("|") for line in cluster.lines("sinfo -h -N -t drain,down -o %N|%E"))


def await_programs(cluster, pattern):
    """Until none runs whose command line has the pattern, below the cluster's state."""
    def running():
        return cluster.run(["pgrep", "-af", f"{cluster.state}/{pattern}"], check=False).stdout
    wait_until(lambda: not running(), running)


def settle(cluster):
    """Waits until every job has ended and its cards have been reset."""
    wait_until(lambda: not cluster.run("squeue -h").stdout, "jobs remain")
    await_programs(cluster, "lib/fpga-health .* after ")  # a slow one outlives its epilog


def set_load_timeout(cluster, timeout):
    """A short one is for a tool that hangs alone, as a busy machine makes any tool miss it."""
    site, new = (cluster.state / "etc" / name for name in ("mortise.toml", "mortise.new"))
    text, count = re.subn("load_timeout = .*", f'load_timeout = "{timeout}"', site.read_text())
    assert count == 1
    new.write_text(text)
    new.replace(site)


def run_job(cluster, options, command="true", **run_options):
    result = cluster.run(f"srun --quiet {options} {command}", **run_options)
    settle(cluster)
    return result


def as_second_user(cluster, options, command="true"):
    return run_job(cluster, options, command, check=False, **as_user("daemon"))


def store(cluster, name, content, extension=""):
    cluster.run(["mortise", "fpga", "add", name, put(cluster, "added" + extension, content)])


def await_drains(cluster, *nodes):
    wait_until(lambda: set(drains(cluster)) == set(nodes), lambda: drains(cluster))
    return drains(cluster)
