"""What surrounds a sentence: its cues, its section, its place in the article and its neighbours' matches."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from mlcore.actions.matching import TemplateSet, match_all
from mlcore.corpus import Document, Example

NEAR, FAR = 0.5, 0.88  # how much of a neighbour's weight is left one sentence further away
REACH = 30  # sentences
SECTION = 40  # sentences over which a heading fades, as the next one may have gone unnoticed
ARTICLE = 40  # sentences; in a shorter text, place and context say less
PLACES = {"opening": (0, 0.08), "early": (0.1, 0.15), "middle": (0.55, 0.25), "closing": (1, 0.06)}  # centre, width


@cache
def cues() -> TemplateSet:
    return TemplateSet(Path(__file__).with_name("cues.txt").read_text(encoding="utf-8"), slot="cues")


def context_names() -> list[str]:
    """The columns of `context_features`."""
    names = {label: [t.name for t in cues().templates if t.label == label] for label in ("cue", "section")}
    around = [f"{name} around" for name in names["cue"]]
    return [*names["cue"], *around, *(f"section {name}" for name in names["section"]), *PLACES, "closing run"]


def context_features(examples: Sequence[Example]) -> np.ndarray:
    """Units × `context_names()`, from 0 to 1. They depend on no labels and on no project's templates."""
    match_all([example.document for example in examples], [cues()])
    documents = dict.fromkeys(example.document for example in examples)
    return by_unit(examples, {document: sentence_context(document) for document in documents}, len(context_names()))


def by_unit(examples: Sequence[Example], rows: dict[Document, np.ndarray], width: int) -> np.ndarray:
    """From rows for sentences to rows for units: the largest values over a unit's sentences."""
    matrix = np.zeros((len(examples), width), dtype=np.float32)
    for row, example in zip(matrix, examples, strict=True):
        first, last = cues().found(example.document).span_of(example.pieces)
        row[:] = rows[example.document][first:last].max(axis=0, initial=0)
    return matrix


def sentence_context(document: Document) -> np.ndarray:
    """Sentences × `context_names()`."""
    matched = cues().by_sentence(document)
    is_section = np.array([template.label == "section" for template in cues().templates])
    own, headings, count = matched[:, ~is_section], matched[:, is_section], len(matched)
    last_heading = np.maximum.accumulate(np.where(headings.any(axis=1), np.arange(count), 0))
    sections = headings[last_heading] * np.exp((last_heading - np.arange(count)) / SECTION)[:, None]
    place = np.linspace(0, 1, count)[:, None]
    centres, widths = np.array(list(PLACES.values())).T
    places = np.exp(-(((place - centres) / widths) ** 2)) * min(1, count / ARTICLE)
    closing_run = np.exp((np.arange(count) + 1 - count) / 5)[:, None] * min(1, count / ARTICLE)
    around = (preceding(own, FAR) + following(own, FAR)) / 2
    return np.hstack([own, around, sections, places, closing_run], dtype=np.float32)


def preceding(values: np.ndarray, decay: float) -> np.ndarray:
    """For each row, a mean of the rows before it in which the nearest weigh most."""
    mean = np.zeros(values.shape, dtype=np.float32)
    for distance in range(1, min(REACH, len(values))):
        mean[distance:] += np.float32((1 - decay) * decay ** (distance - 1)) * values[:-distance]
    return mean


def following(values: np.ndarray, decay: float) -> np.ndarray:
    return preceding(values[::-1], decay)[::-1]
