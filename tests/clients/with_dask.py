"""Two workers as PBS jobs, which are cancelled in mid-task."""

import os
import time

from dask_jobqueue import PBSCluster
from distributed import Client

with PBSCluster(cores=2, processes=1, memory="1GB", walltime="00:10:00", queue="batch",
                log_directory="logs",
                scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
                worker_extra_args=["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
                ) as cluster, Client(cluster) as client:
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    total = client.submit(sum, client.map(lambda n: n * n, range(1, 5))).result()
    print(total, client.submit(os.getenv, "PBS_ENVIRONMENT").result())
    endless = client.submit(time.sleep, 1000)
