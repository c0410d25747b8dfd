"""Sentences into clauses."""

from typing import Literal

from mlcore.language import lexicon
from mlcore.language.parse import Parse, Piece
from mlcore.language.stretches import is_gerund, stretches_of


def split_units(text: str, parse: Parse, unit: Literal["clause", "sentence", "text"]) -> list[tuple[Piece, ...]]:
    if unit != "clause":
        return [((sentence.start, sentence.end),) for sentence in parse]
    units: list[tuple[Piece, ...]] = []
    for sentence in parse:
        start, end, has_predicate = sentence.start, sentence.start, False
        for stretch in stretches_of(sentence.tokens):
            predicate = stretch.has_predicate or any(map(is_gerund, stretch.words))
            if has_predicate and (predicate or stretch.opens_with(lexicon.SUBORDINATORS)):
                units.append(((start, end),))
                start, has_predicate = stretch.tokens[0].start, False
            has_predicate |= predicate
            end = stretch.tokens[-1].end
        units.append(((start, end),))
    return units
