from playwright.sync_api import expect


def test_words_are_struck_out_by_a_click_on_them_or_on_a_combination(page, server):
    server.klauza("train", "reasoning")
    page.goto("/projects/reasoning/inside/ablation/")
    page.fill(".typed textarea", "Следы свежие, значит, зверь прошёл недавно.")
    page.click(".typed .primary")
    word = page.locator("[data-word]", has_text="значит")
    word.click()
    expect(page.locator("#after")).to_contain_text("→")
    page.click("[data-scale=log-odds]")
    expect(page.locator("[data-scale=log-odds]")).to_have_attribute("aria-pressed", "true")
    expect(word).to_have_attribute("aria-pressed", "true")

    page.wait_for_selector("#ablation-combinations .main-svg")
    page.click("#ablation-combinations [data-table]")
    best = page.locator("#ablation-combinations button.link").first
    best.click()
    expect(page.locator("[data-word][aria-pressed=true]")).to_have_text(best.inner_text().split(", "))
    page.click("#restore")
    expect(page.locator("#after")).to_have_text("")
