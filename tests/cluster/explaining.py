"""Asking `mortise why`, and doing as it says."""

import json

from harness import wait_until


def why(cluster, job, cause=None):
    """With a cause, it waits for Slurm to have looked at the job."""
    def answer():
        return json.loads(cluster.run(f"mortise why {job} --json").stdout)

    def if_due():
        return (found := answer())["cause"] == cause and found

    return wait_until(if_due, lambda: f"not {cause}: {answer()}") if cause else answer()


def texts(answer):
    return "\n".join(f"{one['node']}: {one['text']}" for one in answer["obstacles"])


def follow(cluster, job, remedy):
    if remedy["command"]:
        cluster.run(remedy["command"])
        return cluster.wait_for(job, "RUNNING").id
    cluster.cancel(job)
    return cluster.start(" ".join(remedy["options"])).id
