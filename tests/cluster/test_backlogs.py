"""The daemon: a backlog of one kind of job never blocks the other."""

import os
import re
import signal
from datetime import datetime

import pytest

from harness import BUILD, EXAMPLES, running_cluster, wait_until
from keeping import NO_RESTRICTED_CORES, SOME_MEMORY, Node, Site

SITE = EXAMPLES / "keep.toml"
NO_BACKFILL = ("bf_interval=1", "bf_interval=-1")
STOCK = [("^JobSubmitPlugins=.*", ""), NO_RESTRICTED_CORES, SOME_MEMORY]


def running(cluster, name):
    """The cores that running jobs of this name hold."""
    return sum(map(int, cluster.lines(f"squeue -h -t running -n {name} -o %C")))


def backlog(cluster, name, options, count, as_array=True):
    options = f"-J {name} -o /dev/null {options}"
    if as_array:
        cluster.submit(f"{options} --array=1-{count}")
    else:
        for _ in range(count):
            cluster.submit(options)


def await_cores(cluster, **wanted):
    def held():
        return {name: running(cluster, name) for name in wanted}
    wait_until(lambda: held() == wanted, lambda: f"{held()} is not {wanted}")


def await_scheduling(cluster):
    """Returns once both of Slurm's schedulers have looked at the queue as it is now."""
    def cycles():
        return [int(n) for n in re.findall(r"Total cycles: +(\d+)", cluster.run("sdiag").stdout)]
    before = cycles()

    def both_ran():
        cluster.cancel(cluster.submit("--hold"))  # backfill rests until something changes
        return all(now > then + 1 for now, then in zip(cycles(), before))
    wait_until(both_ran, "the schedulers do not run")


@pytest.mark.parametrize("as_array", [True, False])
def test_gpu_jobs_start_behind_a_cpu_backlog(cluster, as_array):
    backlog(cluster, "cpu", "", 180, as_array)
    await_cores(cluster, cpu=152)
    backlog(cluster, "gpu", "--gres=gpu:1", 16, as_array)
    await_cores(cluster, cpu=152, gpu=16)


@pytest.mark.parametrize("as_array", [True, False])
def test_cpu_jobs_fill_the_cluster_behind_a_gpu_backlog(cluster, as_array):
    backlog(cluster, "gpu", "--gres=gpu:1", 40, as_array)
    await_cores(cluster, gpu=16)
    backlog(cluster, "cpu", "", 180, as_array)
    await_cores(cluster, cpu=152, gpu=16)


@pytest.mark.parametrize("memory, cores", [("--mem=30G", 21), ("--mem-per-cpu=6G", 105),
                                           ("--mem=0", 5)])
@pytest.mark.parametrize("order", [("cpu", "gpu"), ("gpu", "cpu")])
def test_cpu_jobs_that_are_greedy_for_memory(cluster, memory, cores, order):
    kinds = {"cpu": (memory, 120, cores), "gpu": ("--gres=gpu:1", 30, 16)}
    for name in order:
        options, count, held = kinds[name]
        backlog(cluster, name, options, count)
        await_cores(cluster, **{name: held})
    await_cores(cluster, cpu=cores, gpu=16)


@pytest.mark.by_release
def test_a_gpu_job_passes_a_cpu_job_that_waits_for_the_node_that_both_name(cluster):
    cluster.start("-w gpu1 -c10")
    os.kill(cluster.pid_of("mortised"), signal.SIGSTOP)  # so that Slurm looks at them first
    try:
        jobs = [cluster.submit(f"-w gpu1 {options}") for options in ("", "--gres=gpu:1")]
        wait_until(lambda: "ReqNodeNotAvail" in cluster.job(jobs[1]).fields["Reason"],
                   lambda: cluster.job(jobs[1]).fields["Reason"])
    finally:
        os.kill(cluster.pid_of("mortised"), signal.SIGCONT)
    cluster.wait_for(jobs[1], "RUNNING")


def test_stock_slurm_starts_no_gpu_job_and_leaves_cores_idle():
    with running_cluster(SITE) as stock:
        stock.reconfigure(*STOCK)
        stock.end("mortised")
        backlog(stock, "cpu", "", 180)
        await_cores(stock, cpu=168)
        backlog(stock, "gpu", "--gres=gpu:1", 16)
        await_scheduling(stock)
        assert running(stock, "gpu") == 0
        stock.clear()
        backlog(stock, "gpu", "--gres=gpu:1", 40)
        await_cores(stock, gpu=16)
        backlog(stock, "cpu", "", 180)
        await_cores(stock, cpu=40, gpu=16)
        await_scheduling(stock)
        assert running(stock, "cpu") == 40
        stock.clear()
        stock.reconfigure(("^PartitionName=all", "PartitionName=all MaxCPUsPerNode=10"))
        backlog(stock, "cpu", "", 180)
        await_cores(stock, cpu=120)
        await_scheduling(stock)
        assert running(stock, "cpu") == 120


@pytest.mark.parametrize("order", [("cpu", "gpu", "card"), ("card", "gpu", "cpu")])
@pytest.mark.by_release
def test_a_site_with_gpus_cards_and_threads(order):
    nodes = [Node("both1", 2, 12, 1, 65536, 2, 2), Node("card1", 2, 8, 2, 32768, 0, 2)]
    site = Site(nodes, 1, 1024)
    kinds = {"cpu": ("", 8 + 12), "gpu": ("--gres=gpu:1", 2), "card": ("--gres=fpga:1", 2 + 4)}
    with running_cluster(site.toml()) as cluster:
        cluster.reconfigure(NO_BACKFILL)
        for name in order:
            backlog(cluster, name, kinds[name][0], 30)
            await_cores(cluster, **{name: kinds[name][1]})


@pytest.fixture
def small():
    """One node, with one GPU and three spare cores. Only the strict scheduler runs."""
    with running_cluster(Site([Node("n1", 1, 4, 1, 8192, 1)], 1, 1024).toml()) as cluster:
        cluster.reconfigure(NO_BACKFILL)
        yield cluster


def test_the_sites_order_stands_within_each_kind(small):
    blocker = small.start("--gres=gpu:1 -c4").id
    nices, order = [50, 0, 900, 7, 300, 0], ["1", "5", "3", "0", "4", "2"]
    for kind, options in [("gpu", "--gres=gpu:1"), ("cpu", "-c3")]:
        for position, nice in enumerate(nices):
            small.submit(f"{options} --nice={nice} -J{kind} --comment={position}",
                         f"echo {position} >> {kind}")

    # A new job is behind those that the daemon has raised, until its next look. Once the last has
    # passed the GPU jobs, no change from an earlier look is still on its way.
    def is_ranked():
        line = small.run("squeue -h -t pending -S -p,i -o %j%k").stdout.split()
        return line[:2] == ["cpu1", "cpu5"] and [job[3:] for job in line if "cpu" in job] == order
    wait_until(is_ranked, lambda: small.run("squeue -o '%j %k %Q'").stdout)
    small.cancel(blocker)
    wait_until(lambda: not small.lines("squeue -h"), "jobs are left")
    for kind in ("gpu", "cpu"):
        assert (small.folder / kind).read_text().split() == order


def test_a_slow_controller_has_every_job_raised_in_the_end():
    site = Site([Node("n1", 1, 4, 1, 8192, 1)], 1, 1024).toml()
    with running_cluster(site, LD_PRELOAD=f"{BUILD}/tests/cluster/slow_daemons.so") as cluster:
        def line():
            return cluster.run("squeue -h -t pending -S -p,i -o %j").stdout.split()

        cluster.start("--gres=gpu:1 -c4")
        for nice in range(1, 9):  # more than the daemon can raise in one round
            cluster.submit(f"-J cpu -c3 --nice={nice}")
        backlog(cluster, "gpu", "--gres=gpu:1", 6, as_array=False)
        wait_until(lambda: line()[:8] == ["cpu"] * 8, line, 180, pause=0.5)


def test_age_counts_within_each_kind_too():
    # Slurm counts age only with slurmdbd, which a pool brings. This one is free.
    site = Site([Node("n1", 1, 4, 1, 8192, 1)], 1, 1024).toml() + "\n[pools.cpu]\nrate = 0\n"
    with running_cluster(site) as cluster:
        cluster.reconfigure(NO_BACKFILL, ("^PriorityType=", "PriorityWeightAge=60000\n"
                                          "PriorityMaxAge=10\nPriorityCalcPeriod=1\nPriorityType="))
        blocker = cluster.start("--gres=gpu:1 -c4").id
        kinds = [("gpu", "--gres=gpu:1"), ("cpu", "-c3")]

        def submit(name, nice):
            return [cluster.submit(f"{options} --nice={nice}", f"echo {name} >> {kind}")
                    for kind, options in kinds]

        def waited(job):
            submitted = datetime.fromisoformat(cluster.job(job).fields["SubmitTime"])
            return (datetime.now() - submitted).total_seconds()

        # A second is worth 100 points: enough for the first to stay ahead, and not for the second.
        old = submit("old", 100) + submit("nicest", 30000)
        wait_until(lambda: waited(old[-1]) > 4, "time stands still")
        young = submit("young", 0)
        wait_until(lambda: all(int(cluster.run(f"sprio -h -j {job} -o %A").stdout) > 200
                               for job in old + young), "Slurm has not counted age", 150)
        cluster.cancel(blocker)
        wait_until(lambda: not cluster.lines("squeue -h"), "jobs are left")
        for kind, _ in kinds:
            assert (cluster.folder / kind).read_text().split() == ["old", "young", "nicest"]


@pytest.mark.parametrize("large, others", [("-c3", "--gres=gpu:1 -c2"), ("--gres=gpu:1 -c4", "")])
def test_a_large_job_gets_its_turn_amid_an_endless_stream(small, large, others):
    small.submit(f"{others} -o /dev/null --array=1-1000", "sleep 0.$((SLURM_ARRAY_TASK_ID % 9))")
    wait_until(lambda: small.lines("squeue -h -t running"), "the stream does not start")
    small.wait_for(small.submit(large), "RUNNING")


def test_killing_the_daemon_loses_no_job_and_strands_no_device(small):
    backlog(small, "cpu", "", 6)
    await_cores(small, cpu=3)
    gpu_jobs = [small.submit("--gres=gpu:1", "sleep 1") for _ in range(3)]
    small.wait_for(gpu_jobs[0], "COMPLETED")
    small.end("mortised", signal.SIGKILL)
    await_cores(small, cpu=3)
    small.run("scancel -n cpu")
    for job in [*gpu_jobs, small.submit("", "true"), small.submit("--gres=gpu:1", "true")]:
        small.wait_for(job, "COMPLETED")
    backlog(small, "cpu", "", 6)
    await_cores(small, cpu=3)
    assert "3 CPUs" in small.refusal("-c4")


def test_the_daemon_outlives_the_controller_and_a_bad_site_file(small):
    daemon = small.pid_of("mortised")
    site_file = small.state / "etc" / "mortise.toml"
    good = site_file.read_text()
    site_file.write_text(good + "nonsense")
    os.kill(daemon, signal.SIGHUP)
    wait_until(lambda: "keeping the old site" in small.log_of("mortised"), "no complaint")
    site_file.write_text(good)
    small.end("slurmctld")
    wait_until(lambda: "trying again" in small.log_of("mortised"), "no warning")
    small.run("mortise up")
    backlog(small, "cpu", "", 6)
    await_cores(small, cpu=3)
    small.start("--gres=gpu:1")
    os.kill(daemon, signal.SIGHUP)
    wait_until(lambda: "reloaded" in small.log_of("mortised"), "no reload")
    assert small.pid_of("mortised") == daemon
    assert "another mortised" in small.run("mortised", check=False).stderr


def test_the_daemon_updates_only_jobs_whose_factor_changes(small):
    def calls(name):
        found = re.search(name + r" .*count:(\d+)", small.run("sdiag").stdout)
        return int(found.group(1)) if found else 0

    small.start("--gres=gpu:1")
    updates = calls("REQUEST_UPDATE_JOB")
    backlog(small, "cpu", "", 20, as_array=False)
    backlog(small, "gpu", "--gres=gpu:1", 20, as_array=False)
    polls = calls("REQUEST_JOB_INFO")
    wait_until(lambda: calls("REQUEST_JOB_INFO") > polls + 2, "the daemon does not poll")
    assert calls("REQUEST_UPDATE_JOB") == updates
