"""The workers that `klauza serve` keeps running."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from annotator.jobs.tasks import LANES, announce, worker_name
from annotator.models import Worker

NICENESS = {"interactive": 1, "short": 8, "files": 14, "long": 14}  # people's requests come first


def start(lane: str) -> subprocess.Popen[bytes]:
    # Only the long lane uses all cores, and its threads sleep rather than spin when another process has one.
    threads = (
        {"OMP_WAIT_POLICY": "PASSIVE"} if lane == "long" else {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    )
    windows = 0  # its way to do what `process_group` and `setpriority` do
    if sys.platform == "win32":
        windows = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
    process = subprocess.Popen(
        # It imports what this process does, and not, say, an analysis.py in the working folder.
        [sys.executable, "-P", "-m", "klauza", "worker", lane, "--attached"],
        stdin=subprocess.PIPE,
        env=threads | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(sys.path)},
        process_group=0,  # out of reach of Ctrl+C; in a session of its own, Linux would ignore its niceness
        creationflags=windows,
    )
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS[lane])
    return process


@contextmanager
def crew() -> Iterator[None]:
    """One worker a lane, each started again if it dies."""
    workers = {lane: start(lane) for lane in LANES}
    for lane, process in workers.items():
        announce(lane, process.pid)  # so that pages wait for a worker that is still loading
    over = threading.Event()

    def watch() -> None:
        while not over.wait(2):
            for lane, process in workers.items():
                if process.poll() is not None:
                    workers[lane] = start(lane)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
        for process in workers.values():
            process.kill()  # a job publishes its results in one step, so it can be cut short anywhere
            process.wait()
        Worker.objects.filter(name__in=[worker_name(lane, process.pid) for lane, process in workers.items()]).delete()
