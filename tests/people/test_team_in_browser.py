from playwright.sync_api import expect

from tests.browser.labelling_screen import imported, texts


def test_a_newcomer_is_invited_and_given_a_document_in_russian_with_no_outside_request(page, browser, server):
    slug, asked = imported(server, [text | {"id": f"d{n}"} for n, text in enumerate(texts(3))], "reasoning"), []
    newcomer = browser.new_context(locale="ru").new_page()
    for tab in (page, newcomer):
        tab.on("request", lambda request: asked.append(request.url))

    page.goto(f"/projects/{slug}/members/")
    page.get_by_role("button", name="Создать ссылку").click()
    newcomer.goto(page.input_value("#link"))
    newcomer.fill("[name=username]", slug)
    newcomer.fill("[name=password]", "длинный пароль")
    newcomer.keyboard.press("Enter")
    newcomer.wait_for_url(f"**/projects/{slug}/")

    page.goto(f"/projects/{slug}/assignment/")
    divide = page.get_by_role("button", name="разделив поровну")
    page.get_by_label("d2", exact=True).check()
    expect(divide).to_be_disabled()
    page.get_by_role("checkbox", name=slug).check()
    divide.click()
    expect(page.get_by_role("row", name="d2")).to_contain_text(slug)

    newcomer.get_by_role("link", name="Разметка", exact=True).click()
    expect(newcomer.get_by_text("В тетради номер 2 записана сказка.")).to_be_visible()
    newcomer.context.close()
    assert [url for url in asked if not url.startswith(server.url)] == []
