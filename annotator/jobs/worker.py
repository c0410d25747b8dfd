"""A Celery worker for one lane, and the thread beside it that hands it the jobs that wait."""

import logging
import os
import threading
import time
import warnings

from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.db import close_old_connections, connection
from django.db.models import Q
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from annotator.jobs.running import perform, recover
from annotator.jobs.tasks import HEARTBEAT_SECONDS, LANES, SILENCE, announce
from annotator.models import Job
from annotator.problems import Outage, stored

log = logging.getLogger(__name__)

RESEND = SILENCE * 2 / 3  # a message may be lost with its broker; a second one finds the job claimed
STEADY_BEATS = 3


def work(app: Celery, lane: str) -> None:
    @app.task(name="klauza.perform")
    def task(job_id: int) -> None:
        close_old_connections()
        perform(job_id)

    def start(**_: object) -> None:
        threading.Thread(target=dispatch, args=[app, lane], daemon=True).start()

    warnings.simplefilter("ignore", SecurityWarning)  # about running as root, which is the administrator's choice
    worker_ready.connect(start, weak=False)
    app.conf.broker_transport_options = {"polling_interval": LANES[lane] / 2, "max_retries": 0}  # `dispatch` retries
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={lane}", *quiet])


def dispatch(app: Celery, lane: str) -> None:
    announced, beats, trouble = 0.0, 0, ""
    while True:
        try:
            if (gap := abs(time.time() - announced)) > HEARTBEAT_SECONDS:
                announce(lane, os.getpid())
                # After an outage or a laptop's sleep all heartbeats are old: give the living time to write theirs.
                announced, beats = time.time(), beats + 1 if gap < STEADY_BEATS * HEARTBEAT_SECONDS else 0
                if beats >= STEADY_BEATS:
                    recover(lane)
            send_waiting(app, lane)
            trouble = ""
        except Exception as error:
            if repr(error) != trouble:
                trouble = repr(error)
                log.error("The %s worker cannot use the database or the broker, and keeps trying: %s", lane, trouble)
            connection.close()
            time.sleep(HEARTBEAT_SECONDS / 3)
        time.sleep(LANES[lane])


def send_waiting(app: Celery, lane: str) -> None:
    now = timezone.now()
    waiting = Job.objects.filter(state=Job.State.QUEUED, lane=lane)
    unsent = waiting.filter(Q(sent=None) | Q(sent__lt=now - RESEND))
    try:
        for job in list(unsent.order_by("pk").values_list("pk", flat=True)):
            if unsent.filter(pk=job).update(sent=now):
                app.send_task("klauza.perform", [job], queue=lane)
    except BrokerError:
        if lane == "interactive":  # people are waiting for these
            why = Outage("Redis, which hands jobs to the workers, does not answer. Try again in a minute.")
            waiting.update(state=Job.State.FAILED, finished=now, error=stored(why))
        waiting.update(sent=None)
        raise
