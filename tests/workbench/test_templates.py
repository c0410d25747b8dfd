import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.workbench import index
from annotator.importing import import_records
from annotator.models import Job, Project, Unit
from mlcore.actions.notation import builtin_source

API = "/api/projects/actions/templates/"
DASH = "template тире\n  label: 2.1\n  match: — @связка\n  example: Слог — это звук.\n  miss: Это звук."
NAMED = "template называется\n  label: 2.1\n  match: называться"
LIST = "list связка: это, есть"
SET = f"{LIST}\n\n{DASH}\n\n{NAMED}\n"


@pytest.fixture(autouse=True)
def small_set(project):
    Project.objects.update(templates=SET)


def post(client, route="", **body):
    return client.post(API + route, body, content_type="application/json")


def tried(client, text=DASH, was=DASH, **body):
    reply = post(client, "try/", text=text, was=was, **body)
    assert reply.status_code == 200, reply.json()
    return reply.json()


def texts(trial):
    return ["".join(part[0] for part in line["parts"]) for line in trial["lines"]]


def saved():
    return Project.objects.get().template_source


def test_a_draft_is_measured_on_training_answers_alone(researcher, units):
    trial = tried(researcher)
    assert [trial[kind] for kind in ("matches", "right", "wrong", "unlabelled", "missed")] == [4, 2, 1, 1, 1]
    assert (trial["precision"], trial["recall"], trial["base_rate"]) == (2 / 3, 2 / 3, 3 / 5)
    assert [line["kind"] for line in trial["lines"]] == ["right", "right", "wrong", "unlabelled"]
    assert trial["lines"][0]["parts"] == [
        ["Слог ", True, False],
        ["— это", True, True],
        [" отрезок речи.", True, False],
    ]
    assert texts(tried(researcher, show="missed")) == ["Основой называется слово без окончания."]
    assert not trial["partial"] and saved() == SET


def test_clauses_beside_a_match_come_last_among_the_missed(researcher, project, worker):
    text = "Слог — это отрезок, а звук есть его часть. Корнем зовут основу."
    clauses = [{"start": start, "end": end, "labels": ["2.1"]} for start, end in ((0, 19), (20, 42), (43, 63))]
    import_records(project, [{"id": "1", "text": text, "split": "train", "clauses": clauses}], "text")
    assert texts(tried(researcher, show="missed")) == [text[43:], text[:42]]


def test_the_list_has_the_same_measures_and_follows_new_answers(researcher, units):
    assert researcher.get(API + "scores/").json()["templates"]["тире"]["precision"] == 2 / 3
    answer = {"unit": units["Ударение"].pk, "labels": ["2.1"], "key": str(uuid.uuid4())}
    researcher.post("/api/projects/actions/answers/", answer, content_type="application/json")
    scores = researcher.get(API + "scores/").json()["templates"]
    assert (scores["тире"]["precision"], scores["называется"]["recall"]) == (3 / 4, 1 / 4)


def test_a_blind_unit_that_the_reader_may_be_given_neither_shows_nor_counts(researcher, units):
    Unit.objects.filter(pk=units["Зима"].pk).update(wanted=2, free=1)
    trial = tried(researcher)
    assert (trial["matches"], trial["wrong"], trial["labelled"], trial["withheld"]) == (3, 0, 4, 1)
    assert "Зима" not in str(trial)


def test_a_corpus_beyond_the_bound_is_said_to_be_searched_in_part(researcher, units, monkeypatch):
    monkeypatch.setattr(index, "INDEXED_CHARACTERS", 60)
    trial = tried(researcher)
    assert (trial["partial"], trial["searched"], trial["units"], trial["matches"]) == (True, 2, 6, 2)


def test_a_search_that_runs_out_of_time_counts_only_what_it_reached(researcher, units, monkeypatch):
    monkeypatch.setattr(index, "PASSAGE_TOKENS", 0)
    monkeypatch.setattr(index, "SEARCH_SECONDS", -1)
    trial = tried(researcher)
    assert (trial["partial"], trial["searched"], trial["recall"]) == (True, 1, 1)


def test_examples_and_near_misses_are_checked(researcher, units):
    assert [check["passes"] for check in tried(researcher)["checks"]] == [True, True]
    loose = DASH.replace("— @", "@")
    assert [check["passes"] for check in tried(researcher, loose)["checks"]] == [True, False]


def test_a_word_list_shows_its_words_and_checks_its_users(researcher, units):
    trial = tried(researcher, "list связка: называться", LIST)
    assert (trial["label"], trial["right"], trial["used_by"]) == ("2.1", 1, ["тире"])
    assert [(check["kind"], check["passes"]) for check in trial["checks"]] == [("example", False), ("miss", True)]


@pytest.mark.parametrize("route", ["", "try/"])
@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("# 🙂\ntemplate а\n  label: 2.1\n  match: слово [Nomm]", (4, 17)),
        ("  match: слово\ntemplate а\n  label: 2.1\n  match: слово", (1, 1)),
        (f"{LIST}\n\n{NAMED}", (3, 1)),
        (NAMED, (1, 1)),
        ("", (1, 1)),
    ],
)
def test_a_mistake_is_placed_within_the_draft(researcher, route, text, place):
    reply = post(researcher, route, text=text)
    assert (reply.status_code, reply.json()["line"], reply.json()["column"]) == (400, *place)
    assert saved() == SET


def test_two_people_keep_their_edits_of_different_templates(researcher, manager):
    assert post(researcher, text=DASH + "\n  strength: weak", was=DASH).status_code == 200
    assert post(manager, text=NAMED + "/зваться", was=NAMED).status_code == 200
    assert saved() == f"{LIST}\n\n{DASH}\n  strength: weak\n\n{NAMED}/зваться\n"
    assert Job.objects.filter(task="retrain").count() == 1


def test_a_second_edit_of_one_template_is_shown_the_first(researcher, manager):
    post(researcher, text=NAMED + "/зваться", was=NAMED)
    for reply in (
        post(manager, text=NAMED + "/слыть", was=NAMED),
        post(manager, "delete/", name="называется", was=NAMED),
    ):
        assert (reply.status_code, reply.json()["current"]) == (409, NAMED + "/зваться")
    assert "зваться" in saved()


def test_a_list_in_use_cannot_be_deleted_or_renamed(researcher):
    for reply in (
        post(researcher, "delete/", kind="list", name="связка"),
        post(researcher, text="list и: это", was=LIST),
    ):
        assert reply.status_code == 400 and "тире" in reply.json()["detail"]
    post(researcher, "delete/", name="тире")
    post(researcher, "delete/", kind="list", name="связка")
    assert saved() == NAMED + "\n"


def test_the_set_goes_out_to_a_file_and_back(researcher):
    exported = researcher.get(API + "file/").content
    assert post(researcher, "reset/").json()["built_in"] and saved() == builtin_source()
    from_windows = exported.decode().replace("\n", "\r\n").encode("utf-8-sig")
    researcher.post(API + "file/", {"file": SimpleUploadedFile("set.txt", from_windows)})
    assert saved() == SET


def test_a_bad_file_names_its_line_and_changes_nothing(researcher):
    bad = SimpleUploadedFile("set.txt", SET.replace("называться", "(называться").encode())
    assert researcher.post(API + "file/", {"file": bad}).json()["detail"].startswith("set.txt, line 11:")
    assert researcher.post(API + "file/", {"file": SimpleUploadedFile("set.txt", b"")}).status_code == 400
    assert saved() == SET


def test_a_template_started_from_a_unit_matches_it_and_has_a_free_name(researcher, units):
    unit = units["Мы"].pk
    for _ in range(2):
        text = post(researcher, "draft/", unit=unit).json()["text"]
        trial = tried(researcher, text, None)
        assert (trial["label"], trial["lines"][0]["unit"]) == ("3.2", unit)
        assert post(researcher, text=text).status_code == 200
    assert post(researcher, "draft/", unit=units["Тайна"].pk).status_code == 400


def test_a_project_without_texts_has_a_workbench(researcher, worker):
    assert tried(researcher)["precision"] is None
    assert researcher.get("/projects/actions/templates/").status_code == 200


def test_the_workbench_is_for_researchers(annotator, outsider):
    for client, status in ((annotator, 403), (outsider, 404)):
        replies = [post(client, route) for route in ("", "try/", "draft/", "delete/", "reset/", "file/")]
        replies += [client.get(url) for url in (API, API + "scores/", API + "file/", "/projects/actions/templates/")]
        assert {reply.status_code for reply in replies} == {status}
