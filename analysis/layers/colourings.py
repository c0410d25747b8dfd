"""The ways to colour a map. Each sorts the texts into classes, which differ in symbol as well as in colour."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from analysis.figures import COLOURS, SYMBOLS, decimal
from analysis.inside.results import SOURCES
from analysis.names import label_names, no_label
from annotator.models import Label
from annotator.scoring import Evaluation

MOST_VALUES = 12
RANGES = 5
GREY, PALE = "var(--muted)", "var(--edge)"

Colouring = dict[str, Any]
Looks = Mapping[Any, tuple[str, str]]  # a class's title and colour, by its key, in the legend's order


def colourings(
    texts: Evaluation, labels: list[Label], column: int | None, sources: list[str], meta: dict[str, list[Any]]
) -> list[Colouring]:
    """By answer, prediction and error (for all labels, or for the one in `column`), then by source and metadata."""
    chosen = slice(None) if column is None else slice(column, column + 1)
    targets, predicted = texts.targets[:, chosen], texts.predicted[:, chosen]
    names = label_names(labels)[chosen]
    looks: dict[Any, tuple[str, str]] = {n: (names[n], label.colour) for n, label in enumerate(labels[chosen])}
    looks["several"] = (_("Several labels"), "var(--ink)")
    looks["none"] = (no_label() if column is None else _("Without this label"), GREY)
    looks[None] = unanswered = (_("No answer"), PALE)

    unknown = np.isnan(targets)
    undecided = unknown.any(axis=1) & ~(targets == 1).any(axis=1)
    answers = [None if skip else key for skip, key in zip(undecided, _label_keys(targets == 1), strict=True)]
    extra, missed = ((targets == 0) & predicted).any(axis=1), ((targets == 1) & ~predicted).any(axis=1)
    errors = [None if skip else key for skip, key in zip(unknown.all(axis=1), extra + 2 * missed, strict=True)]
    outcomes = {
        0: (_("Predicted right"), COLOURS[0]),
        1: (_("A label too many"), COLOURS[1]),
        2: (_("A label missed"), COLOURS[3]),
        3: (_("The wrong label"), "var(--bad)"),
        None: unanswered,
    }
    found = [
        _colouring(_("Answer given"), answers, looks),
        _colouring(_("Model's prediction"), _label_keys(predicted), looks),
        _colouring(_("Model's errors"), errors, outcomes),
    ]
    if len(set(sources)) > 1:
        kinds = {source: (str(SOURCES[source]), COLOURS[n]) for n, source in enumerate(dict.fromkeys(sources))}
        found.append(_colouring(_("Kind of text"), sources, kinds))
    return found + [_by_field(name or _("Document"), values) for name, values in meta.items()]


def _label_keys(given: np.ndarray) -> list[Hashable]:
    counts, firsts = given.sum(axis=1).tolist(), given.argmax(axis=1).tolist()
    return ["several" if n > 1 else first if n else "none" for n, first in zip(counts, firsts, strict=True)]


def _by_field(title: str, values: list[Any]) -> Colouring:
    """Many numbers fall into ranges of about equal size. Of many other values, the commonest are told apart."""
    counts = Counter(value for value in values if value is not None)
    if len(counts) > MOST_VALUES and not any(isinstance(value, str) for value in counts):
        numbers = np.array(list(counts.elements()))
        lows = np.unique(np.quantile(numbers, np.arange(RANGES) / RANGES, method="lower"))
        highs = [numbers[numbers < low].max() for low in [*lows[1:], np.inf]]
        places = 0 if numbers.dtype.kind == "i" else 2
        names: dict[Any, str] = {
            n: f"{decimal(low, places)} – {decimal(highs[n], places)}" for n, low in enumerate(lows)
        }
        keys = [None if value is None else int(lows.searchsorted(value, "right")) - 1 for value in values]
    else:
        names = {value: value for value in sorted(str(value) for value, _count in counts.most_common(MOST_VALUES))}
        keys = [str(value) if value is not None and str(value) in names else None for value in values]  # type: ignore[misc]
    looks = {key: (name, COLOURS[n % len(COLOURS)]) for n, (key, name) in enumerate(names.items())}
    return _colouring(title, keys, looks | {None: (_("Other or none"), PALE)})


def _colouring(title: str, keys: Sequence[Any], looks: Looks) -> Colouring:
    """Empty classes are dropped, and the rest keep their symbols. A "faint" class is drawn under the others."""
    present = set(keys)
    classes = {
        key: {"title": name, "colour": colour, "symbol": SYMBOLS[0 if key is None else n % len(SYMBOLS)]}
        | {"faint": key is None}
        for n, (key, (name, colour)) in enumerate(looks.items())
        if key in present
    }
    number = {key: n for n, key in enumerate(classes)}
    return {"title": title, "classes": list(classes.values()), "of": [number[key] for key in keys]}
