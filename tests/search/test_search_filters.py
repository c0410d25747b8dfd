import numpy as np
import pytest

from annotator.browsing import answered
from annotator.models import Label, ModelVersion, Unit
from annotator.schemes import create_project
from annotator.suggestions import PoolScores
from tests.conftest import signed_in
from tests.search.conftest import API, PAGE, answer, found, hits


@pytest.fixture(params=[0, 100], ids=["sifted", "looked up"])
def study(request, monkeypatch, add, project, annotator):
    monkeypatch.setattr(answered, "FEW_UNITS", request.param)
    units = add("один|два|три|четыре|пять|шесть")
    other = signed_in("boris", project, "annotator")
    Unit.objects.filter(pk__in=units[3:5]).update(wanted=2, free=2)
    answer(annotator, units[0], "1.1")
    answer(annotator, units[0], "2.1", "3.2")
    answer(other, units[1])
    answer(annotator, units[2], state="skipped")
    answer(annotator, units[3], "2.1", "1.1")
    answer(other, units[3], "2.1")
    answer(other, units[4], "2.1")  # has a free place, and so is hidden
    return units


def test_a_researcher_filters_by_label_state_annotator_and_disagreement(study, researcher):
    assert hits(researcher, label="2.1") == ["один", "четыре"]
    assert hits(researcher, label="1.1") == []
    assert hits(researcher, "ч*", label="2.1") == hits(researcher, disputed=1) == ["четыре"]
    assert hits(researcher, state="labelled") == ["один", "два", "четыре"]
    assert (hits(researcher, state="none"), hits(researcher, state="skipped")) == (["два"], ["три"])
    assert hits(researcher, annotator="boris") == ["два", "четыре"]
    [line] = found(researcher, annotator="annotator", label="1.1")["results"]
    assert (line["hit"], line["labels"], line["disputed"]) == ("четыре", ["1.1", "2.1"], True)


def test_a_hidden_unit_looks_the_same_with_an_answer_and_without(study, researcher):
    Unit.objects.filter(pk=study[5]).update(wanted=2, free=2)
    assert hits(researcher, state="unseen") == hits(researcher, state="unlabelled")[1:] == ["пять", "шесть"]
    place = {"unit", "start", "end", "left", "hit", "right", "text", "pieces"}
    for filters in ({}, {"annotator": "boris", "state": "unseen"}):
        lines = found(researcher, **filters)["results"][-2:]
        with_answer, without = ({name: line[name] for name in line.keys() - place} for line in lines)
        assert with_answer == without
        assert (without["labels"], without["hidden"]) == (None, True)


def test_an_annotator_has_only_their_own_answers(study, annotator):
    assert hits(annotator, label="1.1") == ["четыре"]
    assert hits(annotator, state="unseen") == ["два", "пять", "шесть"]
    lines = found(annotator)["results"]
    assert [line["labels"] for line in lines] == [["2.1", "3.2"], None, None, ["1.1", "2.1"], None, None]
    assert not any(line["disputed"] or line["tied"] or line["shared"] for line in lines)
    assert "boris" not in annotator.get(PAGE).text
    for filters in ({"annotator": "boris"}, {"disputed": 1}):
        assert annotator.get(API + "search/", filters).status_code == annotator.get(PAGE, filters).status_code == 403


def test_a_merged_label_is_found_under_its_heir(add, project, researcher):
    add("один", labels=["1.1"])
    add("два", labels=["2.1"])
    Label.objects.filter(code="1.1").update(retired=True, merged_into=Label.objects.get(code="2.1"))
    assert hits(researcher, label="2.1") == hits(researcher, label="1.1") == ["один", "два"]


def test_documents_splits_and_projects_are_kept_apart(add, researcher, outsider):
    add("слово раз", "слово два")
    add("слово три", split="test")
    [foreign] = add("слово чужое", to=create_project("other", preset="actions"))
    first = found(researcher, "слово")["results"][0]["document"]["id"]
    assert found(researcher, "слово")["count"] == 3
    assert hits(researcher, document=first) == hits(researcher, name="слово раз") == ["слово раз"]
    assert hits(researcher, split="test") == ["слово три"]
    assert hits(researcher, unit=foreign) == hits(researcher, "чужое") == []
    assert outsider.get(PAGE).status_code == outsider.get(API + "search/").status_code == 404


def test_predictions_filter_and_order_all_but_blind_and_unscored_units(add, project, annotator, researcher):
    units = add("один|два|три|четыре|пять")
    assert hits(annotator, order="sure") == []
    ids = [label.pk for label in project.labels if label.code in ("1.1", "2.1")]
    about = {"settings": {}, "seed": 0, "libraries": {}, "snapshot": {"train": 1}, "seconds": 0}
    project.version = ModelVersion.objects.create(project=project, kind="quick", label_ids=ids, **about)
    project.save()
    project.version.folder.mkdir(parents=True)
    scores = np.array([[0.1, 0.9], [0.7, 0.6], [0.2, 0.1], [0.1, 0.99]])
    PoolScores(np.array(units[:4]), scores, scores > 0.5, {}).save(project.version)
    Unit.objects.filter(pk=units[3]).update(wanted=2, free=2)

    assert hits(annotator, predicted="2.1", order="unsure") == ["два", "один"]
    assert hits(annotator, predicted="2.1", most=60) == hits(annotator, least=70, most=70) == ["два"]
    assert hits(annotator, predicted_none=1) == ["три"]
    assert hits(annotator, order="sure") == ["один", "три", "два"]
    suggestions = [line["suggestion"] for line in found(annotator)["results"]]
    assert [one and one["confidence"] for one in suggestions] == [0.9, 0.7, 0.8, None, None]

    # The model learns what others answer, so its predictions would tell an annotator that.
    answer(researcher, units[0], "2.1")
    answer(annotator, units[1], "2.1")
    assert (hits(annotator, predicted="2.1"), hits(researcher, predicted="2.1")) == (["два"], ["один", "два"])
    assert found(annotator)["results"][0]["suggestion"] is None
