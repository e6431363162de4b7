"""What the guides of a developer cloud tell users to type, and what users have reported."""

import re

import pytest

from harness import EXAMPLES, wait_until
from torque import Terminal, number

SITE = EXAMPLES / "devcloud.toml"
WHERE = "echo $SLURMD_NODENAME $PWD gpus=$ZE_AFFINITY_MASK cards=$FPGA_VISIBLE_DEVICES\n"


@pytest.fixture(autouse=True)
def scripts(user):
    user.write("job.sh", WHERE)
    user.write("t.sh", '#!/bin/bash\necho "n=$# first=$1 i=$PBS_ARRAYID dir=$PWD"\n')


def submit(user, line):
    printed = user.says(line)
    assert re.fullmatch(r"\d+(\[\])?\.head\n", printed)
    return printed.strip()


@pytest.mark.parametrize("words, nodes, gpus", [
    ("gpu", r"gen\d|dual1|quad1", "0.*"), ("gen9", r"gen\d", "0"),
    ("iris_xe_max", "dual1|quad1", "0,1.*"), ("iris_xe_max:dual_gpu", "dual1", "0,1"),
    ("iris_xe_max:quad_gpu", "quad1", "0,1,2,3")])
def test_a_gpu_node_by_property_comes_with_all_its_gpus(user, words, nodes, gpus):
    job = submit(user, f"qsub -l nodes=1:{words}:ppn=2 -d . job.sh")
    assert re.fullmatch(f"({nodes}) {user.work} gpus={gpus} cards=\n", user.output(job))
    assert sorted(path.name for path in user.work.iterdir()) == [
        "job.sh", f"job.sh.e{number(job)}", f"job.sh.o{number(job)}", "t.sh"]


def test_a_node_by_name(user):
    job = submit(user, "qsub -l nodes=gen2:ppn=2 job.sh")
    assert user.output(job) == f"gen2 {user.home} gpus=0 cards=\n"


@pytest.mark.parametrize("line, seen", [
    ("qsub -I -l nodes=1:gpu:ppn=2 -d .", r"(gen\d|dual1|quad1) \S+/w gpus=0\S* cards=\s"),
    ("qsub -q batch@v-qsvr-fpga -I -l nodes=darby:ppn=2", r"darby1 \S+ gpus= cards=0"),
    ("qsub -q batch@v-qsvr-fpga -I -l nodes=arria10:ppn=2", r"pac\d \S+ gpus= cards=0")])
def test_a_shell_on_a_node(user, line, seen):
    with Terminal(user, line) as terminal:
        job = terminal.expect(r"qsub: waiting for job (\S+) to start").group(1)
        terminal.expect(f"qsub: job {job} ready")
        terminal.expect(r"[$#] $")
        terminal.type(WHERE + "test -t 0 -a -t 1 && echo $PBS_ENVIRONMENT $PBS_JOBID\n")
        terminal.expect(seen)
        terminal.expect(f"PBS_INTERACTIVE {job}")
        terminal.type("exit\n")
        terminal.expect(f"qsub: job {job} completed")
        assert terminal.process.wait(60) == 0
    assert user.wait_for(job, "C")["exit_status"] == "0"


def compile_then_run(user, ending):
    user.write("build.sh", f"until [ -e go ]; do sleep .1; done; {ending}\n")
    user.write("run.sh", WHERE)
    build = submit(user, "qsub -l nodes=1:fpga_compile:ppn=2 -d . build.sh")
    run = submit(user, "qsub -l nodes=1:fpga_runtime:arria10:ppn=2 -d . run.sh "
                       f"-W depend=afterok:{build}")
    assert user.wait_for(build, "R")["exec_host"] in ("cpu1/0-1", "cpu2/0-1")
    assert user.state(run) == "H" and user.record(run)["depend"] == f"afterok:{build}"
    user.write("go", "")
    return build, run


def test_a_run_follows_its_build(user):
    _, run = compile_then_run(user, "true")
    assert re.fullmatch(rf"pac\d {user.work} gpus= cards=0\n", user.output(run))


def test_a_run_never_follows_a_failed_build(user):
    build, run = compile_then_run(user, "exit 3")
    assert user.wait_for(build, "C")["exit_status"] == "3"
    assert "start_time" not in user.wait_for(run, "C")
    assert not list(user.work.glob("run.sh.*"))


def test_walltime(user):
    for option, limit in (("-l walltime=24:00:00", "1-00:00:00"), ("", "06:00:00")):
        job = submit(user, f"qsub {option} job.sh")
        assert user.slurm_job(job).fields["TimeLimit"] == limit
    assert "at most 24:00:00" in user.refusal("qsub -l walltime=25:00:00 job.sh", 190)


def test_watching_and_deleting_a_job(user):
    job = user.start("-l nodes=gen1:ppn=2")
    with Terminal(user, "env COLUMNS=160 watch -n 1 qstat -n -1") as terminal:
        terminal.expect(rf"(?s){job}.*06:00:00 R.*gen1/0-1")
    assert f"gen1\n     state = job-exclusive\n     power_state = Running\n     np = 2\n" \
           f"     properties = xeon,cfl,e-2176g,ram64gb,net1gbe,gpu,gen9\n" \
           f"     ntype = cluster\n     jobs = 0-1/{job}\n     status = " in user.says("pbsnodes")
    assert user.says("pbsnodes -l free").split()[::2] == [
        "cpu1", "cpu2", "darby1", "dual1", "gen2", "pac1", "pac2", "quad1"]
    assert user.says(f"qdel {job}") == ""
    assert user.wait_for(job, "C")["exit_status"] == "271"


def test_listing_the_gpu_nodes(user):
    lines = user.says("pbsnodes | sort | grep properties | grep gpu").splitlines()
    assert [line.rsplit(",", 1)[1] for line in lines] == ["dual_gpu", "quad_gpu", "gen9", "gen9"]


def test_the_login_scripts_search_for_a_free_card(user):
    user.start("-q batch@v-qsvr-fpga -l nodes=pac1:ppn=2")
    found = user.says("pbsnodes -s v-qsvr-fpga | grep -B 4 arria10 | grep -B 1 'state = free'")
    assert found == "pac2\n     state = free\n"
    assert "cpu1" not in user.says("pbsnodes -s v-qsvr-fpga")


def test_sbatch_asks_for_the_same_properties(cluster):
    assert cluster.output_of("-C quad_gpu", WHERE).startswith("quad1 ")


def test_an_attached_value_and_a_queue_at_a_server(user):
    job = submit(user, "qsub -q batch@v-qsvr-fpga -lnodes=1:arria10:ppn=2 -d. t.sh")
    assert user.output(job) == f"n=0 first= i= dir={user.work}\n"
    assert user.record(job)["queue"] == "fpga"
    assert "did you mean" in user.refusal("qsub -q batch@v-qsvr-fgpa t.sh", 172)


def test_arguments_after_the_script(user):
    assert user.output(submit(user, 'qsub t.sh -F "red 7"')).startswith("n=2 first=red ")


def test_a_helper_that_waits_for_the_output_file(user):
    user.write("s.sh", "sleep 2; echo done; echo too >&2\n")
    assert user.says("n=$(qsub s.sh | cut -d. -f1); until [ -f s.sh.o$n ]; do sleep .01; done; "
                     "cat s.sh.o$n s.sh.e$n") == "done\ntoo\n"


def test_a_dependency_after_the_script(user):
    first = submit(user, "qsub -h t.sh")
    second = submit(user, f"qsub t.sh -W depend=afterok:{first}")
    user.output(submit(user, "qsub t.sh"))
    assert user.state(first) == user.state(second) == "H"
    user.run(f"qrls {first}")
    assert user.output(second).startswith("n=0 ")


def test_script_arguments_as_operands_are_refused(user):
    assert "-F" in user.refusal("qsub t.sh red 7", 2).splitlines()[0]


def test_every_resource_list_counts(user):
    job = submit(user, "qsub -h -l nodes=1:ppn=2 -l walltime=0:20:00 -l mem=2G t.sh")
    fields = user.slurm_job(job).fields
    assert [fields[name] for name in ("NumTasks", "TimeLimit", "MinMemoryNode")] == [
        "2", "00:20:00", "2G"]


def test_a_misspelt_property_after_a_gpu_mode(user):
    said = user.refusal("qsub -l nodes=1:ppn=1:gpus=1:shared:gen99 t.sh", 190)
    assert re.fullmatch(r'qsub: submit error \(.*"gen99".*did you mean gen9\?\)\n', said)
    job = submit(user, "qsub -l nodes=1:ppn=1:gpus=1:shared:gen9 job.sh")
    assert user.output(job).startswith("gen")


def test_dependencies_on_and_of_arrays(user):
    array = submit(user, "qsub -h -t 0-2 t.sh")
    follower = user.qsub(f"-d . -W depend=afterokarray:{array.split('.')[0]}", "ls t.sh.o*")
    rescuer = submit(user, f"qsub -W depend=afternotokarray:{array} t.sh")
    later = submit(user, f"qsub -t 0-1 -N later -W depend=afterany:{follower} t.sh")
    assert [user.state(job) for job in (follower, rescuer, later)] == ["H"] * 3
    user.run(["qrls", array])
    assert user.output(follower).split() == [f"t.sh.o{number(array)}-{n}" for n in range(3)]
    assert "start_time" not in user.wait_for(rescuer, "C")
    user.wait_for(later, "C")
    assert "i=1 " in (user.work / f"later.o{number(later)}-1").read_text()


def test_a_forgotten_id_beside_a_known_one(user):
    job = submit(user, "qsub -h t.sh")
    for spelling in (job, number(job), f"{job}.example.org", f"{job}@head"):
        result = user.run(f"qstat -f 999999 {spelling}", check=False)
        assert (result.returncode, result.stderr) == (153, "qstat: Unknown Job Id Error 999999\n")
        assert result.stdout.startswith(f"Job Id: {job}\n") and "job_state = H" in result.stdout


def test_nextflows_poll(user):
    assert "Job Id" not in user.says("qstat -f -1 -c batch")
    user.start("-l nodes=quad1")
    job = user.qsub(["-l", "nodes=quad1", "-N", "long" * 30])
    listing = user.says("qstat -f -1 batch")
    assert re.search(f"Job Id: {job}\n    Job_Name = {'long' * 30}\n.*\n    job_state = Q\n",
                     listing)
    assert "\t" not in listing


def test_pbs_pros_arrays(user):
    job = user.qsub("", "#PBS -J 1-5:2\necho $PBS_ARRAY_INDEX $PBS_ARRAYID")
    wait_until(lambda: len(list(user.work.glob("STDIN.o*"))) == 3, "outputs are missing")
    assert [(user.work / f"STDIN.o{number(job)}-{n}").read_text() for n in (1, 3, 5)] == [
        "1 1\n", "3 3\n", "5 5\n"]
