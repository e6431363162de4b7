"""Looking at the emulated cards of a private cluster."""

import json

from harness import wait_until


def cards(cluster):
    return {(card["node"], card["index"]): card
            for card in json.loads(cluster.run("mortise fpga --json").stdout)}


def tool_calls(cluster, *starts):
    lines = [line for log in cluster.state.glob("dev/*/tools.log")
             for line in log.read_text().splitlines()]
    return [line for line in lines if line.startswith(starts)]


def loads(cluster):
    return len(tool_calls(cluster, "fpgaconf", "aocl program", "xbutil program"))


def put(cluster, name, content):
    (cluster.folder / name).write_bytes(content)
    return name


def drains(cluster):
    return dict(line.split("|") for line in cluster.lines("sinfo -h -N -t drain,down -o %N|%E"))


def settle(cluster):
    """Waits until every job has ended and its cards have been reset."""
    wait_until(lambda: not cluster.run("squeue -h").stdout, "jobs remain")


def run_job(cluster, options, command="true", **run_options):
    result = cluster.run(f"srun --quiet {options} {command}", **run_options)
    settle(cluster)
    return result
