"""Records, the documents of our JSON Lines format, as units and datasets."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from mlcore.corpus import Dataset, Document, Example, Scheme, Span, Unit, UnitKind, parse_all
from mlcore.evaluation.splits import stable_hash
from mlcore.language.parse import load

Record = dict[str, Any]
PARSE = "parse"  # the key of a parse that came with the text, as `parse.dump` gives it; never written out as JSON


def given_units(record: Record) -> list[tuple[Unit, Record]]:
    """The record's clauses with their pieces joined, each beside the entry that carries its labels."""
    units: dict[int, tuple[Unit, Record]] = {}
    for clause in record["clauses"]:
        piece = (clause["start"], clause["end"])
        if clause.get("continues"):
            pieces, first = units[clause["first_start"]]
            units[clause["first_start"]] = ((*pieces, piece), first)
        else:
            units[clause["start"]] = ((piece,), clause)
    return list(units.values())


def retired_units(record: Record) -> list[tuple[Unit, Record]]:
    """Units that a split or merge replaced, kept for their answers."""
    return [
        (tuple((start, end) for start, end in entry.get("pieces") or [(entry["start"], entry["end"])]), entry)
        for entry in record.get("retired", ())
    ]


def clause_entries(units: Iterable[tuple[Unit, Record]]) -> list[Record]:
    """The reverse of `given_units`. Later pieces repeat their clause's labels and scores."""
    entries = []
    for ((start, end), *rest), entry in units:
        entries.append({"start": start, "end": end, **entry})
        repeated: Record = {key: entry[key] for key in ("labels", "scores") if key in entry} if rest else {}
        entries += [{"start": s, "end": e, "continues": True, "first_start": start, **repeated} for s, e in rest]
    return sorted(entries, key=lambda entry: entry["start"])


def documents_from(records: Sequence[Record], unit: UnitKind) -> list[Document]:
    """Given clauses and parses are kept as they are; other texts are analysed and cut into units."""
    documents = [
        Document(record["text"], [], partial(load, record[PARSE]) if PARSE in record else None) for record in records
    ]
    uncut = []
    for record, document in zip(records, documents, strict=True):
        if unit == "text":
            document.units = [((0, len(document.text)),)]
        elif "clauses" in record:
            document.units = [pieces for pieces, _ in given_units(record)]
        else:
            uncut.append(document)
    if uncut:
        from mlcore.language.clauses import split_units

        parse_all(uncut)
        for document in uncut:
            document.units = split_units(document.text, document.parse, unit)
    return documents


def entries(record: Record) -> list[Record]:
    """What carries labels in a record: its clauses, or else the record itself."""
    return [entry for _, entry in given_units(record)] if "clauses" in record else [record]


def label_sets(records: Iterable[Record]) -> Iterator[list[str]]:
    for record in records:
        for entry in entries(record) + record.get("retired", []):
            for answer in entry.get("answers") or [entry]:
                if "labels" in answer:
                    yield answer["labels"]


def scheme_from(records: Sequence[Record]) -> Scheme:
    """The scheme that a file implies. It has one label a unit only if every labelled unit has exactly one."""
    sets = {frozenset(labels) for labels in label_sets(records)}
    scored = {code for record in records for entry in entries(record) for code in entry.get("scores", ())}
    return Scheme(
        labels=tuple(sorted(scored.union(*sets))),
        multi=not sets or any(len(labels) != 1 for labels in sets),
        unit="clause" if any("clauses" in record for record in records) else "text",
    )


def group_name(record: Record) -> str:
    """What must stay on one side of a split: the record's group, or else the document."""
    group = record.get("meta", {}).get("group")
    return record["text"] if group in (None, "") else f"group {group}"


def dataset_from(records: Sequence[Record], scheme: Scheme) -> Dataset:
    """The labelled units of the records."""
    labelled = [record for record in records if any("labels" in entry for entry in entries(record))]
    column = {code: n for n, code in enumerate(scheme.labels)}
    examples, targets, groups, spans = [], [], [], {}
    for record, document in zip(labelled, documents_from(labelled, scheme.unit), strict=True):
        group = stable_hash(group_name(record))
        for position, entry in enumerate(entries(record)):
            if "labels" in entry:
                examples.append(Example(document, position))
                targets.append([code in entry["labels"] for code in scheme.labels])
                groups.append(group)
                if entry.get("spans"):
                    spans[examples[-1]] = [Span(s["start"], s["end"], column[s["label"]]) for s in entry["spans"]]
    shape = (len(examples), len(column))
    return Dataset(examples, np.array(targets, dtype=float).reshape(shape), np.array(groups, dtype=np.int64), spans)
