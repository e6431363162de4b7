"""cmake --install, and what it installs."""

import re

import pytest

from harness import BUILD, clean_environment, execute, ordinary_user


def test_an_installed_copy_works_from_wherever_it_is_put(folder):
    execute(["cmake", "--install", BUILD, "--prefix", folder / "first"])
    prefix = (folder / "first").rename(folder / "moved")
    for file in prefix.rglob("*"):
        assert file.resolve().is_relative_to(prefix)
        assert not file.is_file() or str(BUILD / "lib").encode() not in file.read_bytes(), file
    _, become = ordinary_user()
    script = ('mortise grant "$(id -un)" fpga 1 >&2; command -v qsub; qstat -Q >&2; '
              "srun --gres=fpga:1 printenv FPGA_VISIBLE_DEVICES")
    result = execute([prefix / "bin/mortise", "run", "--site",
                      prefix / "share/doc/mortise/examples/budgets.toml", "sh", "-ec", script],
                     cwd=folder, env=clean_environment(HOME=folder, TMPDIR=folder), **become)
    assert result.stdout.split() == [f"{prefix}/bin/qsub", "0"]


@pytest.mark.parametrize("name", ["lib/mortise/spank_mortise.so", "lib/mortise/spank_fpga.so",
                                  "lib/mortise/cli_filter_mortise.so",
                                  "lib/mortise/prep_mortise.so"])
def test_sbatch_loads_no_cpp_library(name):
    file = BUILD / name
    assert "libstdc++" not in execute(["ldd", file]).stdout
    assert " U _Z" not in execute(["nm", "--dynamic", file]).stdout


@pytest.mark.parametrize("name", ["job_submit_mortise.so", "gres_fpga.so"])
def test_slurmctld_loads_only_the_libraries_that_the_manual_names(name):
    needed = re.findall(r"NEEDED.*\[lib([\w+]+)",
                        execute(["readelf", "--dynamic", BUILD / "lib/mortise" / name]).stdout)
    assert {"c"} < set(needed) <= {"c", "m", "gcc_s", "stdc++", "fmt", "tomlplusplus"}
