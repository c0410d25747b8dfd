"""What the analyses found, as JSON files in the version's folder. They go when the version's files go."""

from pathlib import Path
from typing import Any

import orjson
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotator.models import ModelVersion
from annotator.replacing import replacing
from annotator.templatetags.klauza import count
from mlcore.problem import Problem

SOURCES = {
    "validation": gettext_lazy("validation texts"),
    "held-out": gettext_lazy("texts labelled since the training"),
    "training": gettext_lazy("training texts"),
    "unlabelled": gettext_lazy("unlabelled texts"),
}


def path_of(version: ModelVersion, name: str) -> Path:
    return version.folder / f"inside-{name}.json"


def store(version: ModelVersion, name: str, result: dict[str, Any]) -> None:
    """Arrays become lists, and NaN becomes null."""
    try:
        with replacing(path_of(version, name)) as file:
            file.write(orjson.dumps(result, default=lambda array: array.tolist()))
    except FileNotFoundError as error:
        raise Problem("This version's files have been deleted. Choose another version.") from error


def stored(version: ModelVersion | None, name: str) -> dict[str, Any] | None:
    try:
        return orjson.loads(path_of(version, name).read_bytes()) if version else None
    except (FileNotFoundError, orjson.JSONDecodeError):  # the page offers to work it out again
        return None


def small_print(version: ModelVersion, sample: dict[str, Any]) -> str:
    """Which texts a result rests on, from its "sample". It goes with every figure."""
    said = [_("Version {n}").format(n=version.pk)]
    said += [f"{SOURCES[source]}: {count(n)}" for source, n in sample["sources"].items()]
    if sample["left_out"]:
        said.append(_("left out at random: {n}").format(n=count(sample["left_out"])))
    if sample["model_labelled"]:
        said.append(_("model-labelled answers used: {n}").format(n=count(sample["model_labelled"])))
    warning = " " + _("Training texts flatter the model.") if "training" in sample["sources"] else ""
    return "; ".join(said) + "." + warning
