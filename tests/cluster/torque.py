"""A user of the PBS commands, with a home folder and a work folder in it."""

import json
import os
import pty
import re
import select
import shlex
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness import execute, wait_until

SLEEP = "echo started; exec sleep 1000"
HEEDING_SIGINT = ["env", "--default-signal=INT"]  # which tests run in the background would ignore
SHARED_SITE = Path(__file__).with_name("pbs_site.toml")
PRO_SITE = SHARED_SITE.read_text() + """
[pbs]
dialect = "pro"
resources = { model = "feature", matlab = "licence", jobfs = "ignore", wd = "start_here" }
"""


class User:
    def __init__(self, cluster, uid=None):
        self.cluster = cluster
        self.home = Path(tempfile.mkdtemp(prefix="home", dir=cluster.folder))
        self.work = self.home / "w"
        self.work.mkdir()
        self.home.chmod(0o755)
        self.env = {**cluster.env, "HOME": str(self.home), "PWD": str(self.work)}
        self.identity = {}
        if uid is not None:
            self.identity = {"user": uid, "group": uid, "extra_groups": []}
            for folder in (self.home, self.work):
                os.chown(folder, uid, uid)

    def run(self, command, extra_env=(), **options):
        """A text goes to a shell, as typed."""
        words = ["bash", "-c", command] if isinstance(command, str) else command
        return execute(words, env={**self.env, **dict(extra_env)}, cwd=self.work,
                       **self.identity, **options)

    def says(self, command, **options):
        return self.run(command, **options).stdout

    def refusal(self, command, code):
        result = self.run(command, check=False)
        assert (result.returncode, result.stdout) == (code, ""), result.stderr
        return result.stderr

    def write(self, name, text):
        (self.work / name).write_text(text)
        return name

    def qsub(self, options="", script=SLEEP, **run_options):
        words = shlex.split(options) if isinstance(options, str) else options
        return self.says(["qsub", *words], input=script + "\n", stdin=None, **run_options).strip()

    def records(self, *operands):
        """Each job's attributes under their dotted names."""
        jobs = ElementTree.fromstring(self.says(["qstat", "-x", *operands]))
        return [{".".join(filter(None, (outer.tag, inner is not outer and inner.tag))): inner.text
                 for outer in job for inner in list(outer) or [outer]} for job in jobs]

    def record(self, job):
        return self.records(job)[0]

    def state(self, job):
        return self.record(job)["job_state"]

    def wait_for(self, job, state):
        wait_until(lambda: self.state(job) == state, lambda: f"not {state}: {self.record(job)}")
        return self.record(job)

    def start(self, options="", script=SLEEP):
        """A job whose script has printed its first line."""
        job = self.qsub(options, script)
        self.await_output(job, "\n")
        return job

    def await_output(self, job, text):
        wait_until(lambda: text in self.says(["qpeek", job], check=False),
                   lambda: f"no {text!r} from {self.record(job)}")

    def file_of(self, job, stream="Output_Path"):
        return Path(self.record(job)[stream].split(":", 1)[1])

    def output(self, job):
        """What a job printed, once it has ended well."""
        record = self.wait_for(job, "C")
        errors = self.file_of(job, "Error_Path")
        assert record["exit_status"] == "0", errors.read_text() if errors.exists() else record
        return self.file_of(job).read_text()

    def output_of(self, options, script, **run_options):
        return self.output(self.qsub(options, script, **run_options))

    def host_of(self, job):
        return self.record(job)["exec_host"].split("/")[0]

    def slurm_job(self, job):
        return self.cluster.job(number(job))


class ProUser(User):
    def records(self, *operands):
        listing = json.loads(self.says(["qstat", "-x", "-f", "-F", "json", *operands]))
        return [{"Job_Id": job, **record} for job, record in listing.get("Jobs", {}).items()]

    def output(self, job):
        record = self.wait_for(job, "F")
        errors = self.file_of(job, "Error_Path")
        assert record["Exit_status"] == 0, errors.read_text() if errors.exists() else record
        return self.file_of(job).read_text()


def number(job):
    return int(re.match(r"\d+", job).group())


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, user, command):
        self.keyboard, screen = pty.openpty()
        self.process = subprocess.Popen(
            [*HEEDING_SIGINT, "setsid", "--ctty", "bash", "-c", f"exec {command}"], stdin=screen,
            stdout=screen, stderr=screen, cwd=user.work, env={**user.env, "TERM": "vt100"})
        os.close(screen)
        self.text = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def expect(self, pattern):
        def seen():
            try:
                while select.select([self.keyboard], [], [], 0)[0]:
                    self.text += os.read(self.keyboard, 4096).decode(errors="replace")
            except OSError:  # the other side is closed
                pass
            return re.search(pattern, self.text)
        found = wait_until(seen, lambda: f"no {pattern!r} in {self.text!r}")
        self.text = self.text[found.end():]
        return found
