import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import KlauzaCommand, records_in
from mlcore.records import Record
from mlcore.style.vowels import Statistics


class Command(KlauzaCommand):
    help = "Print the vowel statistics and the likely style of the texts in files, as JSON Lines."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument("--parameters", action="store_true", help="only the statistics, which is much faster")

    def handle(self, files: list[Path], parameters: bool, **options: Any) -> None:
        self.print_lines(
            {"id": record["id"]} | Statistics.of(record["text"]).parameters() | ({} if parameters else judged(record))
            for record in records_in(files)
        )


def judged(record: Record) -> dict[str, Any]:
    from mlcore.style.reading import verdict

    found = verdict(record["text"])
    if found["warning"]:
        found["warning"] = str(found["warning"])
        print(f"{record['id']}: {found['warning']}", file=sys.stderr)
    return found
