import sys
from argparse import ArgumentParser
from typing import Any

from annotator.exporting import CONTENTS, PARSED, Choice, export, unanalysed
from annotator.exporting.predictions import Predictions
from annotator.formats import WRITERS
from annotator.jobs.running import run_here
from annotator.management.base import KlauzaCommand, project_named
from annotator.models.corpus import Split
from annotator.tasks import ANALYSE, PREDICT_ALL
from mlcore.problem import Problem


class Command(KlauzaCommand):
    help = "Write a project's documents with their labels, answers or predictions to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", choices=WRITERS, default="jsonl")
        parser.add_argument(
            "--content", choices=CONTENTS, default="", help="by default, agreed for a table and otherwise answers"
        )
        parser.add_argument("--split", choices=Split.values, default="", help="by default, both")

    def handle(self, *args: Any, project: str, format: str, content: str, split: str, **options: Any) -> None:
        found = project_named(project)
        if WRITERS[format].suffix == "xlsx" and sys.stdout.isatty():
            raise Problem(
                "This file is not text. Send it to a file: add “> export.{suffix}”.", suffix=WRITERS[format].suffix
            )
        if content == "predictions" and not ((made := Predictions.latest(found)) and made.current):
            run_here(PREDICT_ALL, found, self.progress)
        while format in PARSED and unanalysed(found).exists():
            run_here(ANALYSE, found, self.progress)
        for chunk in export(found, format, Choice(content, split)):
            if options.get("stdout"):
                self.stdout.write(chunk.decode(), ending="")
            else:  # as bytes, so that neither the console's code page nor Windows' line ends alter the file
                sys.stdout.buffer.write(chunk)
