"""Prints what the kernel has given this task."""

import glob
import json
import mmap
import os
import re


def may_open(file):
    """No driver stands behind these files, which the kernel says only if it allows the attempt."""
    try:
        os.close(os.open(file, os.O_RDONLY))
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


PAGES = 257  # which tells this mapping from the others
memory = mmap.mmap(-1, PAGES * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE, prot=7)
memory.write(b"x" * len(memory))
with open("/proc/self/numa_maps", encoding="ascii") as maps:
    (mapping,) = [line for line in maps if f" anon={PAGES} " in line]
print(json.dumps({
    "cpus": sorted(os.sched_getaffinity(0)),
    "numa": [int(node) for node in re.findall(r" N(\d+)=", mapping)],
    "files": sorted(filter(may_open, glob.glob("/dev/nvidia?") + glob.glob("/dev/dfl-port.?")))}))
