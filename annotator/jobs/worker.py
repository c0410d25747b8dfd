"""A Celery worker for one lane, and the thread beside it that hands it the jobs that wait."""

import logging
import os
import threading
import time
import warnings
from datetime import timedelta

from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.db import close_old_connections, connection
from django.db.models import Q
from django.utils import timezone

from annotator.jobs.running import HEARTBEAT_SECONDS, perform, recover
from annotator.jobs.tasks import LANES, announce
from annotator.models import Job

log = logging.getLogger(__name__)

RESEND = timedelta(seconds=20)  # a message may be lost with its broker; a second one finds the job claimed


def work(app: Celery, lane: str) -> None:
    @app.task(name="klauza.perform")
    def task(job_id: int) -> None:
        close_old_connections()
        perform(job_id)

    def start(**_: object) -> None:
        threading.Thread(target=dispatch, args=[app, lane], daemon=True).start()

    warnings.simplefilter("ignore", SecurityWarning)  # about running as root, which is the administrator's choice
    worker_ready.connect(start, weak=False)
    app.conf.broker_transport_options = {"polling_interval": LANES[lane] / 2}
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={lane}", *quiet])


def dispatch(app: Celery, lane: str) -> None:
    announced = 0.0
    while True:
        try:
            if time.monotonic() - announced > HEARTBEAT_SECONDS:
                announced = time.monotonic()
                announce(lane, os.getpid())
                recover(lane)
            now = timezone.now()
            unsent = Job.objects.filter(Q(sent=None) | Q(sent__lt=now - RESEND), state=Job.State.QUEUED, lane=lane)
            for job in list(unsent.order_by("pk").values_list("pk", flat=True)):
                if unsent.filter(pk=job).update(sent=now):
                    app.send_task("klauza.perform", [job], queue=lane)
        except Exception:
            log.exception("The %s worker cannot reach the database or the broker, and will try again", lane)
            connection.close()
            time.sleep(1)
        time.sleep(LANES[lane])
