import json

from playwright.sync_api import expect


def test_a_manager_corrects_a_table_imports_it_and_downloads_it(page, server, write):
    server.klauza("import", "tables", write([{"text": "Снег идёт."}]), "--preset", "reasoning")
    table = "фраза;оценка\nЛёд тает, значит, потеплело.;Рассуждение\n<b>Тихо</b>;no-reasoning\nснег идет.;\n"
    page.goto("/projects/tables/import/")
    page.set_input_files("#files", write(table.encode("cp1251"), "фразы.csv"))
    expect(page.get_by_role("alert")).to_contain_text("Нет столбца с заголовком")
    expect(page.locator("#start")).to_be_disabled()

    page.get_by_label("фраза").select_option("text")
    expect(page.locator("td.text").nth(1)).to_have_text("<b>Тихо</b>")
    page.click("#start")
    expect(page.locator("[data-value=labelled]")).to_have_text("2", timeout=60_000)
    expect(page.locator("[data-value=duplicate_ids]")).to_have_text("фразы-3")

    page.goto("/projects/tables/export/")
    expect(page.locator("#rows")).to_have_text("4")
    page.check("[value=answers]")
    expect(page.locator("#rows")).to_have_text("2")
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON", exact=True).click()
    labels = [record.get("labels") for record in json.loads(download.value.path().read_bytes())]
    assert labels == [None, ["reasoning"], ["no-reasoning"], None]
