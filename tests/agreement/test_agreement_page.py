import pytest
from sklearn.metrics import cohen_kappa_score

from analysis.agreement import measuring
from annotator.models import Answer, Label, Project
from annotator.schemes import add_labels
from tests.agreement.team import API, PAGES, add, answer, get, post, said
from tests.conftest import signed_in

PAIRS = [("1.1", "1.1"), ("1.1", "2.1"), ("2.1", "2.1"), ("2.1", "2.1"), ("1.1", "2.1"), ("2.2", "1.1")]


@pytest.fixture
def units(project):
    return add(*([said("анна", one), said("<b>борис</b>", other)] for one, other in PAIRS))


def counted(client):
    found = get(client, "agreement/")
    return found["answers"], found["left_out"]


def test_imported_answers_of_named_people_give_agreement_by_label(researcher, units):
    found = get(researcher, "agreement/")
    assert found["sets"]["cohen"]["value"] == pytest.approx(cohen_kappa_score(*zip(*PAIRS, strict=True)))
    assert found["labels"]["2.1"]["prevalence"] == 0.5
    assert found["confusions"][0] == {"labels": ["2.1", "1.1"], "units": 2}
    assert found["habits"][0] == {"annotators": ["<b>борис</b>", "анна"], "labels": ["2.1", "1.1"], "units": 2}
    page = researcher.get(PAGES + "agreement/").text
    assert "gave independently (12)" in page
    assert "<b>борис" not in page


def test_a_figure_leads_to_the_answers_behind_it(researcher, project, units):
    get(researcher, "agreement/")
    ids = {label.code: label.pk for label in project.labels}
    asked = {"one": "анна", "other": "<b>борис</b>", "label": ids["1.1"], "rival": ids["2.1"]}
    assert [item["unit"] for item in get(researcher, "agreement/units/", **asked)["items"]] == [units[1], units[4]]
    assert get(researcher, "agreement/units/", label=ids["2.2"])["count"] == 1
    assert researcher.get(PAGES + "agreement/texts/", asked).text.count("<li>") == 2
    for wrong in ({"one": "анна"}, {"one": "некто", "other": "анна"}, {"label": 10**15}, {"label": "x"}):
        assert researcher.get(PAGES + "agreement/texts/", wrong).status_code == 404


def test_the_texts_leave_out_what_the_reader_may_label_blind(researcher):
    add([said("анна", "1.1"), said("борис", "2.1")], wanted=3)
    get(researcher, "agreement/")
    assert get(researcher, "agreement/units/") == {"count": 0, "withheld": 1, "unlisted": 0, "items": []}


def test_only_peoples_own_named_answers_count(researcher):
    both = [said("анна", "1.1"), said("борис")]
    add(
        [said("вера", "1.1", adjudicated=True), *both],
        [*both, said("bert", "1.1", model_labelled=True), {"annotator": "вера", "skipped": True}],
        [{"labels": ["1.1"]}, {"labels": ["2.1"]}, both[0]],
    )
    assert counted(researcher) == (4, {"adjudicated": 1, "model_labelled": 1, "skipped": 1, "unnamed": 2, "alone": 1})


def test_a_correction_replaces_an_answer_and_a_withdrawal_removes_it(researcher, annotator):
    [unit] = add([said("анна", "1.1")], wanted=2)
    answer(annotator, unit, "2.1")
    answer(annotator, unit, "1.1")
    assert counted(researcher) == (2, {"replaced": 1})
    assert get(researcher, "agreement/")["sets"]["observed"]["value"] == 1
    answer(annotator, unit, state="withdrawn")
    assert counted(researcher) == (0, {"replaced": 1, "withdrawn": 1, "alone": 1})


def test_second_thoughts_after_an_adjudication_or_a_review_leave_the_first_answer_counted(
    manager, researcher, annotator
):
    ruled, reviewed = add([said("анна", "1.1")], [said("анна", "1.1")], wanted=2)
    answer(annotator, ruled, "2.1")
    answer(researcher, reviewed, "2.1")
    post(manager, f"adjudication/{ruled}/", labels=["1.1"])
    answer(annotator, ruled, "1.1")
    post(researcher, f"review/{reviewed}/", labels=["1.1"])
    assert counted(manager) == (4, {"adjudicated": 1, "after_seeing": 2})
    assert get(manager, "agreement/")["sets"]["observed"]["value"] == 0


def test_a_researcher_who_could_see_the_first_answer_is_not_a_second_opinion(researcher, annotator):
    [ordinary], [blind] = add([said("анна", "1.1")]), add([said("анна", "1.1")], wanted=2)
    answer(researcher, ordinary, "1.1")
    answer(researcher, blind, "1.1")
    assert counted(researcher) == (2, {"after_seeing": 1, "alone": 1})
    answer(annotator, ordinary, "1.1")
    assert counted(researcher) == (4, {"after_seeing": 1})


def test_a_later_label_is_unknown_in_earlier_answers(researcher, annotator, project):
    [unit] = add([said("анна", "1.1")], wanted=2)
    add_labels(project, [Label(code="new")])
    answer(annotator, unit, "1.1", "new")
    found = get(researcher, "agreement/")
    assert (found["labels"]["new"]["units"], found["sets"]["observed"]["value"], found["confusions"]) == (0, 1, [])


def test_merged_labels_count_as_one_even_under_a_newer_label(researcher, project, units):
    assert get(researcher, "agreement/")["sets"]["observed"]["value"] == pytest.approx(3 / 6)
    add_labels(project, [Label(code="new")])
    project.label_set.filter(code__in=["1.1", "2.1"]).update(retired=True, merged_into=project.labels[-1])
    found = get(researcher, "agreement/")
    assert "1.1" not in found["labels"]
    assert (found["labels"]["new"]["units"], found["labels"]["new"]["observed"]["value"]) == (6, pytest.approx(5 / 6))


def test_an_answer_whose_only_possible_label_was_retired_says_nothing(researcher, project, units):
    project.label_set.filter(code="2.2").update(retired=True)
    assert counted(researcher) == (12, {})
    Project.objects.update(multi=False)
    assert counted(researcher) == (10, {"retired_label": 1, "alone": 1})


def test_spans_and_pace_are_measured(researcher):
    def marking(name, end, seconds):
        return said(name, "1.1", spans=[{"start": 2, "end": end, "label": "1.1"}], seconds=seconds)

    add([marking("анна", 8, 4), marking("борис", 8, 20)], [marking("анна", 8, 8), marking("борис", 17, 10**5)])
    found = get(researcher, "agreement/")
    assert (found["spans"]["exact"]["value"], found["spans"]["overlap"]["value"]) == (0.5, pytest.approx(24 / 33))
    assert [(x["median_seconds"], round(x["per_hour"])) for x in found["annotators"]] == [(6, 600), (310, 12)]
    assert "F1 of characters" in researcher.get(PAGES + "agreement/").text


def test_a_worker_measures_a_large_project_and_the_page_says_when_that_is_old(researcher, units, work, monkeypatch):
    monkeypatch.setattr(measuring, "FEW_ANSWERS", 5)
    assert researcher.get(API + "agreement/").status_code == 202
    assert "data-job" in researcher.get(PAGES + "agreement/").text
    work()
    assert get(researcher, "agreement/")["current"]
    add([said("анна"), said("вера")])
    assert [get(researcher, "agreement/")[name] for name in ("current", "units")] == [False, 6]
    assert "have changed since" in researcher.get(PAGES + "agreement/").text
    researcher.post(PAGES + "agreement/")
    work()
    assert [get(researcher, "agreement/")[name] for name in ("current", "units")] == [True, 7]


def test_with_one_annotator_the_page_says_what_is_missing(manager, project):
    add([said("анна", "1.1")])
    assert Answer.objects.count() == 1
    assert "No unit has independent answers from two people yet" in manager.get(PAGES + "agreement/").text
    assert signed_in("annotator", project).get(PAGES + "agreement/").status_code == 403
