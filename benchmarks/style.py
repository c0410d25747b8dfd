"""Attribution of style and author beside character n-grams, and the speed of the vowel statistics.

python -m benchmarks.style DATA_FOLDER [styles|authors|unrelated|speed]
"""

import cmath
import statistics
import textwrap
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.data import Split, group_splits, load_corpus, read_records, run_parts, split_by
from mlcore.corpus import Dataset, Document, Example, Scheme
from mlcore.evaluation.splits import in_test
from mlcore.records import dataset_from, scheme_from
from mlcore.style import vowels
from mlcore.style.attribution import dealt
from mlcore.style.models import FactorModel, HabitModel
from mlcore.style.reading import verdict
from mlcore.style.vowels import VOWELS, Statistics


def middle(text: str, length: int) -> str:
    return text[max(0, len(text) - length) // 2 :][:length]


PASSAGES: dict[str, Callable[[str], str]] = {
    "20,000": lambda text: middle(text, 20_000),
    "3,000": lambda text: middle(text, 3000),
    "1,000": lambda text: middle(text, 1000),
    "3,000 wrapped": lambda text: "\n".join(textwrap.fill(line, 50) for line in middle(text, 3000).split("\n")),
    "3,000 in one line": lambda text: " ".join(middle(text, 3000).split()),
}


class NGrams:
    """A balanced linear SVM on TF-IDF of character 2- to 4-grams, from 20,000 characters of each text."""

    def __init__(self, scheme: Scheme) -> None:
        terms = TfidfVectorizer(analyzer="char", ngram_range=(2, 4), sublinear_tf=True, min_df=3)
        self.pipeline, self.labels = make_pipeline(terms, LinearSVC(class_weight="balanced")), len(scheme.labels)

    def fit(self, data: Dataset) -> None:
        self.pipeline.fit([middle(example.text, 20_000) for example in data.examples], data.targets.argmax(axis=1))

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        return np.eye(self.labels)[self.pipeline.predict([example.text for example in examples])]


class Nested:
    """Chooses the number of varieties afresh, by folds within its own training texts."""

    def __init__(self, scheme: Scheme) -> None:
        self.rivals = [type("Rival", (HabitModel,), {"varieties": count})(scheme) for count in (1, 2, 3)]

    def fit(self, data: Dataset) -> None:
        def likelihood(model: HabitModel) -> float:
            held_out = model.fit(data)
            assert held_out
            return np.log(held_out.scores[data.targets == 1]).sum()

        self.best = max(self.rivals, key=likelihood)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        return self.best.score(examples)


def compare(title: str, scheme: Scheme, splits: Sequence[Split], *more: type) -> None:
    """Accuracy, and after it the mean probability of the chosen label, which calibration keeps near it."""
    truth = np.concatenate([test.targets.argmax(axis=1) for _, test in splits])
    print(f"{title}: {len(truth)} texts, {len(scheme.labels)} labels")
    for learner in (HabitModel, *more, FactorModel, NGrams):
        scores: dict[str, list[np.ndarray]] = {name: [] for name in PASSAGES}
        for train, test in splits:
            model = learner(scheme)
            model.fit(train)
            for name, cut in PASSAGES.items():
                texts = [cut(example.text) for example in test.examples]
                scores[name].append(model.score([Example(Document(text, [((0, len(text)),)]), 0) for text in texts]))
        print(f"  {learner.__name__:12}", end="")
        for name, found in zip(scores, map(np.vstack, scores.values()), strict=True):
            sure = "" if learner is NGrams else f" ({found.max(axis=1).mean():.2f})"
            print(f"  {name}: {(found.argmax(axis=1) == truth).mean():.3f}{sure}", end="")
        print(flush=True)


def styles(folder: Path) -> None:
    scheme, data, _ = load_corpus(folder, "styles")
    compare("a project's test set", scheme, [split_by(data, np.array([in_test(group) for group in data.groups]))])
    compare("folds by group", scheme, group_splits(data), Nested)
    for state in ("features kept", "from cold"):
        began = time.process_time()
        HabitModel(scheme).fit(data)
        print(f"training, {state}: {time.process_time() - began:.1f} s")
        data = replace(data, examples=[Example(Document(e.text, e.document.units), 0) for e in data.examples])


def authors(folder: Path) -> None:
    """Writers with several texts of fiction or verse; each text is held out in turn from the author's others."""
    records = [record for record in read_records(folder, "styles") if record["labels"][0] in ("fiction", "poetry")]
    counts = Counter((record["meta"]["group"], *record["labels"]) for record in records)
    records = [
        {"text": record["text"], "labels": [record["meta"]["group"]]}
        for record in records
        if counts[record["meta"]["group"], *record["labels"]] > 1
    ]
    scheme = scheme_from(records)
    data = dataset_from(records, scheme)
    fold_of = dealt(data.groups, data.targets.argmax(axis=1))
    compare("authors", scheme, [split_by(data, fold_of == fold) for fold in np.unique(fold_of)])


def unrelated(folder: Path) -> None:
    """The built-in table on scientific articles from a corpus that it was neither fitted nor tuned on."""
    texts = [record["text"] for record in read_records(folder, "relations")]
    for name, cut in PASSAGES.items():
        print(name, Counter(verdict(cut(text))["style"] for text in texts).most_common())


def plain_triples(text: str) -> tuple[list[str], float]:
    found = [letter for letter in text.lower().replace("ё", "е") if letter in VOWELS]
    return found, plain_chi2(found) * vowels.SCALE / len(found)


def plain_chi2(found: list[str]) -> float:
    shares = {vowel: count / len(found) for vowel, count in Counter(found).items()}
    size, triples = len(found) - 2, Counter(zip(found, found[1:], found[2:], strict=False))
    return sum(count**2 / (size * shares[a] * shares[b] * shares[c]) for (a, b, c), count in triples.items()) - size


def plain_parameters(text: str) -> tuple[float, list[float], float]:
    """χ², the deviations and D, over the same fragments and lags, with no interval and no parabola."""
    found, chi2 = plain_triples(text)
    deviations = [
        statistics.stdev(plain_chi2(found[start : start + n]) / n for start in range(0, len(found) - n + 1, n))
        for n in vowels.FRAGMENT_LENGTHS
        if n * vowels.FEWEST_FRAGMENTS <= len(found)
    ]
    steps = {v: cmath.rect(len(found) / n, 2 * cmath.pi * VOWELS.index(v) / 9) for v, n in Counter(found).items()}
    points = [0j]
    for vowel in found:
        points.append(points[-1] + steps[vowel])
    points, lags = points[:: vowels.STRIDE], range(vowels.STRIDE, vowels.LONGEST_LAG + 1, vowels.STRIDE)
    squares = [
        statistics.fmean(abs(b - a) ** 2 for a, b in zip(points, points[lag // vowels.STRIDE :], strict=False))
        * (len(found) - 1)
        / (len(found) - lag)
        for lag in lags
    ]
    slope = sum(lag * square for lag, square in zip(lags, squares, strict=True)) / sum(lag**2 for lag in lags)
    return chi2, deviations, slope / 4


def speed(folder: Path) -> None:
    whole = "".join(record["text"] for record in read_records(folder, "styles"))
    starts = np.random.default_rng(0).integers(len(whole) - 100_000, size=1500)
    ways: dict[str, Callable[[str], object]] = {
        "Klauza, all parameters": lambda text: Statistics.of(text).parameters(),
        "plain Python, all parameters": plain_parameters,
        "Klauza, χ² alone": lambda text: Statistics.of(text).contributions.sum(),
        "plain Python, χ² alone": plain_triples,
    }
    for name, way in ways.items():
        began = time.process_time()
        for start in starts:
            way(whole[start : start + 100_000])
        print(f"{name}: {time.process_time() - began:.2f} s for {len(starts)} texts")
    for length in (100_000, 1_000_000, 10_000_000, 50_000_000):
        text = (whole * (length // len(whole) + 1))[:length]
        tracemalloc.start()
        began = time.process_time()
        Statistics.of(text).parameters()
        seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{length:,} characters: {seconds:.3f} s, {peak / 1e6:.1f} MB beside the text")


if __name__ == "__main__":
    run_parts(__doc__, styles, authors, unrelated, speed)
