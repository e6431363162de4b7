"""mortise render, on files alone."""

import shutil
from pathlib import Path

import pytest

from harness import BUILD, execute, mortise

pytestmark = pytest.mark.by_release
EXISTING = Path(__file__).with_name("existing")
NODES = "NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8000 Gres=gpu:k40:2\n"
QUEUE = "PartitionName=gpu Nodes=n[1-2] Default=YES\n"
PLAIN = "ClusterName=lab\nSelectType=select/cons_tres\nGresTypes=gpu\n" + NODES + QUEUE
BLOCKS = ('share = "cores"', 'share = "blocks"')


class Files:
    """A cluster's /etc/slurm, and a site file beside that folder."""

    def __init__(self, folder, conf=PLAIN, **others):
        self.folder = folder
        self.etc = folder / "etc"
        self.etc.mkdir(exist_ok=True)
        texts = {"slurm": conf, "gres": "Name=gpu Type=k40 File=/dev/nvidia[0-1]\n", **others}
        for name, text in texts.items() if conf else ():
            (self.etc / f"{name}.conf").write_text(text, newline="")
        self.site = folder / "site.toml"
        self.site.write_text(mortise("import", self.etc / "slurm.conf").stdout)

    def texts(self):
        return {file.name: file.read_bytes().decode() for file in self.etc.iterdir()}

    def edit(self, old, new, file=None):
        file = file or self.site
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def render(self, *words, **options):
        return mortise("render", *(words or [self.site]), "--conf", self.etc / "slurm.conf",
                       cwd=self.folder, **options)

    def refusal(self):
        result = self.render(check=False)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    def apply(self, *words):
        before = self.texts()
        diff = self.folder / "diff"
        execute([
            "sh", "-c", '"$@" > diff', "sh", BUILD / "bin/mortise", "render",
            *(words or [self.site]), "--conf", self.etc / "slurm.conf"
        ], cwd=self.folder)
        assert self.texts() == before
        execute(["patch", "--binary", "-d", "/", "-p1", "-i", diff])
        if words:
            (self.etc / "mortise.conf").unlink()
        else:
            shutil.copy(self.folder / "mortise.conf", self.etc)
        return self.texts()


def active(text):
    return [line.split("#")[0].strip() for line in text.splitlines() if line.split("#")[0].strip()]


def test_a_site_without_features_needs_only_the_include(folder):
    after = Files(folder).apply()
    assert active(after["slurm.conf"]) == [*active(PLAIN), "Include mortise.conf"]
    assert active(after["mortise.conf"]) == [] and "plugstack.conf" not in after


def test_blocks(folder):
    files = Files(folder, PLAIN + "JobSubmitPlugins=lua\n", plugstack="optional x11.so\n")
    files.edit(*BLOCKS)
    after = files.apply()
    assert active(after["slurm.conf"])[-3:] == [
        QUEUE.strip() + " SelectTypeParameters=CR_Socket_Memory", "JobSubmitPlugins=lua,mortise",
        "Include mortise.conf"
    ]
    assert [line.split("=")[0]
            for line in active(after["mortise.conf"])] == ["PluginDir", "CliFilterPlugins"]
    assert active(after["gres.conf"]) == [
        "NodeName=n[1-2] Name=gpu Type=k40 File=/dev/nvidia0 Cores=0-3",
        "NodeName=n[1-2] Name=gpu Type=k40 File=/dev/nvidia1 Cores=4-7"]
    assert active(after["plugstack.conf"]) == [
        "optional x11.so", f"required {BUILD}/lib/mortise/spank_mortise.so"
    ]


def test_a_second_render_changes_nothing_and_a_new_price_needs_no_restart(folder):
    files = Files(folder, PLAIN + "AccountingStorageType=accounting_storage/slurmdbd\n")
    files.edit('share = "cores"', "keep = { cores = 1 }\n[pools.gpu]")
    files.apply()
    again = files.render()
    assert again.stdout == "" and "all of this already" in again.stderr
    files.edit("[pools.gpu]", "[pools.gpu]\nrate = 2")
    assert "no daemon needs a restart" in files.render().stderr
    files.edit("cores = 1", "cores = 2")
    assert "Gres=gpu:k40:2,keep_mem:4000," in "".join(active(files.apply()["slurm.conf"])).replace(
        "keep_core:4999,", "")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_removal_gives_back_the_files_to_the_letter(folder, line_end):
    (folder / "etc").mkdir()
    for file in EXISTING.iterdir():
        (folder / "etc" / file.name).write_text(file.read_text(), newline=line_end)
    files = Files(folder, None)
    before = files.texts()
    files.edit('nodes = "gpu[1-2],amd1"', 'nodes = "gpu[1-2],amd1"\nkeep = { cores = 1 }')
    assert sum(text != before.get(name) for name, text in files.apply().items()) >= 4
    assert files.apply("--remove") == before


def test_removal_keeps_later_edits(folder):
    files = Files(folder)
    files.edit(*BLOCKS)
    files.apply()
    files.edit("Default=YES", "Default=YES AllowGroups=lab", files.etc / "slurm.conf")
    assert files.apply("--remove")["slurm.conf"] == PLAIN.replace("=YES", "=YES AllowGroups=lab")


def test_a_line_of_several_nodes_is_split_with_its_addresses(folder):
    files = Files(
        folder,
        PLAIN.replace("n[1-2] Sockets", "n[1-2] NodeAddr=10.0.0.[8-9] Port=7001-7002 Sockets"))
    files.edit("gpus = [",
               'fpgas = [{ type = "u280", socket = 1, files = "/dev/dri/renderD128" }]\ngpus = [')
    after = files.apply()
    assert active(after["slurm.conf"])[4] == (
        "NodeName=n2 NodeAddr=10.0.0.9 Port=7002 Sockets=2 CoresPerSocket=4 RealMemory=8000 "
        "Gres=gpu:k40:2,fpga:u280:1 Features=mortise_n2")
    assert str(files.etc / "slurm.conf") in (folder / "mortise-health").read_text()
    files.edit("Port=7002", "Port=7003", files.etc / "slurm.conf")
    assert "slurm.conf:6: this line was written by `mortise render`" in files.refusal()


def test_an_include_by_hand_is_not_mistaken_for_the_sites_own_settings(folder):
    files = Files(folder)
    files.edit(*BLOCKS)
    files.apply()
    conf = files.etc / "slurm.conf"
    conf.write_text("\n".join(active(conf.read_text())) + "\n")
    after = files.apply()
    assert after["slurm.conf"].count("Include") == 1 and "PluginDir" in after["mortise.conf"]
    assert "take those out by hand" in files.render("--remove").stderr


def test_a_dry_run_leaves_selection_alone(folder):
    files = Files(folder, PLAIN.replace("cons_tres", "linear"))
    files.edit('share = "nodes"', 'share = "blocks"')
    assert "Empty the queue first" in files.render().stderr
    files.edit('name = "lab"', "dry_run = true")
    assert "Select" not in "".join(line for line in files.render().stdout.splitlines()
                                   if line.startswith("+"))


def test_plugstack_conf_holds_no_copy_of_what_cgroup_conf_says(folder):
    files = Files(folder, PLAIN + "TaskPlugin=task/cgroup\n", cgroup="ConstrainDevices=yes\n")
    files.edit(*BLOCKS)
    assert active(files.apply()["plugstack.conf"])[0].endswith("/spank_mortise.so")


@pytest.mark.parametrize("old, new, message", [
    ("CoresPerSocket=4", "CoresPerSocket=6", "n[1-2]: the site has 2 sockets of 4 cores"),
    ("k40:2", "k40:1", "the site has gpu:k40:2, but Slurm has gpu:k40:1"),
    ("RealMemory=8000", "RealMemory=8000 MemSpecLimit=500", "Slurm has 7500MiB for jobs"),
    ("RealMemory=8000", "RealMemory=8000 CoreSpecCount=1", "CoreSpecCount"),
    ("Nodes=n[1-2]", "Nodes=n1", "queue gpu has n[1-2] in the site, but n1 in Slurm"),
    (QUEUE, QUEUE + "PartitionName=debug Nodes=n2\n",
     "debug is not in the site, so its jobs would break"),
])
def test_a_site_that_is_not_this_cluster_is_refused(folder, old, new, message):
    files = Files(folder)
    files.edit(*BLOCKS)
    files.edit(old, new, files.etc / "slurm.conf")
    assert message in files.refusal() and not (folder / "mortise.conf").exists()


def test_it_overwrites_no_file_but_its_own(folder):
    files = Files(folder)
    (folder / "mortise.conf").write_text("mine")
    assert "was not written by render" in files.refusal()
    assert (folder / "mortise.conf").read_text() == "mine"


def test_going_back_to_a_dry_run_keeps_the_selector_and_removal_warns(folder):
    files = Files(folder, PLAIN.replace("cons_tres", "linear"))
    files.edit('share = "nodes"', 'share = "blocks"')
    files.apply()
    files.edit('name = "lab"', "dry_run = true")
    assert "jobs are kept" in files.render().stderr
    assert "SelectType=select/cons_tres" in active(files.apply()["slurm.conf"])
    notes = files.render("--remove").stderr
    assert "Empty the queue first" in notes and "jobs are kept" not in notes


def test_a_queue_that_borrows_is_told_what_slurm_needs_for_it(folder):
    files = Files(folder, PLAIN + "PartitionName=low Nodes=n1 PriorityTier=0\n"
                  "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n")
    assert "NoReserve" not in files.render().stderr
    files.edit('name = "low"', 'name = "low"\nborrow = true')
    notes = files.render().stderr
    assert "partition low a QOS with Flags=NoReserve" in notes and "youngest_first" in notes
    files.edit("PreemptMode", "SchedulerParameters=preempt_youngest_first\nPreemptMode",
               files.etc / "slurm.conf")
    assert "youngest_first" not in files.render().stderr


def test_detected_gpus_get_no_cores(folder):
    gres = "AutoDetect=nvml\nName=gpu Type=k40 File=/dev/nvidia[0-1]\n"
    files = Files(folder, gres=gres)
    files.edit(*BLOCKS)
    assert files.apply()["gres.conf"] == gres


def test_a_line_of_gres_conf_without_a_file(folder):
    files = Files(folder, gres="Name=gpu Type=k40 File=/dev/nvidia[0-1]\n")
    files.edit(*BLOCKS)
    (files.etc / "gres.conf").write_text(files.texts()["gres.conf"] + "Name=gpu File=\n")
    assert files.apply()["gres.conf"].endswith("Name=gpu File=\n")


def test_a_partition_does_not_inherit_its_selection(folder):
    files = Files(folder, "PartitionName=DEFAULT SelectTypeParameters=CR_Socket_Memory\n" + PLAIN)
    files.edit(*BLOCKS)
    assert "YES SelectTypeParameters=CR_Socket_Memory" in files.apply()["slurm.conf"]


def test_removal_needs_no_mortise_conf_and_render_never_writes_the_one_in_force(folder):
    files = Files(folder)
    files.apply()
    assert "in force at once" in files.render(files.site, "--out", files.etc, check=False).stderr
    (files.etc / "mortise.conf").unlink()
    assert "-Include mortise.conf" in files.render("--remove").stdout


def test_with_only_policy_a_new_node_is_one_edit_and_a_render(folder):
    files = Files(folder)
    files.edit('share = "cores"', "keep = { cores = 1 }")
    whole = files.apply()
    files.site.write_text('[[queues]]\nname = "gpu"\nkeep = { cores = 1 }\n')
    assert files.apply() == whole
    assert "the sockets of gpu:k40:2 are a guess" in files.render().stderr
    files.edit("n[1-2]", "n[1-3]", files.etc / "slurm.conf")
    after = files.apply()
    assert '#| nodes = "n[1-3]"' in after["mortise.conf"] and "format 1" in after["mortise.conf"]
    assert active(after["gres.conf"])[0].startswith("NodeName=n[1-3] ")
    assert files.render().stdout == ""
