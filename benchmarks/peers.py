"""Klauza beside doccano and Label Studio: `python -m benchmarks.peers DATA_FOLDER --doccano VENV --label-studio VENV`.

Each peer is installed in a virtual environment of its own; doccano 1.8.4 needs `marshmallow<4` and `numpy<2`.
The tools run one after another, on SQLite and on loopback. Without peers, only Klauza is measured.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright

from benchmarks.data import read_records
from benchmarks.tools import Doccano, Klauza, LabelStudio, Person, Tool

WORDS = 14
SETTLING_SECONDS = 10  # for workers to finish loading
ALONE_SECONDS, TOGETHER_SECONDS, TEAM = 10, 20, 8
KEYS, BETWEEN_KEYS = 40, 300  # milliseconds, in which the benchmark leaves the cores alone

# From the key's own timestamp to the first painted frame that shows another text.
WATCH = """(selector) => {
  window.painted = [];
  const shown = () => document.querySelector(selector)?.textContent;
  addEventListener("keydown", async ({ timeStamp }) => {
    const before = shown();
    do await new Promise(requestAnimationFrame); while (!shown() || shown() === before);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => painted.push(performance.now() - timeStamp);
    port2.postMessage(0);
  }, true);
}"""
SCRIPTS = """performance.getEntriesByType("resource").filter(({ name }) => /\\.js($|\\?)/.test(name))
  .reduce((sum, script) => sum + script.encodedBodySize, 0)"""


class Stint(NamedTuple):
    seconds: list[float]  # of each save with the fetch of the next item
    items: list[int]
    errors: int


def short_texts(folder: Path, count: int) -> list[str]:
    """All different: the articles are cut again from another word each time round."""
    words = [word for record in read_records(folder, "articles") for word in record["text"].split()]
    starts = (start for shift in range(WORDS) for start in range(shift, len(words) - WORDS, WORDS))
    return [f"{' '.join(words[at : at + WORDS])} ({n})" for n, at in zip(range(count), cycle(starts))]


def timed(work: Callable[..., Any], *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def label(tool: Tool, person: Person, seconds: float) -> Stint:
    """With no pause between items."""
    times, items, errors, item, end = [], [], 0, None, time.perf_counter() + seconds
    while time.perf_counter() < end:
        try:
            item = item or tool.next(person)
            began = time.perf_counter()
            tool.save(person, item)
            items.append(item)
            item = tool.next(person)
            times.append(time.perf_counter() - began)
        except OSError:
            errors, item = errors + 1, None
    return Stint(times, items, errors)


def in_browser(tool: Tool) -> dict[str, float]:
    """doccano's key only turns the page, while Klauza's also answers."""
    if isinstance(tool, Doccano):
        path, text, key = f"/projects/{tool.project}/text-classification?page=1", ".v-card__text.title", "ArrowRight"
    elif isinstance(tool, Klauza):
        path, text, key = "/projects/bench/label/", ".current", "1"
    else:
        return {}
    url = f"http://127.0.0.1:{tool.port}"
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline]).new_context()
        context.add_cookies([{"name": x.key, "value": x.value, "url": url} for x in tool.owner.cookies.values()])
        page = context.new_page()
        page.goto(url + path)
        page.wait_for_selector(text)
        page.evaluate(WATCH, text)
        page.wait_for_timeout(2000)
        for count in range(1, KEYS + 1):
            page.keyboard.press(key)
            page.wait_for_timeout(BETWEEN_KEYS)
            while page.evaluate("painted.length") < count:
                page.wait_for_timeout(100)
        painted, scripts = page.evaluate("painted"), page.evaluate(SCRIPTS)
    return {"key to next item painted, ms": statistics.median(painted), "scripts on the wire, KB": scripts / 1000}


def measure(tool: Tool, texts: list[str]) -> dict[str, float]:
    found = {"import, s": timed(tool.add, texts)}
    found["export, s"] = timed(tool.export)  # before people join: doccano writes all texts once for each
    team = [tool.join(f"annotator{n}@example.org") for n in range(TEAM)]
    alone = label(tool, team[0], ALONE_SECONDS)
    found["save and next, median ms"] = 1000 * statistics.median(alone.seconds)
    found["save and next, 95% ms"] = 1000 * statistics.quantiles(alone.seconds, n=20)[-1]
    began = time.perf_counter()
    with ThreadPoolExecutor(TEAM) as threads:
        stints = list(threads.map(lambda person: label(tool, person, TOGETHER_SECONDS), team))
    items = [item for stint in stints for item in stint.items]
    found["eight annotators, items/s"] = len(items) / (time.perf_counter() - began)
    found["errors"] = alone.errors + sum(stint.errors for stint in stints)
    found["items given twice"] = len(items) - len(set(items))
    if isinstance(tool, Klauza):
        found["models trained meanwhile"] = tool.owner(tool.api)["model"] or 0
        print("MB:", tool.memory())
    found["memory, MB"] = sum(tool.memory().values())
    return found | in_browser(tool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--doccano", type=Path, metavar="VENV")
    parser.add_argument("--label-studio", type=Path, metavar="VENV")
    parser.add_argument("--texts", type=int, default=100_000)
    asked = parser.parse_args()
    texts = short_texts(asked.folder, asked.texts)
    venvs: dict[Any, Path] = {Klauza: Path(sys.prefix), Doccano: asked.doccano, LabelStudio: asked.label_studio}
    for kind in filter(venvs.get, venvs):
        with tempfile.TemporaryDirectory() as home:
            tool = kind(venvs[kind], Path(home))
            try:
                tool.start()
                time.sleep(SETTLING_SECONDS)
                print(tool.name, flush=True)
                for name, value in measure(tool, texts).items():
                    print(f"  {name:34}{value:9.1f}", flush=True)
            finally:
                tool.stop()


if __name__ == "__main__":
    main()
