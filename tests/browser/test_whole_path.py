"""A newcomer's first hour: a project, articles, labels by keyboard, a model that learns, its mistakes, an export."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.labelling_screen import Screen
from tests.server import eventually

TOPICS = ["паузы", "ударения", "повторы", "жесты", "оговорки", "вопросы", "союзы", "частицы"]


def article(topic):
    """Hard-wrapped, as from a PDF."""
    return " ".join(
        f"Мы записали {n} рассказов (рис. 1) и отметили в них\n{topic} [3, с. 12]. Если {topic} повторяются {n} раз,\n"
        "слушатель устаёт."
        for n in (21, 34, 55)
    )


def truth(text):
    return "condition" if text.startswith("Если") else "fact"


def test_from_a_new_project_to_its_export(page):
    page.goto("/new/")
    page.fill("[name=name]", "Первый час")
    page.check("#own-labels")
    for row, (code, name) in enumerate([("condition", "Условие"), ("fact", "Факт")]):
        page.fill(f"[name=labels-{row}-code]", code)
        page.fill(f"[name=labels-{row}-name]", name)
    page.click("main [type=submit]")

    files = [{"name": f"{t}.txt", "mimeType": "text/plain", "buffer": article(t).encode("cp1251")} for t in TOPICS]
    page.set_input_files("#files", files)
    page.click("#start")
    expect(page.locator("[data-value=units]")).to_have_text("96", timeout=60_000)

    screen = Screen(page, "pervyj-chas").queue()
    for _ in range(24):
        screen.press("1" if truth(screen.current) == "condition" else "2")
        screen.saved()

    def rightly_suggested():
        items = page.evaluate(
            """async () => (await import("/static/js/page.js")).api("/api/projects/pervyj-chas/queue/", {count: 12})"""
        )["items"]
        return all((i["suggestion"] or {}).get("labels") == [truth(i["text"])] for i in items if not i["blind"])

    eventually(rightly_suggested)

    page.goto("/projects/pervyj-chas/dashboard/")
    page.locator("#confusion .heatmap-label text", has_text="100").first.click(force=True)
    expect(page.locator("#texts")).to_contain_text("повторяются")

    page.goto("/projects/pervyj-chas/export/")
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    records = [json.loads(line) for line in Path(download.value.path()).read_bytes().splitlines()]
    labelled = [(r["text"][c["start"] : c["end"]], c["labels"]) for r in records for c in r["clauses"] if "labels" in c]
    assert [record["text"] for record in records] == [article(topic) for topic in TOPICS]
    assert [labels for _, labels in labelled] == [[truth(text)] for text, _ in labelled]
    assert len(labelled) == 24
