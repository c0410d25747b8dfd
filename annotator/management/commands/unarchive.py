from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.archive.jobs import remarks
from annotator.jobs.running import run_here
from annotator.management.base import KlauzaCommand
from annotator.tasks import UNARCHIVE


class Command(KlauzaCommand):
    help = "Make a project from an archive. Nobody is given access to it. Prints a summary as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--as", dest="slug", default="", metavar="NAME", help="by default, the archive's own")
        parser.add_argument("--same-people", action="store_true", help="link answers to accounts of the same name")

    def handle(self, file: Path, slug: str, same_people: bool, **options: Any) -> None:
        source = {"path": str(file.absolute()), "name": file.name}
        summary = run_here(UNARCHIVE, None, self.progress, **source, slug=slug, same_people=same_people)
        for remark in remarks(summary):
            self.stderr.write(str(remark))
        self.print_lines([summary])
