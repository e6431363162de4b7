"""PBS Pro's dialect, a site's own resources, and the scripts of three large centres."""

import json
import re
import stat

import pytest

from cards import needs_root
from harness import EXAMPLES, running_cluster, wait_until
from torque import PRO_SITE, SHARED_SITE, ProUser, User, number

SITE = PRO_SITE


@pytest.fixture
def user(cluster):
    return ProUser(cluster)


def test_a_finished_job_is_listed_only_with_x(user):
    job = user.qsub("-N done -P astro -l select=2:ncpus=2:mem=1gb,walltime=5:00 -v A=1\\\\,2",
                    "exit 3")
    record = user.wait_for(job, "F")
    assert (record["Exit_status"], record["project"], record["Account_Name"]) == (
        3, "astro", "astro")
    assert record["Variable_List"]["A"] == "1,2"
    assert {name: record["Resource_List"][name] for name in ("ncpus", "mem", "walltime")} == {
        "ncpus": 4, "mem": "2gb", "walltime": "00:05:00"}
    assert job not in user.says("qstat; qselect; qstat -f")
    for command in ("qstat", "qdel"):
        assert user.refusal(f"{command} {job}", 35).startswith(f"{command}: {job} Job has finished")
    user.run(f"qdel -x {job}")
    assert re.search(rf"^{job} +done +\w+ +[\d:]+ F batch", user.says("qstat -x"), re.MULTILINE)
    assert re.search(rf"^{job} .* 2 +4 +2gb 00:05 F 00:00$", user.says("qstat -H"), re.MULTILINE)
    assert job in user.says("qselect -x -s F -P astro").split()
    assert re.search(r"S    Job Queued.*Job Run on exec_host=.*Exit_status=3",
                     user.says(f"tracejob {job}"), re.DOTALL)


def test_qalter_changes_a_bare_ncpus(user):
    job = user.qsub("-h -l ncpus=2")
    user.run(f"qalter -l ncpus=4 {job}")
    assert user.record(job)["Resource_List"]["ncpus"] == 4


def test_the_layouts_are_those_of_openpbs(user):
    job = user.qsub("-h -N a_name_that_is_too_long")
    heading, rule, row = user.says(f"qstat {job}").splitlines()
    assert heading == "Job id            Name             User              Time Use S Queue"
    assert row[18:35] == "a_name_that_is_* " and row[62:69] == "H batch"
    assert user.says(f"qstat -w {job}").splitlines()[2][31:46] == "a_name_that_is*"
    assert user.says(f"qstat -a {job}").splitlines()[2:5] == [
        " " * 60 + "Req'd  Req'd   Elap",
        "Job ID          Username Queue    Jobname    SessID NDS TSK Memory Time  S Time",
        "--------------- -------- -------- ---------- ------ --- --- ------ ----- - -----"]
    assert user.says(f"qstat -T {job}").splitlines()[2:4] == [
        " " * 75 + "Est", " " * 60 + "Req'd  Req'd   Start"]
    assert user.says("qstat -Q batch").splitlines()[2].split() == (
        "batch 0 1 yes yes 0 0 1 0 0 0 Exec".split())
    assert json.loads(user.says("qstat -Qf -F json"))["Queue"]["batch"]["enabled"] == "True"


@pytest.mark.parametrize("command, code, text", [
    ("qstat 99999", 153, "qstat: Unknown Job Id 99999\n"),
    ("qdel 99999.head", 153, "qdel: Unknown Job Id 99999.head\n"),
    ("echo true | qsub -q nowhere", 170, "qsub: Unknown queue: "),
    ("echo true | qsub -l walltime=99:00:00", 188, "ask for at most 48:00:00"),
    ("echo true | qsub -l jobfz=1gb", 187, "did you mean jobfs?"),
    ("echo true | qsub -l filesystem_x=home", 187, "here. An administrator can declare it under"),
    ("echo true | qsub -l select=1:gpu_type=k40", 166, "add ngpus=1")])
def test_errors_have_its_words_and_codes(user, command, code, text):
    assert text in user.refusal(command, code)


def test_an_array(user):
    job = user.qsub("-J 1-3%1 -N a -e err.^array_index^",
                    "echo $PBS_ARRAY_ID $PBS_JOBNAME; [ $PBS_ARRAY_INDEX = 1 ] || sleep 1000")
    first, second = (job.replace("[]", f"[{index}]") for index in (1, 2))
    user.wait_for(second, "R")
    user.wait_for(first, "X")

    def states(options):
        return [row.split()[-2] for row in user.says(f"qstat {options}").splitlines()[2:]]
    assert (states("-J"), states(f"-t {job}"), states("-Jt")) == (
        ["B"], list("BXRQ"), list("XRQ"))
    assert (user.work / f"a.o{number(job)}.1").read_text() == f"{job} a\n"
    assert (user.work / "err.1").exists()
    user.run(f"qdel -W force {job}")
    user.wait_for(job, "F")


def test_output_is_written_in_place_and_removed_on_success(user):
    job = user.qsub("-k doe -o live -j oe")
    wait_until(lambda: (user.work / "live").exists() and (user.work / "live").read_text(), "silent")
    for status in (0, 1):
        user.wait_for(job := user.qsub(f"-R e -N r{status}", f"exit {status}"), "F")
        assert [(user.work / f"r{status}.{stream}{number(job)}").exists() for stream in "oe"] == [
            True, status != 0]


def test_the_first_of_two_directives_holds(user):
    assert user.record(user.qsub("-h", "#PBS -N one\n#PBS -N two\ntrue"))["Job_Name"] == "one"


def test_pbsnodes(user):
    job = user.qsub("-l select=1:ncpus=3:ngpus=1:mem=4gb")
    user.wait_for(job, "R")
    assert user.says("pbsnodes -Sj g1").splitlines()[3].split() == [
        "g1", "free", "1", "1", "0", "20gb/24gb", "9/12", "0/0", "1/2", str(number(job))]
    assert len(user.says("pbsnodes -aSj").splitlines()) == 3 + 4
    assert "     resources_assigned.ncpus = 3\n" in user.says("pbsnodes -av")
    node = json.loads(user.says("pbsnodes -a -F json"))["nodes"]["g1"]
    assert node["resources_available"]["ngpus"] == 2 and node["jobs"][2] == f"{job}/2"


def test_declared_resources_reach_slurm():
    with running_cluster(PRO_SITE) as cluster:
        cluster.reconfigure((r"\Z", "Licenses=matlab:4\n"))
        user = ProUser(cluster)
        job = user.qsub("-h -l select=1:ngpus=1:gpu_type=k40:model=gpu -l matlab=2,jobfs=10GB,wd")
        fields = user.slurm_job(job).fields
        assert (fields["Features"], fields["Licenses"]) == ("gpu", "matlab:2")
        assert fields["TresPerNode"].endswith("gpu:k40:1")
        user.run(f"qalter -l matlab=3 {job}")
        assert user.slurm_job(job).fields["Licenses"] == "matlab:3"


def test_nextflows_commands(user):
    """From its PbsProExecutor, which keeps only the lines with a job's id and its state."""
    script = user.write(".command.run", f"""#!/bin/bash
#PBS -N nf-ALIGN_1
#PBS -o {user.work}/.command.log
#PBS -j oe
#PBS -l select=1:ncpus=2:mem=1024mb
#PBS -l walltime=01:00:00
#PBS -P astro
sleep 1000""")
    job = user.says(f"qsub -N nf-ALIGN_1 {script}").strip()
    user.wait_for(job, "R")
    servers = "$(qstat -B | awk 'NR > 2 { print \"@\" $1 }')"
    for where in (servers, "batch"):
        assert re.findall("Job Id: .*|job_state = .*", user.says(f"qstat -f {where}")) == [
            f"Job Id: {job}", "job_state = R"]
    user.run(f"qdel {job}")
    user.wait_for(job, "F")


def test_open_ondemands_commands(user):
    """From its pbspro adapter, which joins continued lines and splits the others at " = "."""
    job = user.qsub("-h -r n -m be -N desk -p 0 -A astro -l walltime=00:10:00 -v A=1 -j oe "
                    "-l select=2:ncpus=7,place=scatter")

    def record():
        text = user.says(f"qstat -f -t {job}").replace("\n\t", "")
        assert text.startswith(f"Job Id: {job}\n")
        return dict(re.findall(r"^ +(\S+) = (.+)$", text, re.MULTILINE))
    held = record()
    assert [held[name] for name in ("job_state", "Resource_List.nodect", "Resource_List.ncpus",
                                    "Account_Name")] == ["H", "2", "14", "astro"]
    assert user.says(f"qselect -u {held['Job_Owner'].split('@')[0]}") == job + "\n"
    user.run(f"qrls {job}")
    user.wait_for(job, "R")
    assert re.fullmatch(r"\w+/0\*7\+\w+/0\*7", record()["exec_host"]) and "stime" in record()


def test_torque_takes_what_has_no_other_meaning_there():
    with running_cluster(SHARED_SITE) as cluster:
        user = User(cluster)
        job = user.start("-k doe -l select=1:ngpus=1:gpu_type=k40")
        user.run(f"qdel -W force {job}")
        user.wait_for(job, "C")
        assert ProUser(cluster).record(job)["job_state"] == "F"
        assert "njobs" in user.says("pbsnodes -aSj")
        assert "Name a project with -A" in user.refusal("echo true | qsub -P astro", 2)


@needs_root
@pytest.mark.parametrize("options, mode", [("", 0o600), ("-k doe", 0o600), ("-W umask=022", 0o644)])
def test_output_is_private(user, options, mode):
    job = user.qsub(options)
    user.await_output(job, "started")
    peek = ProUser(user.cluster, 65534).run(f"qpeek {job}", check=False)
    assert peek.stdout == ("started\n" if mode == 0o644 else "")
    user.run(f"qdel {job}")
    user.wait_for(job, "F")
    assert stat.S_IMODE(user.file_of(job).stat().st_mode) == mode


RANKS = "$(srun printenv SLURMD_NODENAME | sort | uniq -c | awk '{ print $1 }')"
SCRIPTS = {
    "ncar": [("""-N hybrid
-A PROJ0001
-l select=2:ncpus=36:mpiprocs=4:ompthreads=9:mem=100GB:cpu_type=cascadelake
-l walltime=01:00:00
-q casper
-l job_priority=economy
-j oe
-k eod
-m abe""", f"echo $OMP_NUM_THREADS {RANKS}", "9 4 4"), ("""-A PROJ0001
-l select=1:ncpus=4:mpiprocs=1:ngpus=2:mem=40GB
-l gpu_type=v100""", "echo $CUDA_VISIBLE_DEVICES $PBS_ACCOUNT", "0,1 proj0001")],
    "alcf": [("""-l select=2:system=polaris
-l place=scatter
-l walltime=0:30:00
-l filesystems=home:eagle
-q debug
-A Catalyst
-k doe""", "echo $(wc -l <$PBS_NODEFILE) $CUDA_VISIBLE_DEVICES", "2 0,1,2,3")],
    "nci": [("""-P a00
-q normal
-l ncpus=96
-l mem=380GB
-l jobfs=400GB
-l walltime=02:00:00
-l storage=gdata/a00+scratch/a00
-l wd""", f"echo $PBS_NCPUS ${{PWD##*/}} {RANKS}", "96 w 48 48"), ("""-q gpuvolta
-l ncpus=12,ngpus=1,mem=90GB,wd""", "echo $PBS_NGPUS $(wc -l <$PBS_NODEFILE)", "1 12")]}


@pytest.mark.parametrize("centre", SCRIPTS)
def test_scripts_in_the_forms_that_a_centre_teaches(centre):
    with running_cluster(EXAMPLES / f"pbs-{centre}.toml") as cluster:
        for directives, line, printed in SCRIPTS[centre]:
            script = "#!/bin/bash\n" + re.sub("(?m)^", "#PBS ", directives) + "\n" + line
            assert ProUser(cluster).output_of("", script) == printed + "\n"
