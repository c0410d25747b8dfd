import json

from playwright.sync_api import expect

from annotator.models import Answer, Unit
from tests.agreement.team import API, PAGES, TEXT, add, answer, get, post, record, said

SPAN = {"start": 2, "end": 8, "label": "2.1"}
TIE = [said("анна", "1.1", note="<i>сомневаюсь</i>"), said("борис", "2.1", spans=[SPAN])]


def waiting(manager):
    return [item["unit"] for item in get(manager, "adjudication/")["items"]]


def test_test_ties_come_first_and_agreed_units_not_at_all(manager):
    outvoted = [*TIE, said("вера", "1.1")]
    train = add(outvoted, TIE, [said("анна", "1.1"), said("борис", "1.1")])
    test = add(outvoted, TIE, split="test")
    assert waiting(manager) == [test[1], train[1], test[0], train[0]]


def test_a_manager_sees_the_answers_side_by_side_and_fixes_the_labels(manager):
    [unit] = add(TIE)
    [item] = get(manager, "adjudication/")["items"]
    assert (item["tied"], item["answers"][1]["spans"]) == (["1.1", "2.1"], [SPAN | {"quote": "Ритмом"}])
    page = manager.get(PAGES + "adjudication/").text
    assert "&lt;i&gt;сомневаюсь" in page
    assert "<i>" not in page

    body = {"labels": ["2.1"], "spans": [SPAN], "note": "По критериям.", "last": item["last"], "key": "k"}
    assert [post(manager, f"adjudication/{unit}/", **body).status_code for _ in range(2)] == [201, 200]
    [done] = get(manager, "adjudication/", list="decided")["items"]
    assert (waiting(manager), done["labels"], done["adjudication"]["note"]) == ([], ["2.1"], "По критериям.")


def test_a_withdrawn_decision_reopens_the_dispute(manager):
    [unit] = add(TIE)
    assert post(manager, f"adjudication/{unit}/", state="withdrawn").status_code == 400
    post(manager, f"adjudication/{unit}/", labels=[])
    assert Unit.objects.get().labels == []
    post(manager, f"adjudication/{unit}/", state="withdrawn")
    assert (waiting(manager), get(manager, "adjudication/")["decided"]) == ([unit], 0)


def test_a_decision_on_an_outdated_view_or_with_bad_input_stores_nothing(manager, annotator, researcher):
    [unit] = add(TIE)
    last = get(manager, "adjudication/")["items"][0]["last"]
    answer(annotator, unit, "2.2")
    for body in [{"labels": [], "last": last}, {}, {"labels": ["x"]}, {"labels": ["1.1"], "spans": [SPAN]}]:
        assert post(manager, f"adjudication/{unit}/", **body).status_code == 400
    assert post(manager, f"adjudication/{10**30}/", labels=[]).status_code == 404
    assert post(researcher, f"adjudication/{unit}/", labels=[]).status_code == 403
    assert not Answer.objects.filter(adjudicated=True)


def test_a_manager_sees_a_blind_unit_only_by_giving_up_their_turn_at_it(manager):
    [unit] = add(TIE, wanted=3)
    assert (waiting(manager), get(manager, "adjudication/")["withheld"]) == ([], 1)
    for page in (f"adjudication/?unit={unit}", f"units/{unit}/history/"):
        assert "борис" not in manager.get(PAGES + page).text
    assert post(manager, f"adjudication/{unit}/", labels=[]).status_code == 404

    manager.post(PAGES + "adjudication/")
    assert (waiting(manager), post(manager, "queue/").json()["items"]) == ([unit], [])
    answer(manager, unit, "1.1")
    assert get(manager, "agreement/")["left_out"] == {"after_seeing": 1}


def events(client, unit):
    stages = get(client, f"units/{unit}/history/")["units"]
    return [(x["origin"], [(y["annotator"], y["state"], y["stands"]) for y in x["answers"]]) for x in stages]


def test_history_has_every_answer_but_an_annotator_sees_only_their_own(manager, annotator):
    [unit] = add(TIE[:1])
    answer(annotator, unit, "2.1")
    answer(annotator, unit, state="withdrawn")
    post(manager, f"adjudication/{unit}/", labels=["2.2"], note="Решено.")
    own = [("annotator", "labelled", False), ("annotator", "withdrawn", False)]
    assert events(manager, unit) == [("import", [("анна", "labelled", True), *own, ("manager", "labelled", True)])]
    assert events(annotator, unit) == [("import", own)]
    for words in ("анна", "Решено.", "<b>2.2</b>"):
        assert [words in x.get(f"{PAGES}units/{unit}/history/").text for x in (manager, annotator)] == [True, False]
    assert manager.get(f"{API}units/{10**30}/history/").status_code == 404


def test_history_follows_splits_and_merges_both_ways(manager, annotator):
    [unit] = add(TIE)
    at = TEXT.index("чередование")
    post(annotator, f"units/{unit}/split/", at=at)
    assert get(manager, f"units/{unit}/history/")["units"][0]["proposals"][0]["split_at"] == at
    left, right = (item["unit"] for item in post(manager, f"units/{unit}/split/", at=at).json()["items"])
    [whole] = (item["unit"] for item in post(manager, f"units/{left}/merge/").json()["items"])
    assert [origin for origin, _ in events(manager, right)] == ["import", "split", "merge"]
    assert events(manager, unit) == events(manager, whole)
    assert [len(answers) for _, answers in events(manager, whole)] == [2, 0, 0, 0]


def test_disputes_are_decided_and_undone_by_keyboard_on_a_russian_layout(page, server, tmp_path):
    file = tmp_path / "ties.jsonl"
    file.write_text("\n".join(json.dumps(record(TIE)) for _ in range(2)), encoding="utf-8")
    server.klauza("import", "ties", file, "--preset", "actions")
    page.goto("/projects/ties/adjudication/")
    cards, current = page.locator(".suspect"), page.locator(".suspect.current")

    def russian(letter, code):
        current.dispatch_event("keydown", {"key": letter, "code": code})

    def decisions():
        found = page.request.get("/api/projects/ties/adjudication/?list=decided").json()["items"]
        return [(x["labels"], len(x["adjudication"]["spans"]), x["adjudication"]["note"]) for x in found]

    expect(current).to_be_focused()
    page.keyboard.press("Enter")
    expect(current.get_by_role("alert")).to_contain_text("поровну")
    page.keyboard.press("ArrowRight")
    expect(current.locator("[aria-pressed=true]")).to_have_text("борис")
    russian("т", "KeyN")
    page.keyboard.type("см. 1 z")
    page.keyboard.press("Enter")
    expect(cards).to_have_count(1)
    expect(page.locator("[data-undo]")).to_be_enabled()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(cards).to_have_count(0)
    assert decisions() == [(["1.1"], 0, ""), (["2.1"], 1, "см. 1 z")]

    page.dispatch_event("body", "keydown", {"key": "я", "code": "KeyZ"})
    expect(cards).to_have_count(1)
    assert decisions() == [(["2.1"], 1, "см. 1 z")]

    page.goto("/projects/ties/adjudication/?list=decided")
    expect(current).to_be_focused()
    page.keyboard.press("0")
    page.keyboard.press("Enter")
    expect(page.locator(".ruling")).to_contain_text("(без метки)")
    russian("я", "KeyZ")
    expect(page.locator(".ruling")).to_contain_text("Ритмом")
    assert decisions() == [(["2.1"], 1, "см. 1 z")]
