"""Stock clusters with drawn settings, adopted by the manual, keep every promise in a stream."""

import os
import random

import pytest

import keeping
import parity
from harness import wait_until
from manual import follow
from shapes import Need, Shape, gpus, misplacements
from stock import COMMON_SETTINGS, needs_namespaces, stock_cluster

pytestmark = [needs_namespaces, pytest.mark.by_release]
SEED = int(os.environ.get("MORTISE_SEED", 1))
CLUSTERS = int(os.environ.get("MORTISE_CLUSTERS", 2))
NODES = ["block1", "block2", "kept1"]
KEPT_MEMORY = 2000

# One of each list is drawn.
CLUSTER = [
    [f"SelectTypeParameters={unit}{more}" for unit in ("CR_Core_Memory", "CR_CPU_Memory")
     for more in ("", ",CR_ONE_TASK_PER_CORE", ",CR_CORE_DEFAULT_DIST_BLOCK", ",CR_LLN",
                  ",CR_Pack_Nodes")],
    ["", "DefMemPerCPU=700", "DefMemPerNode=9000", "DefMemPerCPU=1500\nMaxMemPerCPU=3000",
     "DefMemPerCPU=1000\nMaxMemPerCPU=4000", "DefMemPerCPU=500\nMaxMemPerNode=40000"],
    ["", "DefCpuPerGPU=2", "DefCpuPerGPU=5"],
    ["", "DefMemPerGPU=7000", "DefMemPerGPU=15000"],
    ["", "EnforcePartLimits=ALL", "EnforcePartLimits=ANY"],
    ["", "PriorityType=priority/multifactor\nPriorityWeightAge=1000\nPriorityWeightJobSize=500"],
    ["", "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE"],
    ["", "SchedulerType=sched/builtin"],
]
PARTITION = [["", "", "DefMemPerCPU=900", "DefMemPerCPU=800 MaxMemPerCPU=2500"],
             ["", "", "DefCpuPerGPU=3"], ["", "LLN=YES"], ["", "DefaultTime=30 MaxTime=600"],
             ["", "OverSubscribe=YES"]]
LAYOUTS = ["Sockets=2 CoresPerSocket=8", "Boards=1 SocketsPerBoard=2 CoresPerSocket=8",
           "CPUs={cpus} Sockets=2 CoresPerSocket=8"]
EDITOR = rf"""#!/bin/sh
sed -i -e '/^name = "blocks"/,/^share/s/"cores"/"blocks"/' \
    -e '/^name = "kept"/a keep = {{ cores = 1, memory = "{KEPT_MEMORY}M" }}' "$1"
"""


def draw(rng, threads):
    def some(choices, separator):
        return separator.join(filter(None, map(rng.choice, choices)))

    memory = rng.choice(["RealMemory=64010", "RealMemory=64522 MemSpecLimit=512"])
    layout = rng.choice(LAYOUTS).format(cpus=16 * threads)
    files = ("null", "zero", "full", "random")
    with_cores = rng.random() < 0.5
    return {"slurm.conf": f"""ClusterName=old
{COMMON_SETTINGS}
SelectType=select/cons_tres
{some(CLUSTER, chr(10))}
GresTypes=gpu
NodeName=block[1-2],kept1 {layout} ThreadsPerCore={threads} {memory} Gres=gpu:k40:4
PartitionName=blocks Nodes=block[1-2] Default=YES {some(PARTITION, " ")}
PartitionName=kept Nodes=kept1 {some(PARTITION, " ")}
{rng.choice(["", "PartitionName=maint Nodes=ALL RootOnly=YES"])}
""", "gres.conf": "".join(
        f"Name=gpu Type=k40 File=/dev/{file}{f' Cores={cores}' * with_cores}\n"
        for file, cores in zip(files, ("0-7", "0-7", "8-15", "8-15")))}


def broken_promises(running, threads):
    block = Shape("block", 2, 8, threads, 32005, gpus("k40", 0, 0, 1, 1))
    for job in running:
        for node, part in job.holdings.items():
            if node.startswith("block"):
                yield from misplacements(block, part, parity.planned_blocks(job),
                                         Need(gpus=len(part.gpus)))
    kept = keeping.Node("kept1", 2, 16, threads, 64010, 4)
    yield from keeping.Site([kept], 1, KEPT_MEMORY).stranded(running)


@pytest.mark.parametrize("number", range(CLUSTERS))
def test_no_promise_is_broken(number):
    rng = random.Random(f"{SEED} {number}")
    threads = 2 - number % 2
    files = draw(rng, threads)
    print(*files.values())
    with stock_cluster(files, NODES) as stock:
        head = stock["head"]
        (stock.folder / "editor").write_text(EDITOR)
        follow(stock, NODES, "adopting.md", "Describe the cluster",
               extra_env={"EDITOR": "sh editor"})
        follow(stock, NODES, "adopting.md", "Put it in force")
        stock.await_nodes(NODES)

        running, faults, ran = [], [], 0
        for _ in range(120):
            options = f"-p {rng.choice(['blocks', 'kept'])} {parity.everyday_request(rng)}"
            if job := head.allocate(options, may_be_refused=True):
                running.append(job)
                ran += 1
                faults += [f"{options}: {fault}" for fault in broken_promises(running, threads)]
            if running and (not job or rng.random() < 0.3):
                head.cancel(running.pop(rng.randrange(len(running))).id)
        assert faults == []
        assert ran > 40
        wait_until(lambda: head.run("mortise check site.toml", check=False).returncode == 0,
                   lambda: head.run("mortise check site.toml", check=False))
