import os
import sys
import threading
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from annotator.jobs.tasks import LANES
from annotator.management.base import KlauzaCommand

# Loaded ahead in the lanes where someone waits for the first job.
PRELOADED = {"short": "annotator.training", "interactive": "annotator.predicting"}


class Command(KlauzaCommand):
    help = "Run a worker for one lane of jobs. `serve` starts one for each lane by itself."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("lane", choices=LANES)
        parser.add_argument("--attached", action="store_true", help="stop when standard input closes")

    def handle(self, lane: str, attached: bool, **options: Any) -> None:
        from annotator.jobs.worker import work

        if attached:
            threading.Thread(target=stop_with_parent, daemon=True).start()
        if lane in PRELOADED:
            import_module(PRELOADED[lane])
        work(import_string(settings.CELERY_APP), lane)


def stop_with_parent() -> None:
    """However the server ends, even killed, its end of the pipe closes."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
