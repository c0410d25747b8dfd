"""What an export says of each unit: its agreed labels, its answers, or a prediction."""

from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import orjson

from annotator import consensus
from annotator.models import Answer, Project, Unit
from annotator.models.corpus import pieces_of
from annotator.storing import Vote
from mlcore.records import Record, clause_entries

UNIT = ["document", "pk", "start", "end", "parts", "split", "retired"]
DETAILS = ["note", "seconds", "created", "reason", "suggestion"]
VOTE_AT = slice(len(UNIT), len(UNIT) + len(Vote._fields))
DETAILS_AT = slice(VOTE_AT.stop, None)

Row = tuple[Any, ...]


class Marker:
    """Says what a unit's answers come to, in the labels as they are now."""

    def __init__(self, project: Project, answers: bool = True) -> None:
        self.project, self.answers = project, answers
        self.predicted: dict[int, Record] | None = None  # by unit; these take the place of what people said
        self.live = {label.code: label.pk for label in project.labels}
        self.settled = lru_cache(maxsize=4096)(self._settled)

    def parts(self, rows: list[Row], text: str, side: str) -> Record:
        live, retired = [], []
        divided = any(row[5] != side for row in rows)
        for _, group in groupby(rows, itemgetter(1)):
            own = list(group)
            _, _, start, end, parts, split, is_retired = own[0][: len(UNIT)]
            pieces = pieces_of(start, end, parts and orjson.loads(parts))
            entry = ({"split": split} if divided else {}) | self.marks(own, text)
            if not is_retired:
                live.append((pieces, entry))
            elif "answers" in entry:
                retired.append({"start": start, "end": end, **({"pieces": pieces} if parts else {}), **entry})
        return {"clauses": clause_entries(live), **({"retired": retired} if retired else {})}

    def marks(self, rows: list[Row], text: str) -> Record:
        if self.predicted is not None:
            return self.predicted.get(rows[0][1], {})
        if rows[0][VOTE_AT.start] is None:
            return {}
        agreed, standing = self.settled(*[row[VOTE_AT] for row in rows])
        answers = []
        for position, said in standing if self.answers else ():
            answer = _quoting(said, text)
            note, seconds, answer["time"], reason, suggestion = rows[position][DETAILS_AT]
            if seconds is not None:
                answer["seconds"] = seconds
            if note:
                answer["note"] = note
            if reason:
                answer["reason"] = reason
            if suggestion and (shown := orjson.loads(suggestion)):
                answer["suggested"] = self.project.coded(shown["labels"])
            answers.append(answer)
        marks = _quoting(agreed, text)
        if answers:
            marks["answers"] = answers
        return marks

    def _settled(self, *votes: Row) -> tuple[Record, list[tuple[int, Record]]]:
        """The agreed labels, and each standing answer with its position."""
        answers = [Vote(*vote).answer() for vote in votes]
        codes = self.project.codes
        for position, answer in enumerate(answers):
            answer.pk = position
            answer.labels = [self.live[code] for code in self.project.coded(answer.labels)]
            answer.spans = [[start, end, self.live[codes[pk]]] for start, end, pk in answer.spans if pk in codes]
        unit = Unit()
        consensus.settle(unit, answers)
        agreed = {} if unit.labels is None else self._verdict(unit, unit.model_labelled)
        if unit.unknown:
            agreed["ties"] = self.project.coded(unit.unknown)
        return agreed, [(answer.pk, self._said(answer)) for answer in consensus.standing(answers)]

    def _said(self, answer: Answer) -> Record:
        by_model = answer.source == Answer.Source.MODEL
        said = {"skipped": True} if answer.state == Answer.State.SKIPPED else self._verdict(answer, by_model)
        return {"annotator": answer.annotator, **said, **({"adjudicated": True} if answer.adjudicated else {})}

    def _verdict(self, source: Unit | Answer, by_model: bool) -> Record:
        labels = self.project.coded(source.labels or [])
        spans = sorted({(start, end, self.project.codes[pk]) for start, end, pk in source.spans or ()})
        # A merge may have given the answer a label newer than any that its author saw.
        unknown = sorted(code for code, pk in self.live.items() if pk > source.newest_label and code not in labels)
        extras = {"spans": spans, "unknown": unknown, "model_labelled": by_model}
        return {"labels": labels} | {key: value for key, value in extras.items() if value}


def _quoting(verdict: Record, text: str) -> Record:
    if "spans" not in verdict:
        return verdict.copy()
    return verdict | {
        "spans": [{"start": s, "end": e, "label": code, "text": text[s:e]} for s, e, code in verdict["spans"]]
    }
