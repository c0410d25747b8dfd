"""The navec word vectors that come with natasha, read without importing it and without unpacking them."""

import gzip
import tarfile
from functools import cache, cached_property
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

ENDINGS = (6, 5, 4, 3, 2)
COMMON_WORDS = 40_000


def natasha_file(name: str) -> Path:
    return Path(str(distribution("natasha").locate_file(f"natasha/data/{name}")))


class Embedding:
    """Product-quantised vectors of lower-case word forms. `navec.Navec.load` reads the same file, but slowly."""

    def __init__(self, path: Path) -> None:
        with tarfile.open(path) as archive:
            files = {member.name: file.read() for member in archive if (file := archive.extractfile(member))}
        vocabulary, quantised = gzip.decompress(files["vocab.bin"]), files["pq.bin"]
        size, self.dimension, parts, centroids = np.frombuffer(quantised, np.uint32, 4).tolist()
        self.counts = np.frombuffer(vocabulary, np.uint32, size, offset=4)
        self.words = vocabulary[4 + 4 * size :].decode().split("\n")
        self.ids = dict(zip(self.words, range(size), strict=True))
        self._choices = np.frombuffer(quantised, np.uint8, size * parts, offset=16).reshape(size, parts)
        self._centroids = np.frombuffer(quantised, np.float32, offset=16 + size * parts).reshape(parts * centroids, -1)
        self._first_centroid = np.arange(parts) * centroids

    def rows(self, ids: list[int]) -> np.ndarray:
        chosen = self._centroids.take(self._choices[ids] + self._first_centroid, axis=0)
        return chosen.reshape(len(ids), self.dimension)

    def __getitem__(self, word_id: int) -> np.ndarray:
        return self.rows([word_id])[0]

    def rhyme(self, word: str) -> int | None:
        """The commonest known word with the longest ending in common, which most likely has the same grammar."""
        return next((self._by_ending[word[-size:]] for size in ENDINGS if word[-size:] in self._by_ending), None)

    @cached_property
    def _by_ending(self) -> dict[str, int]:
        common = np.argsort(self.counts, kind="stable")[-COMMON_WORDS:].tolist()
        return {word[-size:]: n for n in common if len(word := self.words[n]) > 5 for size in ENDINGS}


@cache
def bundled_embedding() -> Embedding:
    return Embedding(natasha_file("emb/navec_news_v1_1B_250K_300d_100q.tar"))
