from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.backup.layout import summary
from annotator.backup.presence import present
from annotator.backup.writing import write
from annotator.management.base import KlauzaCommand


class Command(KlauzaCommand):
    help = "Save the database, the models and waiting uploads to one file, while people work. Prints a summary as JSON."
    uses_database = False  # as it is: a backup taken before an upgrade must not migrate it

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> None:
        with present():
            self.print_lines([summary(file, write(file, self.progress))])
