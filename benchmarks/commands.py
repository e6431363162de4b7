"""The PBS commands, beside Slurm's Perl wrappers and Slurm's own commands."""

from collections.abc import Iterator

from harness import BUILD, running_cluster
from rig import (USUAL_SCHEDULING, Row, declare_nodes, faster, from_clients, medians, shapes_site,
                 timer)

PERL = BUILD / "benchmarks" / "perl" / "usr" / "bin"


def measure(scale: float) -> Iterator[Row]:
    jobs = round(10_000 * scale)

    def times(rounds: int, *commands: str) -> list[float]:
        return medians(rounds, *(timer(cluster, command) for command in commands))

    with running_cluster(shapes_site("")) as cluster:
        cluster.reconfigure(USUAL_SCHEDULING)
        from_clients(cluster, ["--hold"], jobs)
        ours, perl, own = times(15, "qstat", f"{PERL}/qstat", "squeue")
        yield faster(f"`qstat` of {jobs:,} jobs", ours, "Perl", perl, 3.5)
        yield faster(f"`qstat` of {jobs:,} jobs", ours, "`squeue`", own, 1)
        has_json = cluster.run("squeue --json", check=False).returncode == 0
        rival = "squeue --json" if has_json else "squeue"
        ours, own = times(3, "qstat -f -F json", rival)
        yield faster(f"`qstat -f -F json` of {jobs:,} jobs", ours, f"`{rival}`", own,
                     1 if has_json else 0.5)
        ours, perl = times(15, f"qstat {jobs // 2}", f"{PERL}/qstat {jobs // 2}")
        yield faster(f"`qstat ID` among {jobs:,}", ours, "Perl", perl, 40)

        script = cluster.folder / "job.sh"
        ours, perl, own = times(101, f"qsub -h {script}", f"{PERL}/qsub -h {script}",
                                f"sbatch --hold {script}")
        yield faster("`qsub`", ours, "Perl", perl, 8)
        yield faster("`qsub`", ours, "`sbatch`", own, 0.8)

    with running_cluster(shapes_site("")) as cluster:
        declare_nodes(cluster, 1000)
        ours, perl, bare = times(21, "pbsnodes -a", f"{PERL}/pbsnodes -a", "scontrol ping")
        yield faster("`pbsnodes` of 1,000 nodes", ours, "Perl", perl, 3)
        yield faster("`pbsnodes` of 1,000 nodes", ours, "`scontrol ping`", bare, None)
