"""What the quick model sees in a unit: hashed features in blocks, kept with the document so its parse can go."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy import sparse

from mlcore.corpus import Document, Example, parse_all

NAME = "quick features"
BITS = 22
CHUNK = 200_000  # characters parsed at a time


class Features(NamedTuple):
    ids: np.ndarray
    bounds: np.ndarray
    anchors: np.ndarray
    words: np.ndarray


def extract(document: Document) -> Features:
    tokens = [token for sentence in document.parse for token in sentence.tokens]
    starts = [token.start for token in tokens]
    ids: list[int] = []
    anchors: list[int] = []
    bounds = [0]
    for unit in document.units:
        found: dict[str, int] = {}
        inside = [n for start, end in unit for n in range(bisect_left(starts, start), bisect_left(starts, end))]
        for place, n in enumerate(inside):
            token = tokens[n]
            found[token.lemma] = found[f"{token.pos} {token.rel}"] = n
            if place < 2:
                found[f"^{token.lemma}"] = n
        ids += [crc32(name.encode()) % 2**BITS for name in found]
        anchors += found.values()
        bounds.append(len(ids))
    words = np.array([(token.start, token.end) for token in tokens], dtype=np.int32)
    return Features(np.array(ids, dtype=np.int32), np.array(bounds), np.array(anchors, dtype=np.int32), words)


def features_of(document: Document) -> Features:
    return document.derived(NAME, extract, len(document.units))


def _chunks(documents: Sequence[Document]) -> Iterator[list[Document]]:
    reached = np.cumsum([len(document.text) for document in documents]) // CHUNK
    for _, pairs in groupby(zip(reached, documents, strict=True), key=lambda pair: pair[0]):
        yield [document for _, document in pairs]


def matrix(examples: Sequence[Example]) -> sparse.csr_array:
    documents = dict.fromkeys(example.document for example in examples)
    for chunk in _chunks([d for d in documents if not d.has_derived(NAME, len(d.units))]):
        parse_all(chunk)
        for document in chunk:
            features_of(document)
    rows = []
    for document, position in examples:
        features = features_of(document)
        rows.append(features.ids[features.bounds[position] : features.bounds[position + 1]])
    ids = np.concatenate([np.zeros(0, dtype=np.int32), *rows])
    ends = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(ids), dtype=np.float32), ids, ends), shape=(len(rows), 2**BITS))
