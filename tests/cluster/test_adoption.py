"""The pages on adopting and removing Mortise, on a cluster that has never heard of it."""

import json

import pytest

from harness import wait_until
from manual import follow
from stock import COMMON_SETTINGS, needs_namespaces, stock_cluster

pytestmark = [needs_namespaces, pytest.mark.by_release]
NODES = ["gpu1", "gpu2", "mixed1"]
MEMBER = {"user": "member"}

FILES = {
    "slurm.conf": f"""# Do not touch without asking.
ClusterName=old
{COMMON_SETTINGS}
selecttype=select/cons_tres
SelectTypeParameters=CR_CPU_Memory   # since the big upgrade
DefMemPerCPU=500
JobSubmitPlugins=lua
GresTypes=gpu
Include nodes.conf
PartitionName=DEFAULT DefaultTime=30 MaxTime=2:00:00
PartitionName=gpu Nodes=gpu[1-2] \\
    Default=YES
PartitionName=mixed Nodes=mixed1
""",
    "nodes.conf": """NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=8000 Gres=gpu:2
NodeName=gpu[1-2],mixed1
""",
    "gres.conf": "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n",
    "job_submit.lua": """
function slurm_job_submit(job, partitions, uid)
    if job.name == "forbidden" then return slurm.ERROR end
    job.comment = "seen by lua"
    job.admin_comment = "lua=1"
    return slurm.SUCCESS
end
function slurm_job_modify(job, record, partitions, uid) return slurm.SUCCESS end
""",
}

EDITOR = r"""#!/bin/sh
sed -i -e '1i dry_run = true' \
    -e '/^name = "gpu"/,/^share/s/"cores"/"blocks"/' \
    -e '/^name = "mixed"/a keep = { cores = 1 }' "$1"
printf '[pools.cpu]\n[pools.gpu]\n' >> "$1"
"""


def gated(gate):
    """A script that runs a step once its gate is open."""
    return f"touch begun.$SLURM_JOB_ID; until [ -e {gate} ]; do sleep 0.1; done; srun echo done"


def begin(head, options, gate):
    """A job is RUNNING before it is launched, and a restart in between would lose the launch."""
    job = head.submit(options, gated(gate), **MEMBER)
    wait_until((head.folder / f"begun.{job}").exists, lambda: head.job(job).fields)
    return job


def own_files(head):
    return {file.name: file.read_text() for file in head.etc.iterdir()}


def put_in_force(stock):
    notes = follow(stock, NODES, "adopting.md", "Put it in force")
    stock.await_nodes(NODES)
    # On the nodes it finds this machine's hardware, which is not theirs.
    wait_until(
        lambda: "No fault" in follow(stock, NODES, "adopting.md", "Check", slice(1), check=False),
        lambda: follow(stock, NODES, "adopting.md", "Check", slice(1), check=False))
    assert "the machine has 0" in follow(stock, NODES, "adopting.md", "Check", slice(1, 2),
                                         check=False)
    return notes


def see_a_dry_run(head):
    job = head.submit("-J rehearsed -c1", "true", **MEMBER)
    assert head.wait_for(job, "COMPLETED").fields["NumCPUs"] == "1"
    log = (head.logs / "slurmctld.log").read_text()
    assert '"rehearsed" of user 64100: would give it 1 block' in log


def gpu_hours_held(head):
    balance = json.loads(head.run("mortise balance --json", **MEMBER).stdout)
    return sum(line["held"] for line in balance if line["pool"] == "gpu")


def states_of_holds(head):
    holds = json.loads(head.run("mortise holds --json").stdout)
    return {line["state"] for line in holds}


def see_blocks_and_budgets(head):
    refusal = head.run("sbatch --blocks=1 --gpus=1 -t 60 --wrap true", check=False, **MEMBER).stderr
    assert "of its gpu budget" in refusal
    head.shell("mortise grant astro gpu 20; mortise grant astro cpu 100")
    assert "ask for --blocks=2" in head.run("sbatch --blocks=1 -c5 --wrap true", check=False,
                                            **MEMBER).stderr
    assert head.submit("-J forbidden", check=False, **MEMBER) is None

    # The older jobs that wait hold their cost only once the daemon has found them the new funds.
    wait_until(lambda: states_of_holds(head) == {"running", "waiting"},
               lambda: states_of_holds(head))
    held = gpu_hours_held(head)
    jobs = [head.job(begin(head, "-w gpu2 -c1 --gpus=1", "second")) for _ in range(2)]
    assert sorted((sorted(job.holdings["gpu2"].cpus), job.holdings["gpu2"].gpus)
                  for job in jobs) == [([0, 1, 2, 3], {0}), ([4, 5, 6, 7], {1})]
    assert jobs[0].fields["AdminComment"].startswith("lua=1")
    assert "Comment=seen by lua" in head.run(f"scontrol show job {jobs[0].id}").stdout
    wait_until(lambda: gpu_hours_held(head) == held + 1, "the two half hours are not held")
    assert "kept for devices" in head.run("sbatch -p mixed -c8 --wrap true", check=False,
                                          **MEMBER).stderr
    return [job.id for job in jobs]


def test_from_stock_to_blocks_and_budgets_and_back():
    with stock_cluster(FILES, NODES) as stock:
        head = stock["head"]
        before = own_files(head)
        old = [begin(head, "-w gpu1 -c8", "first"),
               *(head.submit("-w gpu1 -c8", gated("first"), **MEMBER) for _ in range(2))]

        (stock.folder / "editor").write_text(EDITOR)
        follow(stock, NODES, "adopting.md", "Describe the cluster",
               extra_env={"EDITOR": "sh editor"})
        assert "Running and waiting jobs are kept" in put_in_force(stock)
        see_a_dry_run(head)
        assert "give it 1 block" in follow(stock, NODES, "adopting.md", "End the dry run")
        head.run("sed -i /^dry_run/d site.toml")
        put_in_force(stock)
        planned = see_blocks_and_budgets(head)
        follow(stock, NODES, "upgrading.md")
        assert (stock.folder / "ledger-backup.db").read_bytes().startswith(b"SQLite")

        planned.append(begin(head, "-p mixed -c6", "second"))
        planned += [head.submit(options, gated("second"), **MEMBER)
                    for options in ("-w gpu2 --blocks=2", "-p mixed -c6")]
        follow(stock, NODES, "removing.md", "Let its jobs end", slice(1))
        put_in_force(stock)
        assert [head.job(job).state for job in old] == ["RUNNING", "PENDING", "PENDING"]
        head.run("touch first second")
        follow(stock, NODES, "removing.md", "Let its jobs end", slice(1, 2))

        last = [begin(head, "-p mixed -c8", "third"),
                head.submit("-p mixed -c8", gated("third"), **MEMBER)]
        follow(stock, NODES, "removing.md", "Take it out")
        follow(stock, NODES, "adopting.md", "Put it in force", slice(3, 5))
        assert own_files(head) == before
        stock.await_nodes(NODES)
        head.run("test -s /var/lib/mortise/daemon/ledger.db")
        head.run(f"rm -r {stock.folder}/prefix")
        head.run("touch third")
        for job in [*old, *planned, *last]:
            assert head.output(job) == "done\n"
            assert head.job(job).fields["Restarts"] == "0"
