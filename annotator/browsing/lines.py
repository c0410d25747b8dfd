"""Hits as lines of a concordance, with only what this person may see of their units."""

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import Any

from annotator.blindness import hidden_from
from annotator.browsing.finding import Search
from annotator.browsing.query import Hits
from annotator.browsing.segments import offset_of
from annotator.formats.delimited import guarded
from annotator.models import Answer, Document, Member, Unit
from annotator.suggestions import suggestions_for

Line = dict[str, Any]

CONTEXT = 120  # characters on each side
LONGEST = 1000  # characters of a unit that are shown
LINES_AT_ONCE = 2000
SPACE = re.compile(r"\s+")
HEADINGS = ["left", "hit", "right", "text", "document", "title", "start", "end", "unit", "split", "state", "labels"]
HEADINGS += ["model_labelled", "disputed", "predicted", "confidence"]
MODEL = Answer.Source.MODEL


def lines(search: Search, hits: Hits, longest: int | None = LONGEST) -> list[Line]:
    project, ids = search.project, search.units(hits).tolist()
    # The ids are this project's. Naming it again would make SQLite run through all its units.
    units = {unit.pk: unit for unit in Unit.objects.filter(pk__in=ids, retired=False, batch__published=True)}
    starts, ends = offset_of(hits.starts).tolist(), offset_of(hits.ends).tolist()
    of_document: dict[int, list[int]] = {}
    for number, pk in enumerate(ids):
        if pk in units:  # unless it was split or deleted a moment ago
            of_document.setdefault(units[pk].document_id, []).append(number)
    seen = verdicts(search.member, list(units.values()), search.asked["annotator"])
    suggestions, (_, confidence) = suggestions_for(project, units.values()), search.predictions(hits)

    made = {}
    for document in Document.objects.filter(pk__in=of_document).iterator(chunk_size=10):
        text = document.text
        for number in of_document[document.pk]:
            unit, start, end = units[ids[number]], starts[number], ends[number]
            whole = " ".join(text[first:last] for first, last in unit.pieces)
            shown = whole if longest is None or len(whole) <= longest else whole[:longest].rsplit(" ", 1)[0] + " …"
            if not search.terms:
                end = unit.end
            left, right = context(text, start, end)
            suggestion = None if math.isnan(confidence[number]) else suggestions[unit.pk]
            made[number] = seen[unit.pk] | {
                "unit": unit.pk,
                "document": {"id": document.pk, "name": document.name, "title": document.title},
                "start": start,
                "end": end,
                "left": left,
                "hit": SPACE.sub(" ", text[start:end] if search.terms else shown),
                "right": right,
                "text": shown,
                "pieces": unit.pieces,
                "split": unit.split,
                "blind": unit.blind or unit.unaided(project),
                "suggestion": suggestion
                and {"labels": suggestion["labels"], "model": suggestion["model"], "confidence": confidence[number]},
            }
    return [made[number] for number in sorted(made)]


def context(text: str, start: int, end: int) -> tuple[str, str]:
    """Cut ends lose their broken word."""
    left, right = SPACE.sub(" ", text[max(start - CONTEXT, 0) : start]), SPACE.sub(" ", text[end : end + CONTEXT])
    return (
        "… " + left.partition(" ")[2] if start > CONTEXT else left.lstrip(),
        right.rpartition(" ")[0] + " …" if end + CONTEXT < len(text) else right.rstrip(),
    )


def verdicts(member: Member, units: list[Unit], annotator: str) -> dict[int, Line]:
    """By unit, the state and labels that the filters went by, and the member's own answer."""
    project = member.project
    hidden = hidden_from(member, [unit.pk for unit in units]) if member.researches else set()
    stored = list(Answer.objects.filter(unit__in=units).order_by("pk"))
    answers = [answer for answer in stored if not answer.adjudicated]
    shared = {answer.unit_id for answer in stored if answer.adjudicated or by_someone_else(member, answer)}
    own = {answer.unit_id: answer for answer in answers if answer.user_id == member.user_id}
    named = {answer.unit_id: answer for answer in answers if answer.annotator == annotator}
    found = {}
    for unit in units:
        sees_others = member.researches and unit.pk not in hidden
        mine = own.get(unit.pk)
        verdict: Any = (named.get(unit.pk) if annotator else unit) if sees_others else mine
        state = verdict.state if verdict and verdict.state != Answer.State.WITHDRAWN else Unit.State.UNSEEN.value
        found[unit.pk] = {
            "state": state,
            "labels": project.coded(verdict.labels) if state == Unit.State.LABELLED else None,
            "tied": project.coded(unit.unknown or []) if verdict is unit else [],
            "disputed": sees_others and unit.disputed,
            "model_labelled": unit.model_labelled if verdict is unit else bool(verdict and verdict.source == MODEL),
            "hidden": unit.pk in hidden,
            "complete": sees_others and unit.state == Unit.State.LABELLED and not unit.free,
            "shared": sees_others and unit.pk in shared,
            "answer": mine and {"key": mine.key, "state": mine.state, "labels": project.coded(mine.labels)},
        }
    return found


def by_someone_else(member: Member, answer: Answer) -> bool:
    return answer.user_id != member.user_id and answer.state == Answer.State.LABELLED


def spreadsheet(search: Search, delimiter: str) -> Iterator[str]:
    hits = search.ordered()
    yield "\ufeff" + delimiter.join(HEADINGS) + "\r\n"
    for first in range(0, len(hits), LINES_AT_ONCE):
        file = io.StringIO()
        rows = map(cells, lines(search, hits[first : first + LINES_AT_ONCE], LONGEST if search.terms else None))
        csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(rows)
        yield file.getvalue()


def cells(line: Line) -> list[str]:
    suggestion = line["suggestion"] or {"labels": [], "confidence": ""}
    values = line | {
        "document": line["document"]["name"],
        "title": line["document"]["title"],
        "state": "hidden" if line["hidden"] else line["state"],
        "labels": "|".join(line["labels"] or []),
        "disputed": int(line["disputed"]),
        "model_labelled": int(line["model_labelled"]),
        "predicted": "|".join(suggestion["labels"]),
        "confidence": suggestion["confidence"],
    }
    return [guarded(str(values[heading]).strip()) for heading in HEADINGS]
