import json

from playwright.sync_api import expect

MARKUP = '=<a href="/">ссылка</a>'


def test_a_confusion_cell_leads_to_its_texts_and_a_newer_version_is_offered(page, server, tmp_path):
    texts = {MARKUP: "Дождь идёт {} день, значит, осень.", "1.1": "На полке стоит {} книг."}
    records = [
        {"text": text.format(n), "labels": [code], "split": "train"} for n in range(12) for code, text in texts.items()
    ]
    file = tmp_path / "texts.jsonl"
    file.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    server.klauza("import", "figures", file)
    page.goto("/projects/figures/models/")
    with page.expect_navigation(timeout=60_000):
        page.click("#quick [data-start]")
    expect(page.locator("#quick")).to_contain_text("кросс-валидацией по документам")

    page.goto("/projects/figures/dashboard/")
    expect(page.locator("#confusion .ytick text")).to_contain_text(["1.1"])
    expect(page.locator("#confusion .yaxislayer-above")).to_contain_text("<a")
    expect(page.locator(".figure svg a")).to_have_count(0)
    expect(page.locator("#scores .xaxislayer-above")).to_contain_text("0,")

    page.locator("#confusion .heatmap-label text", has_text="100").first.click(force=True)
    dialog = page.locator("#texts")
    expect(dialog.locator("li")).to_have_count(10)
    dialog.locator("[rel=next]").click()
    expect(dialog).to_contain_text("11–12 из 12")
    assert dialog.locator("li a").first.get_attribute("href").endswith("/?at=0")
    page.keyboard.press("Escape")

    for suffix, part in {"csv": "'=<a", "svg": "Что с чем путает модель?"}.items():
        with page.expect_download() as download:
            page.click(f"#confusion [data-save={suffix}]")
        assert part in download.value.path().read_text(encoding="utf-8")

    tick = page.locator("#confusion .ytick text").first
    page.click("[data-theme-switch]")
    expect(tick).to_have_css("fill", page.evaluate("getComputedStyle(document.body).color"))

    trainer = page.context.new_page()
    trainer.goto("/projects/figures/models/")
    trainer.click("#quick [data-start]")
    page.bring_to_front()
    expect(page.locator("#fresh a")).to_be_visible(timeout=30_000)
