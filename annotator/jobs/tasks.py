"""Kinds of job, and how to ask for one."""

import os
import socket
import time
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from annotator.models import Job, Project, Worker
from annotator.prepared import prepared
from annotator.problems import restored
from annotator.transactions import writing
from mlcore.problem import Problem

# Each lane has its own worker, so none waits for another. The figure is how often it looks for jobs, in seconds.
LANES = {"interactive": 0.02, "short": 0.05, "files": 0.1, "long": 0.25}
# After this long without a heartbeat, a worker is taken for dead.
SILENCE = timedelta(seconds=float(os.environ.get("KLAUZA_SILENCE") or 30))
HEARTBEAT_SECONDS = SILENCE.total_seconds() / 10

TASKS: dict[str, "Task"] = {}


@dataclass(frozen=True)
class Task:
    """Declared in an app's `tasks` module. A worker calls `function(run, **params)` and stores its JSON result."""

    name: str
    title: Any  # translated lazily
    lane: str
    function: str  # a dotted path, so that the web process does not import what only workers need

    def __post_init__(self) -> None:
        TASKS[self.name] = self

    def enqueue(self, project: Project | None, user: User | None = None, **params: Any) -> Job:
        return Job.objects.create(project=project, user=user, task=self.name, lane=self.lane, params=params)

    def enqueue_once(self, project: Project, **params: Any) -> None:
        """A burst of calls makes one job. Call it after committing what the job should see."""
        key = f"{self.name}:{project.pk}"
        if not _waiting(self.lane, key):
            job = Job(project=project, task=self.name, lane=self.lane, key=key, params=params)
            with writing(durable=False):
                Job.objects.bulk_create([job], ignore_conflicts=True)

    def ask(self, project: Project | None, timeout: float = 60, **params: Any) -> Any:
        """Wait for a worker's answer. The job, which may hold a pasted text, is not kept."""
        if self.lane not in live_lanes():
            raise Problem("No worker is running. Start Klauza with `klauza serve` and try again.")
        job = Job.objects.filter(pk=self.enqueue(project, **params).pk)
        deadline = time.monotonic() + timeout
        try:
            while not (outcome := job.exclude(finished=None).values_list("result", "error").first()):
                if time.monotonic() > deadline:
                    raise Problem("The worker is busy. Try again in a minute.")
                time.sleep(0.01)
        finally:
            job.delete()
        result, error = outcome
        if error:
            raise restored(error)
        return result


@prepared
def _waiting(lane: str, key: str) -> QuerySet[Job, int]:
    return Job.objects.filter(state=Job.State.QUEUED, lane=lane, key=key).values_list("pk", flat=True)


def worker_name(lane: str, pid: int) -> str:
    return f"{lane}-{pid}@{socket.gethostname()}"


def announce(lane: str, pid: int) -> None:
    """Say that a worker is alive."""
    name, now = worker_name(lane, pid), timezone.now()
    if not Worker.objects.filter(name=name).update(seen=now):
        Worker.objects.filter(seen__lt=now - SILENCE).delete()
        Worker.objects.bulk_create([Worker(name=name, lane=lane, seen=now)], ignore_conflicts=True)


def live_lanes() -> set[str]:
    return set(Worker.objects.filter(seen__gt=timezone.now() - SILENCE).values_list("lane", flat=True))


def cancel(job: Job) -> None:
    """A waiting job ends at once, and a running one when it next reports progress."""
    row = Job.objects.filter(pk=job.pk, finished=None)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished=timezone.now())
    row.update(cancel=True)
