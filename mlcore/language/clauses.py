"""Parses into units: sentences, or clauses by the rules of `clause_rules`."""

from collections.abc import Iterator
from typing import Literal

from mlcore.language.clause_rules import RULES
from mlcore.language.parse import Parse, Piece, Sentence
from mlcore.language.places import Clause, Kind, Place
from mlcore.language.stretches import Stretch, stretches_of


def split_units(text: str, parse: Parse, unit: Literal["clause", "sentence", "text"]) -> list[tuple[Piece, ...]]:
    """Units ordered by start. Their pieces never overlap and cover every token."""
    if unit == "text":
        return [((0, len(text)),)]
    if unit == "sentence":
        return [((sentence.start, sentence.end),) for sentence in parse]
    return [clause for sentence in parse for clause in _clauses(sentence)]


def decisions(sentence: Sentence) -> Iterator[tuple[Stretch, Clause, str]]:
    """Each stretch with its clause and the name of the rule that decided, if any did."""
    stretches = stretches_of(sentence.tokens)
    clause = Clause(Kind.MAIN)
    for index, stretch in enumerate(stretches):
        if clause.kind == Kind.ASIDE and clause.parent:
            clause = clause.parent
        place, name = Place(stretch, clause, [s for s in stretches[index + 1 :] if s.mark != "("]), ""
        for rule in RULES if stretch.words else ():
            if answer := rule(place):
                clause, name = answer, rule.__name__
                break
        clause.add(stretch)
        yield stretch, clause, name


def _clauses(sentence: Sentence) -> list[tuple[Piece, ...]]:
    pieces: dict[Clause, list[Piece]] = {}
    last = None
    for stretch, clause, _ in decisions(sentence):
        owner = next(outer for outer in clause.and_parents() if not outer.stays_with_parent)
        start = pieces[owner].pop()[0] if owner is last else stretch.tokens[0].start
        pieces.setdefault(owner, []).append((start, stretch.tokens[-1].end))
        last = owner
    return [tuple(unit) for unit in pieces.values()]
