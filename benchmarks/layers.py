"""The layer analyses: `python -m benchmarks.layers DATA_FOLDER [speed|findings|page] [--model FOLDER]`."""

import argparse
import json
import shutil
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
from scipy.spatial import procrustes
from sklearn.manifold import trustworthiness
from sklearn.metrics import silhouette_score

from analysis.layers.curves import curves
from benchmarks.data import load_corpus, read_records
from mlcore.bert.encoders import MULTILINGUAL, SMALL
from mlcore.bert.layers import NEIGHBOURS, maps
from mlcore.bert.model import BertModel, validation_rows
from mlcore.model import load
from mlcore.records import Record, dataset_from, scheme_from
from tests.server import ADMIN, PASSWORD, Server

SNIPPET_WORDS = 10
POINTS = 5000
FRAMES = """async () => {
  const slider = document.querySelector("#map [type=range]");
  const gaps = [];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < 240; frame++) {
    if (frame % 20 === 0) {
      slider.value = 1 + frame / 20;
      slider.dispatchEvent(new Event("input"));
    }
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


def snippets(folder: Path, count: int) -> list[Record]:
    """Different stretches of the reasoning texts, each with its text's label."""
    records = read_records(folder, "reasoning")
    starts = range(0, 5 * SNIPPET_WORDS, SNIPPET_WORDS)
    cut = {" ".join(r["text"].split()[n : n + SNIPPET_WORDS]): r["labels"] for n in starts for r in records}
    return [{"text": text, "labels": labels, "split": "train"} for text, labels in cut.items() if text][:count]


def separate_maps(layers: np.ndarray) -> np.ndarray:
    """One fit a layer with umap-learn's defaults, which use every core. Call `maps` first, to set numba's cache."""
    from umap import UMAP

    with warnings.catch_warnings(action="ignore"):
        return np.array([UMAP().fit_transform(vectors) for vectors in layers])


def speed(folder: Path) -> None:
    """Twelve layers of 3,000 texts, from multilingual BERT before fine-tuning."""
    records = snippets(folder, 3000)
    model = BertModel(scheme_from(records), {"encoder": MULTILINGUAL, "epochs": 1})
    data = dataset_from(records, model.scheme)
    model.fit(data.take(range(0, len(data), 100)))
    layers = model.layer_vectors(data.examples)[1]
    for name, method in (("aligned", maps), ("twelve default fits", separate_maps)):
        began = time.perf_counter()
        method(layers[:1, :300])
        warm, cpu = time.perf_counter(), time.process_time()
        found = method(layers)
        seconds, cpu = time.perf_counter() - warm, time.process_time() - cpu
        trust = [trustworthiness(*pair, n_neighbors=NEIGHBOURS) for pair in zip(layers, found, strict=True)]
        shift = np.mean([procrustes(found[n], found[n + 1])[2] for n in range(len(found) - 1)])
        print(
            f"{name}: {seconds:.1f} s ({cpu:.1f} s of CPU) after {warm - began:.1f} s of warming up;",
            f"trustworthiness {np.mean(trust):.3f} ({min(trust):.3f}-{max(trust):.3f});",
            f"Procrustes disparity of neighbouring layers {shift:.2f}",
            flush=True,
        )


def spelt(value: float, interval: list[float] | None) -> str:
    return f"{value:.3f}" + (f" ({interval[0]:.3f}–{interval[1]:.3f})" if interval else "")


def findings(folder: Path, saved: Path | None) -> None:
    """On the validation texts of a model trained on the file's training split."""
    corpus = load_corpus(folder, "reasoning")
    train, _ = corpus.given_split()
    model = load(saved) if saved else BertModel(corpus.scheme, {"encoder": MULTILINGUAL, "recipe": "paper"})
    assert isinstance(model, BertModel)
    if not saved:
        model.fit(train)
    data = train.take(np.flatnonzero(validation_rows(train.groups)))
    tuned, untuned = model.layer_vectors(data.examples)
    found = curves(tuned, untuned, model.settings["frozen"], data.targets, data.groups, multi=False)
    column = corpus.scheme.labels.index("reasoning")
    print(f"{len(data)} texts of {len(set(data.groups))} groups; {model.settings['frozen']} layers frozen")
    print("layer; probe F1 for reasoning, then the silhouette: tuned, untuned, shuffled; on aligned and separate maps")
    for layer, drawn in enumerate(zip(maps(tuned), separate_maps(tuned), strict=True)):
        cells = [
            spelt(**found[side][layer][measure][column])
            for measure in ("f1", "silhouette")
            for side in ("tuned", "untuned", "shuffled")
        ]
        flat = [f"{silhouette_score(points, data.targets[:, column]):.2f}" for points in drawn]
        print(layer + 1, *cells, *flat, sep=" | ")


def swell(file: Path, texts: list[str]) -> None:
    """One point for each text, near a point of the stored result."""
    result = json.loads(file.read_bytes())
    rows = np.arange(len(texts)) % len(result["units"])
    result |= {name: [result[name][row] for row in rows] for name in ("sources", "targets", "scores", "predicted")}
    points = np.random.default_rng(0).normal(np.array(result["points"])[:, rows], 0.15).round(3).tolist()
    result |= {"points": points, "texts": texts, "units": list(range(1, len(texts) + 1)), "meta": {}}
    file.write_text(json.dumps(result), encoding="utf-8")


def page(folder: Path, home: Path) -> None:
    """The stored page in Chromium without a graphics card. A small result is swollen to 5,000 points."""
    from playwright.sync_api import sync_playwright

    records = [r if n % 100 == 0 else r | {"labels": None} for n, r in enumerate(snippets(folder, POINTS))]
    file, server = home / "texts.jsonl", Server(home)
    file.write_text("\n".join(json.dumps({k: v for k, v in r.items() if v}) for r in records), encoding="utf-8")
    server.klauza("import", "big", file)
    server.klauza("train", "big", "--model", "bert", "--encoder", SMALL, "--epochs", 1)
    server.start()
    try:
        with sync_playwright() as playwright:
            tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=server.url)
            tab.goto("/")
            tab.fill("[name=username]", ADMIN)
            tab.fill("[name=password]", PASSWORD)
            tab.click("main [type=submit]")
            tab.goto("/projects/big/inside/layers/")
            tab.check("[value=training]")
            tab.evaluate("document.querySelector('.analyses').dataset.train += '&step=layers'")
            tab.click("[data-start]")
            tab.wait_for_selector("#map[aria-busy=false]", timeout=900_000)
            swell(next(home.glob("models/*/inside-layers.json")), [str(record["text"]) for record in records])
            for view in ("all", "one"):
                times = []
                for _ in range(3):
                    tab.goto(f"/projects/big/inside/layers/?view={view}", wait_until="commit")
                    tab.wait_for_selector("#map[aria-busy=false]")
                    times.append(tab.evaluate("new Promise(requestAnimationFrame).then(() => performance.now())"))
                print(f"{view}: drawn {median(times):.0f} ms after navigation")
            tab.wait_for_selector("#layers-accuracy .main-svg")
            print("points:", *tab.locator(".map-legend .number").all_inner_texts())
            gaps = tab.evaluate(FRAMES)
            print(f"sliding: {median(gaps):.0f} ms a frame, 95th percentile {np.quantile(gaps, 0.95):.0f} ms")
    finally:
        server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=["speed", "findings", "page"])
    parser.add_argument("--model", type=Path, help="a BERT saved after training on reasoning.jsonl's training split")
    asked = parser.parse_args()
    if asked.part in (None, "speed"):
        speed(asked.folder)
    if asked.part in (None, "findings"):
        findings(asked.folder, asked.model)
    if asked.part in (None, "page"):
        with tempfile.TemporaryDirectory() as home:
            page(asked.folder, Path(home))


if __name__ == "__main__":
    main()
