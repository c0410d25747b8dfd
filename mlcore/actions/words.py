"""The tokens of a unit as the pointer network sees them, and the stretch of text that each one governs."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from zlib import crc32

import numpy as np

from mlcore.active.cues import NOWHERE, PREDICATES, Reading
from mlcore.active.features import derived_for
from mlcore.active.hints import Hints
from mlcore.corpus import Document, Example
from mlcore.language.roles import COPULAS

BUCKETS = 2**14  # of hashed cues; the first is for none
CUES = 16  # a token
DEPENDENT = {"case", "mark", "cc", "cop", "aux", "expl", "fixed", "flat", "det", "amod", "advmod", "nummod", "punct"}
BREAKS = {",", ";", ":", "—"}
REACHES = 4


class Words(NamedTuple):
    """The tokens of one unit."""

    places: np.ndarray  # start and end
    lemmas: list[str]
    punctuation: np.ndarray
    cues: np.ndarray  # tokens × CUES
    matched: np.ndarray  # tokens × labels: whether a template of the label matches there
    reaches: np.ndarray  # tokens × REACHES × first and last token of the unit


def words_of(examples: Sequence[Example], hints: Hints) -> list[Words]:
    found = derived_for(examples, "words", partial(_read, hints=hints), (hints.version, hints.scheme.labels))
    return [found[document][position] for document, position in examples]


def _read(document: Document, hints: Hints) -> list[Words]:
    text = Reading(document)
    matched: dict[int, dict[str, None]] = defaultdict(dict)
    spoken: dict[int, set[str]] = defaultdict(set)
    for templates in hints.sets:
        for _, number, start, _ in templates.found(document).words.tolist():
            template = templates.templates[number]
            matched[start] |= dict.fromkeys((f"{template.label} {template.strength}", template.name))
            spoken[start].add(template.label)
    marker = {n: name for name, first, last in text.phrases for n in range(first, last + 1)}
    units = []
    for position in range(len(document.units)):
        inside = text.at[position].tokens if position in text.at else []
        tokens = [text.tokens[n] for n in inside]
        cues = np.zeros((len(inside), CUES), dtype=np.int16)
        for row, n, token in zip(cues, inside, tokens, strict=True):
            named = [*_cues(text, marker, n), *matched.get(token.start, ())][:CUES]
            row[: len(named)] = [1 + crc32(cue.encode(errors="replace")) % (BUCKETS - 1) for cue in named]
        named_labels = [[code in spoken.get(token.start, ()) for code in hints.scheme.labels] for token in tokens]
        units.append(
            Words(
                places=np.array([(token.start, token.end) for token in tokens], dtype=np.int32).reshape(-1, 2),
                lemmas=[token.lemma for token in tokens],
                punctuation=np.array([token.pos == "PUNCT" for token in tokens], dtype=bool),
                cues=cues,
                matched=np.array(named_labels, dtype=bool).reshape(-1, len(hints.guided)) & hints.guided,
                reaches=_reaches(text, inside),
            )
        )
    return units


def _cues(text: Reading, marker: dict[int, str], n: int) -> list[str]:
    token, head = text.tokens[n], text.heads[n]
    script = "latin" if token.form.isascii() else "russian"
    cues = [f"lemma {token.lemma}", f"shape {text.shapes[n]}", f"rel {token.rel}", f"end {text.forms[n][-3:]}"]
    cues += [f"look {script} {token.form[:1].isupper()} {token.form.isupper()} {token.pos}"]
    cues += [f"grammar {token.pos} {token.feats.get('Voice')} {token.feats.get('Tense')} {token.feats.get('Person')}"]
    cues += [f"marker {marker[n]}"] if n in marker else []
    return cues + ([f"under {marker.get(head, text.shapes[head])} {token.rel}"] if head != NOWHERE else [])


def _reaches(text: Reading, inside: list[int]) -> np.ndarray:
    """Four guesses at what a token speaks for, since neither the tree nor the punctuation is always right.

    They are its phrase with the clauses under it; that phrase alone; from the token to the end of the former; and
    from the token to the next break. A word that only serves another, as a preposition does, has that one's phrase,
    and either side of «цель — поиск» has the whole.
    """
    place = {n: at for at, n in enumerate(inside)}
    heads = [place.get(text.heads[n], NOWHERE) for n in inside]
    relations = [text.tokens[n].rel.partition(":")[0] for n in inside]
    count = len(inside)
    whole, own = [[at, at] for at in range(count)], [[at, at] for at in range(count)]
    for at in range(count):
        above, apart = at, text.tokens[inside[at]].pos == "PUNCT"
        while heads[above] != NOWHERE and text.tokens[inside[at]].pos != "PUNCT":
            apart |= relations[above] in ("conj", "parataxis", "advcl") and text.shapes[inside[above]] in PREDICATES
            above = heads[above]
            for hull in (whole[above],) if apart else (whole[above], own[above]):
                hull[:] = min(hull[0], at), max(hull[1], at)
    reaches = np.zeros((count, REACHES, 2), dtype=np.int32)
    pause = count - 1
    for at in reversed(range(count)):
        pause = at if text.forms[inside[at]] in BREAKS else pause
        served = at
        while relations[served] in DEPENDENT and heads[served] != NOWHERE:
            served = heads[served]
        if relations[served] in ("nsubj", "xcomp") and heads[served] != NOWHERE:
            predicate = text.tokens[inside[heads[served]]]
            served = heads[served] if predicate.pos == "NOUN" or predicate.lemma in COPULAS else served
        reaches[at] = whole[served], own[served], (at, max(at, whole[served][1])), (at, pause)
    return reaches
