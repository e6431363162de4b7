"""--fpga-image: what is loaded, where, how often, and what happens when it goes wrong."""

import random

import pytest

import images
from cards import (as_second_user, cards, drains, loaded_id, loads, needs_root, put, run_job, store,
                   tool_calls)
from harness import EXAMPLES, running_cluster, shared_data, wait_until

FPGA = EXAMPLES / "fpga.toml"
PAC = "--gres=fpga:arria10:1"
SITE = f"""
[[nodes]]
names = "pac[1-2]"
sockets = 2
cores_per_socket = 6
memory = "8G"
fpgas = [{{ type = "arria10", socket = 0, count = 2, interface_id = "{images.PAC_SHELL}" }}]

[[nodes]]
names = "old"
sockets = 1
cores_per_socket = 4
memory = "8G"
properties = ["aged"]
fpgas = [{{ type = "arria10", interface_id = "{images.OTHER_SHELL}" }}]

[[nodes]]
names = "alveo"
sockets = 1
cores_per_socket = 4
memory = "8G"
fpgas = [{{ type = "u280" }}]

[fpga]
user_images = true
"""


def unique(cluster, request, **parts):
    """An image that no card has seen."""
    return put(cluster, "own.gbs", images.gbs(request.node.name.encode(), **parts))


def test_real_headers_on_the_example_site():
    good, wrong = (shared_data(f"fpga/nlb{n}-header.gbs") for n in (0, 3))
    with running_cluster(FPGA) as cluster:
        shown = run_job(cluster, f"--gres=fpga:1 --fpga-image={good}", "printenv SLURMD_NODENAME")
        assert loaded_id(cluster, shown.stdout.strip(), "0000:11:00.0") == images.AFU
        refusal = cluster.refusal(f"--gres=fpga:1 --fpga-image={wrong}")
        assert all(part in refusal for part in (wrong.name, images.OTHER_SHELL, images.PAC_SHELL))
        for length in (10, 200, 425):
            cut = put(cluster, "cut.gbs", good.read_bytes()[:length])
            refusal = cluster.refusal(f"--gres=fpga:1 --fpga-image={cut}")
            assert '"cut.gbs"' in refusal and "cut short" in refusal
        assert (loads(cluster), drains(cluster)) == (1, {})


@pytest.mark.parametrize("queued_at_once", [False, True])
def test_100_jobs_with_two_images_need_few_loads(queued_at_once):
    # The two builds share an AFU id, so only their content tells them apart.
    rng = random.Random(1)
    with running_cluster(FPGA) as cluster:
        for name in "ab":
            store(cluster, name, images.gbs(name.encode()))
        for _ in range(100):
            options = f"{PAC} --fpga-image={rng.choice('ab')}"
            if queued_at_once:
                cluster.submit(f"{options} --dependency=singleton -J chain", "true")
            else:
                cluster.run(f"srun {options} true")
        states = {}  # Slurm forgets a job five minutes after its end

        def have_ended():
            states.update(line.split() for line in cluster.lines("squeue -h -t all -o '%i %T'"))
            return not {"PENDING", "RUNNING", "COMPLETING"} & set(states.values())
        wait_until(have_ended, "the chain has not ended", 600)
        assert list(states.values()) == 100 * ["COMPLETED"]
        assert 2 <= loads(cluster) <= 10
        print("loads:", loads(cluster))


def test_a_job_prefers_a_loaded_node_then_a_blank_one_then_the_least_recently_used():
    with running_cluster(FPGA) as cluster:
        def node_for(name, options=""):
            file = put(cluster, f"{name}.gbs", images.gbs(name.encode()))
            return run_job(cluster, f"{PAC} --fpga-image={file} {options}",
                           "printenv SLURMD_NODENAME").stdout.strip()
        assert [node_for("a", "-w pac2"), node_for("a"), node_for("b"), node_for("b"),
                node_for("c")] == ["pac2", "pac2", "pac1", "pac1", "pac2"]
        assert loads(cluster) == 3
        cluster.allocate("-w pac2 --gres=fpga:2")
        assert cluster.lines(f"srun {PAC} --fpga-image=c.gbs printenv SLURMD_NODENAME") == ["pac1"]


def test_one_name_covers_several_shells_and_each_job_goes_where_it_fits(cluster):
    cluster.run(["mortise", "fpga", "add", "fft", put(cluster, "old.gbs", images.gbs(
        shell=images.OTHER_SHELL))])
    where = "printenv SLURMD_NODENAME"
    assert run_job(cluster, "--gres=fpga:1 --fpga-image=fft", where).stdout == "old\n"
    assert images.PAC_SHELL in cluster.refusal("-w pac1 --gres=fpga:1 --fpga-image=fft")

    cluster.run(["mortise", "fpga", "add", "fft", put(cluster, "new.gbs", images.gbs())])
    cluster.run(["mortise", "fpga", "add", "fft", put(cluster, "amd.xclbin", images.xclbin())])
    run_job(cluster, "-N4 --gres=fpga:1 --fpga-image=fft")
    assert {node for (node, _), card in cards(cluster).items() if card["image"] == "fft"} == {
        "pac1", "pac2", "old", "alveo"}
    # The preference for a loaded node neither overrides a constraint nor rejects a larger job.
    assert run_job(cluster, "--gres=fpga:1 --fpga-image=fft -C aged", where).stdout == "old\n"
    assert run_job(cluster, "--gres=fpga:2 -c10 --fpga-image=fft", where).stdout.startswith("pac")


@pytest.mark.parametrize("node, content, call", [
    ("pac1", images.gbs(images.signed(b"bits" * 32)), "fpgaconf -S 0x0000 -B 0x11 -D 0x00 -F 0x0 "),
    ("pac1", images.aocx(images.gbs(b"opencl")), "fpgaconf "),
    ("old", images.aocx(images.gbs(b"opencl", images.OTHER_SHELL)), "fpgaconf "),
    ("alveo", images.xclbin("cd" * 16), "xbutil program -d 0000:11:00.1 -u "),
], ids=["signed", "aocx-among-cards", "aocx", "xclbin"])
def test_each_format_is_loaded_once_by_its_vendors_tool(cluster, node, content, call):
    before = len(tool_calls(cluster, call))
    for _ in range(2):
        run_job(cluster, f"-w {node} --gres=fpga:1 --fpga-image=./{put(cluster, 'image', content)}")
    assert len(tool_calls(cluster, call)) == before + 1
    assert list(cluster.state.glob("dev/*/spool/.staged*")) == []


@pytest.mark.parametrize("launch", ["sbatch", "salloc"])
def test_a_job_loads_once_for_all_its_steps(cluster, request, launch):
    options = f"-w pac1 --gres=fpga:2 --fpga-image={unique(cluster, request)}"
    steps = "srun /bin/true && rm own.gbs && cd / && srun /bin/true && sbatch -H --wrap true"
    before = loads(cluster)
    if launch == "sbatch":
        cluster.output_of(f"{options} --export=NONE", steps)
    else:
        cluster.run(f"salloc {options} sh -c '{steps}'")
    assert loads(cluster) == before + 2


def test_what_was_loaded_is_forgotten_when_anything_else_may_have_programmed(cluster, request):
    file = unique(cluster, request, shell=images.OTHER_SHELL)
    options = f"-w old --gres=fpga:1 --fpga-image={file}"
    foreign = put(cluster, "foreign.gbs", images.gbs(afu="12" * 16))
    by_hand = f"{cluster.state}/dev/old/bin/fpgaconf -S 0 -B 0x11 -D 0 -F 0 {foreign}"
    run_job(cluster, options)
    for intrusion in ("srun -w old --gres=fpga:1 true", "salloc -w old --gres=fpga:1 true",
                      by_hand):
        cluster.run(intrusion)
        before = loads(cluster)
        run_job(cluster, options)
        assert loads(cluster) == before + 1, intrusion


@needs_root
def test_one_user_does_not_inherit_what_another_could_have_programmed(cluster, request):
    options = f"-w pac1 {PAC} --fpga-image={unique(cluster, request)}"
    run_job(cluster, options)
    before = loads(cluster)
    assert as_second_user(cluster, options).returncode == 0
    assert loads(cluster) == before + 1


@needs_root
def test_a_second_user_cannot_load_a_file_that_only_root_can_read(cluster, request):
    secret = cluster.folder / unique(cluster, request)
    secret.chmod(0o600)
    before = loads(cluster)
    at_submission = as_second_user(cluster, f"{PAC} --fpga-image={secret}")
    # The node must not rely on the client's check, which a user can skip.
    on_node = as_second_user(cluster, f"{PAC} --export=ALL,SLURM_MORTISE_FPGA_IMAGE={secret}")
    secret.unlink()
    for result in (at_submission, on_node):
        assert result.returncode != 0 and "Permission denied" in result.stderr
    assert "on this node" in on_node.stderr
    assert (loads(cluster), drains(cluster)) == (before, {})


def test_card_numbers_never_come_from_the_jobs_environment(cluster, request):
    forged = "FPGA_VISIBLE_DEVICES=1,FPGA_PCI_ADDRESSES=0000:12:00.0,SLURMD_NODENAME=pac1"
    file = unique(cluster, request, afu="77" * 16)
    run_job(cluster, f"-w pac2 {PAC} --export=ALL,{forged} --fpga-image={file}")
    assert [place for place, card in cards(cluster).items()
            if loaded_id(cluster, place[0], card["pci"]) == "77" * 16] == [("pac2", 0)]


def test_the_node_checks_the_bytes_that_it_finds(cluster, request):
    job = cluster.submit(f"-H -w pac1 {PAC} --fpga-image={unique(cluster, request)}", "echo ran")
    put(cluster, "own.gbs", images.gbs(images.signed(b"flash", kind=0)))
    cluster.run(f"scontrol release {job}")
    cluster.wait_for(job, "FAILED")
    output = (cluster.folder / f"slurm-{job}.out").read_text()
    assert "own.gbs" in output and "flash or key update" in output and "ran" not in output.split()
    assert drains(cluster) == {}


def test_a_wrong_shell_that_only_the_node_knows(cluster):
    file = put(cluster, "u250.xclbin", images.xclbin(platform="xilinx_u250"))
    result = run_job(cluster, f"--gres=fpga:1 --fpga-image={file}", check=False)
    assert result.returncode == 1
    assert "xilinx_u250" in result.stderr and images.U280 in result.stderr


def test_refusals_at_submission(cluster):
    cluster.run(["mortise", "fpga", "add", "matmul", put(cluster, "m.gbs", images.gbs())])
    assert 'did you mean "matmul"' in cluster.refusal(f"{PAC} --fpga-image=matmull")
    assert "add --gres=fpga:1" in cluster.refusal("--fpga-image=matmul")
    assert "No such file" in cluster.refusal(f"{PAC} --fpga-image=absent.gbs")


def test_files_need_the_sites_leave():
    with running_cluster(SITE.replace("user_images = true", "")) as cluster:
        file = cluster.folder / put(cluster, "a.gbs", images.gbs())
        assert "user_images" in cluster.refusal(f"{PAC} --fpga-image={file}")
        sneaked = run_job(cluster, f"{PAC} --export=ALL,SLURM_MORTISE_FPGA_IMAGE={file}",
                          check=False)
        assert "user_images" in sneaked.stderr and loads(cluster) == 0

        cluster.run(["mortise", "fpga", "add", "a", file])
        cluster.run("mortise down")
        cluster.run("mortise up")
        run_job(cluster, f"{PAC} --fpga-image=a")
        assert loads(cluster) == 1
