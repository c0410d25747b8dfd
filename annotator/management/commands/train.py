import sys
from argparse import ArgumentParser
from typing import Any

from annotator.jobs.running import run_here
from annotator.management.base import KlauzaCommand, project_named
from annotator.tasks import TRAIN
from mlcore.bert.encoders import DEFAULT, allow, download_size
from mlcore.model import MODELS, checked_settings


class Command(KlauzaCommand):
    help = "Train a model on a project's answers and print its scores as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--model", choices=MODELS, default="quick")
        parser.add_argument("--encoder", help="a BERT or XLM-R on the hub, or a folder; by default the project's last")
        parser.add_argument("--recipe", help="default or paper")
        parser.add_argument("--epochs", type=int)
        parser.add_argument("--patience", type=int, help="epochs without improvement before training stops")

    def handle(self, project: str, model: str, **options: Any) -> None:
        named = project_named(project)
        given = {
            name: options[name] for name in ("encoder", "recipe", "epochs", "patience") if options[name] is not None
        }
        settings = checked_settings(model, given)
        if "encoder" in settings:
            settings["encoder"] = allow(settings["encoder"])
        elif standing := named.model_settings.get(model, {}).get("encoder"):
            settings["encoder"] = standing
        if model == "bert" and (size := download_size(encoder := settings.get("encoder", DEFAULT))):
            print(f"{encoder} will be downloaded first: {size / 1e6:.0f} MB.", file=sys.stderr)
        self.print_lines([run_here(TRAIN, named, self.progress, kind=model, settings=settings)])
