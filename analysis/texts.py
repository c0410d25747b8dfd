"""The texts behind a point of a figure, a page at a time."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.db.models.functions import Greatest, Least, Substr
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotator.blindness import hidden_from
from annotator.models import Label, Member, Project, Unit

PAGE = 10
CONTEXT = 160  # characters on each side of a unit
LONGEST = 700  # characters of the unit itself


class Verdict(NamedTuple):
    """A unit as a model version was scored on it."""

    answer: list[Label]
    tied: list[Label]
    predicted: list[tuple[Label, float]]
    missed: list[tuple[Label, float]]
    rivals: Sequence[tuple[str, list[tuple[Label, float]]]] = ()  # several models' titles and predictions


def in_order(units: QuerySet[Unit]) -> list[int]:
    """Their ids, in the order of reading."""
    return list(units.order_by("document", "start").values_list("pk", flat=True))


def listing(
    request: HttpRequest, member: Member, unit_ids: Sequence[int], verdict: Callable[[int], Verdict] | None = None
) -> HttpResponse:
    """The `?page=` of these units, as a fragment for the figures' dialog, without those the reader may label blind."""
    hidden = hidden_from(member, unit_ids)
    page = Paginator([pk for pk in unit_ids if pk not in hidden], PAGE).get_page(request.GET.get("page"))
    texts = []
    for pk, text in excerpts(member.project, list(page)).items():
        scored = verdict(pk) if verdict else None
        changed = scored and text["labels"] != labels_of(member.project, [label.pk for label in scored.answer])
        texts.append(text | {"verdict": scored, "changed": changed})
    return render(request, "analysis/texts.html", {"texts": texts, "page": page, "withheld": len(hidden)})


def excerpts(project: Project, unit_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    """In the order given, each unit with its text in context and its current labels."""
    units = _with_excerpts(Unit.objects.among(project, unit_ids)).in_bulk()
    return {
        unit.pk: {"unit": unit, "parts": _parts(unit), "labels": labels_of(project, unit.labels or [])}
        for unit in (units[pk] for pk in unit_ids if pk in units)
    }


def labels_of(project: Project, label_ids: Iterable[int]) -> list[Label]:
    """The labels that stored ids stand for now, in the scheme's order."""
    codes = project.coded(list(label_ids))
    return [label for label in project.labels if label.code in codes]


def _with_excerpts(units: QuerySet[Unit]) -> QuerySet[Any]:
    """The database cuts the excerpt, for a document may be a book."""
    start = Greatest(F("start") - CONTEXT, 0)
    end = Least(F("end") + CONTEXT, F("start") + LONGEST + CONTEXT)
    excerpt = Substr("document__text", start + 1, end - start)
    return units.select_related("document").defer("document__text").annotate(excerpt=excerpt, excerpt_start=start)


def _parts(unit: Any) -> list[tuple[str, bool]]:
    """The excerpt in stretches, each with whether it belongs to the unit. Cut ends lose their broken word."""
    text, offset = unit.excerpt, unit.excerpt_start
    borders = [0, *(border - offset for piece in unit.pieces for border in piece), len(text)]
    parts = [(text[start:end], n % 2 == 1) for n, (start, end) in enumerate(pairwise(borders))]
    parts = [part for part in parts if part[0]]
    if offset:
        parts[0] = ("… " + parts[0][0].partition(" ")[2], False)
    if offset + len(text) < unit.document.length:
        parts[-1] = (parts[-1][0].rsplit(" ", 1)[0] + " …", parts[-1][1])
    return parts
