"""Writing checked records under an unpublished batch, a short transaction at a time."""

import random
import uuid
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Max, Q
from django.utils import timezone

from annotator import consensus, reference_lists
from annotator.batches import batches
from annotator.fitting import answers_in
from annotator.models import Answer, Batch, Document, Turn, Unit
from annotator.overlap import planned
from annotator.rows import fetch, insert, json_text, plain_value
from annotator.schemes import newest_label
from annotator.sides import Sides
from mlcore import corpus
from mlcore.batching import by_size
from mlcore.language.parse import Parse, dump, load
from mlcore.model import Progress
from mlcore.records import PARSE, Record, given_units, retired_units

# What one transaction holds at most, unless a single text is longer.
UNITS_AT_ONCE = 5000
CHARACTERS_AT_ONCE = 2_000_000
ANALYSIS_COST = 20  # of a character that must be analysed, against one that is only stored
ANONYMOUS = "imported"
DETAILS = {
    "annotator",
    "skipped",
    "adjudicated",
    "model_labelled",
    "spans",
    "unknown",
}  # what an answer has besides labels

DOCUMENT = ["project", "batch", "name", "text", "length", "meta", "split", "fingerprint", "revision"]
UNIT = ["document", "project", "batch", "start", "end", "parts", "sentence", "split", "group", "retired"]
UNIT += ["imported_suggestion", "order", "wanted", *consensus.FIELDS]
ANSWER = ["unit", "project", "user", "key", "note", "seconds", "reason", "suggestion", "created"]
TURN = ["unit", "project", "user", "state", "reason"]

Units = list[tuple[corpus.Unit, Record]]


class Vote(NamedTuple):
    """All of an answer that bears on its unit's labels, as the database holds it."""

    annotator: str
    state: str
    source: str
    adjudicated: int
    labels: str
    newest_label: int
    spans: str

    def answer(self) -> Answer:
        return Answer(**self._asdict() | {"labels": orjson.loads(self.labels), "spans": orjson.loads(self.spans)})


@lru_cache(maxsize=4096)
def _settled(votes: tuple[Vote, ...], wanted: int, retired: bool) -> tuple[Any, ...]:
    unit = Unit(wanted=wanted, retired=retired)
    consensus.settle(unit, [vote.answer() for vote in votes])
    return tuple(plain_value(getattr(unit, name)) for name in consensus.FIELDS)


class Writer:
    def __init__(self, batch: Batch, sides: Sides, label_ids: dict[str, int]) -> None:
        self.batch, self.project, self.sides, self.records = batch, batch.project, sides, sides.records
        self.owners = self.project.pk, batch.pk
        self.label_ids = label_ids
        self.newest = newest_label(self.project)
        self.random = random.Random(sum(sides.fingerprints))
        self.now = connection.ops.adapt_datetimefield_value(timezone.now())
        members = User.objects.filter(Q(member__project=self.project) | Q(is_superuser=True))
        self.members = dict(members.values_list("username", "pk"))
        self.counts: Counter[str] = Counter()
        self.plain_vote = lru_cache(maxsize=4096)(lambda *labels: self._vote({"labels": labels}, ANONYMOUS))
        self.documents: list[tuple[Any, ...]] = []
        # Until they are stored, these rows begin with their parent's position in the list above theirs.
        self.units: list[tuple[Any, ...]] = []
        self.answers: list[tuple[Any, ...]] = []

    def write(self, progress: Progress) -> None:
        for numbers, done in self._portions():
            uncut = [number for number in numbers if self._needs_analysis(self.records[number])]
            parses = dict(zip(uncut, self._analysed(uncut), strict=True))
            dumps = {}
            for position, number in enumerate(numbers):
                record, parse = self.records[number], parses.pop(number, None)
                if PARSE in record:
                    dumps[position] = record[PARSE]
                    parse = load(record[PARSE]) if self._needs_cutting(record) else None
                elif parse is not None:
                    dumps[position] = dump(parse)
                self._add(number, parse)
            ids = self._store()
            if dumps:
                from annotator.parses import store_dumps

                given = {pk for pk, number in zip(ids, numbers, strict=True) if PARSE in self.records[number]}
                store_dumps({ids[position]: data for position, data in dumps.items()}, given)
            progress(done)

    def _portions(self) -> Iterator[tuple[list[int], float]]:
        costs = [
            len(record["text"]) * (ANALYSIS_COST if self._needs_analysis(record) else 1)
            + CHARACTERS_AT_ONCE // UNITS_AT_ONCE * (len(record.get("clauses", ())) or 1)
            for record in self.records
        ]
        done, total = 0, sum(costs)
        for numbers in by_size(range(len(costs)), costs.__getitem__, CHARACTERS_AT_ONCE):
            done += sum(map(costs.__getitem__, numbers))
            yield numbers, done / total

    def _needs_cutting(self, record: Record) -> bool:
        return self.project.unit != "text" and "clauses" not in record

    def _needs_analysis(self, record: Record) -> bool:
        return self._needs_cutting(record) and PARSE not in record

    def _analysed(self, numbers: Sequence[int]) -> list[Parse]:
        if not numbers:
            return []
        from mlcore.language.analysers import analyse

        return analyse([self.records[number]["text"] for number in numbers])

    def _add(self, number: int, parse: Parse | None) -> None:
        record = self.records[number]
        text = record["text"]
        if self.project.unit == "text":
            side, group = self.sides.of_text(number)
            self._add_unit(((0, len(text)),), record, 0, side, group)
        else:
            record |= reference_lists.noted(record)
            side = self._add_parts(number, parse)
        meta = json_text(record["meta"]) if "meta" in record else "{}"
        self.documents.append(
            (*self.owners, record["id"], text, len(text), meta, side, self.sides.fingerprints[number], 0)
        )

    def _add_parts(self, number: int, parse: Parse | None) -> str:
        """Gives the document's side: the test set only if all of it is there."""
        record = self.records[number]
        live, starts = _cut(record, parse, self.project.scheme.unit)
        units = live + retired_units(record)
        firsts = [end - len(record["text"][start:end].lstrip()) for ((start, end), *_), _ in units]
        sentences = [starts[max(bisect_right(starts, first) - 1, 0)] for first in firsts]
        places = self.sides.of_units(number, units, sentences)
        lists = reference_lists.ranges(record["meta"]) if "meta" in record else []
        for position, ((pieces, entry), sentence, place) in enumerate(zip(units, sentences, places, strict=True)):
            listed = bool(lists) and reference_lists.holds(lists, pieces[0][0])
            self._add_unit(pieces, entry, sentence, *place, retired=position >= len(live), listed=listed)
        sides = {side for side, _ in places} or {self.sides.of_text(number)[0]}
        return "train" if "train" in sides else "test"

    def _add_unit(
        self,
        pieces: corpus.Unit,
        entry: Record,
        sentence: int,
        side: str,
        group: int,
        retired: bool = False,
        listed: bool = False,
    ) -> None:
        """`listed` says that the unit is in a reference list."""
        votes = tuple([self._add_answer(answer, n) for n, answer in enumerate(answers_in(entry), 1)])
        order = self.random.getrandbits(31)
        is_out = listed and all(vote.state != "labelled" for vote in votes)
        wanted = 0 if is_out else planned(self.project, order, side)
        parts = json_text(pieces) if pieces[1:] else None
        suggestion = self._suggestion(entry) if "scores" in entry else None
        settled = _settled(votes, wanted, retired)
        place = (pieces[0][0], pieces[-1][1], parts, sentence, side, group, int(retired))
        self.units.append((len(self.documents), *self.owners, *place, suggestion, order, wanted, *settled))
        if not retired:
            self.counts["units"] += 1
            self.counts["reference_units"] += is_out
            self.counts["labelled"] += settled[0] == "labelled"
            self.counts["test"] += side == "test"

    def _add_answer(self, answer: Record, number: int) -> Vote:
        if number == 1 and answer.keys().isdisjoint(DETAILS):
            vote = self.plain_vote(*answer["labels"])
        else:
            vote = self._vote(
                answer, answer.get("annotator") or (ANONYMOUS if number == 1 else f"{ANONYMOUS}-{number}")
            )
        user = None if "model_labelled" in answer else self.members.get(answer.get("annotator", ""))
        shown = json_text({"labels": self._ids(answer["suggested"]), "model": None}) if "suggested" in answer else None
        time = connection.ops.adapt_datetimefield_value(answer["time"]) if "time" in answer else self.now
        details = (answer.get("note", ""), answer.get("seconds"), answer.get("reason", ""), shown, time)
        self.answers.append((len(self.units), self.owners[0], user, uuid.uuid4().hex if user else "", *details, *vote))
        return vote

    def _vote(self, answer: Record, annotator: str) -> Vote:
        labels = self._ids(answer.get("labels", ()))
        # An answer knows the labels up to some id, and those that it gives, which after a merge may be newer.
        newest = min(self._ids(answer.get("unknown", ())), default=self.newest + 1) - 1
        spans = {(span["start"], span["end"], self.label_ids[span["label"]]) for span in answer.get("spans", ())}
        return Vote(
            annotator,
            "skipped" if "skipped" in answer else "labelled",
            Answer.Source.MODEL.value if "model_labelled" in answer else Answer.Source.IMPORTED.value,
            int("adjudicated" in answer),
            orjson.dumps(labels).decode(),
            newest,
            orjson.dumps(sorted(spans)).decode(),
        )

    def _suggestion(self, entry: Record) -> str | None:
        scores = entry["scores"]
        likely = [name for name in sorted(scores, key=scores.get, reverse=True) if scores[name] >= 0.5]
        labels = entry.get("labels", likely if self.project.multi else likely[:1])
        self.counts["suggestions"] += 1
        return json_text(
            {"labels": self._ids(labels), "scores": {str(self.label_ids[n]): p for n, p in scores.items()}}
        )

    def _ids(self, names: Sequence[str]) -> list[int]:
        return sorted({self.label_ids[name] for name in names})

    def _store(self) -> list[int]:
        """Gives the ids of the documents."""
        with transaction.atomic():
            documents = self._inserted(Document, DOCUMENT, self.documents)
        units = []
        for rows in batches(self.units, UNITS_AT_ONCE):
            with transaction.atomic():
                units += self._inserted(Unit, UNIT, [(documents[row[0]], *row[1:]) for row in rows])
        turns = {(units[unit], project, user) for unit, project, user, *_ in self.answers if user}
        for rows in batches(self.answers, UNITS_AT_ONCE):
            with transaction.atomic():
                insert(Answer, [*ANSWER, *Vote._fields], [(units[row[0]], *row[1:]) for row in rows])
        for rows in batches(turns, UNITS_AT_ONCE):
            with transaction.atomic():
                insert(Turn, TURN, [(*turn, Turn.State.ANSWERED.value, "") for turn in rows])
        self.counts["documents"] += len(self.documents)
        self.counts["answers"] += len(self.answers)
        self.documents, self.units, self.answers = [], [], []
        return documents

    def _inserted(self, model: Any, fields: Sequence[str], rows: list[tuple[Any, ...]]) -> list[int]:
        """The rows' ids. Nobody else writes to this batch, and ids only grow."""
        last = model.objects.aggregate(last=Max("pk"))["last"] or 0
        insert(model, fields, rows)
        return [pk for (pk,) in fetch(model.objects.filter(pk__gt=last, batch=self.batch).order_by("pk"), "pk")]


def _cut(record: Record, parse: Parse | None, unit: corpus.UnitKind) -> tuple[Units, list[int]]:
    """The record's live units, and where its sentences start."""
    text = record["text"]
    if parse is not None:
        from mlcore.language.clauses import split_units

        return [(pieces, {}) for pieces in split_units(text, parse, unit)], [s.start for s in parse] or [0]
    units = given_units(record)
    if len(units) < 2:
        return units, [units[0][0][0][0] if units else 0]
    from mlcore.language.tokens import sentences

    return units, [sentence.pieces[0][0] for sentence in sentences(text)] or [0]
