import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.exporting import Choice, counts, export
from annotator.labels.editing import edit_labels, retire
from annotator.models import Answer, Label, Unit
from annotator.schemes import add_labels, create_project

FORMATS = {"jsonl": "a.jsonl", "json": "a.json", "csv": "a.csv", "csv-semicolon": "a.csv"}
AWKWARD = [*"аёЯ0 \"',;|=+-@\\\t\r\n\u2028\x85\xa0\xad\ufeff\x1a🙂𝑥", "и\u0306", "е\u0301", "\r\n", "\\u0000", "text"]
AWKWARD += ["_x000D_", "\uffff"]
CODES = ["1.1", "Да", "да", "text", "=x", "a, b", "meta.x", "start"]

strings = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=8).map("".join)
texts = strings.filter(str.strip)
values = st.recursive(
    strings | st.integers(-9, 2**62) | st.booleans() | st.none() | st.just(0.1),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=4,
)


@st.composite
def answers(draw, start, end):
    answer = {"annotator": draw(st.sampled_from(["аня", "bob", "=c"]))}
    if draw(st.integers(0, 5)) == 0:
        return answer | {"skipped": True}
    labels = draw(st.lists(st.sampled_from(CODES), max_size=2, unique=True))
    optional = {
        "note": strings,
        "seconds": st.floats(0, 100),
        "time": st.datetimes().map(str),
        "model_labelled": st.booleans(),
        "adjudicated": st.booleans(),
        "spans": st.just([{"start": start, "end": end, "label": label} for label in labels]),
    }
    return answer | draw(st.fixed_dictionaries({"labels": st.just(labels)}, optional=optional))


@st.composite
def records(draw, clauses):
    def unit(start, end):
        return {"start": start, "end": end, "answers": draw(st.lists(answers(start, end), max_size=3))}

    optional = {"id": strings, "split": st.sampled_from(["train", "test"])}
    record = draw(st.fixed_dictionaries({"meta": st.dictionaries(strings, values, max_size=2)}, optional=optional))
    if not clauses:
        text = draw(texts)
        return record | {"text": text, "answers": unit(0, len(text))["answers"]}
    text, units = "", []
    for part in draw(st.lists(texts, min_size=1, max_size=4)):
        units.append(unit(len(text), len(text) + len(part)))
        text += part + draw(st.sampled_from(["", " ", "\n\n"]))
    if len(units) > 2 and draw(st.booleans()):
        units[2] |= {"continues": True, "answers": []}
    return record | {"text": text, "clauses": units, "retired": [unit(0, len(text))]}


@pytest.mark.parametrize("clauses", [False, True])
@settings(max_examples=10)
@given(data=st.data())
def test_export_import_export_gives_the_same_bytes(load, exported, clauses, data):
    given_records = data.draw(st.lists(records(clauses), min_size=1, max_size=4))
    project = load(given_records)
    for format, name in FORMATS.items():
        first = exported(project, format)
        assert exported(load(first, name), format) == first
    for content in ["agreed"] + ["answers"] * bool(project.labels and counts(project, Choice("answers"))["rows"]):
        table = b"".join(export(project, "csv", Choice(content)))
        for format in "csv", "xlsx":
            again = load(b"".join(export(project, format, Choice(content))), f"a.{format}")
            assert b"".join(export(again, "csv", Choice(content))) == table
    for sent, kept in zip(given_records, json.loads(exported(project, "json")), strict=True):
        assert (kept["text"], kept.get("meta", {})) == (sent["text"], sent["meta"])


def test_all_that_an_answer_holds_comes_back(load, exported):
    span = {"start": 2, "end": 5, "label": "2.1", "text": "Лёд"}
    first = {"annotator": "аня", "labels": ["1.1", "2.1"], "spans": [span], "time": "2026-03-01T12:30:00.250000Z"}
    first |= {"seconds": 2.5, "note": "спорно", "reason": "random", "suggested": ["1.1"]}
    second = {"annotator": "боря", "labels": ["2.1"], "time": "2026-03-02T08:00:00Z"}
    skip = {"annotator": "вера", "skipped": True, "time": "2026-03-03T08:00:00Z"}
    clause = {
        "start": 0,
        "end": 6,
        "labels": ["2.1"],
        "spans": [span],
        "ties": ["1.1"],
        "answers": [first, second, skip],
    }
    rest = {"start": 16, "end": 22, "continues": True, "first_start": 0, "labels": ["2.1"]}
    record = {
        "id": "a",
        "text": "🙂 Лёд, как жаль, тает.",
        "split": "test",
        "meta": {"group": "Иванов"},
        "clauses": [clause, {"start": 7, "end": 16}, rest],
        "retired": [{"start": 0, "end": 22, "labels": ["2.1"], "answers": [second]}],
    }
    project = load([record], preset="actions")
    assert json.loads(exported(project)) == record
    for format, name in FORMATS.items():
        assert exported(load(exported(project, format), name, preset="actions"), format) == exported(project, format)
        assert exported(load(exported(project, format), name), format) == exported(project, format)


def test_a_label_added_later_stays_unknown_in_earlier_answers(load, exported):
    project = load([{"text": "раз", "labels": ["я"]}, {"text": "два", "labels": []}])
    add_labels(project, [Label(code="а")])
    load([{"text": "три", "labels": ["а"]}], project=project)
    assert json.loads(exported(project, "json"))[0]["unknown"] == ["а"]
    for format, name in FORMATS.items():
        assert exported(load(exported(project, format), name), format) == exported(project, format)


def test_only_standing_answers_are_exported(load, exported):
    changed = [{"annotator": name, "labels": [label]} for name, label in ["ax", "bx", "ay"]]
    project = load([{"text": "раз", "answers": changed}])
    Answer.objects.create(project=project, unit=Unit.objects.get(), annotator="b", state="withdrawn", newest_label=0)
    assert [(a["annotator"], a["labels"]) for a in json.loads(exported(project))["answers"]] == [("a", ["y"])]


def test_csv_has_a_column_a_label_and_keeps_formulas_as_text(load, exported):
    project = load([{"id": "1", "text": "=1+1", "labels": ["b"]}, {"text": "два", "labels": ["a"]}, {"text": "три"}])
    table = exported(project, "csv")
    assert table.startswith(b"\xef\xbb\xbf")
    rows = [(row["text"], row["a"], row["b"]) for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig")))]
    assert rows == [("'=1+1", "0", "1"), ("два", "1", "0"), ("три", "", "")]


def test_portions_neither_lose_nor_reorder_documents(load, exported, monkeypatch):
    monkeypatch.setattr("annotator.exporting.DOCUMENTS_AT_ONCE", 7)
    monkeypatch.setattr("annotator.exporting.CHARACTERS_AT_ONCE", 20)
    monkeypatch.setattr("annotator.storing.CHARACTERS_AT_ONCE", 50)
    sent = [{"id": str(n), "text": f"текст {n}", "labels": [str(n % 3)]} for n in range(40)]
    project = load(sent[25:], project=load(sent[:25]))
    assert [{key: record[key] for key in sent[0]} for record in json.loads(exported(project, "json"))] == sent


def test_a_label_stays_unknown_in_an_answer_that_a_merge_gave_a_newer_one(load, exported):
    first = load([{"text": "Раз.", "labels": ["а"]}, {"text": "Два.", "labels": []}])
    edit_labels(first, [{"code": "б"}, {"code": "в"}])
    ids = {label.code: label.pk for label in first.labels}
    retire(first, ids["а"], into=ids["в"])
    assert json.loads(exported(first).splitlines()[0])["unknown"] == ["б"]
    second = create_project("second")
    edit_labels(second, [{"code": "б"}, {"code": "в"}])
    assert exported(load(exported(first), project=second)) == exported(first)
