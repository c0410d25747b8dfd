import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotator.importing import import_records
from annotator.models import Document, Job, Unit
from annotator.schemes import create_project
from annotator.trash import documents as trash
from mlcore.style.vowels import Statistics
from tests.style.writing import records, text_in
from tests.workbench.conftest import worker  # noqa: F401

pytestmark = pytest.mark.usefixtures("worker")
PAGE, API = "/projects/styles/style/", "/api/projects/styles/style/"


@pytest.fixture
def project(db):
    return create_project("styles", preset="styles")


@pytest.fixture
def measured(project, researcher):
    given = records(4)
    for number, record in enumerate(given):
        record["meta"] |= {"year": 1900 + number} if number else {"title": "=1+1 <b>", "date": "3.05.1899"}
    import_records(project, [*given, {"id": "short", "text": "Да."}], "texts")
    assert researcher.post(API + "measure/").status_code == 202
    return dict(Document.objects.values_list("name", "pk"))


def test_a_pasted_or_uploaded_text_gets_its_style_and_eight_figures(annotator):
    text = text_in("poetry")
    for body in ({"text": text}, {"file": SimpleUploadedFile("стихи.txt", text.encode("cp1251"))}):
        context = annotator.post("/style/", body).context
        assert context["scores"][0][0].code == "poetry" and len(context["ranges"] + context["figures"]) == 8
    found = annotator.post("/api/style/", {"text": text}, content_type="application/json").json()
    assert found["style"] == "poetry" and found["D"] == pytest.approx(Statistics.of(text).parameters()["D"])
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [("", 400, "There is no text"), ("а\0", 400, "notice error"), ("Да.", 200, "too short"), ("а" * 500, 200, "short")],
)
def test_a_text_that_cannot_be_judged_is_told_why(annotator, text, status, said):
    reply = annotator.post("/style/", {"text": text}, headers={"accept-language": "en"})
    assert reply.status_code == status and said in reply.text


def test_a_corpus_is_measured_on_request(project, researcher):
    assert "data-start" not in researcher.get(PAGE).text
    import_records(project, records(1), "texts")
    assert "data-start" in researcher.get(PAGE).text and researcher.get(API).status_code == 400
    researcher.post(API + "measure/")
    assert len(researcher.get(PAGE).context["rows"]) == 3 and researcher.get(API).json()["factors"] is None
    import_records(project, records(1, first=1), "more")
    assert researcher.get(API).json()["stale"] and "data-start" in researcher.get(PAGE).text


def test_a_measurement_is_stale_once_a_document_has_taken_anothers_place(project, measured, researcher):
    assert not researcher.get(API).json()["stale"]
    trash.delete(researcher.member, measured["short"])
    import_records(project, [{"text": "Нет."}], "more")
    assert researcher.get(API).json()["stale"]


def test_the_factors_include_the_year_and_follow_the_choices(measured, researcher):
    found = researcher.get(API, {"factors": 3, "sort": "year"}).json()
    assert "year" in found["factors"]["parameters"] and len(found["factors"]["loadings"][0]) == 3
    assert [text["year"] for text in found["documents"]] == [1899, *range(1901, 1912), None]
    assert found["documents"][-1]["F1"] is None
    page = researcher.get(PAGE, {"factors": 3, "x": 3, "y": 8})
    assert [len(trace["x"]) for trace in page.context["map"]["traces"]] == [4, 4, 4]
    assert "<b>" not in page.text.partition('id="parameters"')[2]
    assert len(researcher.get(PAGE, {"factors": "many"}).context["axes"]) == 5
    assert researcher.get(API, {"factors": 99}).status_code == 400


def test_the_table_exports_as_csv_with_no_formulas(measured, researcher):
    rows = list(csv.DictReader(io.StringIO(researcher.get(API + "export/").getvalue().decode("utf-8-sig"))))
    assert len(rows) == 13 and rows[0]["title"] == "'=1+1 <b>" and rows[0]["labels"] == "administrative"
    assert float(rows[0]["chi2"]) == pytest.approx(Statistics.of(text_in("administrative")).parameters()["chi2"])


def test_the_nearest_texts_share_the_manner(measured, researcher):
    nearest = researcher.get(f"{API}{measured['fiction-1']}/").json()["nearest"]
    assert {text["id"] for text in nearest[:3]} == {"fiction-0", "fiction-2", "fiction-3"}
    assert len(researcher.get(f"{PAGE}{measured['fiction-1']}/").context["nearest"]) == 10
    assert researcher.get(f"{PAGE}{measured['short']}/").context["nearest"] == []


def test_neither_answer_nor_prediction_shows_on_a_text_that_may_be_given_blind(measured, researcher):
    blind = measured["poetry-1"]
    assert researcher.get(f"{API}{blind}/").json()["style"] == "poetry"
    Unit.objects.filter(document=blind).update(wanted=2, free=1)
    found = researcher.get(f"{API}{blind}/").json()
    assert found["style"] is None and not found["scores"]
    assert [text["labels"] for text in researcher.get(API).json()["documents"] if text["document"] == blind] == [""]
    assert [len(trace["x"]) for trace in researcher.get(PAGE).context["map"]["traces"]] == [3, 4, 4, 1]
