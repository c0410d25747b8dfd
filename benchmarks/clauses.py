"""Clause borders, and the analyser's accuracy and speed: python -m benchmarks.clauses DATA_FOLDER.

The folder holds relations.jsonl, articles.jsonl and ud/ru_{gsd,pud}-ud-test.conllu.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mlcore.corpus import Unit
from mlcore.language.analysers import analyse
from mlcore.language.bundled import Bundled
from mlcore.language.clauses import split_units
from mlcore.language.cleaning import clean
from mlcore.language.dictionary import normal
from mlcore.language.parse import Parse, dump, load
from mlcore.language.stretches import is_gerund, is_predicate
from mlcore.language.tokens import Tokens, words
from mlcore.records import Record

Word = tuple[str, str, int, str]  # lemma, part of speech, head counted from 1, relation


def read(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def comma_and_predicate(text: str, parse: Parse) -> list[Unit]:
    """Cut after a comma, colon or semicolon with a predicate since the last cut and one before the next mark."""
    units: list[Unit] = []
    for sentence in parse:
        tokens = sentence.tokens
        borders = [n for n in range(1, len(tokens)) if tokens[n - 1].form in (",", ";", ":")]
        start, has_predicate = sentence.start, False
        for first, last in zip([0, *borders], [*borders, len(tokens)], strict=True):
            found = any(is_predicate(token) or is_gerund(token) for token in tokens[first:last])
            if found and has_predicate:
                units.append(((start, tokens[first - 1].end),))
                start = tokens[first].start
            has_predicate |= found
        units.append(((start, sentence.end),))
    return units


def score_starts(records: list[Record], found: list[list[Unit]], pieces: slice) -> str:
    """Exact starts. Units without labels (titles, references, debris) and the starts within them are left out."""
    right = predicted = expected = 0
    for record, units in zip(records, found, strict=True):
        gold = {clause["start"]: clause["end"] for clause in record["clauses"] if "labels" in clause}
        scored = {offset for start, end in gold.items() for offset in range(start, end)}
        starts = {start for unit in units for start, _ in unit[pieces]} & scored
        right, predicted, expected = right + len(starts & gold.keys()), predicted + len(starts), expected + len(gold)
    return f"P {right / predicted:.3f}  R {right / expected:.3f}  F1 {2 * right / (predicted + expected):.3f}"


def report_borders(records: list[Record]) -> None:
    splitters: dict[str, Callable[[str, Parse], list[Unit]]] = {
        "rules": lambda text, parse: split_units(text, parse, "clause"),
        "comma and predicate": comma_and_predicate,
        "sentences": lambda text, parse: split_units(text, parse, "sentence"),
    }
    for split in ("train", "test"):
        part = [record for record in records if record["split"] == split]
        parses = analyse([record["text"] for record in part])
        for name, splitter in splitters.items():
            found = [splitter(record["text"], parse) for record, parse in zip(part, parses, strict=True)]
            first, every = score_starts(part, found, slice(1)), score_starts(part, found, slice(None))
            print(f"{split:6}{name:20} first pieces: {first}   all pieces: {every}")


class PlainNatasha:
    """natasha as its README uses it, with pymorphy3's first lemma in place of its pymorphy2, which no longer loads."""

    def __init__(self) -> None:
        import natasha
        from pymorphy3 import MorphAnalyzer

        embedding = natasha.NewsEmbedding()
        self.document, self.segmenter, self.morphology = natasha.Doc, natasha.Segmenter(), MorphAnalyzer()
        self.tagger, self.parser = natasha.NewsMorphTagger(embedding), natasha.NewsSyntaxParser(embedding)
        self.lemma = lru_cache(10_000)(lambda word: normal(self.morphology.parse(word)[0].normal_form))

    def analyse(self, text: str) -> Any:
        document = self.document(text)
        document.segment(self.segmenter)
        document.tag_morph(self.tagger)
        document.parse_syntax(self.parser)
        for token in document.tokens:
            token.lemma = self.lemma(token.text)
        return document

    def words(self, forms: list[str]) -> Iterator[Word]:
        for tagged, parsed in zip(self.tagger(forms).tokens, self.parser(forms).tokens, strict=True):
            yield self.lemma(tagged.text), tagged.pos, int(parsed.head_id), parsed.rel


def report_speed(texts: list[str], peer: PlainNatasha) -> None:
    count = sum(len(words(text)) for text in texts)

    def timed(name: str, job: Callable[[], list[Any]]) -> list[Any]:
        start = time.perf_counter()
        result = job()
        print(f"{name:28}{count / (time.perf_counter() - start):10,.0f} words a second")
        return result

    parses = timed("analysis, loading included", lambda: analyse(texts))
    timed("plain natasha, once loaded", lambda: [peer.analyse(text) for text in texts])
    timed("analysis, words seen before", lambda: analyse(texts))
    timed("clauses", lambda: [split_units(text, parse, "clause") for text, parse in zip(texts, parses, strict=True)])
    timed("word offsets", lambda: [words(text) for text in texts])
    stored = timed("storing", lambda: [dump(parse) for parse in parses])
    timed("loading", lambda: [load(data) for data in stored])
    print(f"{count:,} words, stored in {sum(map(len, stored)) / count:.1f} bytes each")


def report_accuracy(path: Path, peer: PlainNatasha) -> None:
    """On the treebank's own tokens, without punctuation and the subtypes of relations."""
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    gold = [[row for line in block.split("\n") if (row := line.split("\t"))[0].isdigit()] for block in blocks]
    forms = [[clean(row[1]).text for row in sentence] for sentence in gold]
    analysed = Bundled()([Tokens(sentence, [(0, 0)] * len(sentence)) for sentence in forms])
    answers = {
        "Klauza": [(t.lemma, t.pos, t.head + 1, t.rel) for sentence in analysed for t in sentence],
        "plain natasha": [word for sentence in forms for word in peer.words(sentence)],
    }
    rows = [row for sentence in gold for row in sentence]
    for name, answer in answers.items():
        marks = []
        for (lemma, pos, head, rel), row in zip(answer, rows, strict=True):
            if row[3] != "PUNCT":
                attached, labelled = head == int(row[6]), rel.split(":")[0] == row[7].split(":")[0]
                marks.append((lemma == normal(row[2]), pos == row[3], attached, attached and labelled))
        print(f"{path.name} {name:14}", "lemma {:.3f}  UPOS {:.3f}  UAS {:.3f}  LAS {:.3f}".format(*np.mean(marks, 0)))


def main(folder: Path) -> None:
    peer = PlainNatasha()
    report_speed([record["text"] for record in read(folder / "articles.jsonl")], peer)
    report_borders(read(folder / "relations.jsonl"))
    for treebank in ("gsd", "pud"):
        report_accuracy(folder / "ud" / f"ru_{treebank}-ud-test.conllu", peer)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
