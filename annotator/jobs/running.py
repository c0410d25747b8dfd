"""Running a job: claim, heartbeat, progress, cancel and retry."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from django.db import Error, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotator.jobs.tasks import HEARTBEAT_SECONDS, SILENCE, TASKS, Task
from annotator.models import Job, Project
from annotator.outages import disk_is_full, outage
from annotator.problems import restored, stored
from mlcore.model import Progress, silent
from mlcore.problem import Problem

log = logging.getLogger(__name__)

ATTEMPTS = 3
PROGRESS_SECONDS = 0.5
KEPT_AUTOMATIC_JOBS = 20
HANDED_OVER = "handed_over"  # in the details of a failed job whose work a waiting one took on


class Interrupted(Exception):
    """The job was cancelled, or given to another worker."""


class Run:
    """One attempt at a job, as its function sees it."""

    def __init__(self, job: Job, watcher: Progress = silent) -> None:
        self.job = job
        self.watcher = watcher
        self.reported = time.monotonic()

    @property
    def project(self) -> Project:
        assert self.job.project
        return self.job.project

    @property
    def row(self) -> QuerySet[Job]:
        """Empty once the job is no longer this attempt's."""
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)

    def progress(self, done: float, /, **details: Any) -> None:
        self.watcher(done, **details)
        self.job.details |= details
        if time.monotonic() - self.reported > PROGRESS_SECONDS:
            self.reported = time.monotonic()
            try:
                if not self.row.filter(cancel=False).update(progress=done, details=self.job.details):
                    raise Interrupted
            except Error as error:  # hours of training are not given up for a progress bar
                if connection.in_atomic_block or not outage(error):
                    raise
                connection.close_if_unusable_or_obsolete()

    def check(self) -> None:
        """Stop here if the job was cancelled or taken over."""
        if not self.row.filter(cancel=False).exists():
            raise Interrupted

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction during which the job is surely this attempt's."""
        with transaction.atomic():
            if not self.row.filter(cancel=False).update(heartbeat=timezone.now()):
                raise Interrupted
            yield

    @contextmanager
    def publishing(self) -> Iterator[dict[str, Any]]:
        """One transaction for the job's effects and its end, so that they happen once. Fill in the result."""
        result: dict[str, Any] = {}
        with self.holding():
            yield result
            self.end(Job.State.DONE, result=result, progress=1)

    def end(self, state: str, **fields: Any) -> None:
        self.row.update(state=state, finished=timezone.now(), details=self.job.details, **fields)


def perform(job_id: int) -> None:
    """Run a waiting job, unless another worker has it or is running one with its key."""
    now = timezone.now()
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    try:
        with transaction.atomic():
            claimed = waiting.update(state=Job.State.RUNNING, attempt=F("attempt") + 1, started=now, heartbeat=now)
            job = Job.objects.select_related("project").get(pk=job_id) if claimed else None
    except IntegrityError:  # it is sent again when the other ends
        return
    if job:
        execute(Run(job), patient=True)
        make_way(job)


def run_here(task: Task, project: Project | None, watcher: Progress = silent, **params: Any) -> Any:
    """Do a job in this process, as commands do. No worker takes it over if the process dies."""
    now = timezone.now()
    job = Job.objects.create(
        project=project,
        task=task.name,
        lane=task.lane,
        params=params,
        state=Job.State.RUNNING,
        attempt=ATTEMPTS,
        started=now,
        heartbeat=now,
    )
    execute(Run(job, watcher))
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise restored(job.error) if job.error else Problem("The job was cancelled.")
    return job.result


def execute(run: Run, patient: bool = False) -> None:
    """A worker is patient: it waits for a database that is away or full, to record how the job went."""
    with heartbeats(run):
        record = outcome(run)
        while True:
            try:
                return record()
            except Error as error:
                if not (patient and outage(error)):
                    raise
                connection.close_if_unusable_or_obsolete()
                time.sleep(HEARTBEAT_SECONDS / 3)


def outcome(run: Run) -> Callable[[], None]:
    """Do the job. Gives the call that records how it went."""
    try:
        result = import_string(TASKS[run.job.task].function)(run, **run.job.params)
        run.end(Job.State.DONE, result=result, progress=1)
        return lambda: None
    except Interrupted:
        return partial(run.end, Job.State.CANCELLED)
    except Problem as problem:
        return partial(run.end, Job.State.FAILED, error=stored(problem))
    except Exception as error:
        if (away := outage(error)) is None:
            log.exception("Job %s failed", run.job)
            why = Problem("The job failed: {error}. The server's log has the details.", error=repr(error)[:500])
            return partial(retry, run, why)
        log.error("Job %s stopped. %s (%r)", run.job, away, error)
        if not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()
        if disk_is_full(error):  # another attempt would only fill it again
            return partial(run.end, Job.State.FAILED, error=stored(away))
        return partial(retry, run, away)


def retry(run: Run, why: Problem) -> None:
    job = run.job
    with transaction.atomic():
        if run.row.filter(cancel=True).exists():
            return run.end(Job.State.CANCELLED)
        if job.attempt < ATTEMPTS:
            try:
                with transaction.atomic():
                    run.row.update(state=Job.State.QUEUED, sent=None, progress=0)
            except (
                IntegrityError
            ):  # a job with its key waits already, and takes the work and the attempts that are left
                next_in_line(job).update(attempt=job.attempt)
                job.details[HANDED_OVER] = True
        run.end(Job.State.FAILED, error=stored(why))


def recover(lane: str) -> None:
    """Take back the jobs of dead workers."""
    for job in Job.objects.filter(state=Job.State.RUNNING, lane=lane, heartbeat__lt=timezone.now() - SILENCE):
        retry(Run(job), Problem("The worker stopped during this job. It may have run out of memory."))
        make_way(job)


def next_in_line(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.QUEUED, lane=job.lane, key=job.key)


def make_way(job: Job) -> None:
    """After a job with a key: let the next one be sent, and forget the oldest."""
    if job.key:
        next_in_line(job).update(sent=None)
        done = Job.objects.filter(project=job.project_id, key=job.key).exclude(finished=None)
        Job.objects.filter(
            pk__in=list(done.order_by("-pk").values_list("pk", flat=True)[KEPT_AUTOMATIC_JOBS:])
        ).delete()


@contextmanager
def heartbeats(run: Run) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            with suppress(Error):
                run.row.update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
