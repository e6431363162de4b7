"""Which GPUs a job sees, on nodes whose gres.conf is as a site would write it."""

import contextlib
import re
import shutil

import pytest

from harness import BUILD, running_cluster, slurm_release, wait_until

pytestmark = pytest.mark.by_release
SHOW = "sh -c 'env | grep -E \"^(CUDA_VISIBLE|ROCR_|HIP_|ZE_|GPU_DEVICE)\" | sort | xargs'"
CUDA = "sh -c 'echo ${CUDA_VISIBLE_DEVICES-unset}'"
BLOCKS = 'share = "blocks"'
INTERLEAVED = [("v100", 0), ("a100", 0), ("v100", 1), ("a100", 1)]


def site(gpus, queue=BLOCKS, top=""):
    """Each GPU is a type, a socket, and perhaps a vendor."""
    entries = ", ".join(f'{{ type = "{kind}", socket = {socket}, '
                        f'vendor = "{vendor[0] if vendor else "nvidia"}" }}'
                        for kind, socket, *vendor in gpus)
    return (f'{top}\n[[nodes]]\nnames = "n"\nsockets = 2\ncores_per_socket = 8\nmemory = "64G"\n'
            f'gpus = [{entries}]\n[[queues]]\nname = "batch"\n{queue}\n')


@contextlib.contextmanager
def node(text):
    """A cluster whose node has the files /dev/nvidia0 to 3 below `cluster.folder`."""
    with running_cluster(text) as cluster:
        (cluster.folder / "dev").mkdir()
        for number in range(4):
            (cluster.folder / f"dev/nvidia{number}").symlink_to("/dev/null")
        yield cluster


def restart(cluster, **files):
    """With these in place of NAME.conf. The supervisor writes them only when it starts."""
    for name, text in files.items():
        (cluster.state / f"etc/{name}.conf").write_text(
            text.replace("/dev/nvidia", f"{cluster.folder}/dev/nvidia"))
    cluster.end("slurmd-n")
    cluster.reconfigure()
    wait_until(lambda: cluster.lines("sinfo -h -o %T") == ["idle"],
               lambda: cluster.run("scontrol show node").stdout)


def name_files(cluster, *minors):
    """Gives the site's GPUs their files, as `mortise discover` would."""
    file, left = cluster.state / "etc/mortise.toml", list(minors)
    file.write_text(re.sub(r"socket = \d(?= })",
                           lambda found: f'{found[0]}, file = "{cluster.folder}/dev/nvidia'
                                         f'{left.pop(0)}"', file.read_text()))
    assert not left


def detect(cluster, minors):
    """In PCI order, which Slurm reads from the links."""
    restart(cluster, gres="AutoDetect=nvml\n", fake_gpus="".join(
        f"{kind}|16|{8 * socket}-{8 * socket + 7}|"
        f"{','.join('-1' if other == at else '0' for other in range(4))}|"
        f"/dev/nvidia{minors[at]}|(null)|nvidia_gpu_env\n"
        for at, (kind, socket) in enumerate(INTERLEAVED)))


@pytest.mark.parametrize("top", ["", "dry_run = true"])
@pytest.mark.parametrize("minors", [(0, 1, 2, 3), (2, 3, 0, 1)])
def test_under_autodetect_a_job_gets_the_gpu_that_stock_slurm_gives(top, minors):
    with node(site(INTERLEAVED, "keep = { cores = 1 }", top)) as cluster:
        name_files(cluster, 0, 1, 2, 3)
        detect(cluster, minors)
        assert cluster.lines(f"srun --gres=gpu:a100:1 {CUDA}") == ["1"]
        assert cluster.output_of("--gres=gpu:v100:2", f"{CUDA}; srun {CUDA}") == "0,2\n0,2\n"


def test_a_dry_run_sets_no_variable():
    with running_cluster(site(INTERLEAVED, top="dry_run = true")) as cluster:
        show = "sh -c 'echo $SLURM_STEP_GPUS/${CUDA_VISIBLE_DEVICES-unset}/$CUDA_DEVICE_ORDER'"
        assert cluster.lines(f"srun --gres=gpu:a100:2 {show}") == ["2,3/2,3/"]
        assert cluster.lines(f"srun {show}") == ["/unset/"]


def test_a_block_gets_its_own_gpus_where_files_are_not_in_pci_order():
    with node(site([("k40", 0), ("k40", 0), ("k40", 1), ("k40", 1)])) as cluster:
        name_files(cluster, 2, 3, 0, 1)
        restart(cluster, gres="Name=gpu Type=k40 File=/dev/nvidia[0-1] Cores=8-15\n"
                              "Name=gpu Type=k40 File=/dev/nvidia[2-3] Cores=0-7\n")
        seen = {}
        for job in [cluster.start("--gpus=2") for _ in range(2)]:
            seen[min(job.holdings["n"].cpus) // 8] = cluster.lines(
                f"srun --jobid={job.id} -n1 --gpus=2 {CUDA}")
        assert seen == {0: ["0,1"], 1: ["2,3"]}


def test_each_job_gets_a_whole_intel_card():
    with running_cluster(site([("max", 0, "intel"), ("max", 1, "intel")])) as cluster:
        tiles = {"ZE_FLAT_DEVICE_HIERARCHY": "FLAT"}
        assert cluster.lines(f"srun -n2 --gpus-per-task=1 {SHOW}", extra_env=tiles) == [
            f"ZE_AFFINITY_MASK={card} ZE_ENABLE_PCI_ID_DEVICE_ORDER=1 "
            "ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE" for card in (0, 1)]


def test_an_amd_job_beside_nvidia_gpus_sees_its_own_through_hip():
    with running_cluster(site([("k40", 0), ("mi100", 0, "amd"), ("mi250", 1, "amd")])) as cluster:
        assert cluster.output_of("--gpus=mi250:1", f"{SHOW}; srun {SHOW}") == 2 * (
            "CUDA_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=1\n")
        assert cluster.lines(f"srun --gpus=k40:1 {SHOW}") == [
            "CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES="]


def test_beside_kept_cores_a_job_or_step_without_gpus_sees_none():
    with running_cluster(site([("k40", 0), ("k40", 1)], "keep = { cores = 1 }")) as cluster:
        inherited = {"CUDA_VISIBLE_DEVICES": "0,1"}
        assert cluster.output_of("", f"{CUDA}; srun {CUDA}", extra_env=inherited) == "\n\n"
        assert cluster.lines(f"srun {CUDA}") == [""]
        assert cluster.output_of("--gpus=2", f"{CUDA}; srun --gres=none {CUDA}") == "0,1\n\n"


@pytest.mark.parametrize("queue", [BLOCKS, "keep = { cores = 1 }"])
def test_tasks_that_are_not_bound_see_all_of_their_jobs_gpus(queue):
    with running_cluster(site([("k40", 0), ("k40", 0), ("k40", 1), ("k40", 1)], queue)) as cluster:
        launch = "srun -n{} --gpus-per-task=1 --gpu-bind=none "
        assert cluster.lines(launch.format(4) + CUDA) == 4 * ["0,1,2,3"]
        other = cluster.start("--gpus=2").holdings["n"].gpus
        assert cluster.lines(launch.format(2) + CUDA) == 2 * [
            ",".join(str(index) for index in range(4) if index not in other)]


def test_a_job_keeps_its_gpus_where_slurm_sets_no_variable():
    with node(site([("k40", 0)])) as cluster:
        restart(cluster, gres="Name=gpu Type=k40 File=/dev/nvidia0 Cores=0-7 Flags=no_gpu_env\n")
        assert cluster.lines(f"srun --gpus=1 {CUDA}") == ["unset"]
        assert cluster.lines(f"srun {CUDA}") == [""]


@pytest.mark.skipif(slurm_release() >= (24, 11), reason="Slurm refuses such cores from 24.11")
def test_a_block_is_whole_where_its_gpus_have_only_some_of_its_cores():
    with node(site([("k40", 0), ("k40", 0), ("k40", 1), ("k40", 1)])) as cluster:
        restart(cluster, gres="".join(
            f"Name=gpu Type=k40 File=/dev/nvidia{minor} Cores={4 * minor}-{4 * minor + 3}\n"
            for minor in range(4)))
        assert len(cluster.lines(f"srun --gpus=1 -n8 {CUDA}")) == 8
        for job in [cluster.start(options) for options in ("--gpus=1", "--gpus=2 -c8")]:
            holding = job.holdings["n"]
            (socket,) = {gpu // 2 for gpu in holding.gpus}
            assert holding.cpus == set(range(8 * socket, 8 * socket + 8))


@pytest.mark.parametrize("argument, confined, expected", [("", "yes", "0,1"),
                                                          (" devices=confined", "yes", "0,1"),
                                                          (" devices=confined", "no", "1,3")])
def test_a_change_of_constrain_devices_is_followed(argument, confined, expected):
    with running_cluster(site(INTERLEAVED)) as cluster:
        shutil.copy(BUILD / "tests/cluster/cgroup_stub.so", cluster.state / "lib")
        etc = cluster.state / "etc"
        restart(cluster, cgroup=f"CgroupPlugin=cgroup/stub\nConstrainDevices={confined}\n",
                unpinned=(etc / "unpinned.conf").read_text() + "TaskPlugin=task/cgroup\n",
                plugstack=(etc / "plugstack.conf").read_text().replace(
                    "spank_mortise.so", "spank_mortise.so" + argument))
        assert cluster.lines(f"srun --gpus=a100:2 {CUDA}") == [expected]
