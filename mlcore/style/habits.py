"""A passage's habits as numbers: its words, grammar by the dictionary, punctuation, registers and shape."""

import html
import re
from collections import Counter
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from mlcore.language import dictionary
from mlcore.language.cleaning import clean
from mlcore.style.registers import REGISTER_OF
from mlcore.style.rhythm import shape_of


class Block(NamedTuple):
    size: int  # how many of its most widespread features a model keeps
    weight: float  # its share of the variance


BLOCKS = {
    "words": Block(300, 1.0),
    "lemmas": Block(1000, 0.5),
    "grammar": Block(200, 0.5),
    "pairs of parts of speech": Block(300, 1.0),
    "pairs of short words and marks": Block(400, 0.5),
    "registers": Block(100, 0.5),
    "shape": Block(100, 0.7),
}
WORDS, LEMMAS, GRAMMAR, TAG_PAIRS, SHORT_PAIRS, REGISTERS, SHAPE = range(len(BLOCKS))
BITS = 24  # a feature's number is its block's, followed by this many bits of hash
SHORT = 3  # letters
TOKEN = re.compile(r"[а-я]+|[^\W\d_а-я]+|\d+|[.,;:!?()«—]")
QUOTE = re.compile('["“„]')


class Token(NamedTuple):
    numbers: tuple[int, ...]  # none unless it is a Russian word
    tag: str
    outline: str  # the token itself if it is short


def habits_of(passage: str) -> tuple[np.ndarray, np.ndarray]:
    """The features' numbers and values. A value is the root of a frequency, which evens out the noise of counts."""
    passage = html.unescape(passage)
    plain = QUOTE.sub("«", dictionary.normal(clean(passage).text)).replace("…", "...")
    tokens = list(map(_token, TOKEN.findall(plain)))
    counts = Counter(chain.from_iterable(token.numbers for token in tokens))
    counts.update(_number(TAG_PAIRS, f"{a.tag} {b.tag}") for a, b in pairwise(tokens))
    counts.update(_number(SHORT_PAIRS, f"{a.outline} {b.outline}") for a, b in pairwise(tokens))
    words = sum(bool(token.numbers) for token in tokens)
    shape = shape_of(passage)
    numbers = np.array([*counts, *range(SHAPE << BITS, (SHAPE << BITS) + len(shape))], dtype=np.int32)
    return numbers, np.append(np.sqrt(np.array([*counts.values()]) / (words + 1)), shape).astype(np.float32)


@lru_cache(maxsize=50_000)
def _number(block: int, name: str) -> int:
    return block << BITS | crc32(name.encode()) % 2**BITS


@lru_cache(maxsize=150_000)
def _token(form: str) -> Token:
    outline = form if len(form) <= SHORT and not form.isdigit() else "*"
    readings = dictionary.readings(form)
    if not readings:
        return Token((), "number" if form.isdigit() else "foreign" if form.isalnum() else form, outline)
    lemma, pos, feats, _ = readings[0]
    tag, grammar = pos + dict(feats).get("VerbForm", ""), sorted(f"{name}={value}" for name, value in feats)
    names = [(WORDS, form), (LEMMAS, lemma), (GRAMMAR, tag), (GRAMMAR, f"{pos} with {'|'.join(grammar)}")]
    names += [(GRAMMAR, f"{pos} {value}") for value in grammar]
    names += [(REGISTERS, REGISTER_OF[lemma])] if lemma in REGISTER_OF else []
    return Token(tuple(_number(*name) for name in names), tag, outline)
