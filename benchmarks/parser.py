"""The action parser's accuracy and speed: `python -m benchmarks.parser DATA_FOLDER`."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.data import read_records
from benchmarks.parser_weights import Article, Weights, fit, holding, read_articles, rows_of
from mlcore.actions.matching import TemplateSet
from mlcore.actions.notation import builtin_source
from mlcore.actions.parser import ACTIONS, builtin_parser, fitted_weights
from mlcore.corpus import examples_of
from mlcore.evaluation.metrics import macro_f1
from mlcore.language.vectors import vectors
from mlcore.records import documents_from

KEYWORDS = (
    r"по мнению|согласно|исследовател|учен[ыи]|отмечает|пишет|в работ(ах|е \[)",
    r"недостаточно|не изуч|дискусси|спорн|недостат[ок]|справедливо|вклад",
    r"[—–] это|понимается|называ[ею]тся|представляет собой|определяется как",
    r"(следует|стоит|важно|необходимо) (отметить|подчеркнуть)|отметим|подчеркнем|заметим",
    r"иными словами|другими словами|то есть|т\. ?е\.|например|^так,",
    r"гипотез|предполож|по-видимому",
    r"материал|метод|выборк|использовал|проводил",
    r"%|показал|выявлен|табл|составил|наблюда",
    r"таким образом|вывод|подтвер",
)
ONE_SENTENCE = """
from mlcore.actions.parser import builtin_parser
from mlcore.corpus import examples_of
from mlcore.records import documents_from
builtin_parser().score(examples_of(documents_from([{"text": "Морфема — это значимая часть слова."}], "clause")))
"""


def parsed(article: Article, weights: Weights) -> np.ndarray:
    """Each labelled sentence gets the labels of the clauses whose middle lies in it. No weights, no context."""
    parser = builtin_parser()
    parser.weights = weights
    clauses = np.array([(unit[0][0], unit[-1][1]) for unit in article.document.units])
    return holding(article.sentences, clauses) @ parser.decide(parser.score(examples_of([article.document])))


def by_keywords(article: Article) -> np.ndarray:
    texts = [article.document.text[start:end].lower() for start, end in article.sentences]
    return np.array([[bool(re.search(words, text)) for words in KEYWORDS] for text in texts])


def report(name: str, articles: list[Article], predict: Callable[[Article], np.ndarray]) -> None:
    pairs = [(article.targets.astype(float), predict(article)) for article in articles]

    def score(chosen: Iterable[int], columns: slice = slice(None)) -> float:
        targets, predicted = zip(*(pairs[n] for n in chosen), strict=True)
        return macro_f1(np.vstack(targets)[:, columns], np.vstack(predicted)[:, columns])

    everything = range(len(pairs))
    draws = np.random.default_rng(0).integers(len(pairs), size=(1000, len(pairs)))
    low, high = np.percentile([score(draw) for draw in draws], [2.5, 97.5])
    actions = " ".join(f"{score(everything, slice(n, n + 1)):.2f}" for n in range(len(ACTIONS)))
    print(f"| {name} | {score(everything):.3f} | {low:.2f}-{high:.2f} | {actions} |")


def accuracy(folder: Path) -> None:
    articles = read_articles(folder)
    rows = {article.name: rows_of(article) for article in articles if not article.test}

    def left_out(article: Article) -> np.ndarray:
        return parsed(article, fit([part for name, part in rows.items() if name != article.name]))

    for title, tested, with_context in (
        ("Held-out articles", [a for a in articles if a.test], partial(parsed, weights=fitted_weights())),
        ("actions.jsonl, each article left out of the fit", [a for a in articles if not a.extra], left_out),
    ):
        print(f"{title}: {sum(len(article.targets) for article in tested)} model-labelled sentences")
        print("| Parser | Macro-F1 | 95% interval over articles | Each action |")
        report("Keywords", tested, by_keywords)
        report("Templates at their stated strength", tested, partial(parsed, weights={}))
        report("With context", tested, with_context)


def speed(folder: Path) -> None:
    records = [{"text": record["text"]} for record in read_records(folder, "articles")]
    words = sum(len(record["text"].split()) for record in records)
    templates, parser = TemplateSet(builtin_source()), builtin_parser()
    vectors()
    marks = [time.process_time()]
    documents = documents_from(records, "clause")
    marks.append(time.process_time())
    for document in documents:
        templates.found(document)
    marks.append(time.process_time())
    parser.score(examples_of(documents))
    marks.append(time.process_time())
    steps = ("Analysis and clauses", f"Matching {len(templates.templates)} templates", "Cues and scores")
    for step, seconds in zip(steps, np.diff(marks), strict=True):
        print(f"{step}: {words / seconds:,.0f} words a second")
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", ONE_SENTENCE], check=True)
    print(f"One sentence in a new process: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    speed(Path(sys.argv[1]))
    accuracy(Path(sys.argv[1]))
