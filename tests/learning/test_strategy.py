from annotator.models import Job, Project, QueueEntry, Unit
from tests.learning.conftest import get, post, truth


def test_the_queue_follows_the_strategy_and_the_hunt(add, manager, work):
    add(range(20))
    pool = dict(zip(add(range(20, 100), labelled=False), range(20, 100), strict=True))
    manager.post("/projects/actions/settings/queue/", {"strategy": "random", "hidden_percent": 0})
    work()
    assert set(QueueEntry.objects.values_list("reason", flat=True)) == {"random"}

    reply = post(manager, "settings/queue/", hunt="reasoning").json()
    assert (reply["strategy"], reply["hunt"], reply["hidden_percent"]) == ("random", "reasoning", 0)
    work()
    hunted = QueueEntry.objects.filter(reason="likely").order_by("pk")[:10]
    assert [truth(pool[entry.unit_id]) for entry in hunted] == ["reasoning"] * 10
    assert 'value="reasoning" selected' in manager.get("/projects/actions/settings/queue/").text
    assert post(manager, "settings/queue/", hunt=None).json()["hunt"] is None


def test_a_bad_choice_changes_nothing(manager):
    before = get(manager, "settings/queue/")
    for body in ({"strategy": "best"}, {"hunt": "poetry"}, {"hidden_percent": 99}, {"hidden_percent": [1]}):
        assert post(manager, "settings/queue/", **body).status_code == 400
    assert manager.post("/api/projects/actions/settings/queue/", [], content_type="application/json").status_code == 400
    assert get(manager, "settings/queue/") == before


def test_a_hunt_ends_when_its_label_is_retired(project, manager):
    post(manager, "settings/queue/", hunt="reasoning")
    project.label_set.filter(code="reasoning").update(retired=True)
    assert Project.objects.get().hunted is None


def test_a_simulation_is_stored_and_says_its_saving(add, researcher, work):
    units = add(range(28))
    job = post(researcher, "simulations/", hunt="reasoning", runs=1).json()
    assert post(researcher, "simulations/", hunt="reasoning", runs=1).json()["id"] == job["id"]
    work()
    (report,) = get(researcher, "simulations/")["simulations"]
    assert (report["method"], report["pool"], report["n"]) == ("held-out", 21, 7)
    assert len(set(report["selected"]) & set(units)) == report["budget"] == 5

    page = researcher.get("/projects/actions/dashboard/simulation/")
    assert [len(figure["traces"]) for figure in page.context["figures"]] == [4, 4, 4]
    texts = researcher.get(page.context["figures"][0]["leads"][0]["texts"])
    assert [text["unit"].pk for text in texts.context["texts"]] == report["selected"][:1]

    stored = Job.objects.get(pk=job["id"])
    stored.result |= {"saving_is_lower_bound": True, "saving": 4.2}
    stored.save()
    page = researcher.get(f"/projects/actions/dashboard/simulation/{stored.pk}/", headers={"accept-language": "en"})
    assert "≥ 4.20×" in page.text
    assert "the saving is a lower bound" in page.text


def test_a_simulation_can_be_cancelled_and_says_when_answers_are_too_few(add, researcher, work):
    add(range(8))
    job = post(researcher, "simulations/").json()
    assert post(researcher, f"jobs/{job['id']}/cancel/").json()["state"] == "cancelled"
    job = post(researcher, "simulations/").json()
    work()
    assert "20" in get(researcher, f"jobs/{job['id']}/")["error"]
    assert not Unit.objects.filter(state="unseen").exists()
