"""A unit with some of its words deleted, as any model scores it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from mlcore.corpus import Document, Example
from mlcore.evaluation.calibration import logit
from mlcore.language import analysers, tokens
from mlcore.language.parse import Piece, Sentence, Token, collector_paused
from mlcore.model import Model, Progress, silent

SPACES = (" ", "\xa0")
WHOLE = 3000  # characters; of a longer document, a unit is read with its CONTEXT alone
CONTEXT = 300  # characters on each side
CHARACTERS_AT_ONCE = 12_000

Struck = tuple[int, ...]
"""The numbers of the deleted words, ascending."""


def without(example: Example, words: Iterable[Piece]) -> Example:
    """Each word goes with the space after it, or else the one before. Units keep their borders."""
    text, units = example.document.text, example.document.units
    borders = np.array([piece for unit in units for piece in unit])
    for start, end in sorted(words, reverse=True):
        if text[end : end + 1] in SPACES:
            end += 1
        elif text[start - 1 : start] in SPACES:
            start -= 1
        text = text[:start] + text[end:]
        borders -= (borders - start).clip(0, end - start)
    moved = iter(map(tuple, borders.tolist()))
    return Example(Document(text, [tuple(next(moved) for _ in unit) for unit in units]), example.position)


def excerpt(example: Example, longest: int = WHOLE, context: int = CONTEXT) -> tuple[Example, int]:
    """The unit in as much of its document as is read again for each deletion, and where that part begins."""
    text, (first, last) = example.document.text, (example.pieces[0][0], example.pieces[-1][1])
    if len(text) <= longest:
        return example, 0
    start = 0 if first <= context else text.find(" ", first - context, first) + 1 or first
    end = len(text) if last + context >= len(text) else max(last, text.rfind(" ", last, last + context))
    kept = [n for n, unit in enumerate(example.document.units) if start <= unit[0][0] and unit[-1][1] <= end]
    units = [tuple((a - start, b - start) for a, b in example.document.units[n]) for n in kept]
    return Example(Document(text[start:end], units), kept.index(example.position)), start


class Ablation:
    """Scores each set of deleted words once. Offsets are in the original document."""

    def __init__(self, model: Model, example: Example, whole: bool = False) -> None:
        self.model, self.original = model, example
        self.example, self.offset = (example, 0) if whole else excerpt(example)
        self.text = self.example.document.text
        self.progress: Progress = silent  # told after each batch; what is scored by then is kept if it raises
        self.known: dict[Struck, np.ndarray] = {}
        self.score = scorer_of(model)

    @cached_property
    def words(self) -> list[Piece]:
        """The unit's tokens, without punctuation."""
        found = ((start + self.offset, end + self.offset) for start, end in tokens.words(self.text))
        return [word for word in found if any(start <= word[0] < end for start, end in self.original.pieces)]

    def log_odds(self, deletions: Sequence[Struck]) -> np.ndarray:
        """Deletions × labels."""
        fresh = [struck for struck in dict.fromkeys(deletions) if struck not in self.known]
        size = max(1, CHARACTERS_AT_ONCE // max(1, len(self.text)))
        for start in range(0, len(fresh), size):
            batch = fresh[start : start + size]
            self.known |= zip(batch, self.score([self.variant(struck) for struck in batch]), strict=True)
            self.progress((start + len(batch)) / len(fresh))
        return np.array([self.known[struck] for struck in deletions]).reshape(-1, len(self.model.scheme.labels))

    def variant(self, struck: Struck) -> Example:
        return without(self.example, [(self.words[n][0] - self.offset, self.words[n][1] - self.offset) for n in struck])

    def written(self, word: int) -> str:
        return self.original.document.text[slice(*self.words[word])]


def scorer_of(model: Model) -> Callable[[Sequence[Example]], np.ndarray]:
    """Log-odds, examples × labels, for examples that are much alike."""
    return SharedWindows(model) if model.kind == "bert" else SharedSentences(model)


class SharedSentences:
    """A deletion leaves most sentences as they were, so each different one is analysed once."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.analysed: dict[tuple[str, ...], list[Token]] = {}

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        if self.model.needs_parse:
            self.parse([example.document for example in examples])
        return logit(self.model.score(examples).astype(float))

    @collector_paused()
    def parse(self, documents: list[Document]) -> None:
        cut = [list(tokens.sentences(document.text)) for document in documents]
        fresh = {forms: one for one in chain(*cut) if (forms := tuple(one.forms)) not in self.analysed}
        if fresh:
            analyser = analysers.analyser_named(analysers.analyser_name())
            self.analysed |= zip(fresh, analyser(list(fresh.values())), strict=True)
        for document, sentences in zip(documents, cut, strict=True):
            document.known_parse = [self.placed(sentence) for sentence in sentences]

    def placed(self, sentence: tokens.Tokens) -> Sentence:
        known = zip(self.analysed[tuple(sentence.forms)], sentence.pieces, strict=True)
        placed = [Token(start, end, t.form, t.lemma, t.pos, t.feats, t.head, t.rel) for t, (start, end) in known]
        return Sentence(placed[0].start, placed[-1].end, placed)


class SharedWindows:
    """In a long text most of BERT's windows recur from one deletion to the next, so each different one is run once."""

    def __init__(self, model: Model) -> None:
        from torch import Tensor

        from mlcore.bert.model import BertModel

        assert isinstance(model, BertModel)
        self.model = model
        self.features: dict[bytes, Tensor] = {}

    def __call__(self, examples: Sequence[Example]) -> np.ndarray:
        windows, classifier = self.model.windows(examples), self.model.classifier
        fresh = {key: window for window in windows if (key := window.ids.tobytes()) not in self.features}
        if alone := [window._replace(owner=n, share=1.0) for n, window in enumerate(fresh.values())]:
            self.features |= zip(fresh, classifier.example_features(alone, keep=False), strict=True)
        first = self.features[windows[0].ids.tobytes()]
        features = first.new_zeros(len(examples), len(first))
        for window in windows:
            features[window.owner] += window.share * self.features[window.ids.tobytes()]
        return classifier.log_odds(features).cpu().numpy().astype(float)
