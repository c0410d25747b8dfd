import copy

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from annotator.models import Member
from annotator.schemes import create_project
from tests.browser.labelling_screen import Screen, imported, texts
from tests.server import ADMIN, PASSWORD


@pytest.fixture(scope="module")
def slug(server):
    return imported(server, texts(60), "reasoning")


@pytest.fixture
def screen(page, slug):
    return Screen(page, slug).queue()


def test_answers_outlive_the_server_and_the_page_and_blind_keys_label_nothing(screen, page, server):
    server.stop()
    try:
        seen = []
        while screen.page.locator("#passage").is_visible():
            seen.append(screen.current)
            screen.press("Digit1")
        screen.press("Digit2 Digit2")
        expect(page.locator("#saving")).to_have_text(f"Не сохранено: {len(seen)}")
        expect(page.locator("[data-alarm=away]")).to_be_visible()
        expect(page.locator("#hint")).to_contain_text("не учтены")
        screen.page = page.context.new_page()
        page.close()
    finally:
        server.start()
    assert screen.queue().labels() == {text: ["reasoning"] for text in seen}
    assert screen.current not in seen


def test_keys_wait_for_an_item_that_is_a_little_late_but_not_for_one_long_overdue(screen, page):
    held, expected = [], str(int(page.inner_text("#mine")) + 8)
    page.route("**/queue/", lambda route: held.append(route))
    screen.press("Digit1 " * 6 + "Digit2 Digit2")
    expect(page.locator("#loading")).to_be_visible()
    page.unroute("**/queue/")
    expect(page.locator("#mine")).to_have_text(expected)
    assert list(screen.labels().values()) == [["no-reasoning"]] * 2 + [["reasoning"]] * 6

    page.route("**/queue/", lambda route: held.append(route))
    while page.locator("#passage").is_visible():
        screen.press("KeyS")
    page.wait_for_timeout(2000)
    screen.press("Digit1")
    page.unroute("**/queue/")
    expect(page.locator("#passage")).to_be_visible()
    expect(page.locator("#mine")).to_have_text(expected)


def test_an_answer_whose_reply_is_lost_is_unsaved_until_a_retry_succeeds(screen, page):
    statuses = []

    def lose_the_first_reply(route):
        reply = route.fetch()
        statuses.append(reply.status)
        return route.abort() if len(statuses) == 1 else route.fulfill(response=reply)

    page.route("**/answers/", lose_the_first_reply)
    with page.expect_event("requestfailed"):
        screen.press("Digit1")
    assert page.get_attribute("#saving", "data-state") == "unsaved"
    screen.saved()
    assert statuses == [201, 200]


@pytest.mark.parametrize(("choice", "kept"), [("Оставить этот", "no-reasoning"), ("Оставить другой", "reasoning")])
def test_a_second_tab_gets_a_conflict_that_the_person_settles(screen, page, choice, kept):
    other = copy.copy(screen)
    other.page = page.context.new_page()
    text = other.queue().current
    assert text == screen.current
    screen.press("Digit1 Digit1")
    screen.saved()
    other.press("Digit2")
    expect(other.page.locator("[data-alarm=refused]")).to_be_visible()
    assert other.current == screen.current  # it passed over the second text, which the first tab has answered
    other.press("KeyU")
    other.page.get_by_role("button", name=choice).click()
    assert other.labels()[text] == [kept]


def test_a_refused_answer_is_kept_and_holds_back_no_other(screen, page):
    page.route("**/answers/", lambda route: route.fulfill(status=400, json={"detail": "Так нельзя."}), times=1)
    screen.press("Digit1 Digit2")
    expect(page.locator("#saving")).to_have_text("Не сохранено: 1")
    page.reload()
    page.wait_for_selector(".current")
    screen.press("KeyU")
    expect(page.locator("#unsaved")).to_contain_text("Так нельзя.")
    screen.press("Enter")
    assert list(screen.labels().values()) == [["reasoning"], ["no-reasoning"]]


def test_answers_given_while_signed_out_are_sent_after_signing_in(screen, page):
    page.context.clear_cookies(name="klauza_session")
    text = screen.current
    screen.press("Digit1")
    page.click("[data-alarm=signedOut] a")
    page.fill("[name=username]", ADMIN)
    page.fill("[name=password]", PASSWORD)
    page.click("main [type=submit]")
    assert screen.labels() == {text: ["reasoning"]}


def test_an_empty_project_has_the_button_that_the_role_may_use(manager, annotator):
    assert 'href="/projects/actions/import/"' in manager.get("/projects/actions/label/").text
    page = annotator.get("/projects/actions/label/").text
    assert "No texts yet" in page
    assert "/import/" not in page


def test_the_page_says_what_is_missing_labels_or_a_worker(manager, tmp_path):
    source = tmp_path / "texts.jsonl"
    source.write_text('{"text": "Снег тает."}', encoding="utf-8")
    Member.objects.create(project=create_project("bare"), user=manager.user, role="manager")
    for slug, message in (("bare", "no labels yet"), ("actions", "No worker is running")):
        call_command("import", slug, source)
        assert message in manager.get(f"/projects/{slug}/label/").text
