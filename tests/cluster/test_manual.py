"""The commands in the manual, but for the pages that test_adoption.py follows."""

import re
from datetime import date

import pytest

import images
from budgeting import ME
from harness import BUILD, EXAMPLES, ROOT, clean_environment, execute, mortise, running_cluster
from manual import blocks

PAGES = sorted((ROOT / "docs").glob("*.md")) + [ROOT / "README.md"]


def write_scripts(folder, *names, body="exec sleep 1000"):
    for name in names:
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)


def replay(cluster, transcript):
    """Each command must print what the page shows after it, whatever the blanks."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.MULTILINE):
        if "mortise run" not in command:
            result = cluster.run(["bash", "-c", command], check=False, extra_env={"USER": ME})
            assert shown or result.returncode == 0, result.stderr
            assert " ".join(shown.split()) in " ".join((result.stdout + result.stderr).split())


def test_the_readme():
    with running_cluster(EXAMPLES / "blocks.toml") as cluster:
        write_scripts(cluster.folder, "job.sh")
        transcript = blocks("../README.md", language="console")[0]
        replay(cluster, transcript.replace(" root ", f" {ME} "))


def test_why():
    with running_cluster(EXAMPLES / "blocks.toml") as cluster:
        write_scripts(cluster.folder, "job.sh")
        submissions, question = blocks("why.md", language="console")[0].split("$ mortise")
        replay(cluster, submissions)
        cluster.wait_for(1, "RUNNING")
        replay(cluster, "$ mortise" + question)


def test_what_slurm_gets_for_blocks():
    with running_cluster(EXAMPLES / "blocks.toml") as cluster:
        text = (ROOT / "docs/blocks.md").read_text()
        rows = re.findall(r"^\| (`-.*) \| .* \| `(NumCPUs.*?)`", text, re.MULTILINE)
        assert len(rows) == 6
        for typed, shown in rows:
            for options in re.findall("`(.*?)`", typed):
                fields = cluster.job(cluster.submit(f"--hold {options}")).fields
                assert set(shown.split()) <= {f"{key}={value}" for key, value in fields.items()}


def test_pbs():
    with running_cluster(EXAMPLES / "devcloud.toml") as cluster:
        write_scripts(cluster.folder, "build.sh", "run.sh", "job.sh")
        replay(cluster, blocks("pbs.md", language="console")[0])


def test_what_slurm_gets_from_qsub():
    site = (ROOT / "tests/cluster/pbs_site.toml").read_text()
    with running_cluster(site.replace('["gpu"]', '["fast"]').replace("halves", "long")
                         .replace("slots = 2", "")) as cluster:
        write_scripts(cluster.folder, "job.sh")
        rows = re.findall(r"^\| `(qsub -.*)` \| `(.*)` \|", (ROOT / "docs/pbs.md").read_text(),
                          re.MULTILINE)
        assert len(rows) == 3
        for typed, options in rows:
            ours = re.match(r"\d+", cluster.run(f"{typed} -h job.sh").stdout)[0]
            theirs = cluster.submit(f"--hold {options}")
            shown = [cluster.lines(f"squeue -h -j {job} -o '%P %a %D %C %l %b %f %K'")
                     for job in (ours, theirs)]
            assert shown[0] == shown[1]


def test_budgets_and_a_sheet():
    with running_cluster(EXAMPLES / "budgets.toml") as cluster:
        write_scripts(cluster.folder, "train.sh")
        transcript = blocks("budgets.md", language="console")[0]
        year = date.today().year  # which may end meanwhile
        replay(cluster, transcript.replace("2027Q1", f"{year}..{year + 1}"))
        (cluster.folder / "grants.csv").write_text(blocks("books.md", language="csv")[0])
        cluster.run("mortise grant --import grants.csv")
        assert "Call 12" in cluster.run("mortise statement --by entry").stdout


def test_fpgas():
    with running_cluster(EXAMPLES / "fpga.toml") as cluster:
        (cluster.folder / "fft.gbs").write_bytes(images.gbs())
        write_scripts(cluster.folder, "host", body="mortise fpga")
        write_scripts(cluster.folder, "build.sh", "run.sh")
        pages = "".join(blocks("fpga.md") + blocks("cards.md"))
        script = pages.split("\n", 1)[1]  # after mortise run
        assert " fft " in cluster.run(["bash", "-ec", script]).stdout


@pytest.mark.parametrize("page", ["site-file.md", "blocks.md", "keep.md", "near.md", "budgets.md"])
def test_its_site_files_load(page, folder):
    whole = blocks("site-file.md", language="toml")[0]
    nodes = "" if page == "site-file.md" else whole.split("[[queues]]")[0]
    (folder / "mortise.toml").write_text(nodes + blocks(page, language="toml")[0])
    mortise("fpga", "list", env=clean_environment(SLURM_CONF=folder / "slurm.conf"))


def next_words(*words):
    return mortise("--next-words", *words).stdout.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_and_link_exists(page):
    text = page.read_text()
    for line in re.findall(r"(?:^|`|\$ )mortise ([a-z][^`\n#]*)", text, re.MULTILINE):
        words = re.findall(r"[\w-]+", line.split(" -- ")[0])
        assert words[0] in next_words(), line
        options = {word for word in words if re.match("--[a-z]", word)}
        assert options <= set(next_words(*words)), line
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_command_is_in_the_manual():
    listed = re.findall(r"`mortise ([\w-]+)`", (ROOT / "docs/commands.md").read_text())
    assert {word for word in next_words() if not word.startswith("-")} <= set(listed)


@pytest.mark.parametrize("typed, offered", [("re", "refund render"), ("fpga l", "list"),
                                            ("render --r", "--remove"), ("render si", "")])
def test_completion(typed, offered):
    script = (f'. "{ROOT}/packaging/completion.bash"; COMP_WORDS=("{BUILD}/bin/mortise" {typed}); '
              f'COMP_CWORD={len(typed.split())}; _mortise; echo "${{COMPREPLY[@]}}"')
    assert sorted(execute(["bash", "-c", script]).stdout.split()) == offered.split()
