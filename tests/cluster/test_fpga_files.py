"""Image files and the store, through mortise fpga. No cluster is needed."""

import json
import re
import resource
import shutil
import zlib

import pytest

import images
from harness import EXAMPLES, clean_environment, execute, mortise, shared_data


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))


def inspect(file):
    return json.loads(mortise("fpga", "inspect", "--json", file, preexec_fn=cap_memory).stdout)


def fault_in(file):
    result = mortise("fpga", "inspect", file, check=False, preexec_fn=cap_memory)
    assert result.returncode == 1 and str(file) in result.stderr
    return result.stderr


@pytest.fixture
def file(folder):
    return folder / "image"


@pytest.mark.parametrize("name", ["nlb0-header.gbs", "nlb3-header.gbs", "vck190-valid.xclbin",
                                  "pynq-default.xclbin"])
def test_real_files(name):
    expected = json.loads(shared_data("fpga/expected.json").read_text())["images"][name]
    found = inspect(shared_data(f"fpga/{name}"))
    assert found["afu_id"] == expected.get("afu_id", expected.get("uuid"))
    assert (found["interface_id"], found["title"], found["platform"] or "", found["sections"]) == (
        expected.get("interface_id"), expected.get("name"), expected.get("platform", ""),
        expected.get("section_kinds", []))


@pytest.mark.parametrize("content, expected", [
    (images.gbs(), {"format": "gbs", "interface_id": images.PAC_SHELL, "signed": False}),
    (images.gbs(images.signed(b"bits")), {"signed": True, "objection": None}),
    (images.aocx(), {"format": "aocx", "afu_id": images.AFU, "title": "fft"}),
    (images.xclbin(), {"format": "xclbin", "platform": images.U280, "objection": None}),
], ids=["gbs", "signed", "aocx", "xclbin"])
def test_each_format(file, content, expected):
    file.write_bytes(content)
    assert expected.items() <= inspect(file).items()


@pytest.mark.parametrize("content, objection", [
    (images.gbs(images.signed(b"bits", kind=1)), "flash or key update"),
    (images.gbs(images.signed(b"bits", operation=2)), "flash or key update"),
    (images.aocx(images.gbs(images.signed(b"bits", kind=0))), "flash or key update"),
    (images.xclbin(kind=12), "flash or key update"),
    (images.xclbin(mode=5), "emulation"),
    (images.gbs(afu="f" * 32), "sick or blank card"),
], ids=["bmc", "root-key", "flash-in-aocx", "mcs", "emulation", "all-ones"])
def test_what_is_never_loaded(file, content, objection):
    file.write_bytes(content)
    assert objection in inspect(file)["objection"]


@pytest.mark.parametrize("content, message", [
    (b"", "not a .gbs, .aocx, .xclbin or .fpga"),
    (images.signed(b"flash", kind=0), "flash or key update"),
    (images.gbs(images.signed(b"bits" * 100))[:-1], "cut short"),
    (images.aocx()[:-1], "cut short"),
    (images.xclbin()[:-1], "cut short"),
    (images.elf(b".text", b"a program"), "no section .acl.fpga.bin"),
    (images.aocx(b"something else entirely"), "not a .gbs"),
    (images.gbs().replace(b'{"version"', b"[" * 10).replace(b": 1,", b"[[[["), "damaged"),
], ids=["empty", "bare-update", "signed", "aocx", "xclbin", "program", "inner", "json"])
def test_damaged_files(file, content, message):
    file.write_bytes(content)
    assert message in fault_in(file)


def test_memory_stays_bounded_for_a_1_gb_image_and_a_larger_one_is_refused(file):
    with open(file, "wb") as image:
        image.write(images.gbs())
        image.truncate(1 << 30)
    assert inspect(file)["afu_id"] == images.AFU
    with open(file, "ab") as image:
        image.truncate(1 << 40)
    assert "more than the limit of 2GiB" in fault_in(file)
    assert "not a regular file" in fault_in("/dev/zero")


def test_memory_stays_bounded_for_an_aocx_that_inflates_without_end(file):
    packer = zlib.compressobj(wbits=31)
    start = packer.compress(images.gbs()) + packer.flush(zlib.Z_FULL_FLUSH)
    zeros = packer.compress(bytes(16 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)
    file.write_bytes(images.aocx(packed=start + zeros * 1000))
    assert "inflates past the limit of 2GiB" in fault_in(file)


def test_the_store(folder):
    shutil.copy(EXAMPLES / "fpga.toml", folder / "mortise.toml")

    def fpga(*words, check=True):
        return mortise("fpga", *words, check=check, cwd=folder,
                       env=clean_environment(SLURM_CONF=folder / "slurm.conf"))

    def add(name, content, **options):
        (folder / "file").write_bytes(content)
        return fpga("add", name, "file", **options)

    def listed():
        return sorted((build["name"], build["interface_id"], build["afu_id"])
                      for build in json.loads(fpga("list", "--json").stdout))
    add("fft", images.gbs(afu="11" * 16))
    add("fft", images.gbs(shell=images.OTHER_SHELL))
    add("fft", images.gbs(afu="22" * 16))
    both = [("fft", images.PAC_SHELL, "22" * 16), ("fft", images.OTHER_SHELL, images.AFU)]
    assert listed() == both
    for name, content in [("fft", b"junk"), ("../up", images.gbs()), ("..", images.gbs()),
                          ("x.gbs", images.gbs()), ("flash", images.xclbin(kind=12))]:
        assert add(name, content, check=False).returncode == 1
    assert 'did you mean "fft"' in fpga("remove", "ftt", check=False).stderr
    assert listed() == both
    fpga("remove", "fft", images.OTHER_SHELL.upper())
    assert listed() == both[:1]
    fpga("remove", "fft")
    assert [entry.name for entry in (folder / "images").iterdir()] == [".format"]

    add("fft", images.gbs())
    (damaged,) = (folder / "images" / "fft").iterdir()
    damaged.write_bytes(b"junk")
    assert add("fft", images.gbs(afu="33" * 16), check=False).returncode == 1
    assert list(damaged.parent.iterdir()) == [damaged]
    fpga("remove", "fft")
    assert listed() == []

    (folder / "images" / ".format").write_text("mortise images 2\n")
    assert "use a newer Mortise" in fpga("list", check=False).stderr


@pytest.fixture
def xclbinutil(folder):
    if not shutil.which("xclbinutil") or "XRT" not in execute("xclbinutil --version", False).stdout:
        pytest.skip("no working xclbinutil: Debian 12 and 13 package only its wrapper")
    return lambda options: execute(f"xclbinutil --force {options}", cwd=folder).stdout


def assert_agreement(xclbinutil, file):
    info, found = xclbinutil(f"--info --input {file}"), inspect(file)

    def field(label):
        return re.search(rf"{label}: *(.*)", info).group(1).strip().replace("<not defined>", "")
    assert found["afu_id"] == field(r"UUID \(xclbin\)").replace("-", "")
    assert (found["platform"] or "") == field("Platform VBNV")
    sections = re.search(r"Sections: *(.*?)\n=", info, re.S).group(1)
    assert len(found["sections"]) == len(re.findall(r"\w+", sections))
    return found


@pytest.mark.parametrize("name", ["vck190-valid.xclbin", "pynq-default.xclbin"])
def test_xclbinutil_agrees_on_real_files(xclbinutil, name):
    assert_agreement(xclbinutil, shared_data(f"fpga/{name}"))


@pytest.mark.parametrize("options, expected", [
    ("--key-value SYS:mode:hw_pr", {"sections": [0], "objection": None, "interface_id": None}),
    ("--add-section PARTITION_METADATA:JSON:partition.json", {"interface_id": "fb" * 16}),
    ("--key-value SYS:mode:sw_emu",
     {"objection": "it was built for emulation: build it with --target hw"}),
    ("--add-section MCS-PRIMARY:RAW:bits",
     {"objection": "it is a flash or key update, which is never loaded for a job"}),
])
def test_xclbinutil_agrees_on_files_that_it_makes(xclbinutil, folder, options, expected):
    (folder / "bits").write_bytes(b"bits" * 100)
    (folder / "partition.json").write_text(json.dumps({"partition_metadata": {
        "schema_version": {"major": "0x1", "minor": "0x0"},
        "interfaces": [{"interface_uuid": "fb" * 16}]}}))
    xclbinutil(f"--add-section BITSTREAM:RAW:bits --key-value SYS:PlatformVBNV:{images.U280} "
               f"{options} --output made.xclbin")
    assert expected.items() <= assert_agreement(xclbinutil, folder / "made.xclbin").items()
