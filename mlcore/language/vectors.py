"""Word vectors, through gensim: the bundled navec, or the fastText or word2vec file named by KLAUZA_VECTORS."""

import os
import re
import zlib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mlcore.language.dictionary import normal
from mlcore.language.embedding import bundled_embedding
from mlcore.language.lexicon import TERM_STEMS
from mlcore.language.paths import configured_file
from mlcore.problem import Problem

FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
TAGGED = re.compile(r"(.+)_[A-Z]+")  # «слово_NOUN», as in RusVectōrēs
SHORTEST_STEM = 5
SHORTEST_TAIL = 6
MOST_KIN = 12
SPELLING_WEIGHT = 0.5


class Vectors:
    """A vector for any word.

    fastText builds an unknown word from its subwords. With other files it gets the mean of its known kin (the parts
    of a compound, everyday words near a term of linguistics, or the words that share its longest stem) plus a share
    made of its letter triples, which keeps «фонема» nearer to «фонемы» than to «аллофон».
    """

    def __init__(self, keyed: Any) -> None:
        self.keyed = keyed
        self.dimension: int = keyed.vector_size
        self._row = lru_cache(maxsize=30_000)(self._row_of)

    def matrix(self, words: Sequence[str]) -> np.ndarray:
        """A row of length one for each word, whatever its case."""
        return np.array([self._row(word) for word in words], dtype=np.float32).reshape(len(words), self.dimension)

    def _row_of(self, word: str) -> np.ndarray:
        for spelling in (word.lower(), normal(word), word):
            if spelling in self.keyed and (vector := self.keyed.get_vector(spelling)).any():
                return _unit(vector)
        word = normal(word)
        kin = sum(_unit(self.keyed.get_vector(relative)) for relative in self._kin(word))
        return _unit(_unit(np.zeros(self.dimension) + kin) + SPELLING_WEIGHT * self._spelling(word))

    def _kin(self, word: str) -> list[str]:
        known = self.keyed.key_to_index
        if "-" in word and (parts := [part for part in word.split("-") if len(part) > 2 and part in known]):
            return parts
        for stems, everyday in TERM_STEMS.items():
            if word.startswith(stems):
                return [other for other in everyday.split() if other in known]
        word = word[:40]
        stem, kin = self._longest_stem(word)
        tail = next((word[n:] for n in range(2, len(word) - SHORTEST_TAIL + 1) if word[n:] in known), "")
        return [tail] if len(tail) > len(stem) else kin

    def _longest_stem(self, word: str) -> tuple[str, list[str]]:
        for size in range(len(word), SHORTEST_STEM - 1, -1):
            stem = word[:size]
            first = bisect_left(self._alphabetical, stem)
            # A short word that is all stem, as «парад» is in «парадигма», is more often a coincidence than a relative.
            shortest = min(SHORTEST_STEM + 1, len(word) - 1)
            near = self._alphabetical[first : first + MOST_KIN]
            if kin := [other for other in near if other.startswith(stem) and len(other) >= shortest]:
                return stem, kin
        return "", []

    @cached_property
    def _alphabetical(self) -> list[str]:
        return sorted(self.keyed.key_to_index)

    def _spelling(self, word: str) -> np.ndarray:
        vector = np.zeros(self.dimension)
        marked = f"<{word}> "
        for start in range(max(1, len(word))):
            code = zlib.crc32(marked[start : start + 3].encode(errors="replace"))
            vector[code % self.dimension] += 1
        return _unit(vector)


def _unit(vector: np.ndarray) -> np.ndarray:
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


@cache
def vectors() -> Vectors:
    return Vectors(_from_file(configured_file("KLAUZA_VECTORS")) if os.environ.get("KLAUZA_VECTORS") else _bundled())


def _bundled() -> Any:
    from gensim.models import KeyedVectors

    embedding = bundled_embedding()
    keyed = KeyedVectors(embedding.dimension)
    # gensim only indexes its matrix here, so the vectors stay packed: 25 MB in place of 300.
    keyed.index_to_key, keyed.key_to_index, keyed.vectors = embedding.words, embedding.ids, embedding
    return keyed


def _from_file(path: Path) -> Any:
    try:
        keyed = _read(path)
        if (probe := "квазифонема") in keyed:  # some old fastText files load, and then fail on an unknown word
            keyed.get_vector(probe)
    except Exception as error:  # gensim's readers raise whatever a wrong file leads them to
        raise Problem(
            "KLAUZA_VECTORS names {path}, which gensim cannot read ({error}). Give a fastText or word2vec file.",
            path=path,
            error=error,
        ) from error
    for index, key in enumerate(keyed.index_to_key):
        if tagged := TAGGED.fullmatch(key):
            keyed.key_to_index.setdefault(tagged[1], index)
    return keyed


def _read(path: Path) -> Any:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_compressed

    suffix = Path(path.name.removesuffix(".gz")).suffix
    if suffix in (".model", ".kv"):
        saved = KeyedVectors.load(str(path))
        return getattr(saved, "wv", saved)
    with open_compressed(str(path), "rb") as file:
        is_fasttext = file.read(4) == FASTTEXT_MAGIC
    if is_fasttext:
        return load_facebook_vectors(str(path))
    return KeyedVectors.load_word2vec_format(str(path), binary=suffix == ".bin")
