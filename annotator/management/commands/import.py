from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.formats import READERS
from annotator.formats.source import ENCODINGS
from annotator.jobs.running import run_here
from annotator.management.base import KlauzaCommand
from annotator.models import Project
from annotator.presets import PRESETS
from annotator.tasks import IMPORT
from mlcore.problem import Problem


class Command(KlauzaCommand):
    help = "Import files into a project, creating it if it is new. Prints a summary as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument("--preset", choices=PRESETS, help="without one, unit and labels come from the files")
        parser.add_argument("--overlap", type=float, metavar="SHARE", help="of units that go to two annotators")
        parser.add_argument("--format", choices=READERS, default="", help="if the file's name does not tell it")
        parser.add_argument("--sheet", default="", help="of a workbook, if only that one is to be read")
        parser.add_argument("--encoding", choices=ENCODINGS, default="", help="if it is not recognised")

    def handle(
        self, *args: Any, project: str, files: list[Path], preset: str | None, overlap: float | None, **options: Any
    ) -> None:
        if overlap is not None and not 0 <= overlap <= 1:
            raise Problem("The overlap is a share from 0 to 1, such as 0.2, not {value}.", value=overlap)
        existing = Project.objects.filter(slug=project).first()
        if existing and preset and preset != existing.preset:
            raise Problem(
                "The project “{slug}” exists, and was not made from the preset {preset}. "
                "Leave the preset out, or choose another name.",
                slug=project,
                preset=preset,
            )
        reading = {key: options[key] for key in ("format", "encoding", "sheet")}
        summary = run_here(
            IMPORT,
            existing,
            self.progress,
            files=[{"path": str(Path(file).absolute()), "reading": reading} for file in files],
            new=None if existing else {"slug": project, "preset": preset or ""},
            overlap=overlap,
        )
        self.print_lines([summary])
