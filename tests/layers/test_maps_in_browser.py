from playwright.sync_api import expect

from annotator.answering import save_answer
from annotator.models import Answer, Unit


def test_a_lasso_lists_texts_and_sends_them_for_a_recheck(live_server, browser, project, researcher, compute):
    compute("step=layers&add=unlabelled")
    for unit in Unit.objects.filter(state="labelled"):
        save_answer(researcher.member, unit.pk, f"key {unit.pk}", project.coded(unit.labels))
    context = browser.new_context(base_url=live_server.url, reduced_motion="reduce")
    cookies = {name: cookie.value for name, cookie in researcher.cookies.items()} | {"csrftoken": "a" * 32}
    context.add_cookies([{"name": name, "value": value, "url": live_server.url} for name, value in cookies.items()])
    context.set_default_timeout(10_000)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto("/projects/inside/inside/layers/")
    page.wait_for_selector("#map[aria-busy=false]")
    total = sum(map(int, page.locator(".map-legend .number").all_inner_texts()))

    canvas = page.locator(".map-one canvas")
    last = canvas.evaluate("canvas => canvas.toDataURL()")
    page.locator("#map [type=range]").fill("1")
    expect(page.locator("#map output")).to_have_text("Layer 1 · frozen")
    assert canvas.evaluate("canvas => canvas.toDataURL()") != last

    box = canvas.bounding_box()
    x, y = page.evaluate(
        """async ({ width, height }) => {
          const { fitted } = await import("/static/js/layers/scatter.js");
          const { points } = await (await fetch(document.getElementById("map").dataset.points)).json();
          return fitted(points[0], width, height, 16).slice(0, 2);
        }""",
        box,
    )
    page.mouse.move(box["x"] + x, box["y"] + y)
    expect(page.locator(".map-tip")).to_contain_text("<b>")
    page.mouse.click(box["x"] + x, box["y"] + y)
    expect(page.locator("#texts li")).to_be_visible()
    page.keyboard.press("Escape")

    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    for across, down in (1, 0), (1, 1), (0, 1):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
    page.mouse.up()
    expect(page.locator("#texts h2")).to_have_text(f"Texts chosen: {total}")
    page.click(".map-sending button")
    expect(page.locator(".map-sending")).to_contain_text(f"queue: 6. For you to recheck: {total - 6}.")
    page.keyboard.press("Escape")

    page.click("[data-view=all]")
    expect(page.locator(".map-all canvas")).to_have_count(3)
    with page.expect_download() as download:
        page.click("#map [data-save=svg]")
    image = download.value.path().read_text(encoding="utf-8")
    assert image.count('class="point"') == 3 * total and "validation texts" in image

    page.goto("/projects/inside/label/")
    expect(page.locator("body")).to_contain_text("Sent for a recheck")
    with page.expect_response("**/answers/"):
        page.keyboard.press("2")
    assert Answer.objects.latest("pk").reason == "recheck"
    context.close()
    assert not errors
