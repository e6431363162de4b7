"""The ledger in the MariaDB of a private cluster."""

import re

from budgeting import BUDGETS, GPU, Project, failure, report
from harness import BUILD, clean_environment, execute, wait_until

SITE = BUDGETS


def sql(cluster, statement):
    return cluster.run(["mariadb", "--no-defaults", "-uroot", f"-S{cluster.state}/db/socket", "-Ne",
                        statement]).stdout


def await_free_lead(cluster):
    """MariaDB drops a lock some time after its holder has ended."""
    wait_until(lambda: int(sql(cluster, "SELECT is_free_lock('books.lead')")),
               "MariaDB keeps the lead")


def new_database(cluster, name):
    """Returns the file that names it."""
    sql(cluster, f"CREATE DATABASE {name}")
    file = cluster.folder / f"{name}.conf"
    file.touch(0o600)
    file.write_text(f"StorageHost={cluster.state}/db/socket\nStorageUser=root\nStorageLoc={name}\n")
    return file


def test_the_tests_of_the_ledger_pass_on_it(cluster):
    environment = clean_environment(MORTISE_TEST_DATABASE=new_database(cluster, "tests"))
    said = execute([BUILD / "tests/core/core_tests", "--gtest_filter=Books*"], env=environment)
    assert "SKIPPED" not in said.stdout
    assert int(re.search(r"PASSED +\] (\d+)", said.stdout)[1]) > 25


def test_a_ledger_moves_there_and_back(cluster):
    project = Project(cluster, gpu=10)
    project.finish(GPU)
    project.await_settlement()
    file, server = cluster.state / "daemon" / "ledger.db", new_database(cluster, "books")
    site = cluster.state / "etc" / "mortise.toml"
    alone = site.read_text()

    def books():
        return [report(cluster, f"statement --by {by}") for by in ("job", "entry")]

    before = books()
    assert "stop it first" in failure(cluster, f"mortise ledger move {file} {server}")
    cluster.end("mortised")
    site.write_text(alone.replace("[daemon]", f'[daemon]\ndatabase = "{server}"'))
    assert "run `mortise ledger move" in failure(cluster, "mortised")
    await_free_lead(cluster)
    assert "back unchanged" in cluster.run(f"mortise ledger move {file} {server}").stdout
    await_free_lead(cluster)
    cluster.run("mortise up")
    assert books() == before and not file.exists()
    project.grant(gpu=1)
    project.finish(GPU)
    project.await_settlement()
    assert report(cluster, "ledger audit")["findings"] == []
    cluster.run("mortise ledger backup copy.db")
    assert (cluster.folder / "copy.db").read_bytes().startswith(b"SQLite")

    before = books()
    assert "on every controller" in failure(cluster, f"mortise ledger move {server} back.db")
    cluster.end("mortised")
    await_free_lead(cluster)
    cluster.run(f"mortise ledger move {server} {file}")
    assert "has lost its ledger" in failure(cluster, f"sh -c 'mv {file} aside; mortised'")
    (cluster.folder / "aside").rename(file)
    site.write_text(alone)
    cluster.run("mortise up")
    assert books() == before
