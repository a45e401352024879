"""Running a whole command, as a user would, and measuring it from outside."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import median
from time import perf_counter

import psutil

SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str


def arena(*arguments):
    return [sys.executable, "-m", "arena", *map(str, arguments)]


def run(command, memory=False, **options):
    """Wall time, and with `memory` the peak of all its processes together, by PSS where known."""
    began, peak, done = perf_counter(), [0.0], threading.Event()
    process = psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )

    def watch():
        while memory and not done.wait(SAMPLE_SECONDS):
            peak.append(tree_megabytes(process))

    threading.Thread(target=watch, daemon=True).start()
    output, errors = process.communicate()
    seconds = perf_counter() - began
    done.set()
    if process.returncode:
        raise RuntimeError(errors)
    return Cost(seconds, max(peak), output)


def start_up_seconds(smallest, turns=3):
    """The time of a command with next to nothing to do, which scaling ratios leave out."""
    return median(smallest().seconds for _ in range(turns))


def tree_megabytes(root):
    total = 0
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 1e6


@contextmanager
def one_core():
    """Hold this process, and all that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
