import pytest
from playwright.sync_api import expect

from tests.browser.labelling_screen import ARTICLE, Screen, clauses, imported, texts
from tests.server import eventually

FIRST, SECOND, THIRD, FOURTH, *_ = (part.strip() for part in ARTICLE.split("|"))


@pytest.fixture
def article(page, server):
    return Screen(page, imported(server, [clauses(ARTICLE)]))


def test_a_document_is_labelled_corrected_and_undone_by_keyboard(article, page):
    article.read().press("Enter")
    expect(page.locator("#hint")).to_contain_text("нажмите 0")
    controls = """[...document.querySelectorAll(".desk button, .unit")].map((node) => node.getBoundingClientRect())
      .map(({ left, right, top, bottom }) => [left, right, (top + bottom) / 2].map(Math.round))"""
    places = page.evaluate(controls)

    article.press("Digit3 Digit1 Digit2 Digit2 Enter Numpad0 KeyN")
    page.keyboard.type("see 2 lines")
    article.press("Enter KeyS Numpad7 Enter")
    assert article.labels() == {FIRST: ["1.1", "2.1"], SECOND: [], THIRD: "skipped", FOURTH: ["3.2"]}
    assert article.answers()[THIRD]["note"] == "see 2 lines"
    codes = page.eval_on_selector_all(".tags i", "(tags) => tags.map((tag) => tag.dataset.code)")
    assert codes == ["2.1", "1.1", "∅", "↷", "3.2"]
    assert page.evaluate(controls) == places

    article.press("ArrowLeft Digit7 Digit8 Enter")
    assert article.labels()[FOURTH] == ["3.3"]
    article.press("KeyZ")
    assert article.labels()[FOURTH] == ["3.2"]
    article.press("Control+KeyZ")
    assert article.labels()[FOURTH] == "withdrawn"
    assert article.current == FOURTH
    expect(page.locator("#mine")).to_have_text("2")


def test_keys_work_in_the_russian_layout_and_a_held_key_answers_once(article, page):
    article.read()
    keyboard = page.context.new_cdp_session(page)

    def press(key, code, **more):
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code, **more})

    press("ы", "KeyS")
    press("ы", "KeyS", autoRepeat=True)
    press("ы", "KeyS")
    press("я", "KeyZ")
    assert article.labels() == {FIRST: "skipped", SECOND: "withdrawn"}
    press("с", "KeyC")
    expect(page.locator("#criteria")).to_be_visible()
    press("с", "KeyC")
    press("?", "Digit7", modifiers=8)
    expect(page.locator("#help")).to_be_visible()
    expect(page.locator("#labels [aria-pressed=true]")).to_have_count(0)


def test_a_sentence_is_labelled_and_undone_at_once(article):
    article.read().press("KeyW Digit3 Enter")
    assert article.labels() == {FIRST: ["2.1"], SECOND: ["2.1"]}
    assert article.current == THIRD
    article.press("KeyZ")
    assert article.labels() == {FIRST: "withdrawn", SECOND: "withdrawn"}


def test_a_clause_is_split_and_merged_and_its_labels_are_confirmed(article, page):
    article.read().press("Digit3 Enter ArrowLeft KeyX Enter")
    article.shows("Морфема —")
    expect(page.locator("#offer-text")).to_contain_text("До изменения границ")
    article.press("Space KeyE Enter Digit1 Enter")
    article.shows(THIRD)
    assert article.labels() == {"Морфема —": ["2.1"], f"это часть слова, {SECOND}": ["1.1"]}


def test_one_key_an_item_and_none_is_dropped_at_fifty_milliseconds(page, server):
    screen = Screen(page, imported(server, texts(40), "reasoning")).queue()
    page.evaluate("""() => {
      window.seen = [];
      new MutationObserver(() => seen.push(passage.textContent)).observe(passage, { childList: true });
      seen.push(passage.textContent);
    }""")
    pattern = [n * n % 7 % 2 for n in range(40)]
    page.keyboard.type("".join("12"[bit] for bit in pattern), delay=50)
    expect(page.locator("#finished")).to_be_visible()
    screen.saved()
    items = screen.answered()[::-1]
    assert [item["answer"]["labels"] for item in items] == [[("reasoning", "no-reasoning")[bit]] for bit in pattern]
    assert set(page.evaluate("seen")) <= {item["text"] for item in items}

    page.reload()
    expect(page.locator("#finished")).to_be_visible()
    screen.press("ArrowLeft Digit2")
    eventually(lambda: screen.labels()[items[-1]["text"]] == ["no-reasoning"], 5)


def test_spans_are_code_points_after_emoji_line_ends_and_combining_marks(page, server):
    record = clauses("😀 Вот\r\n𝒜 начало.\r\n|Мы 👩‍🔬 нашли за\u0301мок,\r\nи\u0306од и старый ключ.")
    screen = Screen(page, imported(server, [record])).read()
    screen.press("ArrowRight")
    start, end = screen.box("мок"), screen.box("од")
    page.mouse.move(start["left"] + 1, start["y"])
    page.mouse.down()
    page.mouse.move(end["left"] + 8, end["y"])
    page.mouse.up()
    page.wait_for_selector(".cursor")
    page.click("[data-label='3.2']")
    screen.press("KeyM ArrowDown ArrowDown Shift+ArrowLeft Digit8 Enter")
    [answer] = screen.answers().values()
    marked = [(record["text"][span["start"] : span["end"]], span["label"]) for span in answer["spans"]]
    assert marked == [("за\u0301мок,\r\nи\u0306од", "3.2"), ("старый ключ", "3.3")]


def test_an_interrupted_clause_is_one_item_and_its_span_leaves_out_the_other(page, server):
    record = clauses("Слова, |которые мы нашли, |вышли из обихода.")
    record["clauses"][2] |= {"continues": True, "first_start": 0}
    screen = Screen(page, imported(server, [record])).read()
    assert screen.current == "Слова, вышли из обихода."
    screen.press("KeyM Space ArrowRight Digit1 Enter")
    assert screen.current == "которые мы нашли,"
    [answer] = screen.answers().values()
    assert [record["text"][span["start"] : span["end"]] for span in answer["spans"]] == ["Слова,", "вышли"]


def test_a_suggestion_is_shown_unticked_and_accepted_with_its_spans(article, page):
    spans = [{"start": 0, "end": 7, "label": "2.1"}]
    offered = {"labels": ["2.1"], "model": None, "scores": {"2.1": 0.83}, "words": [[10, 13]], "spans": spans}

    def with_suggestion(route):
        body = route.fetch().json()
        body["items"][0]["suggestion"] = offered
        route.fulfill(json=body)

    page.route("**/api/**/documents/**", with_suggestion)
    article.read()
    page.wait_for_event("requestfinished", lambda request: "suggestions" in request.url)
    expect(page.locator("#offer-text")).to_contain_text("83%")
    expect(page.locator(".cue")).to_have_text("это")
    expect(page.locator(".offered")).to_have_text("Морфема")
    expect(page.locator("#labels [aria-pressed=true]")).to_have_count(0)
    article.press("Space")
    assert article.answers()[FIRST]["spans"] == spans


def test_items_fetched_before_retraining_get_its_suggestions_but_the_one_on_screen_stays(page, server):
    screen = Screen(page, imported(server, texts(12), "reasoning")).queue()
    screen.press("Digit1 Digit2 Digit1")

    def suggested(response):
        return "suggestions" in response.url and all(response.json()["suggestions"].values())

    page.wait_for_event("response", suggested)
    page.wait_for_timeout(100)
    expect(page.locator("#accept")).to_be_disabled()
    screen.press("Digit2")
    assert "%" in page.inner_text("#offer-text")


def test_reading_goes_on_past_a_window_and_into_the_next_document(page, server):
    long = clauses("|".join(f"Это строка номер {n}. " for n in range(305)))
    screen = Screen(page, imported(server, [long, clauses("Другая статья.")])).read(long["clauses"][298]["start"])
    screen.shows("Это строка номер 298.")
    expect(page.locator(".current")).to_be_in_viewport()
    screen.press("ArrowDown " * 7)
    screen.shows("Другая статья.")
    screen.press("Equal")
    page.wait_for_url("**/label/")


def test_wrapped_prose_flows_while_verse_and_paragraphs_keep_their_lines(page):
    wrapped = (
        "Введение\r\nВ северных говорах сохранились формы, которых\r\nлитературный язык давно не знает. Их описа-\r\n"
        "нию посвящена эта статья, начатая ещё в городе\r\nКаргополе.\r\n"
        "Второй абзац начинается здесь и тоже идёт до\r\nконца."
    )
    verse = "Над рекою дым белёсый,\nИ молчит вечерний лес,\nа по выкошенным плёсам\nХодит месяц без чудес."
    paragraphs = "Первый абзац короток, но закончен.\nВторой абзац немного длиннее первого и тоже закончен."
    page.goto("/")
    flow = "async (text) => (await import('/static/js/label/prose.js')).flowing(text).join('')"
    shown = page.evaluate(flow, wrapped)
    assert len(shown) == len(wrapped)
    assert [line.split()[0] for line in shown.split("\n")] == ["Введение", "В", "Второй"]
    assert "описа-нию" in shown.replace("\u200b", "")
    assert [page.evaluate(flow, text) for text in (verse, paragraphs)] == [verse, paragraphs]


def test_thirty_labels_and_a_long_text_fit_a_phone_and_a_desktop(page, server):
    known = [{"text": f"Образец {n}.", "labels": [f"метка-{n:02}"]} for n in range(30)]
    screen = Screen(
        page, imported(server, [*known, {"text": "Длинный <b>текст</b> идёт дальше. " * 1500}], None)
    ).queue()
    assert "<b>" in screen.current
    for size in ({"width": 1280, "height": 720}, {"width": 375, "height": 667}):
        page.set_viewport_size(size)
        assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
            *size.values()
        ]
        expect(page.locator("[data-command=skip]")).to_be_in_viewport()
    page.click("[data-label='метка-29']")
    assert list(screen.labels().values()) == [["метка-29"]]


def test_the_queue_turns_to_a_clicked_neighbour_and_never_offers_what_its_sentence_answered(page, server):
    screen = Screen(page, imported(server, [clauses(f"{FIRST} |{SECOND} |{THIRD} |{FOURTH}")])).queue()
    page.locator(".unit", has_text="Мы записали").click()
    screen.shows(THIRD)
    screen.press("KeyX Enter")
    screen.shows("Мы")
    screen.press("KeyW Digit7 Enter")
    assert screen.current in (FIRST, SECOND)
    screen.press("KeyW Digit3 Enter")
    expect(page.locator("#finished")).to_be_visible()
    method = {text: ["3.2"] for text in ("Мы", "записали сорок рассказов", FOURTH)}
    assert screen.labels() == method | {FIRST: ["2.1"], SECOND: ["2.1"]}


def test_a_units_history_opens_from_the_screen(article, page):
    article.read().press("Digit3 Enter ArrowLeft")
    article.saved()
    with page.expect_popup() as opened:
        page.click("#to-history")
    expect(opened.value.locator(".stage mark")).to_have_text(FIRST)
    expect(opened.value.locator(".events .chip")).to_have_text("2.1 Определение понятия")
