"""Admission and settlement on examples/budgets.toml."""

import pytest

from budgeting import (BUDGETS, GPU, ME, Project, await_in_controller, failure, report,
                       runs_in_sacct)
from harness import wait_until

SITE = BUDGETS


@pytest.mark.by_release
def test_a_gpu_job_with_eight_cores_is_charged_to_gpu_alone(cluster):
    project = Project(cluster, cpu=100, gpu=10, fpga=1)
    job = project.start(f"{GPU} -c8 -t30")
    project.await_figures("held", gpu=0.5)
    wait_until(lambda: cluster.job(job).fields["RunTime"] > "00:00:01", "it does not run")
    cluster.cancel(job)
    assert list(project.await_settlement()) == ["gpu"]
    assert project.figures("granted") == {"cpu": 100, "gpu": 10, "fpga": 1}


def test_a_spent_pool_stops_only_its_own_jobs(cluster):
    only_cpu, only_gpu = Project(cluster, cpu=100), Project(cluster, gpu=10)
    assert "needs 1 GPU-hours of its gpu budget" in only_cpu.refusal(GPU)
    assert "needs 8 core-hours of its cpu budget" in only_gpu.refusal("-c8")
    only_cpu.finish("-c8")
    only_gpu.finish(f"{GPU} -c8")
    cluster.start(f"-A {only_cpu.name} -w cpu1 -c16")
    assert cluster.job(only_cpu.start("--exclusive")).fields["ExcNodeList"] == "gpu[1-2],pac1"
    assert list(only_gpu.await_settlement()) == ["gpu"]


def test_the_refusal_names_a_walltime_that_does_fit(cluster):
    project = Project(cluster, gpu=3)
    refusal = project.refusal("--gres=gpu:2 -t 2:00:00")
    assert "needs 4 GPU-hours of its gpu budget for a job of 2:00:00, and has 3 left" in refusal
    assert "a walltime of 1:30:00 would fit. It is counted as 2 GPUs x 2 hours" in refusal
    project.refusal("--gres=gpu:2 -t 91")
    project.submit("--gres=gpu:2 -t 90")
    assert project.figures("held") == {"gpu": 3}


@pytest.mark.by_release
def test_every_way_to_submit_is_admitted_alike(cluster):
    project = Project(cluster, gpu=0.5)
    cluster.run(f"sacctmgr -i modify user {ME} set defaultaccount={project.name}")
    await_in_controller(cluster, f"flags=users users={ME}", f"DefAccount={project.name} ")
    (cluster.folder / "job.sh").write_text("true\n")
    for command in (f"sbatch {GPU} --wrap true", f"srun {GPU} true", f"salloc {GPU} true",
                    "qsub -l nodes=1:gpus=1 job.sh", f"srun {GPU} -t20 : {GPU} -t20 true",
                    f"sbatch -A {project.name.upper()} {GPU} --wrap true"):
        assert f"project {project.name} needs" in failure(cluster, command), command
    project.await_figures("held")
    cluster.run("qsub -l nodes=1:gpus=1,walltime=0:30:00 -h job.sh")
    project.await_figures("held", gpu=0.5)


def test_a_hold_without_a_job_goes_away(cluster):
    project = Project(cluster, cpu=100)
    cluster.run(f"sbatch -A {project.name} --test-only -c4 --wrap true")
    assert "Invalid feature" in project.refusal("-c4 -C nothing")
    project.await_figures("held")
    assert project.figures("available") == {"cpu": 100}


def test_a_job_cancelled_before_it_starts_costs_nothing(cluster):
    project = Project(cluster, gpu=10)
    cluster.cancel(project.submit(f"{GPU} --hold"), project.submit(f"{GPU} --begin=now+1hour"),
                   project.submit(f"{GPU} --array=1-5 --begin=now+1hour"))
    project.await_figures("held")
    job = project.finish(GPU)
    project.await_settlement()
    assert [line["job"] for line in report(cluster, f"statement {project.name} --by job")] == [
        str(job)]


def test_a_job_that_spans_many_settlements_is_charged_once(cluster):
    project = Project(cluster, gpu=10, cpu=10)
    long = project.start(GPU)
    for runs in range(1, 4):
        project.finish(seconds=1)
        wait_until(lambda: len(report(cluster, f"statement {project.name} --by job")) == runs,
                   "a short job is not charged")
    assert "gpu" not in project.figures("used")
    cluster.cancel(long)
    used = project.await_settlement()
    assert "Charged 0 runs" in cluster.run("mortise ledger settle").stdout
    assert project.figures("used") == used and "gpu" in used


def test_a_spent_pool_that_deprioritizes_lets_others_pass(cluster):
    poor, rich = Project(cluster), Project(cluster, fpga=10)
    blocker = rich.start("--gres=fpga:1")
    submitted = cluster.run(f"sbatch -A {poor.name} --gres=fpga:1 --wrap 'echo poor >> order'")
    assert "waits behind all others" in submitted.stderr
    rich.submit("--gres=fpga:1", "echo rich >> order")
    cluster.cancel(blocker)
    cluster.output(int(submitted.stdout.split()[-1]))
    assert (cluster.folder / "order").read_text() == "rich\npoor\n"

    rich.start("--gres=fpga:1")
    waiting = poor.submit("--gres=fpga:1")
    assert int(cluster.job(waiting).fields["Priority"]) == 1
    poor.grant(fpga=5)
    wait_until(lambda: int(cluster.job(waiting).fields["Priority"]) > 1, "not raised")


@pytest.mark.parametrize("change, held", [
    ("TimeLimit=60", {"cpu": 2}), ("TimeLimit=6", {"cpu": 0.2}), ("TimeLimit=121", None),
    ("NumTasks=4 NumCPUs=8", {"cpu": 4}), ("NumCPUs=10", None), ("MinCPUsNode=9", None),
    ("NumNodes=5", None), ("Gres=gpu:2", {"gpu": 1}), ("Gres=gpu:3", None),
    ("OverSubscribe=no", None)])
@pytest.mark.by_release
def test_an_update_is_held_like_a_submission(cluster, change, held):
    project = Project(cluster, cpu=4, gpu=1)
    job = project.submit("--hold -c2 -t30")
    result = cluster.run(f"scontrol update job={job} {change}", check=False)
    assert (result.returncode == 0) == bool(held), result.stderr
    project.await_figures("held", **(held or {"cpu": 1}))


def test_an_update_is_judged_by_its_own_job_among_new_ones(cluster):
    poor, rich = Project(cluster, cpu=1), Project(cluster, cpu=2)
    submit = "sbatch --parsable --hold --wrap true -A"
    cluster.run(["sh", "-ec", f"{submit} {poor.name}; "
                 f"scontrol update job=$({submit} {rich.name}) TimeLimit=120"])
    rich.await_figures("held", cpu=2)


@pytest.mark.by_release
def test_an_update_moves_the_hold_to_another_account(cluster):
    first, poor, rich = Project(cluster, gpu=5), Project(cluster, gpu=0.5), Project(cluster, gpu=3)
    array = first.submit(f"{GPU} --hold --array=1-3")
    failure(cluster, f"scontrol update job={array} Account={poor.name}")
    poor.grant(gpu=0.5)
    cluster.run(f"scontrol update job={array} Account={rich.name}")
    first.await_figures("held")
    cluster.run(f"scontrol update job={array}_2 Account={poor.name}")
    rich.await_figures("held", gpu=2)
    poor.await_figures("held", gpu=1)


def test_a_running_job_is_extended_only_if_it_can_pay(cluster):
    project = Project(cluster, gpu=1)
    job = project.start(f"{GPU} -t30")
    failure(cluster, f"scontrol update job={job} TimeLimit=+31")
    cluster.run(f"scontrol update job={job} TimeLimit=60")
    project.await_figures("held", gpu=1)
    failure(cluster, f"scontrol update job={job} EndTime=now+2hours")


def test_a_requeued_job_pays_for_each_run_and_waits_for_funds(cluster):
    project = Project(cluster, gpu=1)
    job = project.start(f"{GPU} -N1 -n4")
    wait_until(lambda: cluster.job(job).fields["RunTime"] > "00:00:01", "it does not run")
    cluster.run(f"scontrol requeue {job}")
    wait_until(lambda: cluster.job(job).fields["Reason"] == "JobHeldAdmin", "it is not held")
    assert "mortise:unfunded" in cluster.run(f"scontrol show job {job}").stdout
    project.await_figures("wanted", gpu=1)
    project.grant(gpu=0.5)
    wait_until(lambda: cluster.job(job).fields["Priority"] != "0", "it is not released")
    cluster.wait_for(job, "RUNNING")
    wait_until(lambda: cluster.job(job).fields["RunTime"] > "00:00:01", "it does not run")
    cluster.cancel(job)
    project.await_settlement()
    assert len(report(cluster, f"statement --job {job}")) == 2


def test_holding_a_requeued_job_does_not_hide_its_run_from_sacct(cluster):
    project = Project(cluster, gpu=1)
    job = project.submit(GPU, "trap '' TERM; sleep 1000")  # so that it is slow to leave its node
    wait_until(lambda: "work" in cluster.run(f"sacct -nX -j {job} -o Partition").stdout,
               "slurmdbd does not hear of it")
    wait_until(lambda: cluster.job(job).fields["RunTime"] > "00:00:01", "it does not run")
    cluster.run(f"scontrol requeue {job}")
    wait_until(lambda: cluster.job(job).fields["Reason"] == "JobHeldAdmin", "it is not held")
    cluster.cancel(job)
    assert project.await_settlement() and len(runs_in_sacct(cluster, f"-A {project.name}")) == 1


def test_a_job_gets_its_users_hold_back_with_its_funds(cluster):
    project = Project(cluster, gpu=1)
    job = project.submit(f"{GPU} --hold")
    for change, reason in (("-1", "JobHeldAdmin"), ("+1", "JobHeldUser")):
        cluster.run(f"mortise correct {project.name} gpu --granted={change} --note review")
        wait_until(lambda: cluster.job(job).fields["Reason"] == reason, f"it is not {reason}")


@pytest.mark.by_release
def test_suspension_is_free_and_a_shrunk_job_pays_less(cluster):
    project = Project(cluster, cpu=100)
    clock = project.start()  # first, so that it outlasts the others
    paused, shrunk = project.start("-c4"), project.start("-N2 -n2 -c4")

    def let_time_pass():
        seen = cluster.job(clock).fields["RunTime"]
        for _ in range(2):
            seen = wait_until(lambda: (now := cluster.job(clock).fields["RunTime"]) > seen and now,
                              "time stands still")

    for step in (f"suspend {paused}", f"update job={shrunk} NumNodes=1", f"resume {paused}"):
        let_time_pass()
        cluster.run(f"scontrol {step}")
    let_time_pass()
    cluster.run(f"scancel {paused}")  # first, as one scancel may end its jobs seconds apart
    cluster.clear()
    project.await_settlement()
    assert sorted(tres["cpu"] for *_, tres in runs_in_sacct(cluster, f"-j {shrunk}")) == ["4", "8"]
    seconds = {line["job"]: line["seconds"]
               for line in report(cluster, f"statement {project.name} --by job")}
    assert seconds[str(paused)] < seconds[str(clock)] - 2


REQUESTS = ["-n20", "-n6 -c3", "-N2", "-N2-4 --ntasks-per-node=3", "--mincpus=5", "-n40 -N1 -O",
            "--exclusive -w cpu1", "--exclusive -w gpu1", "--gres=gpu:2 -N2", f"{GPU} -n8",
            "--gpus=6", "--gpus=3 --cpus-per-gpu=2", "-n3 --gpus-per-task=2", "--gres=fpga:1 -c4",
            "--gpus=4 --ntasks-per-gpu=2", "--gpus-per-socket=1 --sockets-per-node=2 -n2 -N1",
            "--array=1-9:2%2 -c2", "--time-min=5", "-N1-2 --gres=gpu:4", "--gpus=2 --exclusive"]


@pytest.mark.by_release
def test_the_hold_covers_what_slurm_allocates(cluster):
    project = Project(cluster, cpu=1000, gpu=1000, fpga=1000)
    for options in REQUESTS:
        most = project.estimate(options)
        job = project.submit(f"--hold {options}")
        assert project.figures("held") == most, options
        wait_until(project.states, "the daemon does not list it")
        assert project.figures("held") == most, options
        cluster.run(f"scontrol release {job}")
        wait_until(lambda: cluster.lines("squeue -h -t running"), f"{options} does not start")
        for running in cluster.jobs().values():
            if running.state == "RUNNING":
                given = running.holdings.values()
                devices = {"gpu": sum(len(node.gpus) for node in given),
                           "fpga": sum(len(node.fpgas) for node in given)}
                if not any(devices.values()):
                    assert int(running.fields["NumCPUs"]) <= most["cpu"], options
                assert all(count <= most.get(pool, 0) for pool, count in devices.items()), options
        cluster.clear()
        project.await_figures("held")


@pytest.mark.by_release
def test_holds_made_anew_from_slurms_list_are_those_of_admission(cluster):
    project = Project(cluster, cpu=1000, gpu=1000, fpga=1000)
    admitted = {}
    for options in REQUESTS:
        for pool, cost in project.estimate(options).items():
            admitted[pool] = admitted.get(pool, 0) + cost
        project.submit(f"--begin=now+1hour {options}")
    cluster.end("mortised")
    cluster.run("mortise up")
    assert project.figures("held") == admitted


def test_a_job_of_several_tasks_is_not_priced_for_nodes_that_it_is_kept_off(cluster):
    project = Project(cluster, cpu=1000)
    job = project.submit("--exclusive -n2 --begin=now+1hour")
    wait_until(project.states, "the daemon does not list it")
    assert [(line["job"], line["pool"], line["state"]) for line in
            report(cluster, f"holds {project.name}")] == [(str(job), "cpu", "waiting")]
