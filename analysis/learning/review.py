"""The review queue: a job's findings, less those that have been dealt with since, and decisions on them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404

from analysis.learning.stored import finished
from analysis.tasks import FIND_SUSPECTS
from annotator.answering import save_answer
from annotator.blindness import hidden_from
from annotator.models import Answer, Job, Member, Project, Unit
from annotator.suggestions import coded_spans
from mlcore.problem import Problem

REVIEW = "review"  # the reason of an answer that was given here
REVIEWABLE = Q(retired=False, split="train", state=Unit.State.LABELLED)
REMEMBERED = 500  # decisions that can be looked through

Finding = dict[str, Any]  # "unit"; from a job, also "given", "predicted", "scores" (by label id) and "twin"


def findings_file(job: Job) -> Path:
    return settings.MODELS_FOLDER / "reviews" / f"{job.project_id}-{job.pk}.json"


def reviewable(project: Project) -> QuerySet[Unit]:
    return Unit.objects.of(project).filter(REVIEWABLE)


def adjudicated() -> Exists:
    rulings = Answer.objects.filter(unit=OuterRef("pk"), adjudicated=True)
    overruled = Exists(Answer.objects.filter(unit=OuterRef("unit"), adjudicated=True, pk__gt=OuterRef("pk")))
    return Exists(rulings.filter(~overruled, state=Answer.State.LABELLED))


def settled(project: Project) -> QuerySet[Unit]:
    reviewed = Exists(Answer.objects.filter(unit=OuterRef("pk"), reason=REVIEW))
    return reviewable(project).filter(Q(reviewed) | Q(adjudicated()))


def stored_findings(project: Project) -> dict[str, list[Finding]]:
    job = finished(project, FIND_SUSPECTS).first()
    try:
        return orjson.loads(findings_file(job).read_bytes()) if job else {}
    except FileNotFoundError:  # a newer one has just replaced it
        return {}


def lists(member: Member) -> tuple[dict[str, list[Finding]], int]:
    """What this person has to look at, by list, and how many units are withheld because they are blind to them.

    A researcher's correction is one more vote, so where it did not prevail it waits for a manager, as "contested".
    """
    project, stored = member.project, stored_findings(member.project)
    reviews = Answer.objects.filter(project=project, reason=REVIEW).order_by("-pk")
    decisions: dict[int, list[int]] = {}
    for unit, labels in reviews.values_list("unit", "labels"):
        decisions.setdefault(unit, labels)
    named = {unit for found in stored.values() for x in found for unit in (x["unit"], x["twin"]) if unit}
    listed = Unit.objects.among(project, [*named, *decisions]).filter(REVIEWABLE)
    units = listed.annotate(ruled=adjudicated()).only("labels", "unknown").in_bulk()
    now = {pk: project.coded(unit.labels or []) for pk, unit in units.items()}
    hidden = hidden_from(member, units)
    seen = units.keys() - hidden
    waiting = {pk for pk in seen if pk not in decisions and not units[pk].ruled}

    def unchanged(finding: Finding) -> bool:
        return finding["unit"] in waiting and now[finding["unit"]] == project.coded(finding["given"])

    def still_differs(finding: Finding) -> bool:
        return finding["twin"] in seen and now[finding["unit"]] != now[finding["twin"]]

    found = {
        "disputed": [x | {"twin": None} for x in stored.get("disputed", ()) if unchanged(x)],
        "twins": [x for x in stored.get("twins", ()) if x["unit"] in waiting and still_differs(x)],
        "contested": [
            {"unit": pk, "proposed": labels}
            for pk, labels in decisions.items()
            if member.manages and pk in seen and not units[pk].ruled
            if units[pk].unknown or now[pk] != project.coded(labels)
        ],
        "reviewed": [{"unit": pk, "proposed": labels} for pk, labels in decisions.items() if pk in seen][:REMEMBERED],
    }
    return found, len(hidden)


def decide(member: Member, pk: int, labels: Sequence[str], key: str) -> tuple[Answer, bool]:
    """The spans of the labels that stay are kept."""
    project = member.project
    unit = reviewable(project).annotate(ruled=adjudicated()).filter(pk=pk).first()
    if unit is None or hidden_from(member, [pk]):
        raise Http404
    if unit.ruled and not member.manages:
        raise Problem("A manager has decided on this unit. Ask a manager to change it.")
    spans = [span for span in coded_spans(project, unit.spans or []) if span["label"] in labels]
    return save_answer(member, pk, key, labels, spans=spans, adjudicated=member.manages, reason=REVIEW)
