"""The tour of scripts/quickstart."""

import re
import socket

from harness import EXAMPLES, ROOT, mortise

TOUR = ROOT / "scripts" / "tour"


def test_a_job_runs_on_this_machine():
    assert mortise("run", "--", TOUR, "this_machine").stdout.endswith(socket.gethostname() + "\n")


def test_the_three_cases_of_the_lab():
    output = mortise("run", "--site", EXAMPLES / "blocks.toml", "--", TOUR, "blocks").stdout
    cases = output.split("\n== ")[1:]
    assert [(case.count("10/10"), case.count("k40 held")) for case in cases[:3]] == [
        (1, 1), (1, 0), (2, 2)]
    assert "ask for --blocks=2" in cases[3]


def test_a_block_for_each_gpu():
    output = mortise("run", "--site", EXAMPLES / "dgx.toml", "--", TOUR, "device_blocks").stdout
    assert [(case.count("14/14"), case.count("h100 held"))
            for case in output.split("\n== ")[1:]] == [(1, 1), (2, 1)]


def test_an_fpga_job():
    output = mortise("run", "--site", EXAMPLES / "fpga.toml", "--", TOUR, "fpga").stdout
    assert [line.split()[5] for line in output.splitlines() if " job 1 " in line] == ["fft"]
    assert "\n0,1,2\n" in output


def test_gpu_jobs_behind_a_backlog():
    output = mortise("run", "--site", EXAMPLES / "keep.toml", "--", TOUR, "keep").stdout
    assert "152 cpu jobs" in output and "\n168/0/0/168\n" in output


def test_a_day_is_simulated():
    output = mortise("run", "--site", EXAMPLES / "keep.toml", "--", TOUR, "simulate").stdout
    stock, kept = map(float, re.search(r"Stranded device-hours +(\S+) +(\S+)", output).groups())
    assert stock > 10 and kept == 0


def test_compile_then_run():
    output = mortise("run", "--site", EXAMPLES / "devcloud.toml", "--", TOUR, "pbs").stdout
    assert re.search(r"\nA design compiled on cpu\d ran on pac\d, card 0000:\S+\n$", output)


def test_one_account_with_two_balances():
    output = mortise("run", "--site", EXAMPLES / "budgets.toml", "--", TOUR, "budgets").stdout
    cpu, _, gpu = (line.split() for line in output.splitlines()[-3:])
    assert cpu[:6] == ["astro", "cpu", "500", "0", "160", "340"]
    assert gpu[:3] == ["astro", "gpu", "10"] and float(gpu[3]) > 0 and gpu[4] == "8"
    assert "the job waits for funds" in output and "a walltime of 2:29:00 would fit" in output
