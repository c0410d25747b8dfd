"""An analysed text. Offsets are code points in the original text, end exclusive."""

import gc
import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice

from mlcore.problem import Problem

Piece = tuple[int, int]
"""A stretch of text: start and end."""


@dataclass(slots=True)
class Token:
    start: int
    end: int
    form: str  # as cleaned: no soft hyphens, stress marks or line wraps
    lemma: str  # lower case, ё written as е
    pos: str  # Universal Dependencies
    feats: dict[str, str]  # Universal Dependencies; shared between tokens, so never changed
    head: int  # index within the sentence, -1 for the root
    rel: str


@dataclass(slots=True)
class Sentence:
    """Its tokens always form one tree."""

    start: int
    end: int
    tokens: list[Token]


Parse = list[Sentence]

FORMAT = b"KP1"


def stray_token(tokens: list[Token]) -> int | None:
    """The first that does not lead to the one root, if they form no tree."""
    below: dict[int, list[int]] = {}
    for index, token in enumerate(tokens):
        below.setdefault(token.head, []).append(index)
    reached = below.get(-1, [])[:1]
    for index in reached:
        reached += below.get(index, [])
    return min(set(range(len(tokens))).difference(reached), default=None)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Tokens form no cycles, yet looking for cycles among them takes most of the time of making them in bulk."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def dump(parse: Parse) -> bytes:
    """The stored form: FORMAT, then zlib of a JSON line of tables followed by columns of little-endian int32.

    The columns hold each token's gap from the last token, length, row in the table of words, distance to its head
    and row in the table of relations.
    """
    words: dict[tuple[str, str, str, int], int] = {}
    feats: dict[tuple[tuple[str, str], ...], int] = {}
    rels: dict[str, int] = {}
    rows, last_end = [], 0
    for sentence in parse:
        for index, token in enumerate(sentence.tokens):
            feats_row = feats.setdefault(tuple(token.feats.items()), len(feats))
            word = words.setdefault((token.form, token.lemma, token.pos, feats_row), len(words))
            rel = rels.setdefault(token.rel, len(rels))
            rows.append((token.start - last_end, token.end - token.start, word, token.head - index, rel))
            last_end = token.end
    sentences = [(sentence.start, sentence.end, len(sentence.tokens)) for sentence in parse]
    tables = json.dumps([sentences, list(words), list(feats), list(rels)], ensure_ascii=False, separators=(",", ":"))
    columns = struct.pack(f"<{5 * len(rows)}i", *chain.from_iterable(zip(*rows, strict=True)))
    return FORMAT + zlib.compress(tables.encode("utf-8", "surrogatepass") + b"\n" + columns, level=3)


@collector_paused()
def load(data: bytes) -> Parse:
    """The reverse of `dump`."""
    if data[: len(FORMAT)] != FORMAT:
        raise Problem("This analysis was stored in a format that this Klauza does not know. Update Klauza.")
    tables, _, columns = zlib.decompress(data[len(FORMAT) :]).partition(b"\n")
    sentences, word_rows, feats_rows, rels = json.loads(tables)
    feats = [dict(row) for row in feats_rows]
    words = [(form, lemma, pos, feats[row]) for form, lemma, pos, row in word_rows]
    count = len(columns) // 20
    rows = zip(*(struct.unpack_from(f"<{count}i", columns, 4 * count * n) for n in range(5)), strict=True)
    parse, end = [], 0
    for sentence_start, sentence_end, size in sentences:
        tokens = []
        for index, (gap, length, word, distance, rel) in enumerate(islice(rows, size)):
            form, lemma, pos, word_feats = words[word]
            start = end + gap
            end = start + length
            tokens.append(Token(start, end, form, lemma, pos, word_feats, index + distance, rels[rel]))
        parse.append(Sentence(sentence_start, sentence_end, tokens))
    return parse
