import json

from playwright.sync_api import expect

from tests.server import ADMIN


def test_results_are_labelled_in_place_by_no_more_people_than_planned(server, page, tmp_path):
    texts = ["Ёж живёт в лесу.", "Мы видели ежа.", "Ежи спят зимой.", "У ежа есть иглы."]
    records = [{"text": text, "split": "train", "clauses": [{"start": 0, "end": len(text)}]} for text in texts]
    (tmp_path / "hedgehogs.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    server.klauza("import", "hedgehogs", tmp_path / "hedgehogs.jsonl", "--preset", "actions")
    server.klauza("member", "hedgehogs", "colleague", "--role", "annotator")
    token, api = server.klauza("token", "colleague").strip(), "/api/projects/hedgehogs/"

    page.goto("/projects/hedgehogs/search/")
    lines = page.locator(".lines > li")
    expect(lines).to_have_count(4, timeout=60_000)
    units = [int(line.get_attribute("data-unit")) for line in lines.all()]
    server.call(api + "leases/", {"units": [units[1]]}, token)
    server.call(api + "answers/", {"unit": units[2], "labels": ["1.1"]}, token)
    page.check("[value=lemma]")
    page.fill("[name=q]", "еж")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text(["Ёж", "ежа", "Ежи", "ежа"])

    key = page.get_attribute('[data-code="2.1"]', "data-key")
    for name in ("ArrowDown", key, "Enter"):
        page.keyboard.press(name)
    expect(lines.nth(0).locator(".verdict .chip")).to_contain_text("2.1")
    expect(lines.nth(1)).to_be_focused()
    page.keyboard.press("0")
    expect(page.locator("[data-message]")).to_contain_text("досталась другим")

    lines.nth(2).locator("[data-label]").click()
    expect(page.locator("[data-message]")).to_contain_text("решение")
    page.click('[data-code="3.2"]')
    page.click("[data-save]")
    expect(lines.nth(2).locator(".verdict .chip")).to_have_count(2)

    exported = [json.loads(line)["clauses"][0] for line in server.klauza("export", "hedgehogs").splitlines()]
    assert [clause.get("labels") for clause in exported] == [["2.1"], None, ["1.1", "3.2"], None]
    assert [(one["annotator"], "adjudicated" in one) for one in exported[2]["answers"]] == [
        ("colleague", False),
        (ADMIN, True),
    ]
