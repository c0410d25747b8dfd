"""What a template's patterns are made of, and how each part is matched.

A set of places in a passage is one integer, a bit for each place: bit n is token n, or the border just before it. A
part takes all the places where it may begin to all those where it may end in a few operations, so nothing backtracks
and the time is at most the pattern's size times the passage's length.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from mlcore.actions.passage import Passage, places


class Pattern(ABC):
    size = 1  # in parts, with lists written out

    @abstractmethod
    def forward(self, text: Passage, starts: int) -> int:
        """Where it can end."""

    @abstractmethod
    def backward(self, text: Passage, starts: int, ends: int) -> tuple[int, int]:
        """Of `starts`, those that lead to one of `ends`, and the words matched on the way."""

    def anchors(self) -> frozenset[str] | None:
        """Words of which every match holds one, if there are such."""
        return None

    def may_be_empty(self) -> bool:
        """Whether it can match without a word."""
        return True


@dataclass(eq=False)
class Edge:
    names: frozenset[str]  # dependency relations and roles; none for any dependency
    word: "Word"
    upward: bool  # to the word's head, not to its dependents
    absent: bool

    def pairs(self, text: Passage, words: int) -> list[tuple[int, int]]:
        linked = [(n, other) for n in places(words) for other in text.linked(n, self.names, self.upward)]
        fitting = self.word.among(text, sum({1 << other for _, other in linked}))
        return [(n, other) for n, other in linked if fitting >> other & 1]


@dataclass(eq=False)
class Word(Pattern):
    """One token that fits any of the spellings, or is any token if there are none, and has the grammar and edges."""

    words: frozenset[str] = frozenset()  # lemmas or forms
    forms: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    similar: tuple[tuple[str, float], ...] = ()
    grammar: tuple[tuple[frozenset[str], bool], ...] = ()  # alternative tags, and whether one is wanted or none is
    edges: tuple[Edge, ...] = ()
    options: tuple["Word", ...] = ()  # spellings that have grammar or edges of their own

    def __post_init__(self) -> None:
        inner = [*self.options, *(edge.word for edge in self.edges)]
        spellings = (len(self.words) + len(self.forms)) // 100 + (len(self.prefixes) + len(self.suffixes)) // 5
        self.size = 1 + spellings + len(self.similar) + len(self.grammar) + sum(word.size for word in inner)
        self.open = bool(self.prefixes or self.suffixes or self.similar)

    def among(self, text: Passage, candidates: int) -> int:
        """The dear tests, edges and vectors, see only the candidates that the cheap ones leave."""
        candidates &= text.tokens
        for tags, wanted in self.grammar:
            candidates &= text.tagged(tags) if wanted else ~text.tagged(tags)
        if candidates and (self.words or self.forms or self.open or self.options):
            found = candidates & text.spelt(self.words, self.forms, self.prefixes, self.suffixes)
            for option in self.options:
                found |= option.among(text, candidates & ~found)
            for word, threshold in self.similar:
                found |= text.similar(candidates & ~found, word, threshold)
            candidates = found
        for edge in self.edges:
            having = sum({1 << n for n, _ in edge.pairs(text, candidates)})
            candidates &= ~having if edge.absent else having
        return candidates

    def forward(self, text: Passage, starts: int) -> int:
        return self.among(text, starts) << 1

    def backward(self, text: Passage, starts: int, ends: int) -> tuple[int, int]:
        found = self.among(text, starts & ends >> 1)
        return found, self.with_edges(text, found)

    def with_edges(self, text: Passage, found: int) -> int:
        words = found
        for option in self.options:
            if option.edges or option.options:
                words |= option.with_edges(text, option.among(text, found))
        for edge in self.edges:
            words |= edge.word.with_edges(text, sum({1 << other for _, other in edge.pairs(text, found)}))
        return words

    def anchors(self) -> frozenset[str] | None:
        inner = _either(self.options)
        return None if self.open or inner is None else self.words | self.forms | inner or None

    def may_be_empty(self) -> bool:
        return False


@dataclass(eq=False)
class Gap(Pattern):
    longest: int | None
    free: bool  # may cross a comma, dash, colon or semicolon

    def forward(self, text: Passage, starts: int) -> int:
        return self._spread(starts, text.tokens if self.free else text.unbroken, onward=True)

    def backward(self, text: Passage, starts: int, ends: int) -> tuple[int, int]:
        return starts & self._spread(ends, (text.tokens if self.free else text.unbroken) << 1, onward=False), 0

    def _spread(self, reached: int, passable: int, onward: bool) -> int:
        shift = int.__lshift__ if onward else int.__rshift__
        if self.longest is not None:
            for _ in range(self.longest):
                reached |= shift(reached & passable, 1)
            return reached
        stride = 1
        while passable:
            reached |= shift(reached & passable, stride)
            passable &= passable >> stride if onward else passable << stride
            stride *= 2
        return reached


@dataclass(eq=False)
class Border(Pattern):
    """The start of a sentence, or its end."""

    first: bool

    def forward(self, text: Passage, starts: int) -> int:
        return starts & (text.starts if self.first else text.ends)

    def backward(self, text: Passage, starts: int, ends: int) -> tuple[int, int]:
        return self.forward(text, starts & ends), 0


@dataclass(eq=False)
class Absent(Pattern):
    """A place that the pattern does not follow or, if `before`, does not precede."""

    pattern: Pattern
    before: bool

    def __post_init__(self) -> None:
        self.size = 1 + self.pattern.size

    def forward(self, text: Passage, starts: int) -> int:
        if self not in text.barred:
            ends = self.pattern.forward(text, text.everywhere)
            text.barred[self] = ends if self.before else self.pattern.backward(text, text.everywhere, ends)[0]
        return starts & ~text.barred[self]

    def backward(self, text: Passage, starts: int, ends: int) -> tuple[int, int]:
        return self.forward(text, starts & ends), 0


@dataclass(eq=False)
class Chain(Pattern):
    parts: tuple[Pattern, ...]

    def __post_init__(self) -> None:
        self.size = 1 + sum(part.size for part in self.parts)

    def forward(self, text: Passage, starts: int) -> int:
        for part in self.parts:
            starts = starts and part.forward(text, starts)
        return starts

    def backward(self, text: Passage, starts: int, ends: int) -> tuple[int, int]:
        reached, words = [starts], 0
        for part in self.parts[:-1]:
            reached.append(reached[-1] and part.forward(text, reached[-1]))
        if not self.parts or not reached[-1]:
            return 0 if self.parts else starts & ends, 0
        for part, begun in zip(reversed(self.parts), reversed(reached), strict=True):
            ends, matched = part.backward(text, begun, ends)
            if not ends:
                return 0, 0
            words |= matched
        return ends, words

    def anchors(self) -> frozenset[str] | None:
        """The part whose shortest word is longest, as long words are the rare ones."""
        choices = [anchors for part in self.parts if (anchors := part.anchors())]
        return max(choices, key=lambda anchors: min(map(len, anchors)), default=None)

    def may_be_empty(self) -> bool:
        return all(part.may_be_empty() for part in self.parts)


@dataclass(eq=False)
class Choice(Pattern):
    options: tuple[Pattern, ...]

    def __post_init__(self) -> None:
        self.size = 1 + sum(option.size for option in self.options)

    def forward(self, text: Passage, starts: int) -> int:
        ends = 0
        for option in self.options:
            ends |= option.forward(text, starts)
        return ends

    def backward(self, text: Passage, starts: int, ends: int) -> tuple[int, int]:
        begun = words = 0
        for option in self.options:
            own_starts, own_words = option.backward(text, starts, ends)
            begun, words = begun | own_starts, words | own_words
        return begun, words

    def anchors(self) -> frozenset[str] | None:
        return _either(self.options)

    def may_be_empty(self) -> bool:
        return any(option.may_be_empty() for option in self.options)


def _either(options: tuple[Pattern, ...]) -> frozenset[str] | None:
    found: set[str] = set()
    for option in options:
        if (anchors := option.anchors()) is None:
            return None
        found |= anchors
    return frozenset(found)


def any_of(options: list[Pattern]) -> Pattern:
    """Single words among the options become one Word, which is matched in one step and can take grammar."""
    words = [option for option in options if isinstance(option, Word)]
    if len(words) > 1:
        plain: list[Word] = []
        qualified: list[Word] = []
        for word in words:
            spelt = word.words or word.forms or word.open or word.options
            (plain if spelt and not word.grammar and not word.edges else qualified).append(word)
        merged = Word(
            words=frozenset().union(*(word.words for word in plain)),
            forms=frozenset().union(*(word.forms for word in plain)),
            prefixes=tuple({prefix for word in plain for prefix in word.prefixes}),
            suffixes=tuple({suffix for word in plain for suffix in word.suffixes}),
            similar=tuple({pair for word in plain for pair in word.similar}),
            options=(*qualified, *(option for word in plain for option in word.options)),
        )
        options = [merged, *(option for option in options if not isinstance(option, Word))]
    return options[0] if len(options) == 1 else Choice(tuple(options))
