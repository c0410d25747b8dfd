"""One person's work is safe from other people, from models and from long jobs."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotator import storing
from annotator.answering import save_answer
from annotator.importing import import_records
from annotator.models import Answer, Unit
from annotator.queue import lease_next


def test_corrections_and_rival_answers_only_add_to_what_is_stored(chief, anna, boris, fill):
    fill(1)
    unit, stored = Unit.objects.first().pk, []
    steps = [(anna, {}), (boris, {}), (anna, {"state": "withdrawn"}), (chief, {"adjudicated": True})]
    for person, details in steps:
        person.answer(unit, "2.1", **details)
        *earlier, new = Answer.objects.order_by("pk").values_list()
        assert earlier == stored
        stored.append(new)


def test_no_model_overrules_a_person(project, annotator, anna, work):
    by_models = [{"annotator": name, "labels": ["2.1"], "model_labelled": True} for name in ("one", "two")]
    text = "Морфема — это часть слова."
    clause = {"start": 0, "end": len(text), "answers": by_models}
    import_records(project, [{"text": text, "split": "train", "clauses": [clause]}], "test")
    unit = Unit.objects.get()
    anna.answer(unit.pk, "3.2")
    work()
    unit.refresh_from_db()
    assert (project.coded(unit.labels), anna.item(unit.pk)["labels"]) == (["3.2"], ["3.2"])


def test_a_span_keeps_its_spaces_from_the_screen_to_a_streamed_export(project, anna, researcher):
    text = "Опыт  прошёл\xa0\xa0удачно\r\nвчера."
    import_records(project, [{"text": text, "clauses": [{"start": 0, "end": len(text)}]}], "test")
    [item] = anna.next()
    assert (item["text"], [text[s:e] for s, e in item["words"]]) == (text, ["Опыт", "прошёл", "удачно", "вчера"])
    anna.answer(item["unit"], "3.3", spans=[{"start": 0, "end": item["words"][-1][1], "label": "3.3"}])
    record = json.loads(b"".join(researcher.get(f"{anna.api}export/jsonl/").streaming_content))
    [span] = record["clauses"][0]["spans"]
    assert record["text"][span["start"] : span["end"]] == text[:-1]


@pytest.mark.django_db(transaction=True)
def test_people_label_in_the_midst_of_an_import(project, annotator, fill, monkeypatch):
    fill(2)
    monkeypatch.setattr(storing, "CHARACTERS_AT_ONCE", 1)
    old, labelled = set(Unit.objects.values_list("pk", flat=True)), []

    def label_one():
        [unit] = lease_next(annotator.member, 1)
        save_answer(annotator.member, unit, str(unit), ["2.1"])
        connection.close()
        return unit

    def meanwhile(done, **details):
        with ThreadPoolExecutor(1) as another_connection:
            labelled.append(another_connection.submit(label_one).result())

    records = [{"text": f"Текст {n}.", "clauses": [{"start": 0, "end": 8}]} for n in range(3)]
    import_records(project, records, "more", meanwhile)
    assert set(labelled) == old
