"""Balances and statements, as the ledger grows."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from harness import EXAMPLES, Cluster, running_cluster
from rig import Row, faster, medians, timed, timer

SITE = EXAMPLES / "budgets.toml"
PROJECTS = 100
USERS = 10
DAY = 86400


def fill_ledger(cluster: Cluster, runs: int) -> None:
    """A year of one-minute runs, written straight into the file."""
    cluster.end("mortised")
    first = int(time.time()) - 366 * DAY
    with contextlib.closing(sqlite3.connect(cluster.state / "daemon" / "ledger.db")) as ledger:
        ledger.executescript(f"""
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;
            WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {runs})
            INSERT INTO runs SELECT n, n, at, n, n, 'work', at, at + 60, 60, '', 1, 0, 'budgets', ''
            FROM (SELECT n, {first} + n * 365 * {DAY} / {runs} AS at FROM numbers);
            INSERT INTO charges SELECT id, ended, '', '', 'run', 'p' || (id % {PROJECTS}), 'cpu',
                60000, 'u' || (id / {PROJECTS} % {USERS}), ended / {DAY}, id, 0 FROM runs;
            INSERT INTO days SELECT project, pool, day, 0, user, sum(amount) FROM charges
            GROUP BY project, pool, day, user;""")
    cluster.run("mortise up")


def balance(scale: float) -> Iterator[Row]:
    runs = round(10_000_000 * scale)
    with running_cluster(SITE) as small, running_cluster(SITE) as large:
        fill_ledger(small, 10_000)
        fill_ledger(large, runs)
        few, many = medians(51, timer(small, "mortise balance"), timer(large, "mortise balance"))
    yield timed(f"`mortise balance` after {runs:,} runs", many, "10,000 runs", few, 1.5)


def fill_tree(cluster: Cluster, accounts: int) -> None:
    """A faculty with a shared grant, over departments of fifty groups with a grant each."""
    lines, grants = ["Parent - root", "Account - faculty"], ["project,pool,amount"]
    for first in range(0, accounts, 50):
        lines += ["Parent - faculty", f"Account - d{first}", f"Parent - d{first}",
                  *(f"Account - g{first + group}" for group in range(1, 50))]
        grants += [f"g{first + group},cpu,100" for group in range(1, 50)]
    (cluster.folder / "tree.cfg").write_text("\n".join(["Cluster - budgets", *lines, ""]))
    (cluster.folder / "grants.csv").write_text("\n".join(grants))
    timer(cluster, f"sacctmgr -i load {cluster.folder}/tree.cfg")()
    cluster.run("mortise grant faculty cpu 1000 --shared")
    cluster.run("mortise grant --import grants.csv")


def tree(scale: float) -> Iterator[Row]:
    accounts = round(5000 * scale)
    with running_cluster(SITE) as small, running_cluster(SITE) as large:
        fill_tree(small, 50)
        fill_tree(large, accounts)
        few, many = medians(51, *(timer(one, "mortise balance faculty") for one in (small, large)))
    yield timed(f"`mortise balance` of a tree of {accounts:,} accounts", many, "50 accounts", few,
                2)


def fill_accounting(cluster: Cluster, runs: int, month: date) -> None:
    """One-minute runs, written straight into slurmdbd's table."""
    first = int(datetime(month.year, month.month, 1).timestamp())
    client = ["mariadb", "--no-defaults", "-uroot", f"--socket={cluster.state}/db/socket",
              "slurm_acct_db", "-e"]
    # The size that Slurm's manual advises, or sacct would be measured on a starved database.
    cluster.run([*client, "SET GLOBAL innodb_buffer_pool_size = 1073741824"])
    for start in range(1, runs + 1, 100_000):
        cluster.run([*client, f"""
            SET sql_mode = '';
            INSERT INTO budgets_job_table (id_job, account, id_user, id_qos, `partition`, nodelist,
                nodes_alloc, state, timelimit, tres_alloc, time_submit, time_eligible, time_start,
                time_end, het_job_offset)
            SELECT seq, concat('p', seq % {PROJECTS}), seq DIV {PROJECTS} % {USERS}, 1, 'work',
                'cpu1', 1, 3, 60, '1=1,2=1024,4=1', at, at, at, at + 60, 4294967294
            FROM (SELECT seq, {first} + seq * 27 * {DAY} DIV {runs} AS at
                  FROM seq_{start}_to_{min(start + 99_999, runs)}) AS numbers"""])


def statement(scale: float) -> Iterator[Row]:
    runs = round(1_000_000 * scale)
    end = date.today().replace(day=1)
    month = (end - timedelta(1)).replace(day=1)
    with running_cluster(SITE) as cluster:
        fill_accounting(cluster, runs, month)
        timer(cluster, f"mortise ledger settle --since {month}")()
        command = f"mortise statement --period {month:%Y-%m}"
        lines = json.loads(cluster.run(f"{command} --json").stdout)
        if round(sum(line["used"] for line in lines) * 60) != runs:
            raise RuntimeError("the ledger does not have the rows that sacct has")
        ours, theirs = medians(3, timer(cluster, command), timer(
            cluster, f"sacct -aXnP -S {month} -E {end} -o Account,ElapsedRaw,AllocTRES"))
    yield faster(f"A month's statement of {runs:,} runs", ours, "`sacct`", theirs, 20)
