"""mortise import."""

import shutil
import tomllib
from pathlib import Path

import pytest

from harness import EXAMPLES, mortise, running_cluster

pytestmark = pytest.mark.by_release
EXISTING = Path(__file__).with_name("existing")
NODE = "NodeName=n1 Sockets=2 CoresPerSocket=4 RealMemory=8000"


def imported(*arguments, **options):
    return tomllib.loads(mortise("import", *arguments, **options).stdout)


def columns(tables, *keys):
    return [tuple(table.get(key) for key in keys) for table in tables]


def test_nodes_with_includes_defaults_and_any_letter_case():
    site = imported(EXISTING / "slurm.conf")
    assert site["name"] == "orion"
    assert columns(site["nodes"], "names", "sockets", "cores_per_socket", "threads_per_core",
                   "memory", "properties") == [
        ("cn[01-03,07]", 2, 8, 1, "64000MiB", ["ib", "skylake"]),
        ("big1", 2, 8, 2, "1TiB", ["bigmem"]), ("gpu[1-2]", 2, 8, 1, "64000MiB", None),
        ("amd1", 2, 8, 1, "64000MiB", None), ("old[1-2]", 4, 1, 1, "4GiB", None)]
    assert columns(site["nodes"][2]["gpus"], "type", "socket", "file") == [
        ("v100", 0, "/dev/nvidia0"), ("v100", 0, "/dev/nvidia1"), ("v100", 1, "/dev/nvidia2"),
        ("a100", 1, "/dev/nvidia10")]
    assert columns(site["nodes"][3]["gpus"], "vendor", "socket") == [("amd", 0), ("amd", 1)]


def test_queues_with_node_sets_and_the_default_first():
    assert columns(imported(EXISTING / "slurm.conf")["queues"], "name", "nodes", "share",
                   "default_walltime", "max_walltime") == [
        ("Batch", "cn[01-03,07],big1", "cores", None, "2-00:00:00"),
        ("gpu", "gpu[1-2],amd1", "cores", "0:30:00", "12:00:00"),
        ("whole", "old[1-2]", "nodes", None, None), ("debug", "cn01", "nodes", None, "0:15:00")]


def test_what_it_cannot_express_is_listed_with_its_file_and_line():
    remarks = mortise("import", "slurm.conf", cwd=EXISTING).stderr
    left_out, doubts = remarks.split("please check")
    for remark in ("slurm.conf:4: SelectType", "slurm.conf:12: State", "slurm.conf:13: AllowGroups",
                   "slurm.conf:18: the partition retired",
                   "Orion-nodes.conf:2: Weight", 'Orion-nodes.conf:4: the property "c++"',
                   'Orion-nodes.conf:5: the GRES "mps"', "gres.conf:3: Links",
                   "gres.conf:5: AutoDetect"):
        assert remark in left_out
    assert "secret" not in remarks
    assert [line.split(": ")[0].strip() for line in doubts.splitlines()[1:]] == [
        "Orion-nodes.conf:6", "Orion-nodes.conf:8"]


def test_files_from_windows_read_the_same(folder):
    shutil.copytree(EXISTING, folder, dirs_exist_ok=True)
    for file in folder.glob("*.conf"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b" \r\n"))
    assert imported(folder / "slurm.conf") == imported(EXISTING / "slurm.conf")


@pytest.mark.parametrize("text, cause", [
    ("Include slurm.conf", "includes itself"), ("\nInclude none.conf", "slurm.conf:2: Include"),
    (f"{NODE}\n{NODE}", "slurm.conf:2: node n1 is declared twice"),
    (f"{NODE}\nPartitionName=p Nodes=n2", 'did you mean "n1"'),
    (f"{NODE}\nPartitionName=p Nodes=n1 MaxTime=soon", '"soon" is not a time'),
    (f"{NODE} Gres=gpu:99999999999", "more than the limit"), (f"{NODE} Sockets=two", '"two"'),
    ("NodeName=n[1-99999999]", "more hosts than the limit"), ("n1 np=4", "is not KEY=VALUE"),
    (f'{NODE} Features="a', "never closed"), ("", "no NodeName line"),
    pytest.param("ClusterName=a\nInclude " + "%c" * 100000, "longer than the limit", id="include"),
    pytest.param("NodeName=n[1-65536]" + "\nPartitionName=p Nodes=ALL" * 31, "together list more",
                 id="partitions")])
def test_bad_input_is_refused_with_its_place(folder, text, cause):
    (folder / "slurm.conf").write_text(text)
    result = mortise("import", folder / "slurm.conf", check=False)
    assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr


def test_a_torque_nodes_file_becomes_a_cluster_that_takes_its_scripts(folder):
    (folder / "nodes").write_text("# name\nn[1-2] np=4 fast\nn3:ts NP = 4 fast  # spare\n\n"
                                  "g1 np=8 gpus=2 mics=1 fast cuda\n")
    result = mortise("import", "--torque", "nodes", cwd=folder)
    assert columns(tomllib.loads(result.stdout)["nodes"], "names", "cores_per_socket") == [
        ("n[1-3]", 4), ("g1", 8)]
    assert "nodes:5: mics" in result.stderr and "are guesses" in result.stderr
    with running_cluster(result.stdout) as cluster:
        (cluster.folder / "job.sh").write_text("sleep 1000\n")
        job = cluster.run("qsub -l nodes=1:cuda:ppn=8:gpus=2 job.sh").stdout.split(".")[0]
        assert cluster.wait_for(int(job), "RUNNING").holdings["g1"].gpus == {0, 1}


QMGR = """$ qmgr -c "print server"
#
# Create resources and set their properties.
#
""" + "".join(f"create resource {name}\nset resource {name} type = {kind}\n" for name, kind in (
    ("Qlist", "string_array"), ("gpu_model", "string"), ("bigmem", "boolean"), ("matlab", "long"),
    ("storage", "string"), ("ngpus", "long"))) + """create queue submit
set queue submit queue_type = Route
set queue submit route_destinations = cpu
set queue submit route_destinations += gpu
create queue gpu
set queue gpu queue_type = Execution
set queue gpu resources_max.walltime = 00:30:00
set queue gpu default_chunk.Qlist = cuda
create queue cpu
set queue cpu queue_type = Execution
set queue cpu max_run = [u:PBS_GENERIC=4]
create queue own
set queue own queue_type = Execution
set server default_queue = submit
set server resources_default.walltime = 01:00:00
set server resources_available.matlab = 5
"""


def vnode(name, queue="", **offered):
    lines = [f"resources_available.{key} = {value}" for key, value in offered.items()]
    lines += [f"queue = {queue}"] * bool(queue)
    return "\n     ".join([name, "state = free", *lines]) + "\n\n"


PBSNODES = (vnode("c1", ncpus=4, mem="8388608kb", bigmem="True")
            + vnode("c2.example.org", "own", ncpus=4, mem="8gb", bigmem="False")
            + vnode("g1", host="g1", ncpus=0, mem="0kb", Qlist="cuda,vis", gpu_model="A100")
            + "".join(vnode(f"g1[{at}]", host="g1", ncpus=2, mem="4gb", ngpus=1) for at in (0, 1)))


def test_a_pbs_pro_server_becomes_a_cluster_that_takes_its_scripts(folder):
    (folder / "server").write_text(QMGR)
    (folder / "nodes").write_text(PBSNODES)
    result = mortise("import", "--pbs", "server", "nodes", cwd=folder)
    site = tomllib.loads(result.stdout)
    assert columns(site["nodes"], "names", "sockets", "cores_per_socket", "memory") == [
        ("c1", 1, 4, "8GiB"), ("c2", 1, 4, "8GiB"), ("g1", 2, 2, "8GiB")]
    assert columns(site["queues"], "name", "nodes", "default_walltime") == [
        ("cpu", "c1,g1", "1:00:00"), ("gpu", "g1", "0:30:00"), ("own", "c2", "1:00:00")]
    assert site["pbs"] == {"dialect": "pro", "spread_ncpus": False, "resources": {
        "qlist": "feature", "gpu_model": "gpu_type", "bigmem": "feature", "matlab": "license",
        "storage": "ignore"}}
    for note in ("the routing queue submit", "max_run", "Licenses=matlab:5"):
        assert note in result.stderr

    (folder / "both").write_text("\ufeff" + (PBSNODES + QMGR).replace("\n", "\r\n"))
    assert imported("--pbs", "both", cwd=folder) == site
    assert "pbsnodes -av" in mortise("import", "--pbs", "server", cwd=folder, check=False).stderr
    (folder / "nodes").write_text(vnode("c1", ncpus=4, mem="lots"))
    assert "nodes:4: " in mortise("import", "--pbs", "nodes", cwd=folder, check=False).stderr

    with running_cluster(result.stdout) as cluster:
        (cluster.folder / "job.sh").write_text("sleep 1000\n")
        for chunk, node in (("ngpus=2:gpu_model=a100", "g1"), ("bigmem=true", "c1")):
            job = cluster.run(f"qsub -l select=1:{chunk} -l storage=x job.sh").stdout.split(".")[0]
            assert list(cluster.wait_for(int(job), "RUNNING").holdings) == [node]


def test_the_live_controller_and_its_files_give_the_site_that_runs():
    with running_cluster(EXAMPLES / "budgets.toml") as cluster:
        def shape(site):
            nodes = {group["names"]: (group["cores_per_socket"], group["memory"],
                                      columns(group.get("gpus", []), "type", "vendor", "socket"),
                                      columns(group.get("fpgas", []), "type", "socket"))
                     for group in site["nodes"] if group["names"] != "gpu[1-2]"}
            return nodes, site["queues"]

        running = tomllib.loads((cluster.state / "etc" / "mortise.toml").read_text())
        gpus = columns(running["nodes"][1]["gpus"], "type", "vendor", "socket")
        for source in ([], ["--live"]):
            site = imported(*source, env=cluster.env)
            with_gpus = [group for group in site["nodes"] if "gpus" in group]
            assert all(columns(group["gpus"], "type", "vendor", "socket") == gpus
                       for group in with_gpus) and with_gpus
            site["nodes"] = [group for group in site["nodes"] if "gpus" not in group]
            assert shape(site) == shape(running)
