import json

import pytest
from django.core.management import call_command

from analysis.inside.results import stored
from annotator.importing import import_records
from annotator.jobs.running import run_here
from annotator.models import Label, ModelVersion, Project, Unit
from annotator.schemes import create_project
from annotator.tasks import TRAIN
from mlcore.bert import deletion
from tests.ablation.stories import story
from tests.workbench.conftest import worker  # noqa: F401

PAGE, MARKERS, API = "/projects/why/inside/ablation/", "/projects/why/inside/markers/", "/api/projects/why/"
TEXT = "Вот <b>лампа</b> видна, поскольку зима очень близка."


@pytest.fixture
def project(db):
    project = create_project("why", unit="clause")
    for code in ("cause", "purpose"):
        Label.objects.create(project=project, code=code, name=code)
    return Project.objects.get(pk=project.pk)


@pytest.fixture
def version(project, worker):  # noqa: F811
    import_records(project, [*map(story, range(8)), story(99, "test")], "stories")
    result = run_here(TRAIN, Project.objects.get(pk=project.pk), kind="quick", settings={})
    return ModelVersion.objects.get(pk=result["version"])


def ask(client, **body):
    return client.post(API + "ablation/", body, "application/json")


def finished(client, **body):
    while (answer := ask(client, **body).json())["pending"]:
        pass
    return answer


def test_short_turns_end_with_the_commands_numbers(version, researcher, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("analysis.ablation.text.TURN_SECONDS", 0)
    monkeypatch.setattr(deletion, "CHARACTERS_AT_ONCE", 200)
    assert ask(researcher, text=TEXT, label="cause").json()["pending"]
    answer = finished(researcher, text=TEXT, label="cause")
    (tmp_path / "text.jsonl").write_text(json.dumps({"text": TEXT}))
    call_command("explain", "why", tmp_path / "text.jsonl", "--label", "cause")
    printed = json.loads(capsys.readouterr().out)
    for part in ("words", "combinations"):
        own = [(entry["text"], entry["drop"]) for entry in printed[part] if entry["clause"] == answer["clause"]]
        assert own == [(entry["text"], entry["drop"]) for entry in answer[part]]
    assert answer["words"][0]["text"] == "поскольку" and len(answer["pairs"]) == 6
    best = answer["combinations"][0]
    assert ask(researcher, text=TEXT, label="cause", struck=best["numbers"]).json()["drop"] == best["drop"]

    page = researcher.post(PAGE, {"text": TEXT, "label": "cause", "scale": "log-odds"})
    assert "".join(run["text"] for run in page.context["runs"]) == TEXT
    assert "<b>лампа" not in page.text and 'id="ablation-pairs"' in page.text


def test_what_cannot_be_explained_is_refused_with_a_reason(version, researcher):
    for body, reason in [
        ({"text": " "}, "no text"),
        ({"text": "да " * 7000}, "klauza explain"),
        ({"text": TEXT, "label": "x"}, "cause, purpose"),
        ({"text": TEXT, "clause": 9}, "no clause 9"),
        ({"text": TEXT, "struck": [99]}, "numbered from 0"),
        ({"text": TEXT, "model": "bert"}, "no bert model"),
        ({"unit": Unit.objects.filter(split="test").first().pk}, "test set"),
    ]:
        reply = researcher.post(API + "ablation/", body, "application/json", headers={"Accept-Language": "en"})
        assert reply.status_code == 400 and reason in reply.json()["detail"]
    assert researcher.get(PAGE, {"unit": "x"}).status_code == 400


def test_the_page_opens_on_a_stored_unit_and_survives_a_renamed_label(version, researcher):
    Label.objects.filter(code="cause").update(code="причина")
    page = researcher.get(PAGE, {"label": "причина"})
    assert (page.context["unit"].split, page.context["label"].code) == ("train", "причина")


def test_the_corpus_leads_to_examples_and_templates_but_not_to_test_or_blind_units(version, researcher, work):
    assert researcher.get(MARKERS).context["result"] is None
    researcher.post(f"{API}inside/?version={version.pk}")
    work()
    result = stored(version, "markers")
    used = {example["unit"] for found in result["markers"] + result["combinations"] for example in found["examples"]}
    used |= {unit for draft in result["drafts"] for unit in draft["right"]}
    assert set(Unit.objects.filter(pk__in=used).values_list("split", flat=True)) == {"train"}

    page = researcher.get(MARKERS, {"label": "purpose"})
    words, draft = page.context["tables"][0], page.context["drafts"][1]
    assert (words["rows"][0][0], words["rows"][0][2], draft["pattern"], draft["saved"]) == ("чтобы", 8, "чтобы", None)
    assert researcher.get(words["leads"][0]["texts"]).text.count("<mark>чтобы</mark>") == 8
    assert researcher.get(draft["leads"]["right"]["texts"]).text.count("<mark>чтобы ") == 8

    assert researcher.post(API + "templates/", {"text": draft["text"]}, "application/json").status_code == 200
    assert researcher.get(MARKERS).context["drafts"][1]["saved"] == "чтобы"
    researcher.post(f"{API}inside/?version={version.pk}")
    work()
    page = researcher.get(MARKERS)
    assert [draft["pattern"] for draft in page.context["drafts"]] == ["поскольку"]
    [(group, label, loss, f1, _)] = page.context["heatmaps"][1]["rows"]
    assert (group, label) == ("purpose чтобы", "purpose") and loss == f1 > 0.5

    Unit.objects.update(wanted=2, free=1)
    assert "<mark>" not in researcher.get(words["leads"][0]["texts"]).text
    assert [figure["name"] for figure in researcher.get(MARKERS).context["tables"]] == ["markers-words"]
    assert ask(researcher, unit=min(used)).status_code == 400
