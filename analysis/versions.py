"""A model version as its readers see it: its labels, its scores and what must be said beside them."""

import json
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotator import scoring
from annotator.model_files import damage
from annotator.models import Label, ModelVersion, Project
from annotator.problems import shown
from annotator.templatetags.klauza import count
from annotator.versions import disk_size

METHODS = {
    "test": gettext_lazy("test set"),
    "cross-validation": gettext_lazy("cross-validation by document"),
    "validation": gettext_lazy("validation set"),
    "held-out": gettext_lazy("held-out training answers"),
}


def saved(version: ModelVersion) -> dict[str, Any]:
    """The version's model.json; empty once it is pruned, or if the version is damaged."""
    if damage(version):
        return {}
    try:
        return json.loads((version.folder / "model.json").read_text(encoding="utf-8"))
    except FileNotFoundError:
        return {}


def damage_shown(version: ModelVersion | None) -> str | None:
    problem = damage(version) if version else None
    return shown(problem) if problem else None


def columns(project: Project, version: ModelVersion) -> list[Label]:
    """The label of each of the model's columns, under its present name."""
    labels = {label.pk: label for label in project.all_labels}
    return [labels[pk] for pk in version.label_ids]


def scores_of(version: ModelVersion) -> dict[str, Any]:
    """Of a version that is known to have them."""
    assert version.scores
    return version.scores


def caveats(scores: dict[str, Any]) -> list[str]:
    """What goes beside a score wherever it is shown."""
    said = []
    if scores["model_labelled"]:
        said.append(_("model-labelled answers used: {n}").format(n=count(scores["model_labelled"])))
    if scores["masked"]:
        said.append(_("units with tied or unchecked labels left out: {n}").format(n=count(scores["masked"])))
    if scores["provisional"]:
        said.append(_("provisional until ties are decided"))
    if scores["duplicates"]:
        said.append(_("repeats of training texts left out: {n}").format(n=count(scores["duplicates"])))
    return said


def small_print(scores: dict[str, Any]) -> str:
    """The method and the caveats in one line."""
    measured = _("Method: {method}, n = {n}").format(method=METHODS[scores["method"]], n=count(scores["n"]))
    return "; ".join([measured, *caveats(scores)]) + "."


def test_answers_wanted(scores: dict[str, Any]) -> int:
    return max(0, scoring.MIN_TEST_ANSWERS - scores["test_answers"])


def version_json(version: ModelVersion) -> dict[str, Any]:
    fields = [
        "kind",
        "created",
        "seconds",
        "automatic",
        "in_use",
        "pruned",
        "snapshot",
        "settings",
        "validation_f1",
        "seed",
        "libraries",
    ]
    return {
        "id": version.pk,
        **{name: getattr(version, name) for name in fields},
        "bytes": disk_size(version),
        "scores": version.scores,
    }
