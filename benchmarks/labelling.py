"""From a key to the next item painted, beside the wait of a page that saves and fetches between items."""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.server import ADMIN, PASSWORD, Server

ITEMS = 60

# A message posted from an animation frame arrives once that frame is painted.
WATCH = """() => {
  window.painted = [];
  window.late = 0;
  addEventListener("keydown", ({ timeStamp }) => {
    if (passage.hidden) late += 1;
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => painted.push(performance.now() - timeStamp);
      port2.postMessage(0);
    });
  });
}"""
ROUND_TRIPS = """async (count) => {
  const { call } = await import("/static/js/label/server.js");
  const times = [];
  let { items } = await call("queue/", {});
  while (times.length < count) {
    const start = performance.now();
    await call("answers/", { unit: items[0].unit, labels: [] });
    ({ items } = await call("queue/", {}));
    times.push(performance.now() - start);
  }
  return times;
}"""


def row(name: str, times: list[float], remark: str = "") -> None:
    print(f"{name:<42}{statistics.median(times):>8.1f}{statistics.quantiles(times, n=20)[-1]:>8.1f}  {remark}")


def press(page: Page, name: str, delay: int) -> None:
    page.wait_for_selector(".current")
    page.evaluate(WATCH)
    page.keyboard.type("0" * ITEMS, delay=delay)
    page.wait_for_selector("#saving[data-state=saved]")
    late, answers = page.evaluate("late"), page.inner_text("#mine")
    row(name, page.evaluate("painted"), f"{late} keys waited for an item; {answers} answers so far")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        server = Server(Path(home))
        server.klauza("import", "articles", data / "articles.jsonl", "--preset", "actions")
        server.start()
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(server.url)
            page.fill("[name=username]", ADMIN)
            page.fill("[name=password]", PASSWORD)
            page.click("main [type=submit]")
            page.wait_for_url(server.url + "/")
            print(f"{'ms':<42}{'median':>8}{'95%':>8}")
            for mode, path in (("reading", "documents/1/"), ("queue", "label/")):
                for delay in (250, 50):
                    page.goto(f"{server.url}/projects/articles/{path}")
                    press(page, f"{mode}, {delay} ms between keys", delay)
            row("baseline: save, then fetch, without paint", page.evaluate(ROUND_TRIPS, ITEMS))
        finally:
            server.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
