import csv
import io

from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis import curve
from analysis.figures import Table
from annotator import scoring
from annotator.models import Label, ModelVersion, Unit

DASHBOARD = "/projects/actions/dashboard/"


def figures(client):
    context = client.get(DASHBOARD).context
    found = [*context["quality"], context["curve"], context["labels"], context["progress"]]
    return {figure["name"]: figure for figure in found if figure}


def texts_behind(client, figure, *cells, page=1):
    lead = next(
        lead for row, lead in zip(figure["rows"], figure["leads"], strict=True) if tuple(row[: len(cells)]) == cells
    )
    return client.get(f"{lead['texts']}&page={page}")


def test_an_empty_dashboard_offers_the_next_step(manager, researcher, add):
    assert "Import texts" in manager.get(DASHBOARD).text
    assert "A manager of the project imports them" in researcher.get(DASHBOARD).text
    add(range(3))
    assert "Train the model" in researcher.get(DASHBOARD).text


def test_it_names_cross_validation_until_the_test_set_has_enough_answers(researcher, add, train):
    add(range(8), model_labelled=True)
    add([20, 21], split="test")
    train()
    page = researcher.get(DASHBOARD).text
    assert "<b>cross-validation by document</b>" in page
    assert f"after {scoring.MIN_TEST_ANSWERS - 6} more answers" in page
    assert "model-labelled answers used: 24" in figures(researcher)["confusion"]["caveat"]
    add(range(30, 30 + scoring.MIN_TEST_ANSWERS // 3), split="test")
    train()
    page = researcher.get(DASHBOARD).text
    assert "<b>test set</b>" in page
    assert "more answers" not in page


def test_ties_and_provisional_scores_are_named_beside_every_score(researcher, version):
    version.scores |= {"masked": 4, "provisional": True}
    version.save()
    for name in ("scores", "confusion", "learning-curve"):
        assert "left out: 4; provisional" in figures(researcher)[name]["caveat"]
    assert researcher.get("/projects/actions/models/").text.count("provisional") == 2  # its card and its history


def test_a_cell_lists_its_texts_page_by_page_as_text(researcher, version):
    name = "2.1 Defining a concept"
    matrix = figures(researcher)["confusion"]
    assert (name, name, 12, 1) in matrix["rows"]
    first, second = (texts_behind(researcher, matrix, name, name, page=page).text for page in (1, 2))
    assert (first.count("<mark>Термином &lt;i&gt;"), second.count("<mark>")) == (10, 2)
    assert "<i>" not in first


def test_every_count_leads_to_as_many_texts(researcher, version, add):
    add([20], split="test", model_labelled=True)
    shown = figures(researcher)
    assert ("Test set", "Model-labelled", 3) in shown["progress"]["rows"]
    assert ("3.1 Stating a hypothesis", "Training set", 12) in shown["labels"]["rows"]
    for figure in (shown["progress"], shown["labels"]):
        for *cells, number in figure["rows"]:
            assert texts_behind(researcher, figure, *cells).context["page"].paginator.count == number


def test_texts_that_the_reader_may_label_blind_are_withheld(researcher, version):
    Unit.objects.filter(document__name__in=["статья 0", "статья 1", "статья 2"]).update(wanted=2, free=1)
    shown = figures(researcher)
    for name, cell in [("scores", "F1"), ("labels", "Training set"), ("confusion", "2.1 Defining a concept")]:
        reply = texts_behind(researcher, shown[name], "2.1 Defining a concept", cell)
        assert "label them blind: 3." in reply.text
        assert reply.text.count("<mark>") == 9
        assert "№0" not in reply.text


def test_scores_follow_a_label_whose_code_changed(researcher, version):
    Label.objects.filter(code="2.1").update(code="5.5")
    rows = figures(researcher)["scores"]["rows"]
    assert [row[-1] for row in rows if row[0].startswith("5.5")] == [12, 12, 12]


def test_a_cell_that_does_not_exist_is_not_found(researcher, version):
    for query in ("", "true=0", "true=-1&guessed=0", "true=0&guessed=99", "measure=f1&column=9"):
        assert researcher.get(f"/projects/actions/models/{version.pk}/texts/?{query}").status_code == 404


def copies(version, sizes, kind="quick", method="cross-validation"):
    kept = {name: getattr(version, name) for name in ("project", "label_ids", "settings", "seed", "libraries")}
    scores = version.scores | {"method": method}
    ModelVersion.objects.bulk_create(
        ModelVersion(kind=kind, scores=scores, snapshot={"train": size}, seconds=1, **kept) for size in sizes
    )


def test_the_curve_is_thinned_and_joins_only_comparable_versions(researcher, version):
    copies(version, range(37, 1000))
    copies(version, [1000, 1100], method="test")
    copies(version, [500], kind="paper")
    long, test, paper = (trace["x"] for trace in figures(researcher)["learning-curve"]["traces"] if "error_y" in trace)
    assert (len(long), long[0], long[-1]) == (curve.MOST_POINTS, 36, 999)
    assert (test, paper) == ([1000, 1100], [500])


def test_more_data_takes_no_more_queries(researcher, version, add, train):
    def queries(number):
        paths = ["dashboard/", "models/", f"models/{number}/", f"models/{number}/texts/?measure=f1&column=2"]
        with CaptureQueriesContext(connection) as made:
            assert {researcher.get(f"/projects/actions/{path}").status_code for path in paths} == {200}
        return len(made)

    before = queries(version.pk)
    add(range(12, 30))
    copies(version, range(100, 300))
    assert queries(train().pk) == before


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    table = Table("=name", "value")
    table.add("@SUM(A1)", -0.5)
    assert list(csv.reader(io.StringIO(table.csv()))) == [["'=name", "value"], ["'@SUM(A1)", "-0.5"]]
