from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import KlauzaCommand, project_named, records_in
from annotator.versions import loaded, trained_version
from mlcore.bert.ablation import explain
from mlcore.model import MODELS


class Command(KlauzaCommand):
    help = "Print how far a label's probability falls when each word, pair or triple is deleted, as JSON Lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument("--model", choices=MODELS, default="quick")
        parser.add_argument("--label", help="a label's code; by default, each unit's likeliest")
        parser.add_argument("--whole", action="store_true", help="lift the limits on long texts, however slow")

    def handle(self, project: str, files: list[Path], model: str, label: str | None, whole: bool, **_: Any) -> None:
        version = trained_version(project_named(project), model)
        self.print_lines(explain(loaded(version.folder), records_in(files), label, bounded=not whole))
