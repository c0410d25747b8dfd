"""The style pages, as a person uses them."""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.labelling_screen import imported
from tests.style.writing import records, text_in

WORKER = 60_000  # ms; the first job loads the analyser


def test_a_pasted_text_gets_its_style_and_figures(page):
    page.goto("/")
    page.get_by_role("link", name="Стиль текста").click()
    page.fill("#text", text_in("poetry"))
    page.get_by_role("button", name="Определить стиль").click(timeout=WORKER)
    expect(page.locator(".chances dt").first).to_have_text("Поэзия")
    expect(page.locator(".figure-plot:has(svg)")).to_have_count(8, timeout=WORKER)


def test_a_corpus_is_measured_mapped_and_leads_to_its_texts(page, server):
    texts = records(4)
    page.goto(f"/projects/{imported(server, texts, 'styles')}/")
    page.get_by_role("link", name="Стиль", exact=True).click()
    page.get_by_role("button", name="Измерить документы").click()
    expect(page.locator(".parameter-table tbody tr")).to_have_count(len(texts), timeout=WORKER)

    with page.expect_download() as download:
        page.locator("#parameters").get_by_role("link", name="CSV").click()
    assert len(Path(download.value.path()).read_bytes().splitlines()) == 1 + len(texts)

    page.locator(".figure").first.locator(".scatterlayer .point").first.click(force=True)
    expect(page.locator("#nearest tbody tr").first).to_be_visible(timeout=WORKER)
