"""What a build accepts: which Slurm, which source of it, and which includes."""

import json
import shlex
import tarfile

import pytest

from harness import BUILD, ROOT, clean_environment, execute

REMEDY = "SLURM_SOURCE=FOLDER-OR-TARBALL scripts/build"


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def installed(folder, version):
    number = "".join(f"{int(part):02x}" for part in version.split("."))
    write(folder / "include/slurm/slurm_version.h", f"#define SLURM_VERSION_NUMBER 0x{number}\n")
    return f"-DSLURM_INCLUDE_FOLDER={folder}/include"


def source(folder, version):
    tree = folder / f"slurm-{version}"
    major, minor, micro = version.split(".")
    write(tree / "META", f"  Meta:\t1\n  Major:\t{major}\n  Minor:\t{minor}\n  Micro:\t{micro}\n")
    for name in ["slurm/slurm.h", "src/slurmctld/slurmctld.h", "src/slurmctld/job_mgr.c"]:
        write(tree / name, "")
    return tree


def objection(result):
    """On one line, as CMake wraps it."""
    assert (result.returncode != 0) == bool(result.stderr), result.stderr
    return " ".join(result.stderr.split())


def check(*options):
    return objection(execute(["cmake", *options, "-P", ROOT / "cmake/CheckSlurm.cmake"], False))


@pytest.mark.parametrize("version", ["22.05.8", "23.02.8", "23.11.11", "24.05.0", "24.11.5",
                                     "25.05.8", "25.11.7", "26.05.3"])
def test_a_known_release_with_its_own_source_is_accepted(folder, version):
    assert check(installed(folder, version), f"-DSLURM_SOURCE={source(folder, version)}") == ""


@pytest.mark.parametrize("version", ["21.08.8", "24.08.0", "26.11.0"])
def test_an_unknown_release_is_refused_unless_told_to_try(folder, version):
    options = installed(folder, version), f"-DSLURM_SOURCE={source(folder, version)}"
    assert f"This is Slurm {version}" in check(*options)
    assert "MORTISE_UNKNOWN_SLURM=ON scripts/build" in check(*options)
    assert check(*options, "-DMORTISE_UNKNOWN_SLURM=ON") == ""


@pytest.mark.parametrize("version", ["24.11.4", "24.05.5", "25.11.5"])
def test_the_source_of_another_version_is_always_refused(folder, version):
    refusal = check(installed(folder, "24.11.5"), f"-DSLURM_SOURCE={source(folder, version)}",
                    "-DMORTISE_UNKNOWN_SLURM=ON")
    assert f"the source of Slurm {version}" in refusal and "Slurm 24.11.5 was built" in refusal


def test_a_folder_that_is_no_source_is_refused(folder):
    refusal = check(installed(folder, "24.11.5"), f"-DSLURM_SOURCE={folder}")
    assert "is not Slurm's source" in refusal and REMEDY in refusal


def test_plain_cmake_asks_for_the_source(folder):
    assert REMEDY in objection(execute(["cmake", "-GNinja", "-S", ROOT, "-B", folder], False))


@pytest.fixture
def prepare(folder):
    """Runs a step of scripts/build in `folder`, for a Slurm that is not Debian's."""
    write(folder / "bin/slurmctld", "")
    (folder / "bin/slurmctld").chmod(0o755)
    (folder / "project").mkdir()

    def run(step="get_slurm_headers", **variables):
        script = f'cd project; source "$0"; PATH={folder}/bin:$PATH; {step}'
        return execute(["bash", "-euo", "pipefail", "-c", script, ROOT / "scripts/packages.sh"],
                       False, clean_environment(**variables), cwd=folder)
    return run


def test_the_script_asks_for_the_source_of_another_slurm(prepare):
    assert REMEDY in objection(prepare())
    assert "is not Slurm's source" in objection(prepare(SLURM_SOURCE="bin"))


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "tarball"])
def test_the_script_keeps_only_the_headers_of_a_source_and_remembers_them(folder, prepare, packed):
    named = source(folder, "24.11.5")
    if packed:
        with tarfile.open(folder / "slurm.tar.gz", "w:gz") as tarball:
            tarball.add(named, named.name)
        named = folder / "slurm.tar.gz"

    def kept(**variables):
        assert objection(prepare(**variables)) == ""
        return {file.name: file.stat().st_mtime_ns
                for file in (folder / "project/build").rglob("*") if file.is_file()}
    first = kept(SLURM_SOURCE=named.name)
    assert first.keys() == {"META", "slurm.h", "slurmctld.h"}
    assert kept(SLURM_SOURCE=named) == kept() == first


def test_the_script_passes_on_the_wish_to_try_an_unknown_release(prepare):
    step = 'cmake() { echo "$@" >&2; }; configure release'
    assert "-DMORTISE_UNKNOWN_SLURM=OFF" in prepare(step).stderr
    assert "-DMORTISE_UNKNOWN_SLURM=ON" in prepare(step, MORTISE_UNKNOWN_SLURM="ON").stderr


@pytest.mark.parametrize("source, header, allowed", [
    ("blocks", "request/request.hpp", True), ("blocks", "keep/counters.hpp", False),
    ("util", "os/posix.hpp", False), ("submit", "budget/ledger/ledger.hpp", False),
    ("slurm_hooks", "slurm/slurm.h", True), ("status", "slurm/slurm.h", False),
])
def test_a_folder_can_include_only_what_it_is_declared_to_use(folder, source, header, allowed):
    command = next(shlex.split(entry["command"])
                   for entry in json.loads((BUILD / "compile_commands.json").read_text())
                   if f"/mortise_{source}.dir/Unity/" in entry["file"])
    paths = [word for before, word in zip(command, command[1:])
             if word.startswith("-I") or "-isystem" in (before, word)]
    assert header.startswith("slurm/") or (ROOT / "src" / header).exists()
    write(folder / "user.cpp", f'#include "{header}"\n')
    result = execute([command[0], "-std=c++20", "-M", *paths, folder / "user.cpp"], False)
    assert (result.returncode == 0) == allowed, result.stderr
