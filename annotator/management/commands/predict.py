from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import KlauzaCommand, project_named, records_in
from annotator.versions import loaded, trained_version
from mlcore.model import MODELS
from mlcore.prediction import predict


class Command(KlauzaCommand):
    help = "Print a project's model's labels and scores for the texts in files, as JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument("--model", choices=MODELS, default="quick")

    def handle(self, project: str, files: list[Path], model: str, **options: Any) -> None:
        version = trained_version(project_named(project), model)
        self.print_lines(predict(loaded(version.folder), records_in(files)))
