"""qstat, pbsnodes and the commands that change jobs."""

import getpass
import re
import time
from xml.etree import ElementTree

import pytest

from harness import wait_until
from torque import SHARED_SITE, number

pytestmark = pytest.mark.by_release
SITE = SHARED_SITE
ME = getpass.getuser()
FAR_OFF = f"{time.localtime().tm_year + 2}01010000"


def states(user, array):
    return "".join(member["job_state"] for member in user.records("-t", array))


def test_the_short_listing(user):
    job = user.qsub("-h -N a_very_long_build_name")
    array = user.qsub("-h -t 1-3 -N sweep")
    assert user.says("qstat -c") == (
        "Job ID                    Name             User            Time Use S Queue\n"
        "------------------------- ---------------- --------------- -------- - -----\n"
        f"{job:26} ...ng_build_name {ME:15}        0 H batch          \n"
        f"{array:26} sweep            {ME:15}        0 H batch          \n")
    assert [line.split()[:2] for line in user.says(["qstat", "-t", array]).splitlines()[2:]] == [
        [array.replace("[]", f"[{n}]"), f"sweep-{n}"] for n in (1, 2, 3)]


def test_the_wide_listing_and_its_filters(user):
    running = user.start("-l nodes=n2:ppn=2,mem=4gb")
    held = user.qsub("-h -q halves")
    row = user.says("qstat -r -n -1").splitlines()[5:]
    assert re.fullmatch(rf"{running} +{ME} +batch +STDIN +-- +1 +2 +4gb  01:00:00 R  00:00:\d\d"
                        "   n2/0-1", *row)
    for options, jobs in (("-i", [held]), ("-c -a halves", [held]), ("-u daemon", []),
                          (f"-c -u {ME}", [running, held]), ("-c batch@head", [running])):
        assert re.findall(r"^\d+\.head", user.says(f"qstat {options}"), re.M) == jobs, options


def test_a_finished_job_keeps_its_status_and_usage(user):
    record = user.wait_for(user.qsub("", "exit 7"), "C")
    assert record["exit_status"] == "7" and record["resources_used.mem"].endswith("kb")
    assert int(record["ctime"]) <= int(record["start_time"]) <= int(record["comp_time"])


def test_each_world_sees_the_others_jobs(user, cluster):
    theirs = cluster.start("-J theirs -w n3 -n 3 -t 5")
    ours = user.start("-N ours")
    assert user.record(str(theirs.id)).items() >= {
        "Job_Name": "theirs", "job_state": "R", "exec_host": "n3/0-2",
        "Resource_List.walltime": "00:05:00"}.items()
    assert f"{number(ours)} ours RUNNING" in cluster.lines("squeue -h -o '%i %j %T'")
    user.run(f"qdel {theirs.id}.head")
    cluster.wait_for(theirs.id, "CANCELLED")
    failed = cluster.submit("", "echo said; exit 4")
    assert user.wait_for(str(failed), "C")["exit_status"] == "4"
    assert user.says(f"qpeek {failed}") == "said\n"


def test_queues_and_the_server(user):
    user.qsub("-h -q halves -t 1-3")
    assert user.says("qstat -Q halves").splitlines()[2].split()[3:8] == [
        "yes", "yes", "0", "0", "3"]
    user.run("sbatch -H -p batch,halves --wrap true")
    assert user.says("qstat -Q halves").splitlines()[2].split()[7] == "4"
    assert "    resources_max.walltime = 48:00:00\n" in user.says("qstat -Q -f batch")
    assert "02:00:00" in user.says("qstat -q")
    assert "default_queue = batch" in user.says("qstat -B -f")
    assert "Unknown queue" in user.refusal("qstat nowhere", 172)


def test_nodes_by_name_by_property_and_as_xml(user):
    job = user.start("-l nodes=g1:ppn=6")
    node, = ElementTree.fromstring(user.says("pbsnodes -x :gpu"))
    assert [node.findtext(name) for name in ("name", "state", "np", "jobs", "gpus")] == [
        "g1", "free", "2", f"0/{job}", "2"]
    assert "did you mean n1?" in user.refusal("pbsnodes n01", 216)


def test_a_node_is_taken_offline_and_back(user):
    assert user.says("pbsnodes -l") == ""
    user.run("pbsnodes -o -N 'bad fan' n3")
    assert user.says("pbsnodes -l -n").split() == ["n3", "offline", "bad", "fan"]
    job = user.qsub("-l nodes=n3", "true")
    user.output_of("", "true")
    assert user.state(job) == "Q"
    user.run("pbsnodes -c -N '' n3")
    user.output(job)
    assert "note" not in user.says("pbsnodes n3")


def test_qdel_goes_on_after_an_unknown_id(user):
    job = user.qsub("-h")
    assert user.refusal(f"qdel 999999 {job}", 153) == "qdel: nonexistent job id: 999999\n"
    assert user.state(job) == "C"
    assert "invalid state" in user.refusal(f"qdel {job}", 170)
    assert "illegally formed" in user.refusal("qdel 4x", 1)


def test_members_of_an_array(user):
    array = user.qsub("-h -t 1-5")
    user.run(["qrls", "-t", "1-2", array])
    wait_until(lambda: states(user, array) == "RRHHH", lambda: states(user, array))
    user.run(["qdel", array.replace("[]", "[2]")])
    user.run(["qdel", "-t", "4-5", array])
    wait_until(lambda: states(user, array).replace("C", "") == "RH", lambda: states(user, array))
    user.run(f"qdel {number(array)}")
    user.wait_for(array, "C")


@pytest.mark.parametrize("command", ["qdel -t 2 all", "qdel -t '' {}", "qrls -t '' {}",
                                     "qalter -h n -t '' {}"])
def test_a_range_never_stands_for_everything(user, command):
    array = user.qsub("-h -t 1-3")
    assert "-t needs" in user.refusal(command.format(number(array)), 2)
    assert states(user, array) == "HHH"


def test_a_delay_is_for_the_deleted_members_alone(user):
    array = user.qsub("-t 1-2")
    wait_until(lambda: states(user, array) == "RR", lambda: states(user, array))
    user.run(["qdel", "-t", "1", "-W", "0", array])
    assert user.says(f"squeue -h -o %k -j {number(array)}_2") == "(null)\n"


def test_qalter_of_a_job_in_two_queues(user):
    job = user.qsub("-h")
    user.run(f"scontrol update job={number(job)} Partition=batch,halves")
    user.run(f"qalter -l walltime=10:00 {job}")
    assert user.says(f"squeue -h -o %l -j {number(job)}") == "10:00\n"


def test_qdel_all(user):
    jobs = [user.start(), user.qsub("-h"), user.qsub("-h -t 1-9")]
    user.run("qdel all")
    for job in jobs:
        user.wait_for(job, "C")


def test_holds(user):
    job = user.qsub(f"-a {FAR_OFF}")
    for command, state, hold in (("qhold", "H", "u"), ("qrls", "W", "n"), ("qhold -h s", "H", "s"),
                                 ("qrls", "H", "s"), ("qalter -h n", "W", "n")):
        user.run(f"{command} {job}")
        assert (user.state(job), user.record(job)["Hold_Types"]) == (state, hold), command


def test_a_signal_reaches_the_script_once(user):
    job = user.start("", "trap 'echo usr1' USR1; trap 'echo term' TERM; trap exit USR2; echo up\n"
                         "while :; do sleep 1 & wait; done 2>/dev/null")
    for option, word in (("-s SIGUSR1", "usr1"), ("", "term")):
        user.run(f"qsig {option} {job}")
        user.await_output(job, word)
    user.run(f"qsig -s 12 {job}")
    user.wait_for(job, "C")
    assert user.file_of(job).read_text() == "up\nusr1\nterm\n"
    assert "NOPE" in user.refusal(f"qsig -s NOPE {job}", 167)


def test_suspend_and_resume(user):
    job = user.start()
    for word, state in (("suspend", "S"), ("resume", "R")):
        user.run(f"qsig -s {word} {job}")
        assert user.state(job) == state


def test_qalter_changes_what_a_waiting_job_gets(user):
    job = user.qsub("-h -l nodes=1:gpu:ppn=4,mem=8gb",
                    "echo $PBS_JOBNAME $PBS_WALLTIME $SLURM_MEM_PER_NODE $(cat $PBS_NODEFILE) >&2")
    user.run(f"qalter -N new -j oe -o log -l nodes=2:plain:ppn=1,mem=2gb,walltime=10:00 {job}")
    user.run(["qrls", job])
    assert re.fullmatch(r"new 600 1024 n\d n\d\n", user.output(job))
    assert user.file_of(job) == user.work / "log"
    assert user.slurm_job(job).fields["NumCPUs"] == "2"


def test_qalter_changes_a_dependency_and_a_throttle(user):
    blocker = user.qsub("-h")
    array = user.qsub(f"-t 1-3%1 -W depend=afterok:{blocker}")
    user.run(["qalter", "-t", "%2", "-W", f"depend=afterany:{blocker}", array])
    user.run(["qdel", blocker])
    wait_until(lambda: states(user, array) == "RRQ", lambda: states(user, array))


def test_what_qalter_refuses(user):
    job = user.start()
    assert "while job running" in user.refusal(f"qalter -l nodes=2 {job}", 169)
    assert "48:00:00" in user.refusal(f"qalter -l walltime=49:00:00 {job}", 190)
    user.run(f"qalter -l walltime=30:00 {job}")
    assert user.slurm_job(job).fields["TimeLimit"] == "00:30:00"


def test_qmove_counts_slots_as_the_new_queue_does(user):
    job = user.qsub("-h -l nodes=n1:ppn=1", "echo $PBS_QUEUE $PBS_O_QUEUE $SLURM_CPUS_ON_NODE")
    user.run(f"qmove halves {job} && qrls {job}")
    assert user.output(job) == "halves batch 4\n"
    assert "02:00:00" in user.refusal(["qmove", "halves", user.qsub("-h -l walltime=3:00:00")], 190)


def test_qrerun_respects_a_job_that_may_not_rerun(user):
    assert "not rerunnable" in user.refusal(["qrerun", user.start("-r n")], 192)


def test_qselect(user):
    running = user.start("-N one")
    held = user.qsub("-h -q halves -l walltime=90:00")
    array = user.qsub(f"-t 1-2 -a {FAR_OFF}")
    members = [array.replace("[]", f"[{n}]") for n in (1, 2)]
    for options, jobs in ((f"-u {ME} -s QW", members), ("-s EHRT", [running, held]),
                          ("-s HRW -q halves", [held]), ("-s HRW -N one", [running]),
                          ("-s HRW -l walltime.gt.1:00:00", [held]), ("-u daemon", [])):
        assert user.says(f"qselect {options}").split() == jobs, options


def test_one_jobs_odd_comment_spoils_no_selection(user):
    odd, large = user.qsub("-h"), user.qsub("-h -l mem=2gb")
    user.run(f"scontrol update job={number(odd)} 'Comment=#PBS: Resource_List.mem=x'")
    assert user.says("qselect -s H -l mem.ge.2gb").split() == [large]


@pytest.mark.parametrize("command", ["qalter", "qdel", "qhold", "qmove", "qpeek", "qrerun", "qrls",
                                     "qsig"])
def test_a_command_without_a_job_shows_its_usage(user, command):
    assert f"usage: {command} " in user.refusal(command, 2)
