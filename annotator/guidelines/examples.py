"""Units of the corpus as examples. A blind unit is never one: the words around it would give its labels away."""

from dataclasses import dataclass
from itertools import islice

from django.db.models import F, QuerySet
from django.db.models.functions import Least, Substr

from annotator.blindness import hidden_from
from annotator.models import Label, Member, Project, Unit
from annotator.models.corpus import BLIND
from annotator.schemes import ids_meaning, with_any_label
from mlcore.language.cleaning import folded

SHOWN_CHARACTERS = 1000
SEARCHED = 1000  # of the newest labelled units
OFFERED = 20


@dataclass
class Example:
    unit: int
    text: str
    labels: list[Label] | None  # None while nobody has labelled it
    model_labelled: bool


def examples(member: Member, unit_ids: list[int]) -> dict[int, Example]:
    """Those of the units that may be shown."""
    project = member.project
    units = Unit.objects.among(project, unit_ids).filter(~BLIND)
    found = {unit.pk: _example(project, unit) for unit in _with_text(units)}
    hidden = hidden_from(member, found)
    return {pk: example for pk, example in found.items() if pk not in hidden}


def candidates(member: Member, code: str, words: str) -> list[Example]:
    """Labelled units with the label and the words, if these are given."""
    project = member.project
    units = Unit.objects.live(project).filter(~BLIND, state=Unit.State.LABELLED)
    if code:
        units = units.filter(with_any_label(ids_meaning(project, code)))
    newest = list(units.order_by("-pk").values_list("pk", flat=True)[: SEARCHED if words else OFFERED])
    found = examples(member, newest)
    return list(
        islice((found[pk] for pk in newest if pk in found and folded(words) in folded(found[pk].text)), OFFERED)
    )


def _with_text(units: QuerySet[Unit]) -> QuerySet[Unit]:
    return units.annotate(text=Substr("document__text", F("start") + 1, Least(F("end") - F("start"), SHOWN_CHARACTERS)))


def _example(project: Project, unit: Unit) -> Example:
    whole: str = unit.text  # type: ignore[attr-defined]
    text = " … ".join(filter(None, (whole[start - unit.start : end - unit.start] for start, end in unit.pieces)))
    text += "…" if unit.end - unit.start > SHOWN_CHARACTERS else ""
    codes = project.coded(unit.labels or [])
    labels = None if unit.labels is None else [label for label in project.labels if label.code in codes]
    return Example(unit.pk, text, labels, unit.model_labelled)
