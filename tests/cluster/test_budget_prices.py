"""Formulas, queues, blocks and fair-share, on real Slurm."""

import re
import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest

from budgeting import GPU, Project, failure, report, runs_in_sacct
from harness import running_cluster, wait_until

WORKED_EXAMPLES = [
    ("-p small -c4 --mem=32G", 24 * 60, "lumi", 384),
    ("-p small-g --gres=gpu:1 --mem=128G", 24 * 60, "lumi", 24),
    ("-p regular -N3 --qos=overrun", 240, "nersc", 6),
    ("-p regular -N3", 35, "nersc", 1.75),
    ("-p shared --gres=gpu:2", 600, "nersc", 5),
    ("-p spr -N4", 5, "tacc", 2),
    ("-p gpu --gres=gpu:1", 45, "pawsey", 48),
    ("-p work -c8 --mem=32G", 18, "pawsey", 5.343)]

SITE = """
[[nodes]]
names = "kept"
sockets = 1
cores_per_socket = 4
memory = "8GiB"
gpus = [{ type = "old" }, { type = "new" }]

[[nodes]]
names = "block"
sockets = 2
cores_per_socket = 4
threads_per_core = 2
memory = "8GiB"
gpus = { type = "old", socket = 0, count = 2 }

[[nodes]]
names = "plain"
sockets = 1
cores_per_socket = 4
memory = "8GiB"

[[queues]]
name = "kept"
nodes = "kept"
keep = { cores = 1 }
default_walltime = "1h"

[[queues]]
name = "blocks"
nodes = "block"
share = "blocks"
default_walltime = "1h"

[[queues]]
name = "low"
nodes = "plain"

[[queues]]
name = "urgent"
nodes = "plain"
pool = "urgent"

[pools.cpu]
[pools.urgent]
rate = 3

[pools.gpu]
type_rates = { new = 4 }
"""


def test_the_worked_examples_as_estimates_and_as_history():
    with running_cluster(Path(__file__).with_name("centres.toml")) as cluster:
        cluster.run("sacctmgr -i add qos overrun")
        project = Project(cluster, lumi=1000, nersc=1000, tacc=1000)
        jobs = []
        for options, minutes, pool, units in WORKED_EXAMPLES:
            assert project.estimate(f"{options} -t{minutes}") == {
                pool: pytest.approx(units, abs=5e-4)}, options
            jobs.append(project.submit(f"{options} -t{minutes}", "true"))
        wait_until(lambda: len(runs_in_sacct(cluster)) == len(jobs), "the jobs do not end")

        # As if each had overrun its limit a week ago, before there was a ledger.
        cluster.end("mortised")
        cluster.run(["mariadb", "--no-defaults", "-uroot", f"-S{cluster.state}/db/socket", "-e",
                     "UPDATE slurm_acct_db.centres_job_table SET time_end = time_end - 604800, "
                     "time_start = time_end - timelimit * 60 - 25, time_submit = time_start, "
                     "time_eligible = time_start"])
        shutil.rmtree(cluster.state / "daemon")
        cluster.run("mortise up")
        assert report(cluster, "statement") == []
        cluster.run(f"mortise ledger settle --since {date.today() - timedelta(10)}")
        charged = {int(line["job"]): (line["pool"], round(line["used"], 3))
                   for line in report(cluster, "statement --by job")}
        assert charged == {job: example[2:] for job, example in zip(jobs, WORKED_EXAMPLES)}
        assert report(cluster, "ledger audit")["runs"] == len(jobs)

        cluster.run(["mariadb", "--no-defaults", "-uroot", f"-S{cluster.state}/db/socket", "-e",
                     "UPDATE slurm_acct_db.centres_job_table SET time_end = time_end - 3625 "
                     f"WHERE id_job = {jobs[0]}"])
        audit = cluster.run("mortise ledger audit", check=False)
        assert audit.returncode == 1 and "is charged 16 too much in lumi" in audit.stdout
        cluster.run("mortise ledger settle")
        cluster.run("mortise ledger audit")


def rate_of(cluster, job):
    """What a job that has ended paid by the hour, by pool."""
    lines = wait_until(lambda: report(cluster, f"statement --job {job}"), "it is not charged")
    return {line["pool"]: round(line["used"] * 3600 / line["seconds"], 6) for line in lines}


@pytest.mark.parametrize("options, most, paid", [
    ("-p blocks -c1", {"cpu": 4, "gpu": 2}, {"cpu": 4}),
    (f"-p blocks {GPU}", {"gpu": 2}, {"gpu": 2}),
    ("-p blocks --blocks=2", {"gpu": 2}, {"gpu": 2}),
    ("-p kept --gres=gpu:new:1", {"gpu": 4}, {"gpu": 4}),
    ("-p kept --gres=gpu:old:1", {"gpu": 1}, {"gpu": 1}),
    ("-p kept --gres=gpu:2", {"gpu": 8}, {"gpu": 5}),
    ("-p kept -c2", {"cpu": 2}, {"cpu": 2}),
    ("-p urgent -c2 -t60", {"urgent": 6}, {"urgent": 6})])
@pytest.mark.by_release
def test_a_job_pays_for_what_it_kept_at_its_rate(cluster, options, most, paid):
    project = Project(cluster, cpu=100, gpu=100, urgent=100)
    assert project.estimate(options) == most
    assert rate_of(cluster, project.finish(options)) == paid


def test_a_refusal_shows_the_sum_and_what_would_lower_it():
    site = re.sub(r'(names|nodes) = "(block|kept)"', r'\1 = "\2[1-2]"', SITE).replace(
        '{ type = "old", socket = 0, count = 2 }',
        '[{ type = "old", socket = 0, count = 2 }, { type = "old", socket = 1, count = 2 }]')
    site = site.replace("keep = { cores = 1 }", "")  # whose plan may leave Slurm only one node
    with running_cluster(site) as cluster:
        project = Project(cluster, gpu=1)
        assert ("needs 48 GPU-hours of its gpu budget for a job of 1-00:00:00, and has 1 left: a "
                "walltime of 0:30:00 would fit. It is counted as 2 GPUs x 24 hours, as it takes "
                "1 block of a node") in project.refusal("-p blocks -c1 -t 24:00:00")
        (line,) = report(cluster, f"estimate -A {project.name} -p blocks {GPU} -n8 -t360")["pools"]
        assert (line["sum"], line["savings"]) == ("2 GPUs x 6 hours", [])  # its plan has one node
        options = f"-p kept {GPU} -n2 -t 6:00:00"
        assert "as Slurm may spread it over 2 nodes" in project.refusal(options)
        assert "-N1 would lower it to 24" in project.refusal(options)
        assert project.estimate(f"{options} -N1") == {"gpu": 24}


def test_a_job_in_several_queues_holds_in_each_pool_until_it_starts(cluster):
    project = Project(cluster, cpu=100, urgent=3)
    assert "without a time limit" in project.refusal("-p low")
    assert "its urgent budget" in project.refusal("-p low,urgent -t61")
    job = project.submit("-p low,urgent -t60 --hold")
    project.await_figures("held", cpu=1, urgent=3)
    failure(cluster, f"scontrol update job={job} Partition=urgent TimeLimit=61")
    cluster.run(f"scontrol release {job}")
    queue = cluster.wait_for(job, "RUNNING").fields["Partition"]
    project.await_figures("held", **({"cpu": 1} if queue == "low" else {"urgent": 3}))


def test_heavy_gpu_use_does_not_lower_cpu_priority_also_beyond_32_bits(cluster):
    on_gpus, on_cpus = Project(cluster, cpu=9e10, gpu=9e10), Project(cluster, cpu=9e10, gpu=9e10)
    cluster.run(f"mortise correct {on_gpus.name} gpu --used {2**32 + 1} --note history")
    cluster.run(f"mortise correct {on_cpus.name} cpu --used {2**33} --note history")
    assert on_gpus.figures("available") == {"cpu": 9e10, "gpu": 9e10 - 2**32 - 1}
    blocker = on_cpus.start("--gres=gpu:2 -c4")
    order = [(on_gpus, "gpu"), (on_cpus, "cpu"), (on_cpus, "gpu"), (on_gpus, "cpu")]
    jobs = [project.submit("--gres=gpu:2" if kind == "gpu" else "-c2",
                           f"echo {project.name} >> {kind}; sleep 1") for project, kind in order]

    def points(job):
        return int(cluster.job(job).fields["Priority"])

    wait_until(lambda: points(jobs[0]) < points(jobs[2]) and points(jobs[1]) < points(jobs[3]),
               lambda: [points(job) for job in jobs])
    cluster.cancel(blocker)
    for job in jobs:
        cluster.output(job)
    assert (cluster.folder / "gpu").read_text().split() == [on_cpus.name, on_gpus.name]
    assert (cluster.folder / "cpu").read_text().split() == [on_gpus.name, on_cpus.name]


def test_a_gpu_job_of_a_heavy_user_still_passes_a_cpu_backlog(cluster):
    heavy, light = Project(cluster, gpu=9e10), Project(cluster, cpu=100)
    cluster.run(f"mortise correct {heavy.name} gpu --used 8e10 --note history")
    light.submit("--array=1-10")
    wait_until(lambda: len(cluster.lines("squeue -h -t running")) == 2, "the backlog does not run")
    heavy.start(GPU)


def test_a_preempted_job_pays_for_the_time_that_it_had(cluster):
    cluster.reconfigure(("^PriorityType=", "PreemptType=preempt/partition_prio\n"
                         "PreemptMode=REQUEUE\nOverTimeLimit=30\nPriorityType="),
                        ("^PartitionName=urgent", "PartitionName=urgent PriorityTier=9"))
    project = Project(cluster, cpu=100, urgent=100)
    victim = project.start("-p low -c4 -t60")
    project.await_figures("held", cpu=6)
    wait_until(lambda: cluster.job(victim).fields["RunTime"] > "00:00:01", "it does not run")
    project.start("-p urgent -c4 -t30")
    assert rate_of(cluster, victim) == {"cpu": 4}
    project.await_figures("held", cpu=6, urgent=12)


def test_a_changed_rate_is_for_runs_that_start_later(cluster):
    project = Project(cluster, urgent=1000)
    before = project.start("-p urgent -t10")
    wait_until(lambda: cluster.job(before).fields["RunTime"] > "00:00:01", "it does not run")
    site = cluster.state / "etc" / "mortise.toml"
    site.write_text(site.read_text().replace("rate = 3", "rate = 30"))
    wait_until(lambda: "reloaded" in cluster.log_of("mortised"), "the site is not read again")
    after = project.finish("-p urgent -t10")
    cluster.cancel(before)
    assert (rate_of(cluster, before), rate_of(cluster, after)) == ({"urgent": 3}, {"urgent": 30})
    site.write_text(site.read_text().replace("rate = 30", "rate = 3"))


@pytest.mark.by_release
@pytest.mark.parametrize("setting, options, cost", [
    ("MaxMemPerCPU=2048", "-n1 --mem-per-cpu=32G -t60", 16),
    ("OverSubscribe=EXCLUSIVE", "-n1 -t60", 16),
    ("DefaultTime=6:00:00", "-n1", 6),
])
def test_a_job_is_priced_by_its_live_partition(setting, options, cost):
    site = ('[[nodes]]\nnames = "n1"\nsockets = 2\ncores_per_socket = 8\nmemory = "64G"\n'
            '[[queues]]\nname = "short"\ndefault_walltime = "1h"\n[pools.cpu]\n')
    with running_cluster(site) as cluster:
        project = Project(cluster, cpu=2)
        cluster.run(f"scontrol update partition=short {setting}")
        assert f"needs {cost} core-hours" in project.refusal(options)
        project.grant(cpu=100)
        project.submit(f"--hold {options}")
        cluster.end("mortised")  # so that the figure is made anew from Slurm's list
        cluster.run("mortise up")
        project.await_figures("held", cpu=cost)
