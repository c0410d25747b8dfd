from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import KlauzaCommand, records_in
from mlcore.actions.parser import builtin_parser
from mlcore.prediction import predict


class Command(KlauzaCommand):
    help = "Print the clauses of the texts in files, with the built-in parser's actions, as JSON Lines."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="file")

    def handle(self, files: list[Path], **options: Any) -> None:
        self.print_lines(predict(builtin_parser(), records_in(files)))
