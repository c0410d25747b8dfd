"""BERT-base beside transformers: `python -m benchmarks.bert_speed DATA_FOLDER [PART…]`.

The parts are plain, trainer, seeds, pool and memory.
Each side runs in a new process with an empty cache, and its time includes imports and loading. The texts are drawn
from those of reasoning.jsonl that fit into 256 tokens, so that both sides read the same tokens.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from mlcore.bert.encoders import MULTILINGUAL, fetch
from mlcore.bert.recipes import RECIPES
from mlcore.bert.windows import Reader
from mlcore.corpus import Dataset, Document, Example, Scheme
from mlcore.evaluation.splits import in_validation
from mlcore.model import load, model_class

BATCHES = {"plain": 1, "trainer": 3}  # an epoch; validation gets a quarter as many texts
OPENINGS = (320, 160)  # for training and for validation
OPENING_WORDS = 10
SEEDS = 3
POOL = 96
MANY = 3000
EIGHT_EPOCHS = {"recipe": "paper", "patience": 8}


class Validated(NamedTuple):
    """The best epoch."""

    loss: float
    macro_f1: float | None = None


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    result: Any


def measured(name: str, work: Callable[..., Any], *arguments: Any, peer: Measured | None = None) -> Measured:
    with TemporaryDirectory() as cache, ProcessPoolExecutor(1, get_context("spawn")) as process:
        got = process.submit(timed, cache, work, *arguments).result()
    line = f"  {name:38}{got.seconds:7.1f} s {got.cpu_seconds:7.1f} CPU s {got.gigabytes:5.2f} GB"
    if isinstance(got.result, tuple):
        loss, f1 = got.result
        line += f"  validation loss {loss:.3f}" + (f", macro-F1 {f1:.3f}" if f1 else "")
    if peer:
        line += f"  {peer.seconds / got.seconds:.1f}× ({peer.cpu_seconds / got.cpu_seconds:.1f}× by CPU time)"
    print(line, flush=True)
    return got


def timed(cache: str, work: Callable[..., Any], *arguments: Any) -> Measured:
    os.environ["KLAUZA_CACHE"] = cache
    began, used = time.perf_counter(), time.process_time()
    result = work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measured(time.perf_counter() - began, time.process_time() - used, peak / 1e9, result)


def theirs(function: str, *arguments: Any) -> Any:
    from benchmarks import bert_plain

    return getattr(bert_plain, function)(fetch(MULTILINGUAL).folder, *arguments)


def train(
    scheme: Scheme, data: Dataset, settings: dict[str, Any], bf16: str = "1", save: Path | None = None, seed: int = 0
) -> Validated:
    os.environ["KLAUZA_BF16"] = bf16
    model = model_class("bert")(scheme, {"encoder": MULTILINGUAL} | settings, seed)
    model.fit(data)
    if save:
        model.save(save)
    return min(Validated(point["validation_loss"], point["validation_f1"]) for point in model.report["curve"])


def score(folder: Path, data: Dataset) -> np.ndarray:
    return load(folder).score(data.examples)


def drawn(data: Dataset) -> tuple[Dataset, Dataset]:
    """In random order, the texts that fit one window: those on the training side, and those on the validation side."""
    windows = Reader(fetch(MULTILINGUAL).folder).windows(data.examples, RECIPES["default"].window, 0)
    rows = np.random.default_rng(0).permutation([window.owner for window in windows if window.share == 1])
    held = in_validation(data.groups)[rows]
    return data.take(rows[~held]), data.take(rows[held])


def joined(first: Dataset, second: Dataset) -> Dataset:
    targets, groups = np.vstack([first.targets, second.targets]), np.append(first.groups, second.groups)
    return Dataset(first.examples + second.examples, targets, groups)


def labelled(side: Dataset) -> tuple[list[str], list[int]]:
    return [example.text for example in side.examples], side.targets.argmax(1).tolist()


def training(part: str, scheme: Scheme, data: Dataset) -> None:
    count = BATCHES[part] * RECIPES["paper"].batch
    rest, held = drawn(data)
    sides = rest.take(range(count)), held.take(range(count // 4))
    print(f"The paper's recipe, eight epochs on {count} texts, validated on {count // 4}")
    if part == "plain":
        peer = measured("plain transformers, fp32", theirs, "plain_loop", *map(labelled, sides), 0)
    else:
        peer = measured("Trainer, bf16, grouped by length", theirs, "trainer", *map(labelled, sides), 0)
    measured("Klauza", train, scheme, joined(*sides), EIGHT_EPOCHS, peer=peer)
    if part == "plain":
        measured("Klauza, bf16 switched off", train, scheme, joined(*sides), EIGHT_EPOCHS, "0", peer=peer)


def seeds(scheme: Scheme, data: Dataset) -> None:
    """Whether the fast path learns as well. Only the texts' openings are read, or the plain side would take hours."""
    sides = [side.take(range(count)) for side, count in zip(drawn(data), OPENINGS, strict=True)]
    for side in sides:
        texts = (" ".join(example.text.split()[:OPENING_WORDS]) for example in side.examples)
        side.examples = [Example(Document(text, [((0, len(text)),)]), 0) for text in texts]
    print(f"The paper's recipe, eight epochs on the first {OPENING_WORDS} words of {OPENINGS[0]} texts")
    for seed in range(SEEDS):
        peer = measured(f"plain transformers, seed {seed}", theirs, "plain_loop", *map(labelled, sides), seed)
        measured("Klauza", train, scheme, joined(*sides), EIGHT_EPOCHS, "1", None, seed, peer=peer)


def pool(scheme: Scheme, data: Dataset) -> None:
    from safetensors.torch import load_file

    rest, held = drawn(data)
    texts = rest.take(range(POOL))
    print(f"Scoring {POOL} texts")
    with TemporaryDirectory() as name:
        folder, few = Path(name), joined(rest.take(range(POOL, POOL + 64)), held.take(range(16)))
        measured("(tuning the model on 80 others)", train, scheme, few, {"epochs": 1}, "1", folder)
        [file] = folder.glob("*.safetensors")
        peer = measured(
            "transformers, fp32, batches of 32", theirs, "pipeline", load_file(file), [e.text for e in texts.examples]
        )
        ours = measured("Klauza", score, folder, texts, peer=peer)
    print(f"  probabilities from {peer.result.min():.3f} to {peer.result.max():.3f}", end="")
    print(f" differ by {np.abs(ours.result - peer.result).max():.4f} at most")


def memory(scheme: Scheme, data: Dataset) -> None:
    """The corpus is too small, so its texts come round again; the cache is on disk, so that saves no memory."""
    print("Peak memory")
    with TemporaryDirectory() as name:
        many = data.take(np.arange(MANY) % len(data))
        measured(f"one epoch on {MANY} texts", train, scheme, many, {"epochs": 1}, "1", Path(name))
        for count in (MANY // 10, MANY):
            measured(f"scoring {count} texts", score, Path(name), drawn(data)[1].take(np.arange(count) % 100))


def main(folder: Path, parts: list[str]) -> None:
    from benchmarks.data import load_corpus  # scikit-learn would otherwise be loaded by every side

    scheme, data, _ = load_corpus(folder, "reasoning")
    for part in parts:
        if part in BATCHES:
            training(part, scheme, data)
        else:
            {"seeds": seeds, "pool": pool, "memory": memory}[part](scheme, data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["plain", "trainer", "seeds", "pool", "memory"])
