import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.articles.views import LONGEST_TEXT
from annotator.importing import import_records
from annotator.models import Job, Member, Project
from annotator.schemes import create_project
from annotator.tasks import RETRAIN
from mlcore.actions.parser import builtin_parser
from mlcore.prediction import predict

DASH = "template тире\n  label: 2.1\n  match: — это"
WRAPPED = """Введение
По мнению многих исследователей, ударение в этих говорах долго оста-
валось подвижным, хотя записей тех лет сохранилось совсем немного.
Новые записи сделаны в трёх деревнях, которые стоят на одной реке и
давно связаны родством.
Слог — это наименьший отрезок речи, который можно произнести сам по
себе."""


@pytest.fixture(autouse=True)
def small_set(project):
    Project.objects.update(templates=DASH)


def article(client, unit, show=""):
    return client.get(f"/projects/actions/documents/{unit.document_id}/article/", {"show": show})


def labels(page):
    return [unit["labels"] for unit in page.context["data"]["units"]]


def paragraphs(page):
    return ["".join(text for run in p["runs"] for text, _ in run["parts"]) for p in page.context["paragraphs"]]


def test_templates_mark_an_article_before_any_model(annotator, units):
    page = article(annotator, units["Слог"])
    assert page.context["source"] == "templates"
    assert labels(page) == [["2.1"], ["2.1"], ["2.1"], [], [], ["2.1"]]
    assert page.context["data"]["units"][0]["templates"] == [{"name": "тире", "label": "2.1", "words": "— это"}]
    assert "<mark>— это</mark>" in page.text and 'data-code="2.1"' in page.text
    [definitions] = [entry for entry in page.context["outline"] if entry["units"]]
    assert [passage["unit"] for passage in definitions["passages"]] == [0, 5]
    assert ("2.1 Defining a concept", "Explicating a concept", 4, 1) in page.context["figure"]["rows"]


def test_only_researchers_see_the_answers(researcher, annotator, units):
    assert labels(article(researcher, units["Слог"], "answers")) == [["2.1"], ["2.1"], [], ["2.1"], ["3.2"], None]
    assert article(annotator, units["Слог"], "answers").context["source"] == "templates"


def test_a_trained_model_takes_over_from_the_templates(researcher, project, units, work):
    RETRAIN.enqueue_once(project)
    work()
    page = article(researcher, units["Слог"])
    assert page.context["source"] == "model"
    assert all("2.1" in unit["scores"] for unit in page.context["data"]["units"])


@pytest.mark.parametrize("show", ["templates", "answers"])
def test_nothing_is_shown_on_a_unit_that_the_reader_may_label_blind(researcher, units, show):
    page = article(researcher, units["Загадка"], show)
    assert page.context["data"]["units"][1] == {
        "id": units["Загадка"].pk,
        "labels": None,
        "hidden": True,
        "templates": [],
    }
    assert page.text.count("<mark>") == 1 and page.context["withheld"] == 1


def test_a_whole_text_project_without_templates_shows_its_answers(researcher, worker):
    project = create_project("reasoning", preset="reasoning")
    Member.objects.create(project=project, user=researcher.user, role="researcher")
    record = {"id": "1", "text": "Лёд тает. Значит, потеплело.", "labels": ["reasoning"], "split": "train"}
    import_records(project, [record], "texts")
    unit = project.units.get()
    page = researcher.get(f"/projects/reasoning/documents/{unit.document_id}/article/")
    assert (page.context["source"], labels(page), paragraphs(page)) == ("answers", [["reasoning"]], [record["text"]])
    network = researcher.get(f"/api/projects/reasoning/units/{unit.pk}/network/?at=10").json()
    assert [syntaxeme["text"] for syntaxeme in network["syntaxemes"]] == ["Значит", "потеплело"]
    project.member_set.update(role="annotator")
    assert researcher.get(page.request["PATH_INFO"]).context["unmarked"]


def test_the_page_says_when_no_worker_runs(researcher, units, monkeypatch):
    monkeypatch.setattr("annotator.jobs.tasks.live_lanes", set)
    page = article(researcher, units["Слог"])
    assert page.status_code == 503 and "No worker is running" in page.text


def test_a_network_has_syntax_and_roles(annotator, outsider, units):
    url = f"/api/projects/actions/units/{units['Мы'].pk}/network/"
    network = annotator.get(url).json()
    words = [syntaxeme["text"] for syntaxeme in network["syntaxemes"]]
    edges = {(words[edge["from"]], edge["name"], words[edge["to"]]) for edge in network["edges"]}
    assert {("записали", "nsubj", "Мы"), ("записали", "agent", "Мы")} <= edges
    pasted = outsider.post("/api/network/", {"text": "Мы записали сорок рассказов."}, content_type="application/json")
    assert pasted.json()["edges"] == network["edges"]
    assert outsider.get(url).status_code == 404


def test_hard_wrapped_text_flows_in_its_paragraphs(outsider, worker):
    page = outsider.post("/parse/", {"text": WRAPPED.replace("\n", "\r\n")})
    heading, first, second = paragraphs(page)
    assert heading == "Введение" and second.startswith("Слог") and second.endswith("сам по себе.")
    assert "долго оставалось подвижным" in first and "немного. Новые" in first


def test_the_download_is_what_the_command_prints_and_the_text_is_not_kept(outsider, worker):
    page = outsider.post("/parse/", {"file": SimpleUploadedFile("статья.txt", WRAPPED.encode("cp1251"))})
    [printed] = predict(builtin_parser(), [{"id": "статья", "text": WRAPPED}])
    assert json.loads(page.context["data"]["record"]) == printed
    reply = outsider.post("/api/parse/", {"text": WRAPPED}, content_type="application/json")
    assert reply.json()["clauses"] == printed["clauses"]
    assert not Job.objects.exists()


def test_a_zip_of_one_file_is_offered_and_read(outsider, worker):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("статья.txt", WRAPPED)
    for address in ("/parse/", "/style/"):
        page = outsider.post(address, {"file": SimpleUploadedFile("a.zip", packed.getvalue())})
        assert page.status_code == 200 and page.context["title"].endswith("статья.txt")
        assert ".zip" in page.context["suffixes"]


def test_a_parse_that_comes_with_the_text_is_used(outsider, worker):
    def labels(lemma):
        words = [
            ("Мы", "мы", "PRON", 2, "nsubj"),
            ("куздрим", lemma, "VERB", 0, "root"),
            (",", ",", "PUNCT", 6, "punct"),
        ]
        words += [("что", "что", "SCONJ", 6, "mark"), ("паузы", "пауза", "NOUN", 6, "nsubj")]
        words += [("растут", "расти", "VERB", 2, "ccomp")]
        grammar = {"куздрим": "Mood=Ind|Number=Plur|Person=1|Tense=Pres|VerbForm=Fin", "Мы": "Case=Nom|Person=1"}
        lines = [
            f"{n}\t{form}\t{base}\t{tag}\t_\t{grammar.get(form, '_')}\t{head}\t{relation}\t_\t_\n"
            for n, (form, base, tag, head, relation) in enumerate(words, 1)
        ]
        reply = outsider.post("/api/parse/", {"file": SimpleUploadedFile("a.conllu", "".join(lines).encode())})
        return {label for clause in reply.json()["clauses"] for label in clause["labels"]}

    assert "3.1" in labels("предполагать") - labels("куздрить")


def test_the_sample_shows_all_three_genres(outsider, worker):
    outline = outsider.get("/parse/?sample").context["outline"]
    assert len({entry["genre"] for entry in outline if entry["units"]}) == 3


@settings(max_examples=10)
@given(
    st.lists(st.sampled_from(["Слог", " — это ", "звук", ", ", ". ", "\n", "\n\n", "<b>", "🙂", "«", " "]), max_size=25)
)
def test_every_character_is_shown_once_and_as_text(outsider, worker, parts):
    text = "Итак " + "".join(parts)
    page = outsider.post("/parse/", {"text": text})
    assert "".join("".join(paragraphs(page)).split()) == "".join(text.split())
    assert "<b>" not in page.text.partition("<article")[2].partition("</article>")[0]


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        ({"text": " \n"}, "no text to parse"),
        ({"text": "а" * (LONGEST_TEXT + 1)}, "Shorten it"),
        ({"text": "а\0"}, "NUL"),
        ({"file": SimpleUploadedFile("two.jsonl", b'{"text": "a"}\n{"text": "b"}')}, "several texts"),
        ({"file": SimpleUploadedFile("photo.png", b"\x89PNG")}, "cannot read"),
    ],
)
def test_what_cannot_be_parsed_is_refused_with_a_remedy(outsider, sent, told):
    page = outsider.post("/parse/", sent)
    assert page.status_code == 400 and told in page.context["problem"]


def test_parsing_needs_an_account(client, db):
    assert client.get("/parse/").status_code == 302
    assert {client.post(url).status_code for url in ("/api/parse/", "/api/network/")} <= {401, 403}


def test_a_model_does_not_tell_an_annotator_what_others_answered(annotator, project, units, work):
    RETRAIN.enqueue_once(project)
    work()
    page = article(annotator, units["Слог"])
    answered = set(project.units.filter(state="labelled").values_list("pk", flat=True))
    echoes = [unit for unit in page.context["data"]["units"] if unit["id"] in answered]
    assert page.context["source"] == "model" and echoes and all(unit["hidden"] for unit in echoes)
