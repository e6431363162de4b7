"""What the plugin costs slurmctld."""

import contextlib
import itertools
import re
import shutil
import statistics
from collections.abc import Iterator
from functools import partial

from harness import BUILD, Cluster, running_cluster, wait_until
from rig import (USUAL_SCHEDULING, Row, declare_nodes, faster, from_clients, make_stock, medians,
                 memory, shapes_site, timed, timer)

POLICIES = {"blocks": 'share = "blocks"', "kept cores": 'keep = { cores = 1, memory = "2GiB" }'}
POOLS = '[pools.cpu]\nwhen_spent = "refuse"\n[pools.gpu]\nwhen_spent = "refuse"\n'
KINDS = ["-c2", "-n8", "-c4 --gres=gpu:1", "-N2 -n16 --gres=gpu:2"]


def fund(cluster: Cluster) -> None:
    for pool in ("cpu", "gpu"):
        cluster.run(f"mortise grant {cluster.run('id -un').stdout.strip()} {pool} 1000000000")


def occupy(cluster: Cluster) -> None:
    """So that what follows waits, as on a busy cluster."""
    cluster.start("-N10 --exclusive --gres=gpu:2")


def burst(cluster: Cluster, count: int) -> float:
    seconds = from_clients(cluster, KINDS, count)
    cluster.run("scancel --state=pending")
    return seconds / count


def memory_after(cluster: Cluster, count: int) -> list[float]:
    """The MB of slurmctld after so many submissions, and after as many again."""
    sizes = []
    for _ in range(2):
        from_clients(cluster, [f"--test-only {kind}" for kind in KINDS], count, 2)
        sizes.append(memory(cluster, "slurmctld", "RssAnon") / 1e6)
    return sizes


def submissions(scale: float) -> Iterator[Row]:
    """Each policy has a stock cluster of its own, since jobs that have ended slow slurmctld."""
    for name, policy in POLICIES.items():
        with running_cluster(shapes_site(POOLS)) as stock, \
                running_cluster(shapes_site(f"{policy}\n{POOLS}")) as cluster:
            make_stock(stock, USUAL_SCHEDULING)
            cluster.reconfigure(USUAL_SCHEDULING)
            fund(cluster)
            for one in (stock, cluster):
                occupy(one)
            ours, theirs = medians(21, *(partial(burst, one, round(400 * scale))
                                         for one in (cluster, stock)))
        yield faster(f"A submission among 8 clients, {name} and budgets", ours, "stock", theirs,
                     0.9)


def growth(scale: float) -> Iterator[Row]:
    count = round(4000 * scale)
    with running_cluster(shapes_site(f"{POLICIES['kept cores']}\n{POOLS}")) as cluster:
        cluster.reconfigure(USUAL_SCHEDULING)
        fund(cluster)
        first, second = memory_after(cluster, count)
    yield Row(f"slurmctld after {2 * count:,} submissions", second, f"after {count:,}", first,
              unit="MB")


def laps(cluster: Cluster) -> list[float]:
    """But the first, in which the site is read."""
    return [float(lap) for lap in re.findall(r"stopwatch: (\S+)", cluster.log_of("slurmctld"))[1:]]


def time_inside(scale: float) -> Iterator[Row]:
    for (name, policy), pools in itertools.product(POLICIES.items(), ("", POOLS)):
        with contextlib.ExitStack() as stack:
            clusters = []
            for nodes in (50, 5000):
                cluster = stack.enter_context(running_cluster(shapes_site(f"{policy}\n{pools}")))
                shutil.copy(BUILD / "benchmarks" / "job_submit_stopwatch.so",
                            cluster.state / "lib")
                declare_nodes(cluster, nodes, ("^(JobSubmitPlugins=)mortise", r"\1stopwatch"))
                if pools:
                    fund(cluster)
                wait_until(lambda: "unk" not in cluster.run("sinfo -ho %t").stdout.split(),
                           "slurmctld still seeks the nodes", 300)
                clusters.append(cluster)
            for _ in range(5):
                for cluster in clusters:
                    from_clients(cluster, [f"--hold {kind}" for kind in KINDS],
                                 round(200 * scale), 1)
            small, large = map(laps, clusters)
        work = f"job_submit on 5,000 nodes, {name}" + " and budgets" * bool(pools)
        ours, beside = statistics.median(large), statistics.median(small)
        yield timed(f"{work}: median", ours, "50 nodes", beside, 1.5)
        ours, beside = (statistics.quantiles(times, n=100)[98] for times in (large, small))
        yield timed(f"{work}: 99th percentile", ours, "50 nodes", beside, most_ms=1)


def launch(scale: float) -> Iterator[Row]:
    with running_cluster(shapes_site("")) as stock:
        make_stock(stock)
        for name, policy in POLICIES.items():
            with running_cluster(shapes_site(policy)) as cluster:
                ours, theirs = medians(round(101 * scale),
                                       *(timer(one, "srun true") for one in (cluster, stock)))
                yield timed(f"`srun true`, {name}", ours, "stock", theirs, 1.05)


def gap(cluster: Cluster) -> float:
    """From one job's end to the start of the next, which has waited for it."""
    jobs = [cluster.submit("-A line -w s0n1 --exclusive --gres=gpu:2 -t 60", script)
            for script in ("sleep 2; date +%s.%N", "date +%s.%N")]
    end, start = (float(cluster.output(job)) for job in jobs)
    return start - end


def funded_start(scale: float) -> Iterator[Row]:
    """With budgets, the second job can be paid for only once the first has ended."""
    with running_cluster(shapes_site(POOLS)) as stock, \
            running_cluster(shapes_site(POOLS)) as cluster:
        for one in (stock, cluster):
            one.run("sacctmgr -i add account line")
            one.run(f"sacctmgr -i add user {one.run('id -un').stdout.strip()} account=line")
        make_stock(stock)
        cluster.run("mortise grant line gpu 3")
        ours, theirs = medians(round(15 * scale), partial(gap, cluster), partial(gap, stock))
    yield timed("From a job's end to the start of one that waited for its funds", ours, "stock",
                theirs, most_ms=1000 * (theirs + 1))
