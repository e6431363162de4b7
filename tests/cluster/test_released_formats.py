"""What a release wrote, in tests/released, opens whole in this build."""

import json
import re
import shutil
import sqlite3
import tomllib
from contextlib import closing, contextmanager
from fractions import Fraction
from pathlib import Path

import pytest

import images
from budgeting import ME, exact, report, runs_in_sacct
from cards import loads, put, run_job
from harness import (BUILD, ROOT, Cluster, clean_environment, execute, mortise, scratch_folder,
                     wait_until)

RELEASED = ROOT / "tests" / "released" / "d81e316"
ADOPTED = RELEASED / "adopted"
ANSWERS = json.loads((RELEASED / "answers.json").read_text(encoding="utf-8"))


def narrowed(found, released):
    """Without the keys that have been added since the release."""
    if isinstance(found, dict) and isinstance(released, dict):
        return {key: narrowed(found[key], released[key]) for key in released if key in found}
    if isinstance(found, list) and isinstance(released, list) and len(found) == len(released):
        return list(map(narrowed, found, released))
    return found


def assert_whole(found, released):
    assert narrowed(found, released) == released


@contextmanager
def revived_cluster():
    """`mortise up` in the released state directory, in the time zone of its books."""
    with scratch_folder() as folder:
        cluster = Cluster(folder)
        cluster.env["TZ"] = "UTC"
        shutil.copytree(RELEASED / "state", cluster.state)
        cluster.state.chmod(0o755)
        try:
            cluster.run("mortise up")
            cluster.run("sacctmgr -i add account astro,bio,chem")
            cluster.run(f"sacctmgr -i add user {ME} account=astro,bio,chem")
            yield cluster
        finally:
            cluster.run("mortise down")


@pytest.fixture(scope="module")
def lab():
    """Its `answers` are from before any test adds to the books."""
    with revived_cluster() as cluster:
        cluster.answers = {question: report(cluster, question) for question in ANSWERS}
        yield cluster


def figure(lab, project, pool, name):
    return next(exact(line[name]) for line in report(lab, f"balance {project}")
                if line["pool"] == pool)


def test_the_state_directory_runs_its_last_site(lab):
    found, released = (tomllib.loads((state / "etc/mortise.toml").read_text()
                                     .replace("/srv/lab/state", str(lab.state)))
                       for state in (lab.state, RELEASED / "state"))
    del released["daemon"]["port"]  # whichever is free
    assert_whole(found, released)
    assert lab.lines("sinfo -h -N -o %N:%R") == ["gpu1:blocks", "pac1:work"]


@pytest.mark.parametrize("question", ANSWERS)
def test_the_ledger_and_the_store_answer_as_they_did(lab, question):
    assert_whole(lab.answers[question], ANSWERS[question])


def test_the_rows_of_a_sheet_are_still_known(lab):
    assert "0 rows new, and 4 imported" in lab.run(
        ["mortise", "grant", "--import", RELEASED / "grants.csv"]).stdout


def test_the_ledger_takes_new_entries_and_passes_its_audit(lab):
    granted, used = (figure(lab, "bio", "gpu", name) for name in ("granted", "used"))
    for command in ("grant bio gpu 3", "transfer bio chem gpu 1", "refund 9 --period 2025",
                    "correct bio gpu --granted=-5 --period 2025Q1 --carry-over --note again"):
        lab.run(f"mortise {command}")
    assert figure(lab, "bio", "gpu", "granted") == granted + 3 - 1 - 5
    assert used and figure(lab, "bio", "gpu", "used") == 0

    job = lab.submit("-A bio -p blocks --gpus=1", "sleep 1")
    lab.output(job)
    charged = wait_until(lambda: figure(lab, "bio", "gpu", "used"), "it is not charged")
    ((_, _, seconds, _),) = runs_in_sacct(lab, f"-j {job}")
    assert charged == Fraction(3 * seconds, 3600)

    # This slurmdbd has none of the old runs.
    today = lab.run("date +%F").stdout.strip()
    assert report(lab, f"ledger audit --since {today}")["findings"] == []


@pytest.mark.parametrize("name", ["fft", "fir-2.1", "Sort_CL"])
def test_a_stored_image_loads(lab, name):
    (build,) = (build for build in ANSWERS["fpga list"]
                if (build["name"], build["interface_id"]) == (name, images.PAC_SHELL))
    shown = run_job(lab, f"-A astro --gres=fpga:1 --fpga-image={name}", "mortise fpga job --json")
    assert [card["afu_id"] for card in json.loads(shown.stdout)] == [build["afu_id"]]


def test_a_node_remembers_what_its_card_holds(lab):
    """The card reports one id for both builds, so only the spool can tell them apart."""
    lab.run(["mortise", "fpga", "add", "twin", put(lab, "twin.gbs", images.gbs(b"twin"))])
    run_job(lab, "-A astro --gres=fpga:1 --fpga-image=twin")
    memory = json.loads((RELEASED / "spool/card.json").read_text())
    memory["boot"] = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    memory["uid"] = lab.state.stat().st_uid
    (lab.state / "dev/pac1/spool/0000:11:00.0.json").write_text(json.dumps(memory))
    before = loads(lab)
    run_job(lab, "-A astro --gres=fpga:1 --fpga-image=fft")
    assert loads(lab) == before


def carried_site(carrier):
    return tomllib.loads("\n".join(re.findall(r"^#\| (.*)", carrier, re.MULTILINE)))


def test_every_tariff_is_still_a_site(folder):
    """The daemon reads an old one only when slurmdbd changes its record of an old run."""
    (folder / "etc").mkdir()
    (folder / "etc/gres.conf").write_text("NodeName=gpu1 Name=gpu Type=k40 File=/dev/nvidia[0-1]\n")
    (folder / "etc/slurm.conf").write_text("""ClusterName=lab
SelectType=select/cons_tres
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 RealMemory=16384
NodeName=gpu1 Gres=gpu:k40:2
NodeName=pac1
PartitionName=work Nodes=pac1 Default=YES DefaultTime=60
PartitionName=blocks Nodes=gpu1 DefaultTime=30
""")
    with closing(sqlite3.connect(shutil.copy(RELEASED / "state/daemon/ledger.db", folder))) as db:
        tariffs = [site for site, in db.execute("SELECT site FROM tariffs")]
    assert len(tariffs) == 2
    for tariff in tariffs:
        # A tariff has no need of a card's files, and render has.
        site = tariff.replace('"arria10",', '"arria10", files = ["/dev/dfl-port.0"],')
        (folder / "site.toml").write_text(site)
        mortise("render", "site.toml", "--conf", folder / "etc/slurm.conf", cwd=folder)
        assert_whole(carried_site((folder / "mortise.conf").read_text()), tomllib.loads(site))


def check_of(line):
    """By which render notices that a line of its own has been edited."""
    value = 2166136261
    for byte in line.encode():
        value = (value ^ byte) * 16777619 % 2**32
    return f"{(value ^ value >> 16) & 0xffff:04x}"


class Adopted:
    """The released cluster's files, as if it had been in `folder` and Mortise in BUILD."""

    def __init__(self, folder, stage):
        self.folder = folder
        self.etc = folder / "etc"
        self.etc.mkdir()
        for name, text in self.released(stage).items():
            (self.etc / name).write_text(text)
        (folder / "site.toml").write_text(self.moved((ADOPTED / "site.toml").read_text()))
        shutil.copy(ADOPTED / "whole.xml", folder)

    def moved(self, text):
        places = {"/opt/mortise": str(BUILD.resolve()), "/srv/lab": str(self.folder)}
        text = re.sub("|".join(places), lambda match: places[match[0]], text)
        return re.sub(r"(required .*) #mortise-added:\w+",
                      lambda match: f"{match[1]} #mortise-added:{check_of(match[1])}", text)

    def released(self, stage):
        return {file.name: self.moved(file.read_text()) for file in (ADOPTED / stage).iterdir()}

    def texts(self):
        return {file.name: file.read_text() for file in self.etc.iterdir()}

    def render(self, word):
        """Returns the diff."""
        return mortise("render", word, "--conf", self.etc / "slurm.conf", cwd=self.folder).stdout

    def apply(self, word):
        execute("patch -d / -p1", input=self.render(word), stdin=None)

    def written(self, name):
        return (self.folder / name).read_text()


def settings(text):
    return [setting for line in text.splitlines() if (setting := line.split("#")[0].strip())]


def test_every_key_of_the_site_file_means_what_it_did(folder):
    files = Adopted(folder, "stock")
    released = files.released("rendered")
    files.apply("site.toml")
    assert_whole(carried_site(files.written("mortise.conf")),
                 carried_site(released["mortise.conf"]))
    for name, text in files.texts().items():
        assert settings(text) == settings(released[name])


def test_the_site_file_can_ask_for_a_dry_run(folder):
    files = Adopted(folder, "stock")
    (folder / "site.toml").write_text(
        files.written("site.toml").replace("dry_run = false", "dry_run = true"))
    files.render("site.toml")
    assert carried_site(files.written("mortise.conf"))["dry_run"] is True


def test_rendering_again_adds_only_the_check_at_launch(folder):
    files = Adopted(folder, "rendered")
    assert files.render("site.toml") == ""
    for name, added in (("mortise.conf", ["PrEpPlugins=script,mortise"]), ("mortise-health", [])):
        assert settings(files.written(name)) == settings(files.texts()[name]) + added


def test_the_rendering_can_be_undone(folder):
    files = Adopted(folder, "rendered")
    files.apply("--remove")
    for name in ("mortise.conf", "mortise-health"):
        (files.etc / name).unlink()
    assert files.texts() == files.released("stock")


def test_mortise_conf_is_read_as_the_site(folder):
    files = Adopted(folder, "rendered")
    shutil.copytree(RELEASED / "state/etc/images", folder / "images")  # its `store`
    listed = mortise("fpga", "list", "--json",
                     env=clean_environment(SLURM_CONF=files.etc / "slurm.conf"))
    assert_whole(json.loads(listed.stdout), ANSWERS["fpga list"])
    mortise("render", files.etc / "mortise.conf", "--conf", files.etc / "slurm.conf", cwd=folder)
    assert_whole(carried_site(files.written("mortise.conf")),
                 carried_site(files.texts()["mortise.conf"]))
