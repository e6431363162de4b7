"""A block of workers as a PBS job, which Parsl watches with qstat and cancels at the end."""

import sys
from pathlib import Path

import parsl
from parsl import providers
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SimpleLauncher


@parsl.python_app
def square(number):
    return number * number


@parsl.python_app
def variable(name):
    import os
    return os.environ[name]


provider = getattr(providers, sys.argv[1])(
    queue="batch", launcher=SimpleLauncher(),
    worker_init=f"PATH={Path(sys.executable).parent}:$PATH")
executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1, provider=provider)
with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
    total = sum(future.result() for future in map(square, range(1, 5)))
    states = [status.state.name for status in provider.status(list(provider.resources))]
    print(total, variable("PBS_ENVIRONMENT").result(), *states)
