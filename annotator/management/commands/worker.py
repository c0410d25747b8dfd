import os
import socket
import threading
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string

from annotator.backup.presence import present
from annotator.jobs.tasks import LANES, SILENCE
from annotator.management.base import KlauzaCommand
from annotator.models import Worker
from mlcore.problem import Problem

# Loaded ahead in the lanes where someone waits for the first job.
PRELOADED = {"short": "annotator.training", "interactive": "annotator.ranking"}


class Command(KlauzaCommand):
    help = "Run a worker for one lane of jobs. `serve` starts one for each lane by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("lane", choices=LANES)
        parser.add_argument("--attached", action="store_true", help="stop when standard input closes")
        parser.add_argument("--check", action="store_true", help="only ask whether one is alive on this machine")

    def execute(self, *args: Any, **options: Any) -> Any:
        self.uses_database = not options["check"]  # a health check migrates nothing
        return super().execute(*args, **options)

    def handle(self, lane: str, attached: bool, check: bool, **options: Any) -> None:
        if check:
            here = Worker.objects.filter(lane=lane, name__endswith=f"@{socket.gethostname()}")
            if not here.filter(seen__gt=timezone.now() - SILENCE).exists():
                raise Problem("No worker for the lane “{lane}” is alive on this machine.", lane=lane)
            return
        if attached:
            stop_with_parent()
        with present():
            from annotator.jobs.worker import work

            if lane in PRELOADED:
                import_module(PRELOADED[lane])
            work(import_string(settings.CELERY_APP), lane)


def stop_with_parent() -> None:
    """However the server ends, even killed, its end of the pipe closes."""
    # On Windows, a read that waits on standard input itself can hang the loading of libraries.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
