"""The same nodes in a stock queue, in blocks and beside kept cores, and requests for all three."""

import re
from concurrent.futures import ThreadPoolExecutor
from math import ceil

from shapes import Shape, gpus

CORES, GPUS, MEMORY, KEPT_MEMORY = 16, 4, 64010, 2000
POLICIES = {"stock": "", "blocks": 'share = "blocks"',
            "keep": f'keep = {{ cores = 1, memory = "{KEPT_MEMORY}M" }}'}


def shape(policy, threads):
    return Shape(f"{policy}{threads}n", 2, CORES // 2, threads, MEMORY // 2,
                 gpus("k40", 0, 0, 1, 1), count=2)


SITE = "".join(
    shape(policy, threads).entry()
    + f'[[queues]]\nname = "{policy}{threads}"\nnodes = "{policy}{threads}n[1-2]"\n{keys}\n'
    for policy, keys in POLICIES.items() for threads in (1, 2))


def configure(cluster, settings):
    """Gives the cluster those settings, in place of any that it was given before."""
    if getattr(cluster, "settings", None) == settings:
        return
    cluster.settings = settings
    selection = "CR_Core_Memory" + ",CR_ONE_TASK_PER_CORE" * ("CR_ONE_TASK_PER_CORE" in settings)
    lines = "".join(f"\n{word}" for word in settings.split() if "=" in word)
    cluster.reconfigure((r"( DefMemPerCPU=\d+|\n(Def|Max)\w+Per\w+=\d+|\Z)", ""),
                        ("^SelectTypeParameters=.*", f"SelectTypeParameters={selection}{lines}"))


def everyday_request(rng):
    few, some = rng.choice([1, 1, 2, 2, 3, 4]), rng.choice([1, 2, 2, 3, 4, 5, 6, 8])
    devices = rng.choice(["", "", f"--gres=gpu:{few}", f"--gpus={few}", f"--gpus-per-node={few}"])
    tasks = rng.choice(["", f"-n{some}", f"-n{few}", f"-N1 -n{some}",
                        f"--ntasks-per-node={few} -N1"])
    cpus = rng.choice(["", f"-c{few}", f"-c{some}", f"--mincpus={some}",
                       f"-c{few} --hint=nomultithread"])
    memory = rng.choice(["", "", f"--mem={rng.randint(1, 45)}G",
                         f"--mem-per-cpu={rng.choice([500, 2000, 4096, 7000])}M"])
    if devices:
        cpus = rng.choice([cpus, cpus, f"--cpus-per-gpu={some}"])
        memory = rng.choice([memory, memory, f"--mem-per-gpu={some * 2}G"])
        tasks = rng.choice([tasks] * 4 + [f"--ntasks-per-gpu={rng.randint(1, 2)}"])
    elif tasks and "mincpus" not in cpus and rng.random() < 0.3:  # stock Slurm adds GPUs for that
        devices = "--gpus-per-task=1"
    return " ".join(filter(None, (devices, tasks, cpus, memory)))


def try_everywhere(cluster, options, threads):
    """For each policy, the job that an idle queue gives the request, or else why there is none."""
    def ask(policy):
        return cluster.run(f"salloc --no-shell --immediate -p {policy}{threads} {options}",
                           check=False).stderr

    with ThreadPoolExecutor() as pool:
        answers = dict(zip(POLICIES, pool.map(ask, POLICIES)))
    ids = {policy: int(found.group(1)) for policy, answer in answers.items()
           if (found := re.search(r"Granted job allocation (\d+)", answer))}
    jobs = {policy: cluster.job(job) for policy, job in ids.items()}
    if ids:
        cluster.cancel(*ids.values())
    return {**answers, **jobs}


def totals(job):
    return {"CPUs": sum(len(part.cpus) for part in job.holdings.values()),
            "GPUs": sum(len(part.gpus) for part in job.holdings.values()),
            "memory": sum(part.memory for part in job.holdings.values())}


def beyond_kept(part, threads):
    """The cores and memory that a job has on a node, past what is kept for its own GPUs."""
    return (ceil(len(part.cpus) / threads) - len(part.gpus),
            part.memory - len(part.gpus) * KEPT_MEMORY)


def takes_kept(part, threads):
    cores, memory = beyond_kept(part, threads)
    return cores > CORES - GPUS or memory > MEMORY - GPUS * KEPT_MEMORY


def planned_blocks(job):
    count = re.search(r"blocks\{(?:[^}]*;)?blocks=(\d)", job.fields["AdminComment"])
    return int(count.group(1) if count else 1)


def block_faults(job, threads):
    node = shape("blocks", threads)
    for part in job.holdings.values():
        sockets = node.sockets_of(part)
        if (len(sockets) != planned_blocks(job)
                or len(part.cpus) != len(sockets) * node.cores * threads
                or any(node.gpus[index][1] not in sockets for index in part.gpus)
                or part.memory > len(sockets) * node.block_memory):
            yield f"is misplaced: {part}"


def keep_faults(cluster, job, threads):
    """A job that pays for less than it takes lets the next one strand a GPU."""
    for part in job.holdings.values():
        if takes_kept(part, threads):
            yield f"takes what is kept: {part}"
    (node, part), *others = job.holdings.items()
    if others or len(part.gpus) == GPUS:
        return
    paid = {name: int(count) for name, count in re.findall(
        r"keep_(core|mem)\d?(?::\(null\))?(?::|\(CNT:)(\d+)", job.fields.get("JOB_GRES", ""))}
    cores, memory = beyond_kept(part, threads)
    counts_cores = "keep_core" in (cluster.state / "etc" / "slurm.conf").read_text()
    if memory > paid.get("mem", 0) or (counts_cores and cores * 1000 > paid.get("core", 0)):
        yield f"pays {paid} for {part}"


def is_past_the_limit(part, settings):
    """Stock Slurm overlooks its own limits for some requests, and a plan may not."""
    limit = re.search(r"MaxMemPer(CPU|Node)=(\d+)", settings)
    return limit and part.memory > int(limit[2]) * (len(part.cpus) if limit[1] == "CPU" else 1)


def is_cut_short(part, options):
    """Stock Slurm gives some requests fewer CPUs than their tasks ask for, and a plan may not."""
    def count(option):
        found = re.search(rf"(?<!\S){option}(\d+)", options)
        return int(found[1]) if found else 0
    tasks = count("-n") or count("--ntasks-per-gpu=") * len(part.gpus)
    return len(part.cpus) < tasks * count("-c")


def faults(cluster, options, threads):
    """None if stock Slurm does not run the request on one node, within the cluster's limits."""
    got = try_everywhere(cluster, options, threads)
    stock = got["stock"]
    if (isinstance(stock, str) or len(stock.holdings) > 1
            or is_cut_short(*stock.holdings.values(), options)
            or is_past_the_limit(*stock.holdings.values(), cluster.settings)):
        return None
    found = []
    for policy in ("blocks", "keep"):
        job = got[policy]
        if isinstance(job, str):
            if policy == "blocks" or not takes_kept(*stock.holdings.values(), threads):
                found.append(f"{policy} refuses what got {totals(stock)}: {job.splitlines()[0]}")
            continue
        found += [f"{policy} gives {totals(job)[what]} {what}, not {amount}"
                  for what, amount in totals(stock).items()
                  if totals(job)[what] < amount]
        broken = (block_faults(job, threads) if policy == "blocks"
                  else keep_faults(cluster, job, threads))
        found += [f"{policy} {fault}" for fault in broken]
    return [f"{options} on {threads} threads: {fault}" for fault in found]
