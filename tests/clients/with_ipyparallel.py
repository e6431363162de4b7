"""Three engines as a PBS array, which is cancelled in mid-task."""

import time

import ipyparallel
from ipyparallel.cluster.launcher import PBSEngineSetLauncher


def member():
    import os
    return os.environ["PBS_ARRAYID"]


# The controller stays local: release 7.1 cannot wait for one that any batch system starts.
with ipyparallel.Cluster(engine_launcher_class=PBSEngineSetLauncher, n=3) as client:
    engines = client[:]
    print(sum(engines.map_sync(lambda n: n * n, range(1, 5))), *sorted(engines.apply_sync(member)))
    engines.apply_async(time.sleep, 1000)
