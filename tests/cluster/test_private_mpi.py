"""MPI across the nodes of a private cluster."""

import shutil

import pytest

PROGRAM = """
#include <mpi.h>
#include <stdio.h>
int main(void) {
    int one = 1, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d\\n", sum);
    return MPI_Finalize();
}
"""
SITE = '[[nodes]]\nnames = "n[1-2]"\nsockets = 2\ncores_per_socket = 4\nmemory = "8GiB"\n'


@pytest.fixture
def with_pmix(cluster):
    # --mpi=list names the plugin even where its library is missing.
    if "Invalid MPI type" in cluster.run("srun --mpi=pmix true", check=False).stderr:
        pytest.skip("this Slurm cannot load PMIx")
    return cluster


def test_a_step_starts_on_two_nodes(with_pmix):
    assert with_pmix.lines("srun -N2 --mpi=pmix printenv PMIX_RANK") == ["0", "1"]


@pytest.mark.skipif(not shutil.which("mpicc"), reason="needs Open MPI")
def test_ranks_on_two_nodes_reach_each_other(with_pmix):
    (with_pmix.folder / "sum.c").write_text(PROGRAM)
    with_pmix.run("mpicc sum.c -o sum")
    on_loopback = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp",
                   "OMPI_MCA_btl_tcp_if_include": "lo"}
    ranks = f"env LD_PRELOAD={with_pmix.state}/lib/libloopback_bind.so ./sum"
    assert with_pmix.lines(f"srun -N2 --mpi=pmix {ranks}", extra_env=on_loopback) == ["2", "2"]
