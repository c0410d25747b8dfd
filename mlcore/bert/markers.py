"""Ablation over many units: the lemmas and combinations that each label rests on.

Deleting every word of every unit would spend most of the time on words that occur once and on «и». So each recurring
lemma is deleted in a few units, and those that show an effect in many more.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, starmap
from operator import itemgetter

import numpy as np

from mlcore.batching import by_size
from mlcore.bert.ablation import Explanation, best_combinations
from mlcore.bert.deletion import CONTEXT, Ablation, excerpt, scorer_of, without
from mlcore.corpus import Document, Example, parse_all
from mlcore.evaluation.calibration import sigmoid
from mlcore.language.parse import Piece, Sentence
from mlcore.language.tokens import LETTER_OR_DIGIT
from mlcore.model import Model, Progress, silent

SCALES = ("probability", "log-odds")
CHARACTERS = 12_000_000  # read in all
BERT_SHARE = 0.15  # of that, for whole texts; of a clause's context BERT reads little
CHARACTERS_AT_ONCE = 30_000
MOST_UNITS = 1500
UNITS_SHARE, FIRST_SHARE = 0.25, 0.65  # of the characters: for the units as they are, and by the end of the first tries
LONGEST = 2000  # characters; a longer whole text is cut
FEWEST_UNITS = 2
FIRST_TRIES, MOST_TRIES = 3, 30  # units a lemma
COMBINED_UNITS = 60  # shared among the labels
COMBINED_WORDS = 8

Place = tuple[int, Piece]
"""An example's row, and a word in its document."""


@dataclass
class Marker:
    lemma: str
    places: list[Place]  # one in each unit that has it, in random order
    drops: list[np.ndarray] = field(default_factory=list)  # SCALES × labels, for the first places

    @property
    def mean(self) -> np.ndarray:
        return np.mean(self.drops, axis=0)

    @property
    def weight(self) -> np.ndarray:
        """What lists are ordered by: the mean, had its strongest unit shown no drop and one more unit shown none."""
        return (np.sum(self.drops, axis=0) - np.max(self.drops, axis=0).clip(0)) / (len(self.drops) + 1)


@dataclass
class Combination:
    label: int
    lemmas: list[str]
    rows: list[int] = field(default_factory=list)
    words: list[list[Piece]] = field(default_factory=list)
    drops: list[list[float]] = field(default_factory=list)  # on each of SCALES


class Survey:
    """Of as many of the first examples as the characters allow."""

    def __init__(self, model: Model, examples: Sequence[Example], context: int = CONTEXT) -> None:
        self.model, examples = model, examples[:MOST_UNITS]
        self.budget = CHARACTERS * (BERT_SHARE if model.kind == "bert" and model.scheme.unit == "text" else 1)
        self.spent = 0
        self.excerpts = [
            excerpt(_beginning(example) if model.scheme.unit == "text" else example, 2 * context, context)
            for example in examples
        ]
        sizes = np.cumsum([len(part.document.text) for part, _ in self.excerpts])
        examples = examples[: int(sizes.searchsorted(UNITS_SHARE * self.budget)) + 1]
        parse_all(list(dict.fromkeys(example.document for example in examples)))
        self.lemmas = [
            {
                (token.start, token.end): token.lemma
                for sentence in sentences_of(example)
                for token in sentence.tokens
                if LETTER_OR_DIGIT.search(token.form)
                and any(start <= token.start - offset and token.end - offset <= end for start, end in part.pieces)
            }
            for example, (part, offset) in zip(examples, self.excerpts, strict=False)
        ]
        self.log_odds = np.zeros((0, len(model.scheme.labels)))  # of the units with nothing deleted
        self.markers: list[Marker] = []

    def find_markers(self, progress: Progress = silent) -> list[Marker]:
        """The lemmas that go most with some label's score are tried first."""
        random, places = np.random.default_rng(0), defaultdict(list)
        for row in random.permutation(len(self.lemmas)).tolist():
            words = list(self.lemmas[row].items())
            for lemma, word in {words[n][1]: words[n][0] for n in random.permutation(len(words))}.items():
                places[lemma].append((row, word))
        recurring = [Marker(lemma, found) for lemma, found in sorted(places.items()) if len(found) >= FEWEST_UNITS]
        if not recurring:
            return []
        self.log_odds = self._score([(row, None) for row in range(len(self.lemmas))], progress)
        standard = (self.log_odds - self.log_odds.mean(axis=0)) / (self.log_odds.std(axis=0) + 1e-9)
        recurring.sort(key=lambda m: -standard[[row for row, _ in m.places]].sum(axis=0).max() / len(m.places) ** 0.5)
        self.try_out(recurring, FIRST_TRIES, FIRST_SHARE * self.budget, progress)
        self.markers = [marker for marker in recurring if marker.drops]
        promise = np.array([marker.mean[1] * np.log(len(marker.places)) for marker in self.markers])
        in_turn = dict.fromkeys(np.argsort(-promise, axis=0, kind="stable").ravel().tolist())
        self.try_out([self.markers[number] for number in in_turn], MOST_TRIES, self.budget, progress)
        return self.markers

    def try_out(self, markers: Iterable[Marker], tries: int, limit: float, progress: Progress = silent) -> None:
        """Bring the first markers up to so many tries, until `limit` characters have been read in all."""
        planned: dict[Place, Marker] = {}
        spent = self.spent
        for marker in markers:
            for row, word in marker.places[len(marker.drops) : tries]:
                planned[row, word] = marker
                spent += len(self.excerpts[row][0].document.text)
            if spent >= limit:
                break
        in_order = sorted(planned)
        after = dict(zip(in_order, self._score(in_order, progress), strict=True))
        for place, marker in planned.items():
            was, now = self.log_odds[place[0]], after[place]
            marker.drops.append(np.stack([sigmoid(was) - sigmoid(now), was - now]))

    def _score(self, deletions: Sequence[tuple[int, Piece | None]], progress: Progress) -> np.ndarray:
        found = [np.zeros((0, len(self.model.scheme.labels)))]

        def variant(row: int, word: Piece | None) -> tuple[Example, int]:
            part, offset = self.excerpts[row]
            return without(part, [(word[0] - offset, word[1] - offset)] if word else []), len(part.document.text)

        for batch in by_size(starmap(variant, deletions), itemgetter(1), CHARACTERS_AT_ONCE):
            found.append(scorer_of(self.model)([example for example, _ in batch]))
            self.spent += sum(size for _, size in batch)
            progress(min(1, self.spent / self.budget))
        return np.vstack(found)

    def find_combinations(self, progress: Progress = silent) -> list[Combination]:
        """After `find_markers`: the best pair and triple of the units where a predicted label rests most on markers."""
        labels = range(len(self.model.scheme.labels))
        usual = {marker.lemma: marker.weight for marker in self.markers}
        measured: dict[int, dict[Piece, np.ndarray]] = defaultdict(dict)
        for marker in self.markers:
            for (row, word), drops in zip(marker.places, marker.drops, strict=False):
                measured[row][word] = drops
        predicted = self.model.decide(sigmoid(self.log_odds))
        chosen = []
        for label in labels:
            rests = {
                row: sum(sorted(drops[0, label] for drops in words.values())[-3:])
                for row, words in measured.items()
                if predicted[row, label]
            }
            rows = sorted(rests, key=rests.__getitem__, reverse=True)[: max(3, COMBINED_UNITS // max(3, len(labels)))]
            chosen += [(label, row) for row in rows]
        found: dict[tuple[int, frozenset[str]], Combination] = {}
        for number, (label, row) in enumerate(chosen):
            progress(number / len(chosen))
            (part, offset), lemmas = self.excerpts[row], self.lemmas[row]
            expected = {word: usual[lemma] for word, lemma in lemmas.items() if lemma in usual} | measured[row]
            promise = {word: expected[word][1, label] if word in expected else 0 for word in lemmas}
            words = sorted(sorted(promise, key=promise.__getitem__, reverse=True)[:COMBINED_WORDS])
            ablation = Ablation(self.model, part, whole=True)
            ablation.words = [(start - offset, end - offset) for start, end in words]
            explanation = Explanation(ablation, label)
            for struck in best_combinations(explanation.search(range(len(words))), 1):
                named = [lemmas[words[n]] for n in struck]
                combination = found.setdefault((label, frozenset(named)), Combination(label, named))
                combination.rows.append(row)
                combination.words.append([words[n] for n in struck])
                combination.drops.append(list(explanation.drop(struck).values()))
        return list(found.values())


def strongest_markers(markers: Sequence[Marker], count: int) -> list[Marker]:
    """Those that are among the first so many for some label on some scale."""
    weights = np.array([marker.weight.ravel() for marker in markers])
    best = (np.argsort(-column, kind="stable")[: min(count, (column > 0).sum())] for column in weights.T)
    return [markers[number] for number in sorted(set(chain(*best)))]


def sentences_of(example: Example) -> list[Sentence]:
    parse, start, end = example.document.parse, example.pieces[0][0], example.pieces[-1][1]
    first = bisect_left(parse, start + 1, key=lambda sentence: sentence.end)
    return parse[first : bisect_left(parse, end, key=lambda sentence: sentence.start)]


def _beginning(example: Example) -> Example:
    text = example.document.text
    if len(text) <= LONGEST:
        return example
    text = text[:LONGEST].rsplit(" ", 1)[0]
    return Example(Document(text, [((0, len(text)),)]), 0)
