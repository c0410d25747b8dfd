"""What the quick model notices in a unit, block by block. A cue is a string, kept beside the token that shows it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

from mlcore.active.markers import find_markers
from mlcore.corpus import Document
from mlcore.language.parse import Token

Cues = dict[str, int]
NOWHERE = -1  # the token of a cue that no word of the unit shows

OPEN_CLASSES = {"NOUN", "PROPN", "ADJ", "VERB", "NUM", "X"}
PREDICATES = {"VERBFin", "VERBPartShort", "ADJShort"}
VERB_GRAMMAR = ("Aspect", "Mood", "Number", "Person", "Tense", "Voice")
REACH = 4  # units on either side that are context


class Stretch(NamedTuple):
    """The tokens of one unit."""

    number: int
    tokens: list[int]
    words: list[int]  # without punctuation, unless there is nothing else
    marked: list[int]  # those that begin a marker
    roots: list[int]  # the first few words whose head is outside the unit
    opens: bool  # its sentence
    closes: bool


class Reading:
    """A document's tokens, numbered through, and its units as stretches of them. Units without tokens are left out."""

    def __init__(self, document: Document) -> None:
        self.tokens: list[Token] = []
        self.heads: list[int] = []
        self.sentences: list[int] = []
        for sentence in document.parse:
            first = len(self.tokens)
            self.tokens += sentence.tokens
            self.heads += [first + token.head if token.head >= 0 else NOWHERE for token in sentence.tokens]
            self.sentences += [first] * len(sentence.tokens)
        self.forms = [token.form.lower().replace("ё", "е") for token in self.tokens]
        self.lemmas = [token.lemma for token in self.tokens]
        self.shapes = [_shape(token) for token in self.tokens]
        self.phrases = list(find_markers(self.forms, self.lemmas))
        self.markers = {first: name for name, first, _ in self.phrases}
        self.stretches: list[Stretch] = []
        self.at: dict[int, Stretch] = {}  # by position in document.units
        starts, ends = [token.start for token in self.tokens], [token.end for token in self.tokens]
        for position, unit in enumerate(document.units):
            if inside := [n for start, end in unit for n in range(bisect_right(ends, start), bisect_left(starts, end))]:
                self.at[position] = self._stretch(inside)
                self.stretches.append(self.at[position])
        self.by_sentence = [list(run) for _, run in groupby(self.stretches, lambda unit: self.sentences[unit.words[0]])]
        self.sentence_of = [number for number, run in enumerate(self.by_sentence) for _ in run]
        self.kinds = [self.markers.get(n, shape) for n, shape in enumerate(self.shapes)]
        self.finite = [not PREDICATES.isdisjoint(self.shapes[n] for n in unit.words) for unit in self.stretches]
        self.openings = [self._opening(stretch) for stretch in self.stretches]
        self.marks = [self._marks(stretch) for stretch in self.stretches]

    def _stretch(self, inside: list[int]) -> Stretch:
        words = [n for n in inside if self.tokens[n].pos != "PUNCT"] or inside
        own, first, last = set(inside), words[0], words[-1]
        return Stretch(
            len(self.stretches),
            inside,
            words,
            marked=[n for n in inside if n in self.markers],
            roots=[n for n in words if self.heads[n] not in own][:3],
            opens=self._ends_sentence(first, -1),
            closes=self._ends_sentence(last, 1),
        )

    def _ends_sentence(self, n: int, step: int) -> bool:
        beyond = n + step
        while abs(beyond - n) < 4 and self.punctuation(beyond):
            beyond += step
        return not 0 <= beyond < len(self.tokens) or self.sentences[beyond] != self.sentences[n]

    def _opening(self, unit: Stretch) -> list[str]:
        first = unit.words[0]
        return [self.forms[first], "2 " + " ".join(self.forms[first : first + 2]), "shape " + self.shapes[first]]

    def _marks(self, unit: Stretch) -> Cues:
        found = {self.markers[n]: n for n in unit.marked}
        found |= {"^" + self.markers[n]: n for n in unit.words[:2] if n in self.markers}
        return found | {"$" + self.markers[n]: n for n in unit.words[-3:] if n in self.markers}

    def punctuation(self, n: int) -> str:
        return self.forms[n] if 0 <= n < len(self.tokens) and self.tokens[n].pos == "PUNCT" else ""

    def around(self, unit: Stretch, reach: int) -> list[Stretch]:
        near = self.stretches[max(0, unit.number - reach) : unit.number + reach + 1]
        return [other for other in near if other is not unit]


def _shape(token: Token) -> str:
    """A function word stands for itself, any other for its grammar."""
    if token.pos not in OPEN_CLASSES:
        return token.lemma
    if token.pos == "NOUN":
        return "NOUN" + token.feats.get("Case", "")
    return token.pos + token.feats.get("VerbForm", "") + token.feats.get("Variant", "")


@lru_cache(2**15)
def _print(form: str) -> str:
    """How a token looks: tells initials, years, references and foreign words apart."""
    if not form.isalpha():
        return f"{min(len(form), 4)} digits" if form.isdigit() else "compound" if form[:1].isalpha() else form
    if form.isascii():
        return "latin"
    return "lower" if form.islower() else "initial" if len(form) == 1 else "capitals" if form.isupper() else "title"


def _unplaced(cues: Iterable[str]) -> Cues:
    return dict.fromkeys(cues, NOWHERE)


def lemmas(text: Reading, unit: Stretch) -> Cues:
    return {text.lemmas[n]: n for n in unit.tokens}


def pairs(text: Reading, unit: Stretch) -> Cues:
    lemma = text.lemmas
    return {f"{lemma[n]} {lemma[m]}": n for n, m in pairwise(unit.tokens)}


def morphology(text: Reading, unit: Stretch) -> Cues:
    shape, form = text.shapes, text.forms
    found = {f"{shape[n]} {shape[m]}": n for n, m in pairwise(unit.tokens)}
    return found | {form[n][-3:]: n for n in unit.words if len(form[n]) > 4}


def syntax(text: Reading, unit: Stretch) -> Cues:
    shape, token = text.shapes, text.tokens
    found = {f"{shape[n]} {token[n].rel}": n for n in unit.words}
    for n in unit.roots:
        if (head := text.heads[n]) != NOWHERE:
            found |= _unplaced([f"under {text.lemmas[head]}", f"under {shape[head]} {token[n].rel} {head < n}"])
    return found


def predicates(text: Reading, unit: Stretch) -> Cues:
    found = {}
    for n in unit.words:
        token = text.tokens[n]
        if token.pos == "VERB" or "Variant" in token.feats:
            found[token.lemma] = n
            found |= {name + token.feats[name]: n for name in VERB_GRAMMAR if name in token.feats}
    for n in unit.roots:
        token = text.tokens[n]
        cues = [token.lemma, token.rel, f"{text.shapes[n]} {token.rel}", text.markers.get(n, "")]
        found |= {"root " + cue: n for cue in cues}
    main = unit.roots[0] if unit.roots else None
    return found | {f"child {text.shapes[n]} {text.tokens[n].rel}": n for n in unit.words if text.heads[n] == main}


def edges(text: Reading, unit: Stretch) -> Cues:
    first, last = unit.words[0], unit.words[-1]
    form, kind = text.forms[first], text.kinds[first]
    before, after = text.punctuation(first - 1), text.punctuation(last + 1)
    shapes = text.shapes[first : min(first + 3, last + 1)]
    cues = [*text.openings[unit.number], " ".join(shapes[:2]), " ".join(shapes), f"{form} then {shapes[1:2]}"]
    cues += [f"{before} {form}", f"{before} kind {kind}", f"{kind} {after} {unit.opens} {unit.closes}"]
    found = dict.fromkeys(cues, first) | {"early " + text.lemmas[n]: n for n in unit.words[:3]}
    return found | {"last " + text.lemmas[last]: last, "last shape " + text.shapes[last]: last}


def place(text: Reading, unit: Stretch) -> Cues:
    before, after = text.punctuation(unit.words[0] - 1), text.punctuation(unit.words[-1] + 1)
    count = len(text.stretches)
    cues = [f"{unit.opens} {unit.closes}", f"before {before}", f"after {after}", f"{before} {after}"]
    cues += [f"length {(len(unit.words) ** 2).bit_length()}", f"tenth {10 * unit.number // count}"]
    return _unplaced([*cues, f"from start {min(unit.number, 4)}", f"from end {min(count - unit.number, 4)}"])


def typography(text: Reading, unit: Stretch) -> Cues:
    looks = [_print(text.tokens[n].form) for n in unit.tokens]
    return _unplaced([*looks, *map(" ".join, dict.fromkeys(pairwise(looks)))])


def markers(text: Reading, unit: Stretch) -> Cues:
    return text.marks[unit.number]


def marker_uses(text: Reading, unit: Stretch) -> Cues:
    name = text.markers
    finite = text.finite[unit.number]
    own = {name[n]: n for n in unit.marked}
    found = {f"{mark} {unit.opens} {unit.closes}": n for mark, n in text.marks[unit.number].items()}
    found |= {f"{name[n]} {text.shapes[n]}": n for n in unit.marked}
    found |= {f"{one} with {other}": own[one] for one, other in combinations(sorted(own), 2)}
    found |= {f"{mark} finite {finite}": n for mark, n in own.items()}
    return found | {f"finite {finite} {unit.opens} {unit.closes}": NOWHERE}


def neighbours(text: Reading, unit: Stretch) -> Cues:
    cues = []
    for other in text.around(unit, 1):
        later = other.number > unit.number
        side = f"next {unit.closes} " if later else f"previous {unit.opens} "
        cues += [side + cue for cue in (*text.openings[other.number], *text.marks[other.number])]
        if later:
            early = [text.markers[n] for n in other.words[:3] if n in text.markers]
            cues += [f"next {cue}" for cue in (text.forms[other.words[0]], *early)]
            cues += [f"{side}{mark} after {text.markers[n]}" for mark in early for n in unit.marked]
        else:
            cues += [f"{side}last {text.lemmas[other.words[-1]]}", f"{side}last {text.shapes[other.words[-1]]}"]
    return _unplaced(cues)


def context(text: Reading, unit: Stretch) -> Cues:
    cues = []
    sentence = text.sentences[unit.words[0]]
    for other in text.around(unit, REACH):
        marks = [text.markers[n] for n in other.marked]
        cues += marks
        if text.sentences[other.words[0]] == sentence:
            side = "later " if other.number > unit.number else "earlier "
            cues += [side + cue for cue in (*marks, text.forms[other.words[0]])]
        cues += [text.lemmas[n] for n in other.roots]
    return _unplaced(cues)


def sentences(text: Reading, unit: Stretch) -> Cues:
    """A sentence's main clause stands for it, so what opens the next sentence says more of that clause."""
    number, main = text.sentence_of[unit.number], any(text.heads[n] == NOWHERE for n in unit.roots)
    own = text.by_sentence[number]
    cues = [f"{main} {unit.opens} {unit.closes}", f"{min(unit.number - own[0].number, 3)} of {min(len(own), 4)}"]
    for near in range(max(0, number - 1), min(number + 2, len(text.by_sentence))):
        units, side = text.by_sentence[near], f"{near - number} {main} "
        early = units[0].words[:4]
        cues += [side + text.forms[early[0]], *(side + text.markers[n] for n in early if n in text.markers)]
        if near != number:
            cues += [f"{side}holds {text.markers[n]}" for other in units[:REACH] for n in other.marked]
    return _unplaced(cues)


def cohesion(text: Reading, unit: Stretch) -> Cues:
    """How a unit compares with those beside it: shared words, negation, parallel openings."""
    cues, first = [], unit.words[0]
    content = {text.lemmas[n] for n in unit.words if text.tokens[n].pos in OPEN_CLASSES}
    for other in text.around(unit, 1):
        side = f"next {unit.closes} " if other.number > unit.number else f"previous {unit.opens} "
        both = (unit.number, other.number)
        compared = (
            f"shares {min(len(content.intersection(text.lemmas[n] for n in other.words)), 3)}",
            f"negated {['negation' in text.marks[number] for number in both]}",
            f"finite {[text.finite[number] for number in both]}",
            f"length {len(other.words).bit_length()}",
            f"{text.kinds[first]} {text.kinds[other.words[0]]}",
            f"parallel {text.shapes[first] == text.shapes[other.words[0]]}",
        )
        cues += [side + cue for cue in compared]
    return _unplaced(cues)


def links(text: Reading, unit: Stretch) -> Cues:
    """Syntax across a unit's borders."""
    cues, kind, opening = [], text.kinds, text.kinds[unit.words[0]]
    for other in text.around(unit, 2):
        later = other.number > unit.number
        for n in other.roots:
            if (head := text.heads[n]) in unit.words:
                rel = text.tokens[n].rel
                cues += [f"over {later} {rel} {text.shapes[n]}", f"over {later} {kind[other.words[0]]}"]
                cues += [f"{kind[head]} over {rel}"]
        if abs(other.number - unit.number) == 1 and not (unit.closes if later else unit.opens):
            cues += [f"root {later} {cue}" for n in other.roots for cue in (kind[n], text.lemmas[n])]
            if not later:
                cues += [f"{kind[n]} then {opening}" for n in other.marked]
                cues += ["tail " + " ".join(text.forms[n] for n in other.words[-2:])]
    for n in unit.roots:
        if (head := text.heads[n]) != NOWHERE:
            cues += [f"under {kind[head]}", f"under {kind[head]} {head < n} {opening}"]
    return _unplaced(cues)


BLOCKS: dict[Callable[[Reading, Stretch], Cues], float] = {
    lemmas: 1.0,
    pairs: 0.6,
    morphology: 0.45,
    syntax: 0.6,
    predicates: 0.9,
    edges: 0.8,
    place: 1.0,
    typography: 0.6,
    markers: 1.3,
    marker_uses: 0.45,
    neighbours: 0.65,
    context: 0.5,
    sentences: 0.5,
    cohesion: 0.5,
    links: 0.6,
}
"""Each block with how large its weights are expected to be."""
