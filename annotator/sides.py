"""Which side of the split, training or test, imported documents and their units go to."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import orjson

from annotator.models import Project, Unit
from annotator.rows import fetch
from mlcore import corpus
from mlcore.evaluation.splits import in_test, stable_hash
from mlcore.model import STYLES, is_stylistic
from mlcore.records import Record, group_name, label_sets

FEW_GROUPS = 20
PASSAGE = 1200  # characters, white space aside
NAMED_DUPLICATES = 20


def fingerprint(text: str) -> int:
    """Equal for texts that differ only in case, ё, white space, stress marks, soft hyphens and composition."""
    plain = unicodedata.normalize("NFC", text).casefold().replace("ё", "е").replace("\u0301", "").replace("\xad", "")
    return stable_hash("".join(plain.split()))


def hashed_side(group: int) -> str:
    return "test" if in_test(group) else "train"


class Sides:
    """A split that the file gives is kept. Otherwise a document follows its duplicate, its group, or the hash."""

    def __init__(self, project: Project, records: Sequence[Record]) -> None:
        self.records = records
        self.fingerprints = [fingerprint(record["text"]) for record in records]
        self.side: dict[int, str] = {}  # by fingerprint, group and passage
        self.first_group: dict[int, int] = {}  # by fingerprint
        self.divided: set[int] = set()  # fingerprints and groups with passages on both sides
        self.links: dict[int, int] = {}  # groups that share a text, as a union-find forest
        self.authors = _authors(project, records)
        self.taught: set[int | None] = set()  # authors with a work on the training side
        groups = self._recall(project)

        self.groups, self.duplicates = [], []
        for number, (record, mark) in enumerate(zip(records, self.fingerprints, strict=True)):
            first = self.first_group.get(mark)
            group = self._kept_together(record.get("meta")) or first or stable_hash(group_name(record))
            if first is None:
                self.first_group[mark] = group
            else:
                self.duplicates.append(number)
                self._link(first, group)
            self.groups.append(group)
            if "split" in record:
                self.side.setdefault(mark, record["split"])
                self.side.setdefault(group, record["split"])
        self.few = project.unit != "text" and len(groups.union(self.groups)) < FEW_GROUPS
        self._join_linked()
        self._teach_authors()

    def of_text(self, number: int) -> tuple[str, int]:
        """The side and group of a document that stays whole."""
        group = self.groups[number]
        return self._decided(number) or hashed_side(group), group

    def of_units(
        self, number: int, units: Sequence[tuple[corpus.Unit, Record]], sentences: Sequence[int]
    ) -> list[tuple[str, int]]:
        record, mark = self.records[number], self.fingerprints[number]
        if not (self.few or mark in self.divided or len({entry.get("split") for _, entry in units}) > 1):
            side, group = self.of_text(number)
            return [(entry.get("split", side), group) for _, entry in units]
        decided = record.get("split") if mark in self.divided else self._decided(number)
        placed = []
        for (_, entry), passage in zip(units, _passages(record["text"], mark, sentences), strict=True):
            side = entry.get("split") or decided or self.side.get(passage) or hashed_side(passage)
            self.side.setdefault(passage, side)
            placed.append((side, passage))
        return placed

    def report(self) -> dict[str, object]:
        astride = sum(
            self.of_text(number)[0] != self.side[mark]
            for number in self.duplicates
            if (mark := self.fingerprints[number]) in self.side
        )
        return {
            "duplicates": len(self.duplicates),
            "duplicate_ids": [self.records[number]["id"] for number in self.duplicates[:NAMED_DUPLICATES]],
            "duplicates_astride": astride,
            "by_passage": self.few,
        }

    def _decided(self, number: int) -> str | None:
        mark, group = self.fingerprints[number], self.groups[number]
        return self.records[number].get("split") or self.side.get(mark) or self.side.get(group)

    def _kept_together(self, meta: Record | None) -> int | None:
        """The named group; where that is an author to be recognised, the work, if it has a title."""
        group = _named_group(meta)
        if not meta or group not in self.authors:
            return group
        return stable_hash(f"{meta['title']} by {group}") if meta.get("title") else None

    def _teach_authors(self) -> None:
        """An author whose every work would go to the test set keeps the first for training."""
        authors = [_named_group(record.get("meta")) for record in self.records] if self.authors else []
        self.taught |= {author for number, author in enumerate(authors) if self.of_text(number)[0] == "train"}
        for number, author in enumerate(authors):
            if author in self.authors and author not in self.taught and not self._decided(number):
                self.side[self.groups[number]] = "train"
                self.taught.add(author)

    def _recall(self, project: Project) -> set[int]:
        """Learn the sides of earlier imports. Gives their groups."""
        fields = "document__fingerprint", "document__meta", "document__split", "group", "split"
        documents = []
        for mark, meta, side, group, unit_side in fetch(Unit.objects.of(project).distinct(), *fields):
            self.side.setdefault(group, unit_side)
            meta = orjson.loads(meta)
            named = self._kept_together(meta)
            if self.authors and side == "train":
                self.taught.add(_named_group(meta))
            whole = self.first_group.setdefault(mark, named or group)
            documents.append((mark, named or whole, side))
            if side != unit_side:
                self.divided |= {mark, named or whole}
        for mark, group, side in documents:
            self.side |= {key: side for key in (mark, group) if key not in self.divided and key not in self.side}
        return {group for _, group, _ in documents}

    def _root(self, group: int) -> int:
        while (parent := self.links.setdefault(group, group)) != group:
            self.links[group] = self.links[parent]
            group = parent
        return group

    def _link(self, first: int, second: int) -> None:
        if first != second:
            self.links[self._root(second)] = self._root(first)

    def _join_linked(self) -> None:
        """Groups that share a text go together, and to the test set only if each of them would."""
        families: dict[int, list[int]] = {}
        for group in list(self.links):
            families.setdefault(self._root(group), []).append(group)
        for family in families.values():
            sides = {self.side[group] for group in family if group in self.side} or set(map(hashed_side, family))
            for group in family:
                self.side.setdefault(group, "train" if "train" in sides else "test")


def _named_group(meta: Record | None) -> int | None:
    name = meta and group_name({"meta": meta, "text": ""})
    return stable_hash(name) if name else None


def _authors(project: Project, records: Sequence[Record]) -> set[int]:
    """The groups that are themselves the labels: they bear a label's name, or pair off with the labels one to one.

    Kept on one side, such a label would be either never learnt or never tested.
    """
    lengths = [len(record["text"]) for record in records]
    if not is_stylistic(replace(project.scheme, labels=()), lengths):
        return set()
    pairs = {
        (_named_group(record.get("meta")), code) for record in records for code in set().union(*label_sets([record]))
    }
    groups, codes = {group for group, _ in pairs}, {code for _, code in pairs}
    known = codes.union(project.scheme.labels)
    if known <= set(STYLES):
        return set()
    paired = groups if len(pairs) == len(groups) == len(codes) == len(known) > 1 else set()
    return {group for group in paired.union(_named_group({"group": code}) for code in known) if group}


def _passages(text: str, mark: int, sentences: Sequence[int]) -> list[int]:
    """Each unit's passage. No sentence is cut, and a duplicate has the same passages."""
    passage, letters, position = {}, 0, 0
    for start in sorted(set(sentences)):
        letters += len("".join(text[position:start].split()))
        passage[start], position = stable_hash(f"passage {letters // PASSAGE} of {mark}"), start
    return [passage[start] for start in sentences]
