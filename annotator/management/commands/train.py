from argparse import ArgumentParser
from typing import Any

from annotator.jobs.running import run_here
from annotator.management.base import KlauzaCommand, project_named
from annotator.tasks import TRAIN
from mlcore.model import MODELS, checked_settings


class Command(KlauzaCommand):
    help = "Train a model on a project's answers and print its scores as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--model", choices=MODELS, default="quick")

    def handle(self, project: str, model: str, **options: Any) -> None:
        settings = checked_settings(model, {})
        self.print_lines([run_here(TRAIN, project_named(project), self.progress, kind=model, settings=settings)])
