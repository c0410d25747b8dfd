import json
import re

import pytest
from playwright.sync_api import expect

from tests.server import eventually

SLOW = {"timeout": 30_000}  # the worker may still be loading the analyser


@pytest.fixture(autouse=True)
def worker_started(page):
    eventually(lambda: page.request.get("/api/projects/actions/jobs/").json()["workers"]["interactive"])


def test_a_linguist_starts_a_template_from_an_article_and_improves_it(page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/projects/actions/")
    page.click("text=Разбор статьи >> nth=0")
    page.click(".segments >> text=Шаблоны")
    page.wait_for_url(re.compile("show=templates"))
    page.click(".run:has-text('Мы предположили')")
    expect(page.locator("#chosen [data-labels]")).to_contain_text("3.1")
    page.click("#chosen [data-network]")
    expect(page.locator(".drawing svg")).to_have_attribute("aria-label", re.compile("предположили → Мы: agent"))
    page.keyboard.press("Escape")

    page.click("#chosen [data-draft]")
    expect(page.locator("#lines mark").first).to_contain_text("предположили", **SLOW)
    page.fill("#text", "template проба\n  label: 2.1\n  match: — это [Nomm]")
    expect(page.locator(".editor .mistake")).to_have_text("Nomm")
    expect(page.locator("#verdict")).to_contain_text("Строка 3")
    page.keyboard.press("Backspace")
    page.keyboard.press("Backspace")
    page.keyboard.type("]\nexample: Слог — это звук.")
    expect(page.locator("#verdict")).to_have_text("✓ Пример совпадает")
    expect(page.locator("#lines mark").first).to_contain_text("— это")

    page.keyboard.press("Control+s")
    expect(page.locator("#blocks [aria-current=true]")).to_contain_text(re.compile(r"проба\d+.*%"), **SLOW)
    page.click("#reset")
    expect(page.locator("#built-in")).to_be_visible()
    expect(page.locator("#blocks [data-key='template проба']")).to_have_count(0)


def test_a_pasted_text_is_marked_drawn_and_downloaded(page):
    text = "🙂 Иными словами, мы записали рассказы, а слушатели оценили их."
    page.goto("/parse/")
    page.fill("#text", text)
    page.click("text=Найти действия")
    expect(page.locator("#profile svg").first).to_be_visible(**SLOW)
    page.wait_for_load_state()
    page.click(".run:has-text('слушатели')")
    page.click("#chosen [data-network]")
    expect(page.locator(".syntaxeme")).to_contain_text(["слушатели", "оценили", "их"])
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.click("#download")
    record = json.loads(download.value.path().read_text(encoding="utf-8"))
    assert record["text"] == text and "2.3" in record["clauses"][0]["labels"]
