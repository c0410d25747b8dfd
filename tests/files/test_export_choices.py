import csv
import io
import json

import pandas as pd
import pytest
from django.core.management import call_command

from annotator.exporting import Choice, counts, export
from annotator.formats import WRITERS
from annotator.labels.editing import retire
from annotator.models import Answer, Label, Member, Project, Turn, Unit
from annotator.schemes import add_labels
from annotator.views.files import _writers
from mlcore.problem import Problem
from tests.conftest import signed_in

ANSWERS = [
    {"annotator": "аня", "labels": ["1.1"], "seconds": 2.5, "note": "=спорно", "time": "2026-03-01T12:30:00Z"},
    {"annotator": "боря", "labels": ["2.1"], "time": "2026-03-02T08:00:00Z"},
    {"annotator": "вера", "skipped": True, "time": "2026-03-03T08:00:00Z"},
]
TEXTS = [
    {"id": "a", "text": "Лёд тает.", "split": "train", "answers": ANSWERS},
    {"id": "b", "text": "Снег идёт.", "split": "test", "answers": ANSWERS[:1]},
    {"id": "c", "text": "Тихо.", "split": "test"},
]


@pytest.fixture(autouse=True)
def own_folders(settings, tmp_path):
    settings.MODELS_FOLDER = tmp_path / "models"


def file_of(project, format, *choice):
    return b"".join(export(project, format, Choice(*choice)))


def rows_of(content, delimiter=","):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig")), delimiter=delimiter))


@pytest.fixture
def trained(load, work):
    texts = [f"{words} {n}" for n in range(8) for words in ("Снег и мороз", "Жара и солнце")]
    records = [{"text": text, "split": "train", "labels": ["зима" if "Снег" in text else "лето"]} for text in texts]
    project = load([*records, {"text": "Опять снег и мороз", "split": "test"}])
    work()
    return Project.objects.get(pk=project.pk)


@pytest.mark.parametrize("split", ["", "train", "test"])
@pytest.mark.parametrize("content", ["agreed", "answers"])
def test_the_count_is_that_of_the_files_rows(load, content, split):
    project = load(TEXTS)
    unit = Unit.objects.get(document__name="a")
    for annotator, state, adjudicated in [
        ("аня", "labelled", False),
        ("боря", "withdrawn", False),
        ("аня", "labelled", True),
        ("гена", "labelled", True),
    ]:
        details = {"annotator": annotator, "state": state, "adjudicated": adjudicated, "newest_label": 10**6}
        Answer.objects.create(project=project, unit=unit, **details)
    found, rows = counts(project, Choice(content, split)), rows_of(file_of(project, "csv", content, split))
    assert found["rows"] == len(rows) > 0
    assert {row["split"] for row in rows} == ({split} if split else {"train", "test"})
    assert found["documents"] == len(file_of(project, "jsonl", content, split).splitlines())


def test_agreed_labels_come_without_the_answers(load):
    first = json.loads(file_of(load(TEXTS), "json", "agreed"))[0]
    assert first == {"id": "a", "text": "Лёд тает.", "split": "train", "labels": [], "ties": ["1.1", "2.1"]}


def test_a_document_split_by_passage_gives_one_sides_clauses(load):
    clauses = [{"start": 0, "end": 4, "split": "train", "labels": ["а"]}, {"start": 5, "end": 9, "split": "test"}]
    record = json.loads(file_of(load([{"text": "Раз. Два.", "clauses": clauses}]), "jsonl", "", "test"))
    assert (record["split"], record["clauses"]) == ("test", [{"start": 5, "end": 9}])


@pytest.mark.parametrize("format", ["csv", "csv-semicolon", "xlsx"])
def test_a_table_of_answers_comes_back_with_its_annotators(load, format):
    twin = TEXTS[1] | {"answers": ANSWERS[1:2]}
    content = file_of(load([*TEXTS, twin]), format, "answers")
    records = json.loads(file_of(load(content, f"t.{WRITERS[format].suffix}"), "json"))
    assert [record["answers"] for record in records] == [ANSWERS, ANSWERS[:1], ANSWERS[1:2]]


def test_rows_that_name_their_annotators_are_answers_on_one_text(read):
    table = "текст;разметчик;метка\nДа.;аня;а\nНет.;аня;б\nДа.;боря;б\nДа.;аня;б\n"
    answers = [(r["text"], [(a["annotator"], *a["labels"]) for a in r["answers"]]) for r in read(table, "t.csv")]
    assert answers == [("Да.", [("аня", "а"), ("боря", "б")]), ("Нет.", [("аня", "б")]), ("Да.", [("аня", "б")])]


def test_russian_excel_finds_no_dates_in_its_csv(load):
    row = rows_of(file_of(load(TEXTS), "csv-semicolon", "answers"), ";")[0]
    assert (row["label.1.1"], row["seconds"], row["note"]) == ("1", "2,5", "'=спорно")


def test_a_merge_into_a_newer_label_leaves_those_between_unknown(load, exported):
    project = load([{"text": "раз", "labels": ["старая"]}])
    add_labels(project, [Label(code="средняя"), Label(code="новая")])
    ids = dict(project.label_set.values_list("code", "pk"))
    retire(project, ids["старая"], into=ids["новая"])
    record = json.loads(exported(project))
    for verdict in record, record["answers"][0]:
        assert (verdict["labels"], verdict["unknown"]) == (["новая"], ["средняя"])


def test_json_lines_load_in_pandas_with_readable_russian(load, exported):
    content = exported(load(TEXTS))
    assert "Лёд тает".encode() in content
    assert pd.read_json(io.BytesIO(content), lines=True)["text"].tolist() == [record["text"] for record in TEXTS]


def test_predictions_cover_every_unit_and_come_back_as_suggestions(trained, load, monkeypatch):
    monkeypatch.setattr("annotator.exporting.predictions.CHARACTERS_AT_ONCE", 40)
    monkeypatch.setattr("annotator.exporting.DOCUMENTS_AT_ONCE", 5)
    call_command("export", trained.slug, content="predictions", stdout=(printed := io.StringIO()))
    records = list(map(json.loads, printed.getvalue().splitlines()))
    assert [record["labels"] for record in records] == [["зима"], ["лето"]] * 8 + [["зима"]]
    assert all(record["scores"][record["labels"][0]] > 0.5 and "answers" not in record for record in records)
    for format in "csv-semicolon", "xlsx":
        summary = load(file_of(trained, format, "predictions"), f"t.{WRITERS[format].suffix}").summary
        assert (summary["suggestions"], summary["labelled"]) == (17, 0)


def test_predictions_on_blind_units_are_withheld_until_one_gives_them_up(trained, load, work):
    client, api = signed_in("researcher", trained), f"/api/projects/{trained.slug}/export/"
    query = "?content=predictions&split=test"
    assert client.get(f"{api}jsonl/{query}&look=true").status_code == 400
    assert client.get(api + query).json()["model"] is None
    assert client.post(api + "predict/").status_code == 202
    work()
    found = client.get(api + query).json()
    assert (found["rows"], found["blind"], found["model"]["current"]) == (1, 1, True)
    assert "scores" not in json.loads(client.get(found["formats"]["jsonl"]).getvalue())
    assert not Turn.objects.exists()
    assert "scores" in json.loads(client.get(f"{api}jsonl/{query}&look=true").getvalue())
    assert list(Turn.objects.values_list("unit__split", "state")) == [("test", "looked")]

    load([{"text": "Новый текст"}], project=trained)
    assert client.get(f"{api}jsonl/{query}").status_code == 400


def test_a_side_that_shows_no_blind_answer_costs_no_blind_unit(load, researcher):
    project = load([TEXTS[1], {"text": "Тихо.", "split": "train"}], overlap=1)
    Member.objects.create(project=project, user=researcher.user, role="researcher")
    for split, cost in ("train", 0), ("test", 1):
        found = researcher.get(f"/api/projects/{project.slug}/export/?split={split}").json()
        researcher.get(found["formats"]["csv"])
        assert found["blind"] == Turn.objects.count() == cost


def test_a_wrong_choice_and_a_missing_model_are_refused(researcher):
    api = "/api/projects/actions/export/"
    assert researcher.get(api + "?split=dev").status_code == researcher.get(api + "csv/?content=x").status_code == 400
    assert "no model" in researcher.post(api + "predict/").json()["detail"]


def test_conllu_is_written_from_stored_parses_and_waits_for_them(load):
    project = load(TEXTS[:1])
    with pytest.raises(Problem, match="still being analysed"):
        file_of(project, "conllu")
    call_command("export", project.slug, format="conllu", stdout=(printed := io.StringIO()))
    assert "\tтает\tтаять\tVERB\t" in printed.getvalue()


def test_the_page_says_what_every_format_is_for():
    assert WRITERS.keys() <= _writers().keys()
