"""A unit's cues as numbers, kept with its document so that the parse can be dropped."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np
from scipy import sparse

from mlcore.active.cues import BLOCKS, NOWHERE, Reading
from mlcore.active.hints import Hints
from mlcore.corpus import Document, Example, parsed
from mlcore.language.cleaning import clean
from mlcore.language.parse import Piece

VERSION = 4  # raised whenever saved weights change their meaning
BITS = 20  # a feature's number is its block's, followed by this many bits of hash
HASH = 2**BITS - 1
SCALES = np.array([*BLOCKS.values(), 0.8, 0.5], dtype=np.float32)
MATCHES = len(BLOCKS)  # the block of templates; that of character n-grams follows it
LONGEST_NGRAM = 4

T = TypeVar("T")


class Features(NamedTuple):
    """Of all the units of a document."""

    numbers: np.ndarray
    anchors: np.ndarray  # beside each number, the token that shows it, or NOWHERE
    bounds: np.ndarray  # where each unit's numbers begin and end
    words: np.ndarray  # for each token, the start and end of its word or marker; empty for punctuation
    opinions: np.ndarray  # the parser's log-odds: units × guided labels

    def of(self, position: int) -> slice:
        return slice(self.bounds[position], self.bounds[position + 1])


def features_of(examples: Sequence[Example], hints: Hints) -> dict[Document, Features]:
    name = "features with borrowed templates" if hints.borrowed else "features"
    return derived_for(examples, name, partial(_extract, hints=hints), hints.version)


def derived_for(
    examples: Sequence[Example], name: str, compute: Callable[[Document], T], version: Hashable
) -> dict[Document, T]:
    """Only the documents that lack it are parsed."""
    versions = {d: (version, hash(tuple(d.units))) for d in dict.fromkeys(e.document for e in examples)}
    lacking = [document for document, current in versions.items() if not document.has_derived(name, current)]
    for document in parsed(lacking):
        document.derived(name, compute, versions[document])
    return {document: document.derived(name, compute, current) for document, current in versions.items()}


def rows_of(examples: Sequence[Example], hints: Hints) -> tuple[list[np.ndarray], np.ndarray]:
    """Each example's numbers, and the parser's opinions of them: examples × guided labels."""
    features = features_of(examples, hints)
    numbers = [features[document].numbers[features[document].of(position)] for document, position in examples]
    opinions = [features[document].opinions[position] for document, position in examples]
    return numbers, np.array(opinions, dtype=np.float32).reshape(len(examples), hints.guided.sum())


class Vocabulary:
    """The features that have a column. Column 0 takes all the others."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = numbers
        self.scales = np.append(np.float32(0), SCALES[numbers >> BITS])

    @classmethod
    def commonest(cls, rows: Sequence[np.ndarray], least: int, most: int) -> "Vocabulary":
        """At most `most` of the features found in at least `least` rows."""
        numbers, counts = np.unique(_joined(rows), return_counts=True)
        if len(counts) > most:
            least = max(least, np.sort(counts)[-most - 1] + 1)
        return cls(numbers[counts >= least])

    def matrix(self, rows: Sequence[np.ndarray]) -> sparse.csr_array:
        """Ones where a row has a feature, in the order of the row's numbers."""
        columns = np.zeros(len(SCALES) << BITS, dtype=np.int32)
        columns[self.numbers] = np.arange(1, len(self.scales))
        found = columns[_joined(rows)]
        bounds = np.cumsum([0, *map(len, rows)]).astype(sparse.get_index_dtype(maxval=len(found)))
        return sparse.csr_array((np.ones(len(found), dtype=np.float32), found, bounds), (len(rows), len(self.scales)))


def strongest_words(example: Example, features: Features, weights: np.ndarray, count: int) -> list[Piece]:
    """The words of a unit that weigh most, in text order, given a weight for each of its features."""
    anchors = features.anchors[features.of(example.position)]
    shown = anchors != NOWHERE
    totals: dict[Piece, float] = {}
    for (start, end), weight in zip(features.words[anchors[shown]].tolist(), weights[shown].tolist(), strict=True):
        if start < end:
            totals[start, end] = totals.get((start, end), 0) + weight
    best = sorted(totals, key=totals.__getitem__, reverse=True)[:count]
    strong = [word for word in best if totals[word] > max(0, totals[best[0]] / 3)]
    clipped = [(max(start, left), min(end, right)) for start, end in strong for left, right in example.pieces]
    return sorted((start, end) for start, end in clipped if start < end)


def _joined(rows: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, dtype=np.int32), *rows])


def _extract(document: Document, hints: Hints) -> Features:
    text = Reading(document)
    hashes: list[int] = []
    anchors: list[int] = []
    sizes: list[int] = []
    for position, matches in enumerate(hints.cues(document, text)):
        stretch = text.at.get(position)
        for cues in (*(block(text, stretch) if stretch else {} for block in BLOCKS), matches):
            hashes += map(crc32, map(str.encode, cues))
            anchors += cues.values()
            sizes.append(len(cues))
        characters = _ngrams(Example(document, position).text) if hints.scheme.unit == "text" else []
        hashes += characters
        anchors += [NOWHERE] * len(characters)
        sizes.append(len(characters))
    blocks = np.repeat(np.arange(len(sizes)) % len(SCALES), sizes)
    words = [(token.start, token.start if token.pos == "PUNCT" else token.end) for token in text.tokens]
    for _, first, last in text.phrases:
        words[first : last + 1] = [(text.tokens[first].start, text.tokens[last].end)] * (last + 1 - first)
    return Features(
        numbers=(blocks << BITS | np.array(hashes, dtype=np.int64) & HASH).astype(np.int32),
        anchors=np.array(anchors, dtype=np.min_scalar_type(-len(words) - 1)),
        bounds=np.cumsum([0, *sizes])[:: len(SCALES)].copy(),
        words=np.array(words, dtype=np.int32).reshape(-1, 2),
        opinions=hints.opinions(document),
    )


def _ngrams(text: str) -> list[int]:
    """Hashes of the different runs of up to LONGEST_NGRAM characters."""
    codes = np.frombuffer(f" {' '.join(clean(text).text.lower().split())} ".encode("utf-32-le"), dtype=np.uint32)
    runs, hashes = np.zeros(len(codes), dtype=np.uint64), []
    for length in range(LONGEST_NGRAM):
        runs = (runs[: len(codes[length:])] + codes[length:]) * np.uint64(0x9E3779B97F4A7C15)
        hashes.append(runs >> np.uint64(64 - BITS))
    ordered = np.sort(np.concatenate(hashes))
    return ordered[np.append(True, ordered[1:] != ordered[:-1])].tolist()
