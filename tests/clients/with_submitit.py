"""Runs one job with the given wishes in each of the given queues, and prints what its tasks saw."""

import json
import os
import sys

import submitit


def look():
    job = submitit.JobEnvironment()
    gpus = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
    return {"place": [job.global_rank, job.local_rank, job.num_tasks, job.num_nodes, len(gpus)],
            "cpus": int(os.environ["SLURM_CPUS_ON_NODE"])}


def start(queue):
    executor = submitit.AutoExecutor("submitit", cluster="slurm")
    executor.update_parameters(slurm_partition=queue, timeout_min=5, **json.loads(sys.argv[1]))
    return executor.submit(look)


print(json.dumps([job.results() for job in list(map(start, sys.argv[2:]))]))
