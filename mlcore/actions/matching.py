"""Templates matched against documents, and a first template drafted from a unit."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from mlcore.actions.notation import Template, builtin_source, read_templates
from mlcore.actions.passage import BREAKS, Passage, places
from mlcore.actions.syntax import WORD
from mlcore.corpus import Document, Example, parsed
from mlcore.language.parse import Parse, Piece, Sentence, Token
from mlcore.language.roles import predicates
from mlcore.problem import Problem

PASSAGE_TOKENS = 4000
DRAFT_WORDS = 3


class Match(NamedTuple):
    """A template in a sentence, with every word that takes part in some way of matching it there."""

    template: int
    sentence: int
    pieces: tuple[Piece, ...]


class Found(NamedTuple):
    """A document's matches, kept so that its parse can be dropped."""

    words: np.ndarray  # rows of sentence, template, start, end; sorted
    sentences: np.ndarray  # rows of start, end

    def within(self, pieces: Sequence[Piece]) -> np.ndarray:
        """The rows of `words` that begin in these pieces."""
        rows = self.around(pieces)
        return rows[np.any([(start <= rows[:, 2]) & (rows[:, 2] < end) for start, end in pieces], axis=0)]

    def around(self, pieces: Sequence[Piece]) -> np.ndarray:
        """The rows of `words` in the sentences that these pieces lie in."""
        first, last = self.words[:, 0].searchsorted(np.array(self.span_of(pieces), dtype=np.int32))
        return self.words[first:last]

    def span_of(self, pieces: Sequence[Piece]) -> tuple[int, int]:
        """The first sentence that the pieces touch, and the one after their last."""
        first = self.sentences[:, 1].searchsorted(np.int32(pieces[0][0]), side="right")
        return int(first), int(self.sentences[:, 0].searchsorted(np.int32(pieces[-1][1])))


class TemplateSet:
    """Making one again from the same source costs nothing.

    A document keeps one set's matches for each `use`, so a draft tried under a use of its own evicts nothing. The
    built-in set, and one given a `slot`, has a place to itself.
    """

    def __init__(self, source: str, slot: str = "") -> None:
        self.source = source
        self._own_slot = slot or ("built-in matches" if source == builtin_source() else "")
        self.templates, self._anchored, self._unanchored, self._version = _compiled(source)

    def matches(self, document: Document, use: str = "project") -> list[Match]:
        """Ordered by sentence, then by template."""
        rows = self.found(document, use).words.tolist()
        return [
            Match(template, sentence, tuple((start, end) for _, _, start, end in words))
            for (sentence, template), words in groupby(rows, key=lambda row: row[:2])
        ]

    def matrix(self, examples: Sequence[Example], use: str = "project", whole_sentence: bool = False) -> np.ndarray:
        """Units × templates: whether the unit, or else its sentence, holds a word of a match."""
        match_all([example.document for example in examples], [self], use)
        matrix = np.zeros((len(examples), len(self.templates)), dtype=bool)
        for row, example in zip(matrix, examples, strict=True):
            found = self.found(example.document, use)
            row[(found.around if whole_sentence else found.within)(example.pieces)[:, 1]] = True
        return matrix

    def by_sentence(self, document: Document, use: str = "project") -> np.ndarray:
        """The sentences of the document's parse × templates."""
        found = self.found(document, use)
        matrix = np.zeros((len(found.sentences), len(self.templates)), dtype=bool)
        matrix[found.words[:, 0], found.words[:, 1]] = True
        return matrix

    def found(self, document: Document, use: str = "project") -> Found:
        return document.derived(self._slot(use), lambda document: self._find(document.parse), self._version)

    def has_found(self, document: Document, use: str) -> bool:
        return document.has_derived(self._slot(use), self._version)

    def _slot(self, use: str) -> str:
        return self._own_slot or f"matches for {use}"

    def _find(self, parse: Parse) -> Found:
        rows = []
        for first, sentences in _runs(parse):
            text = Passage(sentences)
            anchors = (text.lemmas.keys() | text.forms.keys()) & self._anchored.keys()
            for number in self._unanchored.union(*(self._anchored[anchor] for anchor in anchors)):
                for place in places(matched_words(self.templates[number], text)):
                    token = text.token(place)
                    rows.append((first + text.sentence_at[place], number, token.start, token.end))
        spans = [(sentence.start, sentence.end) for sentence in parse]
        words = np.array(sorted(rows), dtype=np.int32).reshape(-1, 4)
        return Found(np.asfortranarray(words), np.asfortranarray(np.array(spans, dtype=np.int32).reshape(-1, 2)))


def match_all(documents: Sequence[Document], sets: Sequence[TemplateSet], use: str = "project") -> None:
    """Match in the documents that lack matches."""
    lacking = [d for d in dict.fromkeys(documents) if not all(templates.has_found(d, use) for templates in sets)]
    for document in parsed(lacking):
        for templates in sets:
            templates.found(document, use)


@lru_cache(maxsize=16)
def _compiled(source: str) -> tuple[list[Template], dict[str, set[int]], set[int], bytes]:
    templates = read_templates(source)
    anchored: dict[str, set[int]] = defaultdict(set)
    unanchored = set()
    for number, template in enumerate(templates):
        if not (anchors := template.pattern.anchors()):
            unanchored.add(number)
        for anchor in anchors or ():
            anchored[anchor].add(number)
    return templates, dict(anchored), unanchored, sha256(source.encode(errors="replace")).digest()


def _runs(parse: Parse) -> Iterator[tuple[int, list[Sentence]]]:
    first = size = 0
    for end, sentence in enumerate(parse, 1):
        size += len(sentence.tokens)
        if size >= PASSAGE_TOKENS or end == len(parse):
            yield first, parse[first:end]
            first, size = end, 0


def matched_words(template: Template, text: Passage) -> int:
    region = text.everywhere
    found = []
    for pattern in (template.pattern, *template.required):
        if not (ends := pattern.forward(text, region)):
            return 0
        found.append((pattern, ends))
        region = text.sentences_with(ends)
    for pattern in template.forbidden:
        region &= ~text.sentences_with(pattern.forward(text, region))
    words = 0
    for pattern, ends in found:
        words |= pattern.backward(text, region, ends & region)[1]
    return words


def draft(example: Example, label: str) -> str:
    """A template that matches the unit: its first predicate and the words nearest to it, in their order.

    The template's example is the unit's sentence.
    """
    for sentence in example.document.parse:
        tokens = sentence.tokens
        inside = [n for n, token in enumerate(tokens) if any(s <= token.start < e for s, e in example.pieces)]
        if words := [n for n in inside if re.fullmatch(WORD, tokens[n].lemma) and tokens[n].lemma != "_"]:
            break
    else:
        raise Problem("This unit has no words to start a template from. Choose another.")
    found = [predicate for predicate in predicates(tokens) if predicate.token in words]
    main = next((p for p in found if tokens[p.token].rel not in ("amod", "acl")), None)
    centre, arguments = (main.token, {n for _, n in main.arguments}) if main else (words[0], set())
    words.sort(key=lambda n: (n != centre, n not in arguments and tokens[n].head != centre, abs(n - centre)))
    chosen = sorted(words[:DRAFT_WORDS])
    pattern = tokens[chosen[0]].lemma
    for before, after in pairwise(chosen):
        pattern += f"{_gap(tokens[before + 1 : after])} {tokens[after].lemma}"
    name = "-".join(tokens[n].lemma for n in chosen)
    text = " ".join(example.document.text[sentence.start : sentence.end].split())
    return f"template {name}\n  label: {label}\n  strength: strong\n  match: {pattern}\n  example: {text}\n"


def _gap(skipped: list[Token]) -> str:
    if not skipped:
        return ""
    return " ..." if any(token.form in BREAKS for token in skipped) else " .."
