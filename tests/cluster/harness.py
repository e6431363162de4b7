"""Private clusters as test fixtures, driven through the commands that users have."""

import contextlib
import functools
import os
import pty
import pwd
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MORTISE_BUILD", ROOT / "build"))
MORTISE = BUILD / "bin" / "mortise"
EXAMPLES = ROOT / "examples"
DEADLINE = 60

Command = str | Sequence[object]
Result = subprocess.CompletedProcess[str]
Value = TypeVar("Value")


def shared_data(name: str) -> Path:
    """A capture of real hardware. They belong to others, and so lie outside the project."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return path


def clean_environment(**extra: object) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items()
            if not re.match("SLURM|SBATCH|SALLOC|SRUN|MORTISE|CUDA_VISIBLE|NO_COLOR", name)}
    # Without a configuration, Slurm's commands ask DNS for a controller.
    return {**kept, "SLURM_CONF": "/dev/null", **{k: str(v) for k, v in extra.items()}}


def as_user(name: str) -> dict[str, Any]:
    """Options for `execute`."""
    user = pwd.getpwnam(name)
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def ordinary_user() -> tuple[str, dict[str, Any]]:
    """A name other than root, and the options that run a command under it."""
    if os.geteuid() == 0:
        return "daemon", as_user("daemon")
    return pwd.getpwuid(os.geteuid()).pw_name, {}


def execute(command: Command, check: bool = True, env: dict[str, str] | None = None,
            **options: Any) -> Result:
    words = shlex.split(command) if isinstance(command, str) else [str(w) for w in command]
    options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", 2 * DEADLINE)
    result = subprocess.run(words, env=env or clean_environment(), capture_output=True,
                            encoding="utf-8", errors="replace", **options)
    assert not check or result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result


def mortise(*arguments: object, **options: Any) -> Result:
    return execute([MORTISE, *arguments], **options)


@functools.cache
def slurm_release() -> tuple[int, ...]:
    version = execute(["slurmd", "-V"],
                      env=clean_environment(PATH="/usr/sbin:" + os.environ["PATH"]))
    return tuple(int(part) for part in version.stdout.split()[1].split(".")[:2])


def wait_until(condition: Callable[[], Value], what: str | Callable[[], object],
               deadline: float = DEADLINE, pause: float = 0.05) -> Value:
    """Returns the condition's first true value. `what` may be a function, for a late message."""
    end = time.monotonic() + deadline
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"after {deadline} s: {what() if callable(what) else what}")
        time.sleep(pause)
    return value


def numbers(ranges: str) -> set[int]:
    spans = [[int(end) for end in span.split("-")] for span in ranges.split(",") if span]
    return {number for span in spans for number in range(span[0], span[-1] + 1)}


def hosts(pattern: str) -> list[str]:
    """Expands a list such as a[1-2],b3."""
    names = []
    for prefix, ranges in re.findall(r"([^,\[]+)(?:\[([^\]]+)\])?", pattern):
        width = len(re.split(r"\D", ranges)[0])
        names += [f"{prefix}{n:0{width}}" for n in sorted(numbers(ranges))] if ranges else [prefix]
    return names


@dataclass
class Holding:
    cpus: set[int]
    gpus: set[int]
    memory: int
    fpgas: set[int]


@dataclass
class Job:
    """Slurm's own record of a job."""
    id: int
    fields: dict[str, str]
    holdings: dict[str, Holding]

    @property
    def state(self) -> str:
        return self.fields["JobState"]

    @classmethod
    def parse(cls, line: str) -> "Job":
        fields = dict(reversed(re.findall(r"(?:^| )([\w/:]+)=(\S*)", line)))
        holdings = {}
        for nodes, cpus, memory, gres in re.findall(
                r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", line):
            gpus, fpgas = (numbers(",".join(re.findall(name + r"[^(]*\(IDX:([\d,-]+)\)", gres)))
                           for name in ("gpu", "fpga"))
            holdings.update({node: Holding(numbers(cpus), gpus, int(memory), fpgas)
                             for node in hosts(nodes)})
        return cls(int(fields["JobId"]), fields, holdings)


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = folder / "state"
        # A PBS job runs its home's profile, and may be killed in the middle of that.
        self.env = clean_environment(HOME=folder, MORTISE_STATE=self.state,
                                     SLURM_CONF=self.state / "etc" / "slurm.conf",
                                     PATH=f"{MORTISE.parent}:{os.environ['PATH']}")

    def run(self, command: Command, extra_env: Any = (), **options: Any) -> Result:
        return execute(command, env={**self.env, **dict(extra_env)}, cwd=self.folder, **options)

    def lines(self, command: Command, **options: Any) -> list[str]:
        return sorted(self.run(command, **options).stdout.splitlines())

    def on_terminal(self, command: str, columns: int) -> str:
        """What it shows there, under NO_COLOR."""
        keyboard, screen = pty.openpty()
        termios.tcsetwinsize(screen, (24, columns))
        with open(keyboard, "rb", buffering=0) as shown:
            with open(screen, "wb") as output:
                subprocess.run(shlex.split(command), stdout=output, check=True,
                               env={**self.env, "NO_COLOR": "1"})
            text = b""
            with contextlib.suppress(OSError):  # which is how a terminal says that it has no more
                while piece := shown.read(65536):
                    text += piece
        return text.decode()

    def submit(self, options: str = "", script: str = "exec sleep 1000", **run_options: Any) -> Any:
        result = self.run(["sbatch", "--parsable", *shlex.split(options), "--wrap", script],
                          **run_options)
        return int(result.stdout) if result.returncode == 0 else None

    def refusal(self, options: str) -> str:
        result = self.run(["sbatch", *shlex.split(options), "--wrap", "true"], check=False)
        assert result.returncode != 0, f"{options} was accepted"
        return result.stderr

    def allocate(self, options: str, may_be_refused: bool = False) -> Job | None:
        """An allocation that starts at once, or None."""
        self.await_endings()
        result = self.run(f"salloc --no-shell --immediate {options}", check=False)
        granted = re.search(r"Granted job allocation (\d+)", result.stderr)
        assert granted or may_be_refused or "Unable to allocate resources" in result.stderr, \
            result.stderr
        return self.job(int(granted.group(1))) if granted else None

    def jobs(self, *ids: int) -> dict[int, Job]:
        text = self.run(["scontrol", "--details", "--oneliner", "show", "job", *ids]).stdout
        records = [Job.parse(line) for line in text.splitlines() if line.startswith("JobId=")]
        return {job.id: job for job in records}

    def job(self, job_id: int) -> Job:
        return self.jobs(job_id)[job_id]

    def wait_for(self, job_id: int, *states: str) -> Job:
        wait_until(lambda: self.job(job_id).state in states,
                   lambda: f"job {job_id} is not {states}: {self.job(job_id).fields}")
        return self.job(job_id)

    def start(self, options: str) -> Job:
        return self.wait_for(self.submit(options), "RUNNING")

    def output(self, job_id: int) -> str:
        """What a batch job printed, once it has ended well."""
        job = self.wait_for(job_id, "COMPLETED", "FAILED")
        output = (self.folder / f"slurm-{job.id}.out").read_text()
        assert job.state == "COMPLETED", output
        return output

    def output_of(self, options: str, script: str, **run_options: Any) -> str:
        return self.output(self.submit(options, script, **run_options))

    def cancel(self, *ids: int | str) -> None:
        self.run(["scancel", *ids])
        self.await_endings()

    def await_endings(self) -> None:
        """srun returns before its job has ended, and until then nothing starts on its nodes."""
        wait_until(lambda: not self.run("squeue -h -t completing").stdout, "jobs are still ending")

    def clear(self) -> None:
        if queued := self.lines("squeue -h -o %F"):
            self.cancel(*set(queued))

    def pid_of(self, daemon: str) -> int:
        file = "daemon/pid" if daemon == "mortised" else f"run/{daemon}.pid"
        return int((self.state / file).read_text())

    def log_of(self, daemon: str) -> str:
        return (self.state / "log" / f"{daemon}.out").read_text()

    def reconfigure(self, *edits: tuple[str, str]) -> None:
        """Restarts slurmctld by hand, with each (pattern, replacement) applied to slurm.conf."""
        conf = self.state / "etc" / "slurm.conf"
        text = conf.read_text()
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, text, flags=re.MULTILINE)
            assert count, pattern
        conf.write_text(text)
        self.end("slurmctld")
        self.run("mortise up")

    def end(self, daemon: str, how: int = signal.SIGTERM) -> None:
        pid = self.pid_of(daemon)
        os.kill(pid, how)
        wait_until(lambda: not Path(f"/proc/{pid}").exists(), f"{daemon} is still there")


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Short enough for Slurm's sockets, and open to a second user, unlike pytest's own."""
    folder = Path(tempfile.mkdtemp(prefix="mt", dir="/tmp"))
    folder.chmod(0o1777)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


@contextlib.contextmanager
def running_cluster(site: str | Path, **variables: str) -> Iterator[Cluster]:
    """`site` is a site file or its text."""
    with scratch_folder() as folder:
        cluster = Cluster(folder)
        if isinstance(site, str):
            (folder / "site.toml").write_text(site)
            site = folder / "site.toml"
        try:
            cluster.run(["mortise", "up", "--site", site], variables)
            yield cluster
        finally:
            cluster.run("mortise down")
