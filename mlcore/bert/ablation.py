"""Which words, pairs and triples a model's probability rests on. docs/methods.md gives the rules."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from mlcore.bert.deletion import Ablation, Struck
from mlcore.corpus import examples_of
from mlcore.evaluation.calibration import sigmoid
from mlcore.model import Model
from mlcore.prediction import in_batches
from mlcore.problem import Problem
from mlcore.records import Record, documents_from

# Limits count deletions and characters, not seconds, so that every machine gives the same numbers.
CHARACTERS = 8_000_000  # read for the words of one unit
FEWEST_DELETIONS = 120  # however long it is
PARTS = 8  # into which a stretch is divided
CANDIDATES = 25  # the words that combinations are made of
FEWEST_CANDIDATES = 6
SWAPS = 4  # rounds; one that finds no better triple ends the work
GRID = 16  # the words in the heatmap of pairs
LISTED = 5  # pairs, and as many triples
SEARCHED_UNITS = 5  # of a text of several


class Explanation:
    """One label of one unit. Its steps may be called again after an interruption, and then go on where they stopped."""

    def __init__(self, ablation: Ablation, label: int | None = None, bounded: bool = True) -> None:
        """Without `label`, it is the likeliest of the predicted labels, or else the likeliest of all."""
        self.ablation = ablation
        scores = sigmoid(ablation.log_odds([()]))
        self.label = int((scores + ablation.model.decide(scores)).argmax()) if label is None else label
        self.base = float(ablation.known[()][self.label])
        affordable = max(FEWEST_DELETIONS, CHARACTERS // max(1, len(ablation.text)))
        self.allowed = affordable if bounded else max(affordable, len(ablation.words))
        self.width = int(np.clip(self.allowed // 40, FEWEST_CANDIDATES, CANDIDATES))

    def falls(self, deletions: Iterable[Struck]) -> dict[Struck, float]:
        """In log-odds, which order deletions as probabilities do, and go on where those saturate."""
        listed = list(deletions)
        return dict(zip(listed, (self.base - self.ablation.log_odds(listed)[:, self.label]).tolist(), strict=True))

    def stretches(self) -> dict[Struck, float]:
        """Every word by itself. A long text is divided again and again, where deletion matters most."""
        everything = tuple(range(len(self.ablation.words)))
        if len(everything) <= self.allowed:
            return self.falls((word,) for word in everything)
        found = self.falls(_parts(everything, self.allowed // 4))
        for _ in range((self.allowed - len(found)) // PARTS):
            chosen = max((struck for struck in found if len(struck) > 1), key=lambda struck: abs(found[struck]))
            del found[chosen]
            found |= self.falls(_parts(chosen, PARTS))
        return dict(sorted(found.items()))

    def strongest(self, count: int) -> list[int]:
        """In the order of the text."""
        singles: dict[Struck, float] = {struck: fall for struck, fall in self.stretches().items() if len(struck) == 1}
        return sorted(word for (word,) in _best(singles, count))

    def search(self, words: Sequence[int]) -> dict[Struck, float]:
        """All pairs, the triples that they promise most for, and then the best triple with each word swapped."""
        singles, pairs = (self.falls(combinations(words, size)) for size in (1, 2))
        promised: dict[Struck, float] = {
            triple: sum(pairs[pair] for pair in combinations(triple, 2)) - sum(singles[word,] for word in triple)
            for triple in combinations(words, 3)
        }
        triples = self.falls(_best(promised, 2 * len(words)))
        for _ in range(SWAPS):
            kept = [pair for best in _best(triples, 1) for pair in combinations(best, 2)]
            triples |= self.falls(tuple(sorted((*pair, word))) for pair in kept for word in words if word not in pair)
        return pairs | triples

    def grid(self) -> dict[Struck, float]:
        return self.falls(combinations(self.strongest(min(GRID, self.width)), 2))

    def combinations(self) -> list[Struck]:
        return best_combinations(self.search(self.strongest(self.width)), LISTED)

    def drop(self, struck: Struck) -> dict[str, float]:
        after = self.ablation.log_odds([struck])[0, self.label]
        fall = sigmoid(np.array(self.base)) - sigmoid(after)
        return {"drop": _rounded(fall), "log_odds_drop": _rounded(self.base - after)}

    def predicted(self, struck: Struck) -> bool:
        return bool(self.ablation.model.decide(sigmoid(self.ablation.log_odds([struck])))[0, self.label])

    def stretch_entry(self, struck: Struck) -> dict[str, Any]:
        start, end = self.ablation.words[struck[0]][0], self.ablation.words[struck[-1]][1]
        named = {"text": self.ablation.written(struck[0])} if len(struck) == 1 else {}
        return {"start": start, "end": end} | named | self.drop(struck)

    def combination_entry(self, struck: Struck) -> dict[str, Any]:
        words = [dict(zip(("start", "end"), self.ablation.words[word], strict=True)) for word in struck]
        return {"words": words, "text": ", ".join(map(self.ablation.written, struck))} | self.drop(struck)

    def heading(self) -> dict[str, Any]:
        """`excerpt` says which part of the document was read, unless it was all of it."""
        ablation = self.ablation
        heading: dict[str, Any] = {"label": ablation.model.scheme.labels[self.label]}
        heading |= {"probability": _rounded(sigmoid(np.array(self.base))), "log_odds": _rounded(self.base)}
        if len(ablation.text) < len(ablation.original.document.text):
            heading["excerpt"] = {"start": ablation.offset, "end": ablation.offset + len(ablation.text)}
        return heading


def best_combinations(falls: dict[Struck, float], count: int) -> list[Struck]:
    """So many pairs and so many triples, of those that lower the probability; the largest fall first."""
    by_size = ({struck: fall for struck, fall in falls.items() if len(struck) == size and fall > 0} for size in (2, 3))
    return sorted((struck for found in by_size for struck in _best(found, count)), key=lambda struck: -falls[struck])


def label_column(model: Model, code: str | None) -> int | None:
    if code is not None and code not in model.scheme.labels:
        known = ", ".join(model.scheme.labels)
        raise Problem("The model has no label “{code}”. Its labels are: {known}.", code=code, known=known)
    return None if code is None else model.scheme.labels.index(code)


def explain(model: Model, records: Iterable[Record], code: str | None = None, bounded: bool = True) -> Iterator[Record]:
    """A word's drop is that of its own unit. Given clauses are kept."""
    label = label_column(model, code)
    for batch in in_batches(records):
        for record, document in zip(batch, documents_from(batch, model.scheme.unit), strict=True):
            found: dict[str, list[Record]] = {"words": [], "stretches": [], "combinations": []}
            headings = []
            searched: list[tuple[Explanation, Record]] = []
            for example in examples_of([document]):
                unit = Explanation(Ablation(model, example, whole=not bounded), label, bounded)
                place = {} if model.scheme.unit == "text" else {"clause": example.position}
                for struck in unit.stretches():
                    found["words" if len(struck) == 1 else "stretches"].append(unit.stretch_entry(struck) | place)
                headings.append({"start": example.pieces[0][0], "end": example.pieces[-1][1]} | unit.heading())
                searched = sorted([*searched, (unit, place)], key=lambda pair: -pair[0].base)
                searched = searched[:SEARCHED_UNITS] if bounded else searched
            for unit, place in searched:
                found["combinations"] += [unit.combination_entry(struck) | place for struck in unit.combinations()]
            found["words"].sort(key=lambda word: word["start"])
            found["combinations"].sort(key=lambda combination: -combination["drop"])
            kept: Record = {key: record[key] for key in ("id", "text", "split", "meta") if key in record}
            if len(headings) == 1:
                kept |= {key: headings[0][key] for key in ("label", "probability", "log_odds")}
            yield kept | ({} if model.scheme.unit == "text" else {"clauses": headings}) | found


def _best(falls: dict[Struck, float], count: int) -> list[Struck]:
    return sorted(falls, key=lambda struck: -falls[struck])[:count]


def _parts(words: Struck, count: int) -> list[Struck]:
    borders = sorted({len(words) * part // count for part in range(count + 1)})
    return [words[start:end] for start, end in pairwise(borders)]


def _rounded(value: Any) -> float:
    return round(float(value), 4) + 0.0  # and no minus zero
