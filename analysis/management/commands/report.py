import locale
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.utils import translation

from annotator.management.base import KlauzaCommand, project_named
from annotator.versions import trained_version
from mlcore.model import MODELS


class Command(KlauzaCommand):
    help = "Print a self-contained HTML report of the model version in use: data, agreement, scores and settings."

    def add_arguments(self, parser: ArgumentParser) -> None:
        system = "ru" if (locale.getlocale()[0] or "").lower().startswith("ru") else "en"
        parser.add_argument("project")
        parser.add_argument("--model", choices=MODELS, default="quick")
        parser.add_argument(
            "--language", choices=dict(settings.LANGUAGES), default=system, help="the system's by default"
        )

    def handle(self, project: str, model: str, language: str, **_: Any) -> None:
        from analysis.report.document import report

        found = project_named(project)
        with translation.override(language):
            self.stdout.write(report(found, trained_version(found, model)))
