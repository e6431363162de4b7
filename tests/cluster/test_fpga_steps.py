"""A job runs on the image that it named: its components, its steps, and one yet to be built."""

import pytest

import images
from cards import READ_CARD, cards, loaded_id, loads, plain_id, put, run_job, settle, store
from harness import EXAMPLES, running_cluster, wait_until

pytestmark = pytest.mark.by_release
SITE = EXAMPLES / "fpga.toml"
PAC = "--gres=fpga:arria10:1"
FFT, GEMM = "11" * 16, "22" * 16


@pytest.fixture
def lab(cluster):
    store(cluster, "fft", images.gbs(afu=FFT))
    put(cluster, "gemm.gbs", images.gbs(afu=GEMM))
    (cluster.folder / "card").write_text(f"#!/bin/sh\necho $1 $({READ_CARD})\n")
    (cluster.folder / "card").chmod(0o755)
    return cluster


@pytest.mark.parametrize("launch", ["srun", "salloc", "sbatch"])
def test_each_component_has_its_own_image(lab, launch):
    first, second = f"{PAC} --fpga-image=fft", f"{PAC} --fpga-image=gemm.gbs"
    steps = "srun ./card a : ./card b"
    if launch == "sbatch":
        output = lab.output_of(f"{first} : {second}", steps)
    elif launch == "salloc":
        output = lab.run(f"salloc {first} : {second} {steps}").stdout
    else:
        output = lab.run(f"srun {first} ./card a : {second} ./card b").stdout
    assert sorted(output.splitlines()) == [f"a {FFT}", f"b {GEMM}"]


@pytest.mark.parametrize("launch", ["srun", "sbatch"])
@pytest.mark.parametrize("parts", [("--fpga-image=fft", ""), ("", "--fpga-image=fft")])
def test_a_component_that_names_no_image_gets_none(lab, launch, parts):
    """An Intel image on the Alveo would fail the job."""
    first, second = (f"{part} {PAC if part else '--gres=fpga:u280:1'}" for part in parts)
    output = (lab.output_of(f"{first} : {second}", "srun ./card : ./card") if launch == "sbatch"
              else lab.run(f"srun {first} ./card : {second} ./card").stdout)
    assert sorted(map(plain_id, output.split())) == ["0" * 32, FFT]


def test_no_step_reprograms_a_card_that_another_is_using(lab):
    output = lab.output_of(f"{PAC} --fpga-image=fft", """
        mkfifo up down
        srun --overlap --fpga-image=gemm.gbs sh -c ': >up; cat down; ./card first' &
        cat up
        srun --overlap ./card beside
        srun --overlap --fpga-image=gemm.gbs ./card same
        srun --overlap --fpga-image=fft ./card other
        : >down; wait
        srun ./card after""")
    assert [line.split() for line in output.splitlines() if line.endswith((FFT, GEMM))] == [
        ["beside", GEMM], ["same", GEMM], ["first", GEMM], ["after", FFT]]
    assert "another step is using card" in output


def test_a_step_loads_a_file_that_has_been_rebuilt(lab):
    put(lab, "next.gbs", images.gbs(afu=FFT))
    step = "srun -Q --fpga-image=gemm.gbs ./card"  # or it tells of a wait for the last step's card
    assert lab.output_of(PAC, f"{step}; mv next.gbs gemm.gbs; {step}").split() == [GEMM, FFT]


@pytest.mark.parametrize("steps, message", [
    ("--gres=none --fpga-image=fft true", "needs a card"),
    ("--fpga-image=fft true : --fpga-image=gemm.gbs true", "cannot differ in --fpga-image")])
def test_a_step_that_cannot_have_its_image_does_not_run(lab, steps, message):
    result = lab.run(f"salloc -N2 {PAC} srun {steps}", check=False)
    assert result.returncode != 0 and message in result.stderr


@pytest.mark.parametrize("content, state", [
    (images.executable(images.aocx(images.gbs(afu=GEMM))), "COMPLETED"),
    (images.gbs(shell=images.OTHER_SHELL), "FAILED"), (None, "FAILED")],
    ids=["executable", "wrong shell", "never built"])
def test_an_image_that_another_job_builds_is_checked_at_the_start(lab, content, state):
    (lab.folder / "new.fpga").unlink(missing_ok=True)
    assert "--dependency" in lab.refusal(f"{PAC} --fpga-image=new.fpga")
    build = lab.submit("-H", f"mv {put(lab, 'built', content)} new.fpga" if content else "true")
    job = lab.submit(f"-d afterok:{build} {PAC} --fpga-image=new.fpga", "./card")
    lab.run(f"scontrol release {build}")
    assert lab.wait_for(job, "COMPLETED", "FAILED").state == state
    assert (GEMM if state == "COMPLETED" else "new.fpga") in (
        lab.folder / f"slurm-{job}.out").read_text()


def test_qsub_takes_an_image_that_another_job_builds(lab, user):
    (user.work / "built").write_bytes(images.gbs(afu=GEMM))
    assert "-W depend" in user.refusal("echo true | qsub -l fpga_image=late.gbs", 168)
    build = user.qsub(f"-h -d {user.work}", "mv built late.gbs")
    job = user.qsub(f"-l nodes=pac1,fpga_image=late.gbs -W depend=afterok:{build}",
                    "echo $FPGA_PCI_ADDRESSES")
    user.run(f"qrls {build}")
    assert loaded_id(lab, "pac1", user.output(job).strip()) == GEMM


def test_the_two_fpgas_of_a_u30_go_together():
    site = SITE.read_text().replace('"u280", socket = 0, count = 3', '"u30", socket = 0')
    both = ["0000:11:00.1", "0001:11:00.1"]
    with running_cluster(site) as cluster:
        assert [place for place in cards(cluster) if place[0] == "alveo1"] == [("alveo1", 0)]
        store(cluster, "video", images.xclbin(FFT))
        seen = run_job(cluster, "--gres=fpga:u30:1 --fpga-image=video",
                       "printenv FPGA_PCI_ADDRESSES FPGA_DEVICE_FILES").stdout.split()
        assert seen[0].split(",") == both and seen[1].count("renderD") == 2
        assert ([loaded_id(cluster, "alveo1", pci) for pci in both], loads(cluster)) == (
            [FFT, FFT], 2)
        job = cluster.start("--gres=fpga:u30:1")
        assert cluster.allocate("--gres=fpga:u30:1") is None
        cluster.cancel(job.id)
        settle(cluster)
        wait_until(lambda: {loaded_id(cluster, "alveo1", pci) for pci in both} == {"0" * 32},
                   "it is not reset")
