from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.backup.layout import summary
from annotator.backup.presence import alone
from annotator.backup.restoring import restore
from annotator.management.base import KlauzaCommand


class Command(KlauzaCommand):
    help = "Put back a file that `klauza backup` made. Stop the server first. Prints a summary as JSON."
    uses_database = False  # it may be damaged, and is migrated with the backup in it

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="erase the projects and accounts that are here")

    def handle(self, file: Path, replace: bool, **options: Any) -> None:
        with alone():
            self.print_lines([summary(file, restore(file, replace, self.progress))])
