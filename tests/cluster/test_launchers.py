"""Unmodified launchers start in blocks and beside kept cores what they start under stock Slurm."""

import json
import shutil

import pytest

import parity
from harness import BUILD, ROOT

SITE = parity.SITE
CONDA_PYTHON = BUILD / "clients" / "bin" / "python"
OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_oob_tcp_if_include": "lo"}


@pytest.mark.skipif(not shutil.which("mpirun.openmpi"), reason="needs Open MPI")
@pytest.mark.parametrize("options", ["-N2", "-n3", "-N2 --ntasks-per-node=3 --gpus-per-node=1"])
@pytest.mark.parametrize("launch", ["salloc", "sbatch"])
def test_mpirun_starts_the_same_ranks(cluster, launch, options):
    parity.configure(cluster, "DefMemPerCPU=1000")
    mpirun = (f"env LD_PRELOAD={cluster.state}/lib/libloopback_bind.so "
              "mpirun.openmpi printenv OMPI_COMM_WORLD_LOCAL_RANK")

    def ranks_in(queue):
        asked = f"-p {queue} {options}"
        if launch == "sbatch":
            return sorted(cluster.output_of(asked, mpirun, extra_env=OPEN_MPI).splitlines())
        return cluster.lines(f"salloc {asked} {mpirun}", extra_env=OPEN_MPI)
    stock = ranks_in("stock1")
    assert len(stock) > 1 and ranks_in("blocks1") == stock and ranks_in("keep1") == stock


@pytest.mark.skipif(not CONDA_PYTHON.exists(), reason="scripts/test-clients installs it")
@pytest.mark.parametrize("wishes", [
    {"gpus_per_node": 1, "cpus_per_task": 4, "mem_gb": 10},
    {"gpus_per_node": 1, "slurm_cpus_per_gpu": 4},
    {"nodes": 2, "tasks_per_node": 2, "gpus_per_node": 2, "cpus_per_task": 3},
], ids=str)
def test_submitit_gets_the_same_tasks(cluster, wishes):
    parity.configure(cluster, "DefMemPerCPU=1000")
    stock, *others = json.loads(cluster.run(
        [CONDA_PYTHON, ROOT / "tests/clients/with_submitit.py", json.dumps(wishes),
         "stock1", "blocks1", "keep1"]).stdout.splitlines()[-1])
    for tasks in others:
        assert [task["place"] for task in tasks] == [task["place"] for task in stock]
        assert all(task["cpus"] >= usual["cpus"] for task, usual in zip(tasks, stock))
