"""What a job from qsub is given: its script, variables, slots and limits."""

import collections
import signal
import time

import pytest

from harness import wait_until
from torque import SHARED_SITE, Terminal, number

pytestmark = pytest.mark.by_release
SITE = SHARED_SITE
CSH_COMPLAINT = ("Warning: no access to tty (Inappropriate ioctl for device).\n"
                 "Thus no job control in this shell.\n")
NASTY = "a b 'c' \"d\" e,f %j $HOME `id` !! \\ <&>\nnext"


def variables(user, options, **run_options):
    printed = user.output_of(options, "env -0", **run_options)
    return dict(entry.split("=", 1) for entry in printed.split("\0") if entry)


def test_the_jobs_variables(user):
    seen = variables(user, "-N fit -l nodes=2:ppn=3,walltime=600 -d .", extra_env={"SECRET": "1"})
    assert seen.items() >= {
        "PBS_JOBID": seen["SLURM_JOB_ID"] + ".head", "PBS_JOBNAME": "fit", "PBS_QUEUE": "batch",
        "PBS_ENVIRONMENT": "PBS_BATCH", "PBS_NP": "6", "PBS_NUM_NODES": "2", "PBS_NUM_PPN": "3",
        "PBS_WALLTIME": "600", "PBS_O_WORKDIR": str(user.work), "PBS_O_INITDIR": str(user.work),
        "PBS_O_HOME": str(user.home), "PBS_O_PATH": user.env["PATH"], "PBS_O_SERVER": "head",
        "HOME": str(user.home)}.items()
    assert "SECRET" not in seen and "PBS_ARRAYID" not in seen


def test_variables_are_passed_as_text(user):
    own = {"COPIED": NASTY, "OTHER": NASTY, "CUDA_VISIBLE_DEVICES": "7"}
    listed = variables(user, ["-v", "A=1 2,COPIED,B='x,y',C=$HOME"], extra_env=own)
    assert [listed.get(name) for name in ("A", "COPIED", "B", "C", "OTHER")] == [
        "1 2", NASTY, "x,y", "$HOME", None]
    exported = variables(user, "-V -v COPIED=mine", extra_env=own)
    assert (exported["OTHER"], exported["COPIED"]) == (NASTY, "mine")
    assert exported.get("CUDA_VISIBLE_DEVICES") != "7"


@pytest.mark.parametrize("shell", ["/bin/bash", "/bin/sh", "/usr/bin/tcsh"])
def test_names_paths_and_arguments_stay_text(user, shell):
    folder = user.work / NASTY.replace("$HOME", "$x")
    folder.mkdir()
    argument = NASTY.replace("\n", " ") if "csh" in shell else NASTY
    job = user.qsub(["-N", NASTY, "-d", folder, "-o", folder, "-v", "V", "-S", shell,
                     "-F", "'" + argument.replace("'", "'\\''") + "' two"],
                    '#!/bin/sh\nprintf "%s|" "$PBS_JOBNAME" "$PWD" "$V" "$@"',
                    extra_env={"V": NASTY})
    # A login csh without a terminal first complains of that, as it does under TORQUE.
    output = user.output(job).removeprefix(CSH_COMPLAINT if "csh" in shell else "")
    assert output == f"{NASTY}|{folder}|{NASTY}|{argument}|two|"
    assert user.file_of(job) == folder / f"{NASTY}.o{number(job)}"
    assert user.record(job)["Job_Name"] == NASTY
    assert len(user.says(["qstat", job]).splitlines()[2].split()) == 6
    assert all(line.startswith(("Job Id: ", "    ", "\t"))
               for line in user.says(["qstat", "-f", job]).strip().splitlines())


def test_the_command_line_beats_directives_and_resources_merge(user):
    job = user.qsub("-h -N typed -l walltime=5:00", "\n".join([
        "#!/bin/sh", "", "# a comment", "#PBS -N written -l nodes=2:ppn=2  # it's two",
        "##PBS -q nowhere", "  #PBS -l walltime=1:00:00 \\", "-l mem=2gb", "true", "#PBS -r n"]))
    assert user.record(job).items() >= {
        "Job_Name": "typed", "Resource_List.nodes": "2:ppn=2", "Rerunable": "True",
        "Resource_List.walltime": "00:05:00", "Resource_List.mem": "2gb"}.items()
    assert user.slurm_job(job).fields["MinMemoryNode"] == "1G"


def test_the_script_is_copied_and_read_by_a_login_shell(user):
    (user.home / ".profile").write_text("export FROM_PROFILE=yes\n")
    user.write("job", "echo $FROM_PROFILE; cat; qstat $PBS_JOBID | grep -c ' R '\n")
    job = user.says("qsub -h -S /bin/bash job && rm job").strip()
    user.run(["qrls", job])
    assert user.output(job) == "yes\n1\n"


def test_other_interpreters_and_a_command(user):
    assert user.output_of("", "#!/usr/bin/env python3\nprint(6 * 7)") == "42\n"
    assert user.output_of("-S /usr/bin/python3", "print(6 * 7)") == "42\n"
    assert user.output(user.says("qsub -- printf %s- 'a b' -l").strip()) == "a b--l-"


@pytest.mark.parametrize("request_, slots", [
    ("nodes=2:ppn=3:plain", [3, 3]), ("nodes=n2:ppn=2+n3:ppn=2", [2, 2]),
    ("nodes=g1:ppn=2:gpus=1+n2", [2, 1]), ("nodes=2:ppn=4:plain+1:gpu:ppn=1", [4, 4, 1]),
    ("ncpus=5", [5]), ("select=2:ncpus=4:mpiprocs=2,place=scatter", [2, 2]),
    ("select=3:ncpus=2,place=pack", [3]), ("select=1:ncpus=2:mem=954MB", [1])])
def test_the_node_file_has_a_line_for_each_slot(user, request_, slots):
    job = user.qsub(f"-l {request_}", "cat $PBS_NODEFILE")
    lines = collections.Counter(user.output(job).split())
    assert list(lines.values()) == slots
    assert set(lines) == {part.split("/")[0] for part in user.record(job)["exec_host"].split("+")}


def test_slots_anywhere_are_where_slurm_gave_cpus(user):
    job = user.start("-l procs=19", "cat $PBS_NODEFILE; echo end; exec sleep 1000")
    user.await_output(job, "end")
    assert collections.Counter(user.says(["qpeek", job]).split()[:-1]) == {
        node: len(holding.cpus) for node, holding in user.slurm_job(job).holdings.items()}


def test_srun_starts_a_task_for_each_slot(user):
    tasks, _, lines = user.output_of(
        "-l nodes=2:ppn=3", "srun printenv SLURMD_NODENAME; echo -; cat $PBS_NODEFILE"
    ).partition("-")
    assert sorted(tasks.split()) == sorted(lines.split()) and len(lines.split()) == 6


def test_gpus_by_count(user):
    assert user.output_of("-l nodes=1:gpus=2", "cat $PBS_GPUFILE; echo $CUDA_VISIBLE_DEVICES") \
        == "g1-gpu0\ng1-gpu1\n0,1\n"
    assert user.output_of("-l nodes=1:gpu", "cat $PBS_GPUFILE") == ""


def test_slots_are_parts_of_a_node(user):
    halves = [user.start("-q halves -l nodes=n1:ppn=1") for _ in range(2)]
    assert [len(user.slurm_job(job).holdings["n1"].cpus) for job in halves] == [4, 4]
    assert user.output_of("-q halves -l nodes=g1:ppn=2",
                          "echo $SLURM_CPUS_ON_NODE $CUDA_VISIBLE_DEVICES") == "12 0,1\n"
    assert "at most ppn=2" in user.refusal("echo true | qsub -q halves -l nodes=1:ppn=3", 190)


@pytest.mark.parametrize("option", ["-n", "-l naccesspolicy=singlejob"])
def test_a_whole_node_comes_with_its_gpus(user, option):
    assert user.output_of(f"{option} -l nodes=g1", "echo $CUDA_VISIBLE_DEVICES") == "0,1\n"


def test_limits_of_a_process(user):
    assert user.output_of("-l cput=1:00,file=1mb,nice=5 -W umask=027",
                          "#!/bin/bash\nulimit -t; ulimit -f; nice; umask").split() == [
        "60", "1024", "5", "0027"]


def test_mail_account_and_priority_reach_slurm(user):
    job = user.qsub("-h -m be -M a@example.org -A physics -p -7 -r n -f")
    assert user.slurm_job(job).fields.items() >= {
        "MailUser": "a@example.org", "MailType": "BEGIN,END", "Account": "physics", "Nice": "7",
        "Requeue": "0"}.items()


def test_a_start_time(user):
    moment = time.localtime(time.time() + 7200)
    job = user.qsub(["-a", time.strftime("%H%M.%S", moment)])
    assert (user.state(job), user.record(job)["Execution_Time"]) == (
        "W", str(int(time.mktime(moment))))


def test_an_array_keeps_to_its_throttle(user):
    job = user.qsub("-t 1,4-6%2 -N sweep")
    user.await_output(job.replace("[]", "[4]"), "started")
    user.output_of("", "true")  # the scheduler has since had its chance
    assert [(member["Job_Name"], member["job_state"]) for member in user.records("-t", job)] == [
        ("sweep-1", "R"), ("sweep-4", "R"), ("sweep-5", "Q"), ("sweep-6", "Q")]


def test_before_and_on(user):
    last = user.qsub("-d . -W depend=on:2", "cat one two")
    user.output_of(f"-d . -W depend=beforeok:{last}", "echo 1 >one")
    assert user.state(last) == "H"
    user.qsub(f"-d . -W depend=beforeany:{last}", "sleep 1; echo 2 >two; false")
    assert user.output(last) == "1\n2\n"


def test_after_a_start_and_after_a_failure(user):
    first = user.start()
    rescuer = user.qsub(f"-W depend=afternotok:{first}", "echo rescued")
    assert user.output_of(f"-W depend=after:{first}", "echo beside") == "beside\n"
    assert user.state(rescuer) == "H"
    user.run(["qdel", first])
    assert user.output(rescuer) == "rescued\n"


def test_qsub_can_wait_for_the_job_or_keep_quiet(user):
    result = user.run("echo exit 5 | qsub -z -W block=true", check=False)
    assert (result.returncode, result.stdout) == (5, "")


def test_a_job_submits_another(user):
    inner = user.output_of("-l nodes=g1:gpus=1", "echo 'echo $PBS_JOBID $CUDA_VISIBLE_DEVICES' | "
                                                 "qsub -V -l nodes=n1").strip()
    assert user.output(inner) == inner + "\n"


def test_an_interactive_command_needs_no_terminal(user):
    said = user.says("qsub -I -x -l nodes=2:ppn=2 'echo $PBS_NP; srun echo task'").split("\n")
    assert said[3:-3] == ["4"] + ["task"] * 4
    assert "terminal" in user.refusal("qsub -I", 1)


def test_a_job_on_unlike_nodes_gets_its_script_and_variables_whole(user):
    script = 'cat <<END\n\n#BB one\n\n$A\nEND'
    job = user.qsub(["-l", "nodes=g1+n2:ppn=2", "-v", "A=x\n\ny"], script)
    assert user.output(job) == "\n#BB one\n\nx\n\ny\n"
    assert user.file_of(job, "Error_Path").read_text() == ""


def test_an_interactive_job_on_unlike_nodes(user):
    said = user.says("qsub -I -x -l nodes=g1:gpus=1+n2:ppn=2 'cat $PBS_NODEFILE; "
                     "echo $CUDA_VISIBLE_DEVICES; srun --het-group=1 printenv SLURMD_NODENAME'")
    assert said.split("\n")[3:-3] == ["g1", "n2", "n2", "0", "n2", "n2"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interactive_job_goes_with_its_qsub(user, how):
    with Terminal(user, "qsub -I -h") as terminal:
        job = terminal.expect(r"waiting for job (\S+) ").group(1)
        terminal.process.send_signal(how)
        user.wait_for(job, "C")


def test_an_early_ctrl_c_ends_an_interactive_job_too(user):
    slowed = "strace -f -o /dev/null -e trace=setsid -e inject=setsid:delay_enter=2s"
    with Terminal(user, f"{slowed} qsub -I -h") as terminal:
        job = terminal.expect(r"waiting for job (\S+) ").group(1)
        terminal.type("\x03")
        user.wait_for(job, "C")


def test_qdel_ends_an_interactive_shell(user):
    with Terminal(user, "qsub -I") as terminal:
        job = terminal.expect(r"job (\S+) ready").group(1)
        terminal.expect(r"[$#] $")
        terminal.type("sh -c 'echo asleep $((2 * 3)); exec sleep 1000'\n")
        terminal.expect("asleep 6")
        terminal.type("\x03")
        terminal.expect(r"[$#] $")
        terminal.type("echo still $((6 * 7))\n")
        terminal.expect("still 42")
        user.run(["qdel", job])
        terminal.expect(f"job {job} completed")
        wait_until(lambda: terminal.process.poll() is not None, "qsub stays")


@pytest.mark.parametrize("options, code, cause", [
    ("-Y", 2, '"-Y"'), ("-X", 2, "-X is not supported"), ("-W stagein=a@b:c", 2, "stagein"),
    ("-l walltim=1:00", 189, "did you mean walltime?"), ("-l mem=1.5gb", 168, "1500mb"),
    ("-l nodes=0", 168, '"0"'), ("-l nodes=1,ncpus=2", 4, "clash"), ("-q bach", 172, "batch?"),
    ("-l nodes=5", 190, "only 4 nodes"), ("-l nodes=1:ppn=13", 190, "submit error"),
    ("-l mem=1tb", 190, "emory"), ("-l nodes=1:gpus=3", 190, "submit error"),
    ("-l nodes=n1:gpu", 190, "no node"), ("-W depend=afterok:999999", 208, "999999"),
    ("-d nowhere", 1, "nowhere"), ("-u daemon", 159, "daemon"), ("-t 3-1", 2, "-t"),
    ("-l fpga_image=fft", 189, "no FPGA")])
def test_a_refusal_names_its_cause_and_queues_nothing(user, options, code, cause):
    assert cause in user.refusal(f"echo true | qsub {options}", code)
    assert user.says("qstat -c") == ""


def test_scripts_that_cannot_run(user):
    assert "CRLF" in user.refusal(r"printf '#PBS -N a\r\ntrue\r\n' | qsub", 1)
    assert "binary" in user.refusal("qsub /bin/true", 1)
    assert "No such file" in user.refusal("qsub absent.sh", 1)
    assert "line 2" in user.refusal(r"printf '\n#PBS -j x\ntrue\n' | qsub", 2)
    assert "cannot be loaded" in user.refusal("yes | qsub", 1)
    assert "too long" in user.refusal("(echo true; yes '' | head -n 3000000) | qsub", 168)
