"""Parsed text as flowing prose, whatever line breaks and hyphenation a PDF left in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

from mlcore.corpus import Unit
from mlcore.language.parse import Sentence, Token

BROKEN = re.compile(r"[\s\xad\ufffe]")
SPACE = re.compile(r"\s")
QUOTED_WORDS = 12
STOPS = ".!?…"
FULL_LINE = 0.9  # of the usual width; a shorter line ends its paragraph
LONG_PARAGRAPH = 1500  # characters; beyond them, so does a full line that ends with its sentence

Key = tuple[Any, ...]


def owners(units: Sequence[Unit]) -> Callable[[int], int | None]:
    """Tells which of the units holds an offset."""
    pieces = sorted((start, end, n) for n, unit in enumerate(units) for start, end in unit)
    starts = [start for start, _, _ in pieces]

    def owner(offset: int) -> int | None:
        n = bisect_right(starts, offset) - 1
        return pieces[n][2] if n >= 0 and offset < pieces[n][1] else None

    return owner


def stretches(text: str, tokens: Sequence[Token], keys: Iterable[Key]) -> list[tuple[str, Key]]:
    """The tokens, joined while their keys are equal. A space keeps only what the keys on both its sides share."""
    parts: list[tuple[str, Key]] = []
    end = 0
    for token, key in zip(tokens, keys, strict=True):
        if parts and SPACE.search(text, end, token.start):
            parts.append((" ", tuple(a if a == b else False for a, b in zip(parts[-1][1], key, strict=True))))
        written, end = text[token.start : token.end], token.end
        parts.append((token.form if BROKEN.search(written) else written, key))
    return [("".join(part for part, _ in run), key) for key, run in groupby(parts, itemgetter(1))]


def quoted(text: str, tokens: Sequence[Token]) -> str:
    """The first of these tokens, with dots for what lies between them."""
    said = tokens[0].form
    for before, after in pairwise(tokens[:QUOTED_WORDS]):
        gap = text[before.end : after.start]
        said += (" … " if gap.strip() else " " if gap else "") + after.form
    return said


def paragraphs(text: str, sentences: Sequence[Sentence]) -> Iterator[list[Sentence]]:
    """A line break between sentences ends a paragraph, unless the text is hard-wrapped and the line is full."""

    def line_before(offset: int) -> int:
        return offset - text.rfind("\n", 0, offset) - 1

    wrapped = sorted(
        line_before(before.end)
        for sentence in sentences
        for before, after in pairwise(sentence.tokens)
        if "\n" in text[before.end : after.start]
    )
    full = FULL_LINE * wrapped[len(wrapped) // 4] if len(wrapped) > len(sentences) / 4 else len(text)
    first = 0
    for n, (before, after) in enumerate(pairwise(sentences), 1):
        breaks = text.count("\n", before.end, after.start)
        is_long = before.end - sentences[first].start > LONG_PARAGRAPH
        if breaks > 1 or (breaks and (is_long or text[before.end - 1] not in STOPS or line_before(before.end) < full)):
            yield list(sentences[first:n])
            first = n
    if sentences:
        yield list(sentences[first:])
