"""A controller and three engines as PBS jobs, which are cancelled in mid-task."""

import time

import ipyparallel


def member():
    import os
    return os.environ["PBS_ARRAYID"]


cluster = ipyparallel.Cluster(controller_launcher_class="PBS", engine_launcher_class="PBS", n=3)
with cluster as client:
    engines = client[:]
    print(sum(engines.map_sync(lambda n: n * n, range(1, 5))), *sorted(engines.apply_sync(member)))
    engines.apply_async(time.sleep, 1000)
