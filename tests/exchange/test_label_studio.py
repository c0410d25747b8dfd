import json
from xml.etree import ElementTree

import pytest

from annotator.models import Answer, Unit
from mlcore.problem import Problem

TEXT = "🚲 Выехали.\r\nРаз сухо, поедем."
ROWS = "annotation_id,annotator,created_at,id,lead_time,{},{}\n"


def choice(*labels, **more):
    return {"type": "choices", "value": {"choices": list(labels), **more}}


def span(start, end, quote="Раз сухо"):
    return {"type": "labels", "value": {"start": start, "end": end, "text": quote, "labels": ["причина"]}}


def task(*results, data=None, **more):
    return json.dumps([{"id": 5, "data": data or {"text": TEXT}, "annotations": [{"result": results}], **more}])


def said(record):
    return {answer["annotator"]: answer.get("labels") for answer in record.get("answers", ())}


@pytest.mark.django_db
def test_annotations_become_answers_and_skips_and_predictions_only_suggestions(load):
    annotations = [
        {"completed_by": {"id": 3, "email": "vera@example.org"}, "result": [choice("а")], "lead_time": 2.5},
        {"completed_by": 4, "was_cancelled": True, "result": [choice("б")]},
    ]
    guess = {"predictions": [{"score": 0.75, "result": [choice("б")]}], "drafts": [{"result": [choice("в")]}]}
    tasks = [
        {"data": {"body": TEXT, "code": "x1"}, "annotations": annotations},
        {"data": {"body": "Уже едем."}} | guess,
    ]
    project = load(json.dumps(tasks), "export.json")
    answers = Answer.objects.order_by("pk").values_list("annotator", "state", "seconds")
    assert list(answers) == [("vera@example.org", "labelled", 2.5), ("4", "skipped", None)]
    guessed = Unit.objects.get(state="unseen").imported_suggestion
    assert project.coded(guessed["labels"]) == ["б"] and list(guessed["scores"].values()) == [0.75]
    assert [label.code for label in project.labels] == ["а", "б"]


@pytest.mark.parametrize("start", [12, 13, 11], ids=["code points", "UTF-16", "CRLF as one"])
def test_the_quote_tells_how_offsets_were_counted(read, start):
    [found] = read(task(span(start, start + 8)), "t.json")[0]["answers"][0]["spans"]
    assert TEXT[found["start"] : found["end"]] == "Раз сухо"


def test_a_quote_may_spell_its_line_break_and_a_choice_on_a_span_is_no_label(read):
    [answer] = read(task(span(2, 15, "Выехали.\\nРаз"), choice("б", start=2, end=15)), "t.json")[0]["answers"]
    assert answer == {"labels": ["причина"], "spans": [{"start": 2, "end": 15, "label": "причина"}]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (task(span(2, 10)), "quotes “Раз сухо”"),
        (task({"type": "hypertextlabels", "value": {"start": "/p[1]"}}), "cannot read .*hypertextlabels"),
        (task(data={"text": "https://example.org/1.txt"}), "address of its text"),
        (task(data={"question": "Кто там?", "reply": "Это я."}), "which field holds the texts: question, reply"),
        (task(data={"text": "а", "klauza": "[1]"}), "must be an object"),
        (ROWS.format("author,mood", "text") + "1,1,,7,1,Орлова,грусть,Всё прошло.\n", "which column holds the labels"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(read, content, message):
    with pytest.raises(Problem, match=message):
        read(content, "t.json" if content[0] == "[" else "t.csv")


def test_rows_are_gathered_into_tasks_whatever_the_columns_are_called(read):
    rows = '1,1.0,,7,"0,5",грусть,Всё прошло.\n'
    rows += '2,2,,7,1,"{""choices"":[""грусть"",""покой""]}",Всё прошло.\n,,,8,,,Ещё нет.\n'
    labelled, unseen = read(ROWS.upper().format("mood", "phrase") + rows, "t.csv")
    assert said(labelled) == {"1": ["грусть"], "2": ["грусть", "покой"]}
    assert unseen == {"id": "8", "text": "Ещё нет."}


def test_a_single_choice_in_json_min_is_told_from_metadata_by_its_place(read):
    row = {"text": "Всё прошло.", "category": "стихи", "id": 7, "mood": "грусть", "annotator": 1}
    [record] = read(json.dumps([row | {"annotation_id": 1, "lead_time": 1}]), "t.json")
    assert (said(record), record["meta"]) == ({"1": ["грусть"]}, {"category": "стихи"})


@pytest.mark.django_db
def test_tasks_refer_to_the_config_and_an_annotation_changed_there_is_no_longer_ours(load, exported, read):
    answer = {"annotator": "model", "model_labelled": True, "spans": [{"start": 12, "end": 20, "label": "<а>"}]}
    project = load([{"text": TEXT, "answers": [answer]}, {"text": "Другой.", "labels": ["б"]}])
    config = ElementTree.fromstring(exported(project, "label-studio-config"))
    [first, _] = tasks = json.loads(exported(project, "label-studio"))
    [annotation] = first["annotations"]
    for result in annotation["result"]:
        tag = config.find(f".//*[@name='{result['from_name']}']")
        assert (tag.tag.lower(), [option.get("value") for option in tag]) == (result["type"], ["<а>", "б"])
    assert annotation["result"][1]["value"]["text"] == "Раз сухо"
    annotation |= {"id": 90, "import_id": annotation["id"], "completed_by": 1}
    assert said(read(json.dumps(tasks), "t.json")[0]) == {"model": ["<а>"]}
    annotation["result"] = [choice("б")]
    assert read(json.dumps(tasks), "t.json")[0]["answers"] == [{"annotator": "1", "labels": ["б"]}]
