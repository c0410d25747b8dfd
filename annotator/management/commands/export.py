import sys
from argparse import ArgumentParser
from typing import Any

from annotator.exporting import export
from annotator.formats import WRITERS
from annotator.management.base import KlauzaCommand, project_named


class Command(KlauzaCommand):
    help = "Write a project's documents, labels and answers to standard output, in UTF-8."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", choices=WRITERS, default="jsonl")

    def handle(self, *args: Any, project: str, format: str, **options: Any) -> None:
        for chunk in export(project_named(project), format):
            if options.get("stdout"):
                self.stdout.write(chunk.decode(), ending="")
            else:  # as bytes, so that neither the console's code page nor Windows' line ends alter the file
                sys.stdout.buffer.write(chunk)
