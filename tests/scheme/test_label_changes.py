import numpy as np
import orjson
import pytest

from annotator.models import Answer, Project, Unit
from annotator.snapshots import corpus_of


def target(unit, code):
    project = Project.objects.get(slug="actions")
    with corpus_of(project) as corpus:
        snapshot = corpus.labelled("train")
    return snapshot.data.targets[list(snapshot.unit_ids).index(unit), project.scheme.labels.index(code)]


def state(unit):
    return Unit.objects.values_list("labels", "unknown", "disputed").get(pk=unit)


@pytest.fixture
def unit(fill):
    fill(1)
    return Unit.objects.get(start=0).pk


def test_a_dispute_lasts_until_it_is_adjudicated(unit, anna, boris, chief):
    anna.answer(unit, "2.1")
    boris.answer(unit, "2.1")
    assert not state(unit)[2]
    boris.answer(unit, "2.1", "3.2")
    assert state(unit)[2]
    chief.answer(unit, "2.1", adjudicated=True)
    assert not state(unit)[2]


def test_a_used_label_is_renamed_with_its_answers(unit, anna, chief, ids, exported):
    anna.answer(unit, "2.1")
    assert chief.post(f"labels/{ids['2.1']}/", code="def", name="Дефиниция").status_code == 200
    assert orjson.loads(exported())["clauses"][0]["labels"] == ["def"]


def test_a_chain_of_merges_joins_votes_and_can_be_undone(unit, anna, boris, chief, ids, exported):
    anna.answer(unit, "1.1", spans=[{"start": 0, "end": 7, "label": "1.1"}])
    boris.answer(unit, "2.1")
    before, first_export = state(unit), exported()
    assert before == ([], [ids["1.1"], ids["2.1"]], True)
    chief.post(f"labels/{ids['1.1']}/retire/", into=ids["2.1"])
    chief.post(f"labels/{ids['2.1']}/retire/", into=ids["3.2"])
    assert state(unit) == ([ids["3.2"]], None, False)
    assert target(unit, "3.2") == 1
    clause = orjson.loads(exported())["clauses"][0]
    assert (clause["labels"], clause["spans"][0]["label"], "ties" in clause) == (["3.2"], "3.2", False)
    anna.answer(unit, "1.1", spans=[{"start": 0, "end": 7, "label": "1.1"}])  # from a page that was open before
    assert state(unit) == ([ids["3.2"]], None, False)
    Answer.objects.latest("pk").delete()

    chief.post(f"labels/{ids['2.1']}/restore/")
    assert state(unit) == ([ids["2.1"]], None, False)
    chief.post(f"labels/{ids['1.1']}/restore/")
    assert (state(unit), exported()) == (before, first_export)


def test_a_retired_label_causes_no_dispute_and_no_tie(unit, anna, boris, chief, ids):
    anna.answer(unit, "1.1", "2.1")
    boris.answer(unit, "2.1")
    chief.post(f"labels/{ids['1.1']}/retire/")
    assert state(unit) == ([ids["2.1"]], None, False)


def test_an_old_model_suggests_in_the_new_labels_until_it_is_replaced(fill, anna, chief, ids, work):
    fill(8, labelled=True)
    fill(1, first=8)
    work()
    unit = Unit.objects.get(document__name="d8", start=0).pk
    chief.post(f"labels/{ids['2.1']}/retire/", into=ids["1.1"])
    old = anna.item(unit)["suggestion"]
    work()
    new = anna.item(unit)["suggestion"]
    assert old["labels"] == new["labels"] == ["1.1"]
    assert old["model"] != new["model"]


def test_a_new_label_is_unknown_until_its_author_rechecks(unit, anna, boris, chief):
    anna.answer(unit, "2.1")
    added = chief.post("labels/", code="new").json()["labels"][-1]["id"]
    assert np.isnan(target(unit, "new"))
    assert chief.post(f"labels/{added}/recheck/").json() == {"sent": 1, "left": 0, "adjudicated": 0}
    [item] = anna.next()
    assert (item["unit"], item["recheck"], item["answer"]["labels"]) == (unit, True, ["2.1"])
    assert unit not in [other["unit"] for other in boris.next(5)]
    anna.answer(unit, "2.1")
    assert target(unit, "new") == 0
    assert chief.post(f"labels/{added}/recheck/").json()["sent"] == 0


def test_a_recheck_says_what_it_is_on_a_blind_unit_too(unit, anna, chief, ids):
    Unit.objects.filter(pk=unit).update(split="test")
    anna.answer(unit, "2.1")
    chief.post(f"labels/{ids['2.1']}/recheck/", scope="given")
    [item] = anna.next()
    assert (item["blind"], item["why"]) == (True, "Sent for a recheck")


def test_a_page_opened_before_a_label_was_added_leaves_it_unknown(unit, anna, chief, ids):
    chief.post("labels/", code="4.1")
    anna.answer(unit, "2.1", newest_label=max(ids.values()))
    assert np.isnan(target(unit, "4.1")) and target(unit, "1.1") == 0


def test_imported_answers_go_to_the_chosen_reviewer(fill, anna, chief, manager, ids):
    fill(2, labelled=True)
    route = f"labels/{ids['2.1']}/recheck/"
    assert chief.post(route, scope="given").json() == {"sent": 0, "left": 2, "adjudicated": 0}
    assert chief.post(route, scope="given", reviewer="nobody").status_code == 400
    assert chief.post(route, scope="given", reviewer="annotator").json()["sent"] == 2
    assert [(item["recheck"], item["labels"]) for item in anna.next(5)] == [(True, None)] * 2
    assert manager.get(chief.api + "labels/rechecks/").json() == {"waiting": {"annotator": 2}}
    manager.delete(chief.api + "labels/rechecks/")
    assert anna.next(5) == []


def test_changes_that_would_break_the_scheme_are_refused(chief, anna, ids):
    assert anna.post(f"labels/{ids['1.1']}/retire/").status_code == 403
    assert chief.post(f"labels/{ids['1.1']}/retire/", into=ids["1.1"]).status_code == 400
    assert chief.post("labels/", code="2.1").status_code == 400
    codes = [chief.post(f"labels/{pk}/retire/").status_code for pk in ids.values()]
    assert codes == [200] * (len(ids) - 1) + [400]
    assert chief.post(f"labels/{max(ids.values())}/retire/", into=ids["1.1"]).status_code == 400
    assert "retired label" in chief.post("labels/", code="1.1").json()["detail"]


def test_a_label_that_comes_back_gives_up_a_taken_key(chief, ids):
    chief.post(f"labels/{ids['1.1']}/retire/")
    chief.post("labels/", code="new", key="1")
    keys = {label["code"]: label["key"] for label in chief.post(f"labels/{ids['1.1']}/restore/").json()["labels"]}
    assert (keys["1.1"], keys["new"]) == ("", "1")


def test_the_settings_page_merges_and_rechecks(fill, manager, ids):
    fill(1, labelled=True)

    def press(**form):
        return manager.post("/projects/actions/labels/", form, follow=True).text

    assert "Retired labels" in press(action="retire", label=ids["2.1"], into=ids["1.1"])
    assert "recheck: 1." in press(action="recheck", label=ids["1.1"], scope="given", reviewer="manager")
    assert "Retired labels" not in press(action="bring-back", label=ids["2.1"])


def test_a_merge_into_a_newer_label_warns_of_what_stays_unknown(fill, chief, manager, ids):
    fill(1, labelled=True)
    added = chief.post("labels/", code="new").json()["labels"][-1]["id"]
    form = {"action": "retire", "label": ids["2.1"], "into": added}
    assert "is the newer label" in manager.post("/projects/actions/labels/", form, follow=True).text
    merged, other = (target(unit.pk, "new") for unit in Unit.objects.order_by("start"))
    assert merged == 1
    assert np.isnan(other)


def test_the_api_makes_and_renames_a_project(outsider, labeller):
    made = outsider.post(
        "/api/projects/", {"name": "Жанры", "labels": [{"code": "a"}]}, content_type="application/json"
    )
    labeller(outsider, made.json()["slug"]).post("name/", name="Стили")
    about = outsider.get("/api/projects/zhanry/").json()
    assert (about["name"], about["role"], about["labels"][0]["key"]) == ("Стили", "manager", "1")
