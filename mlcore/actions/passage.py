"""A run of sentences indexed for matching: for each word and tag, the places where it stands, as bits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mlcore.language.dictionary import normal
from mlcore.language.parse import Sentence, Token
from mlcore.language.roles import ROLES, predicates

BREAKS = (",", ";", ":", "—")
SHAPES = {
    "Capital": re.compile(r"[А-ЯЁA-Z].*[а-яёa-z].*"),
    "Upper": re.compile(r"[А-ЯЁA-Z][А-ЯЁA-Z\d-]+"),
    "Initial": re.compile(r"[А-ЯЁA-Z]|Дж"),
    "Latin": re.compile(r"[A-Za-z].*"),
    "Digits": re.compile(r"\d[\d.,/–—-]*"),
    "Decimal": re.compile(r"\d+[.,]\d+"),
    "Year": re.compile(r"(1[6-9]|20)\d\d"),
}
ROLE_NAMES = frozenset(ROLES)


def places(bits: int) -> Iterator[int]:
    """From the last to the first."""
    while bits:
        place = bits.bit_length() - 1
        yield place
        bits ^= 1 << place


def tags_of(token: Token) -> list[str]:
    """Its part of speech and the values of its features. «Imp» is the aspect, so the mood is «Imper»."""
    return [token.pos, *("Imper" if pair == ("Mood", "Imp") else pair[1] for pair in token.feats.items())]


@lru_cache(maxsize=50_000)
def _spelling(form: str) -> tuple[str, tuple[str, ...]]:
    return normal(form), tuple(name for name, shape in SHAPES.items() if shape.fullmatch(form[:40]))


class Passage:
    """An empty place follows each sentence, so that no pattern runs on into the next."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.firsts: list[int] = []  # each sentence's first place
        self.sentence_at: list[int] = []
        self.lemmas: dict[str, int] = defaultdict(int)
        self.forms: dict[str, int] = defaultdict(int)
        self.tags: dict[str, int] = defaultdict(int)
        self.barred: dict[object, int] = {}  # for each negation, the places that it rules out
        self._known: dict[object, int] = {}
        self._links: dict[tuple[int, bool], dict[tuple[int, bool], list[tuple[str, int]]]] = {}
        self._index()

    def _index(self) -> None:
        written: dict[str, int] = defaultdict(int)
        grammar: dict[tuple[str, int], int] = defaultdict(int)
        self.starts = empty = 0
        bit = 1
        for number, sentence in enumerate(self.sentences):
            self.firsts.append(len(self.sentence_at))
            self.sentence_at += [number] * (len(sentence.tokens) + 1)
            self.starts |= bit
            for token in sentence.tokens:
                written[token.form] |= bit
                self.lemmas[token.lemma] |= bit
                grammar[token.pos, id(token.feats)] |= bit
                bit <<= 1
            empty |= bit
            bit <<= 1
        for form, bits in written.items():
            spelling, shapes = _spelling(form)
            self.forms[spelling] |= bits
            for shape in shapes:
                self.tags[shape] |= bits
        for bits in grammar.values():
            for tag in tags_of(self.token(bits.bit_length() - 1)):
                self.tags[tag] |= bits
        self.everywhere = bit - 1
        self.tokens = self.everywhere ^ empty
        self.ends = empty | (empty >> 1 & self.tags["PUNCT"])
        self.unbroken = self.tokens & ~sum(self.forms.get(mark, 0) for mark in BREAKS)

    def token(self, place: int) -> Token:
        number = self.sentence_at[place]
        return self.sentences[number].tokens[place - self.firsts[number]]

    def sentences_with(self, bits: int) -> int:
        """All the places of the sentences that hold any of these."""
        found = 0
        while bits:
            number = self.sentence_at[bits.bit_length() - 1]
            found |= (2 << len(self.sentences[number].tokens)) - 1 << self.firsts[number]
            bits &= ~found
        return found

    def tagged(self, tags: frozenset[str]) -> int:
        found = 0
        for tag in tags:
            found |= self.tags[tag]
        return found

    def spelt(
        self, words: frozenset[str], forms: frozenset[str], prefixes: tuple[str, ...], suffixes: tuple[str, ...]
    ) -> int:
        key = (words, forms, prefixes, suffixes)
        if key not in self._known:
            found = 0
            for word in words:
                found |= self.lemmas.get(word, 0) | self.forms.get(word, 0)
            for form in forms:
                found |= self.forms.get(form, 0)
            for lemma, bits in self.lemmas.items() if prefixes or suffixes else ():
                if lemma.startswith(prefixes) or lemma.endswith(suffixes):
                    found |= bits
            self._known[key] = found
        return self._known[key]

    def similar(self, candidates: int, word: str, threshold: float) -> int:
        lemmas = {place: lemma for place in places(candidates) if (lemma := self.token(place).lemma)[:1].isalpha()}
        if not lemmas:
            return 0
        from mlcore.language.vectors import vectors

        cosines = vectors().matrix(list(lemmas.values())) @ vectors().matrix([word])[0]
        return sum(1 << place for place, cosine in zip(lemmas, cosines, strict=True) if cosine >= threshold - 1e-5)

    def linked(self, place: int, names: frozenset[str], upward: bool) -> list[int]:
        """The places of the word's dependents and arguments, or else of its head and predicates."""
        number = self.sentence_at[place]
        first, key = self.firsts[number], (place - self.firsts[number], upward)
        links = self._links_in(number, roles=False).get(key, [])
        if names & ROLE_NAMES:
            links = links + self._links_in(number, roles=True).get(key, [])
        return [first + other for name, other in links if not names or names & {name, name.partition(":")[0]}]

    def _links_in(self, number: int, roles: bool) -> dict[tuple[int, bool], list[tuple[str, int]]]:
        if (number, roles) not in self._links:
            tokens = self.sentences[number].tokens
            if roles:
                edges = [(p.token, role, other) for p in predicates(tokens) for role, other in p.arguments]
            else:
                edges = [(token.head, token.rel, n) for n, token in enumerate(tokens) if token.head >= 0]
            links = self._links[number, roles] = defaultdict(list)
            for head, name, dependent in edges:
                links[head, False].append((name, dependent))
                links[dependent, True].append((name, head))
        return self._links[number, roles]
