"""Sentences and tokens, by razdel on the cleaned view. Light enough for the web process."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from razdel import sentenize, tokenize

from mlcore.language.cleaning import clean
from mlcore.language.lexicon import ABBREVIATIONS, ABBREVIATIONS_BEFORE_NAMES
from mlcore.language.parse import Piece, Token

LONGEST_SENTENCE = 300  # in tokens; parsing takes memory as the square of this
# A plain Russian word, a comma or a quote needs no tokeniser. Any other run of characters goes to razdel.
RUSSIAN_WORD = r"[А-Яа-яЁё]+(?:-[А-Яа-яЁё]+){0,9}(?:-(?=[\s,]|$)|(?=[\s,.;:?»)\]—]|$))"
CHUNK = re.compile("(" + RUSSIAN_WORD + r"|[—,«»(\[\]])|[^\s—]{1,200}")
PARAGRAPH = re.compile(r"[^\n]+")
ASIDE = re.compile(r"\[[^\[\]]{1,80}\]|\([^()]{1,200}\)")
LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Tokens(NamedTuple):
    """One sentence before analysis."""

    forms: list[str]  # as cleaned
    pieces: list[Piece]  # in the original text


Analyser = Callable[[Sequence[Tokens]], list[list[Token]]]
"""Gives each sentence its tags and its tree."""


def sentences(text: str) -> Iterator[Tokens]:
    view = clean(text)
    for paragraph in PARAGRAPH.finditer(view.text):
        start = paragraph.start()
        for end in _sentence_ends(paragraph[0]):
            for pieces in _bounded(view.text, _token_pieces(view.text, start, paragraph.start() + end)):
                yield Tokens([view.text[a:b] for a, b in pieces], view.original(pieces))
            start = paragraph.start() + end


def words(text: str) -> list[Piece]:
    """Where the analyser's tokens are, without punctuation."""
    return [
        piece
        for sentence in sentences(text)
        for form, piece in zip(*sentence, strict=True)
        if LETTER_OR_DIGIT.search(form)
    ]


def _sentence_ends(paragraph: str) -> Iterator[int]:
    """razdel's decisions, except inside «[3. С. 12]» and after the abbreviations of scientific prose."""
    asides = {position for aside in ASIDE.finditer(paragraph) for position in range(aside.start(), aside.end())}
    parts = sentenize.split(paragraph)
    start, position = 0, len(next(parts))
    for split in parts:
        position += len(split.delimiter)
        # razdel looks at the sentence so far only to see whether it is a list number.
        split.buffer = paragraph[start : min(position - len(split.delimiter), start + 40)]
        if position not in asides and not sentenize.join(split) and not _after_abbreviation(split):
            yield (start := position)
        position += len(next(parts))
    yield len(paragraph)


def _after_abbreviation(split: Any) -> bool:
    word = split.left_token.lower()
    is_open = word in ABBREVIATIONS_BEFORE_NAMES or (word in ABBREVIATIONS and not split.right_token.istitle())
    return split.delimiter == "." and is_open


def _token_pieces(text: str, start: int, end: int) -> list[Piece]:
    pieces = []
    for chunk in CHUNK.finditer(text, start, end):
        if chunk[1]:
            pieces.append(chunk.span())
        else:
            offset = chunk.start()
            pieces += [(offset + a, offset + b) for a, b in _chunk_pieces(chunk[0])]
    return pieces


@lru_cache(maxsize=20_000)
def _chunk_pieces(chunk: str) -> tuple[Piece, ...]:
    return tuple((token.start, token.stop) for token in tokenize(chunk))


def _bounded(text: str, pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Cut an endless sentence, after a semicolon or a comma where there is one."""
    first = 0
    while len(pieces) - first > LONGEST_SENTENCE:
        candidates = range(first + LONGEST_SENTENCE // 2, first + LONGEST_SENTENCE)
        last = max(candidates, key=lambda n: (",.;".find(text[pieces[n][0]]), n))
        yield pieces[first : last + 1]
        first = last + 1
    if pieces:
        yield pieces[first:]
