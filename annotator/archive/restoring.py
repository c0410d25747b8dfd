"""Making a project from an archive. It is built under a hidden name, and one update publishes it."""

import re
import uuid
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Max

from annotator.archive import layout, parses
from annotator.archive.reading import Archive, Ids, Row, require, whole
from annotator.archive.versions import Versions
from annotator.guidelines import text
from annotator.models import Answer, Batch, Label, Project, Turn, Unit
from annotator.presets import PRESETS
from annotator.queue import RECHECK
from annotator.resettling import resettle_units
from annotator.rows import fetch, insert, json_text
from annotator.schemes import COLOUR, LABEL_KEYS, MAX_LABELS
from mlcore.active.strategies import STRATEGIES
from mlcore.model import MODELS, Progress


class Restorer:
    """`accounts` are the local users, by name, who are known to be the archive's people of that name."""

    def __init__(self, archive: Archive, project: Project, accounts: Mapping[str, int], progress: Progress) -> None:
        self.archive, self.project, self.accounts, self.progress = archive, project, accounts, progress
        self.labels, self.batches, self.documents, self.units, self.answers = (Ids() for _ in range(5))
        self.versions = Versions(archive, project, self.labels)
        self.lengths, self.batch_of = array("q"), array("q")  # of each document
        self.live: Counter[int] = Counter()  # units, by batch
        self.lineage: list[tuple[int, list[int]]] = []
        self.authors: set[str] = set()  # who had accounts where the archive was made
        self.assignees: set[str] = set()
        self.done, self.total = 0, max(1, sum(archive.manifest["rows"].values()))

    def restore(self) -> dict[str, Any]:
        """Gives the project's fields, which are set when it is published."""
        self._labels()
        self._batches()
        self._store(layout.DOCUMENTS, self._document, self.documents)
        parses.restore(self.archive, self.documents, self.lengths)
        self._store(layout.UNITS, self._unit, self.units)
        for unit, predecessors in self.lineage:
            Unit.objects.filter(pk=self.units[unit]).update(predecessors=[self.units[pk] for pk in predecessors])
        for batch, count in Counter(self.batch_of).items():
            Batch.objects.filter(pk=batch).update(document_count=count, unit_count=self.live[batch])
        self.versions.store(self.units)
        self._store(layout.ANSWERS, self._answer, self.answers)
        self.versions.link(self.answers)
        self._store(layout.TURNS, self._turn, None)
        self._store(layout.ASSIGNMENTS, self._assignment, None)
        answered = Answer.objects.filter(project=self.project).values_list("unit", flat=True)
        resettle_units(self.project, list(answered.order_by("unit").distinct()))
        return self._settings()

    def _labels(self) -> None:
        """New ids keep the old order, which tells what labels an answer had to choose from."""
        require(self.archive.manifest["rows"][layout.LABELS.file] <= MAX_LABELS)
        merged = {}
        for row in self.archive.rows(layout.LABELS):
            require(re.match(COLOUR, row["colour"]) and row["key"] in LABEL_KEYS and row["code"])
            self.labels.expect(row["id"])
            self.labels.new.append(Label.objects.create(project=self.project, **_plain(layout.LABELS, row)).pk)
            if row["merged_into"] and row["retired"]:
                merged[row["id"]] = row["merged_into"]
        for label, heir in merged.items():
            Label.objects.filter(pk=self.labels[label]).update(merged_into=self.labels[heir])
            for _ in merged:
                heir = merged.get(heir, heir)
            require(heir not in merged)  # or the merges go in a circle

    def _batches(self) -> None:
        for row in self.archive.rows(layout.BATCHES):
            self.batches.expect(row["id"])
            self.batches.new.append(Batch.objects.create(project=self.project, name=row["name"], published=True).pk)
            Batch.objects.filter(pk=self.batches.new[-1]).update(created=row["created"])

    def _store(self, table: layout.Table, convert: Callable[[Row], Row | None], ids: Ids | None) -> None:
        """`convert` gives the columns that are not plain, or None to leave the row out."""

        def columns(row: Row) -> Row | None:
            if ids:
                ids.expect(row["id"])
            linked = convert(row)
            return linked and _plain(table, row) | linked | {"project": self.project.pk}

        rows = table.model._default_manager
        for portion in self.archive.portions(table, columns):
            if kept := [row for row in portion if row]:
                with transaction.atomic():
                    last = rows.aggregate(last=Max("pk"))["last"] or 0
                    insert(table.model, list(kept[0]), [tuple(row.values()) for row in kept])
                    if ids:  # nobody else writes to this project, and ids only grow
                        fresh = fetch(rows.filter(pk__gt=last).order_by("pk"), "pk", "project")
                        ids.new.extend(pk for pk, project in fresh if project == self.project.pk)
            self.done += len(portion)
            self.progress(0.9 * min(1, self.done / self.total))

    def _document(self, row: Row) -> Row:
        require(type(row["meta"]) is dict)
        self.lengths.append(len(row["text"]))
        self.batch_of.append(self.batches[row["batch"]])
        return {"batch": self.batch_of[-1], "meta": json_text(row["meta"]), "length": self.lengths[-1], "revision": 0}

    def _unit(self, row: Row) -> Row:
        at, start, end = self.documents.position(row["document"]), row["start"], row["end"]
        require(0 <= start <= end <= self.lengths[at] and row["sentence"] >= 0 and row["wanted"] >= 0)
        require(all(start <= whole(first) <= whole(last) <= end for first, last in row["parts"] or ()))
        if row["predecessors"]:
            self.lineage.append((row["id"], row["predecessors"]))
        self.live[self.batch_of[at]] += not row["retired"]
        if suggestion := row["imported_suggestion"]:
            scores = {str(self.labels[int(label)]): float(p) for label, p in suggestion["scores"].items()}
            suggestion = {"labels": self._label_ids(suggestion["labels"]), "scores": scores}
        return {
            "document": self.documents.new[at],
            "batch": self.batch_of[at],
            "parts": json_text(row["parts"] or None),
            "imported_suggestion": json_text(suggestion or None),
            "free": 0 if row["retired"] else row["wanted"],
            "state": Unit.State.UNSEEN.value,
            **dict.fromkeys(("newest_label", "model_labelled", "disputed"), 0),
        }

    def _answer(self, row: Row) -> Row:
        if author := row["user__username"]:
            self.authors.add(str(author))
        user = self.accounts.get(author)
        return {
            "unit": self.units[row["unit"]],
            "user": user,
            "key": uuid.uuid4().hex if user else "",
            "labels": json_text(self._label_ids(row["labels"])),
            "newest_label": self.labels.up_to(row["newest_label"]),
            "spans": json_text([[whole(s, 31), whole(e, 31), self.labels[label]] for s, e, label in row["spans"]]),
            "suggestion": self._suggestion(row["suggestion"]),
            "withheld": self._suggestion(row["withheld"]),
            "created": connection.ops.adapt_datetimefield_value(row["created"]),
        }

    def _turn(self, row: Row) -> Row | None:
        require(row["state"] != Turn.State.HELD)
        user = self.accounts.get(row["user__username"])
        reason = row["reason"] if row["reason"] == RECHECK["reason"] else "reading"
        return {"unit": self.units[row["unit"]], "user": user, "reason": reason} if user else None

    def _assignment(self, row: Row) -> Row | None:
        self.assignees.add(str(row["user__username"]))
        user = self.accounts.get(row["user__username"])
        return {"document": self.documents[row["document"]], "user": user} if user else None

    def _suggestion(self, shown: Row | None) -> str | None:
        if not shown:
            return None
        return json_text({"labels": self._label_ids(shown["labels"]), "model": self.versions.ids.get(shown["model"])})

    def _label_ids(self, old: Sequence[int]) -> list[int]:
        return [self.labels[label] for label in old]

    def _settings(self) -> dict[str, Any]:
        self.archive.place = layout.MANIFEST
        row = self.archive.project
        require(row["driver"] in MODELS and row["strategy"] in ("", *STRATEGIES) and row["preset"] in ("", *PRESETS))
        require(0 <= row["overlap"] <= 1 and 0 <= row["unaided_share"] <= 1 and row["overlap_size"] > 0)
        require(len(row["guidelines"]) <= 2 * text.LONGEST)  # longer ids may have lengthened them
        return _plain(layout.PROJECT, row) | {
            "guidelines": text.renumbered(row["guidelines"], lambda unit: self.units.get(unit) or 0),
            "hunt": self.labels.get(row["hunt"]),
            "model_settings": {kind: self.versions.asked(kind, asked) for kind, asked in row["model_settings"].items()},
        }


def _plain(table: layout.Table, row: Row) -> Row:
    return {name: row[name] for name in table.plain}
