from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.archive import layout, writing
from annotator.management.base import KlauzaCommand, project_named


class Command(KlauzaCommand):
    help = "Save a project with its answers, their history and its models to one file. Prints a summary as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file", nargs="?", type=Path, help=f"by default, PROJECT{layout.SUFFIX}")

    def handle(self, project: str, file: Path | None, **options: Any) -> None:
        path = Path(file or project + layout.SUFFIX).absolute()
        self.print_lines([{"file": str(path)} | writing.write(project_named(project), path, self.progress)])
