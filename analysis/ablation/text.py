"""One text's ablation in the interactive worker, a turn at a time."""

import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from analysis.ablation.drawing import labels_by_id
from annotator.jobs.running import Run
from annotator.models import ModelVersion
from annotator.snapshots import corpus_of
from annotator.versions import loaded
from mlcore.bert.ablation import Explanation, label_column
from mlcore.bert.deletion import Ablation
from mlcore.corpus import Document, Example, examples_of
from mlcore.model import silent
from mlcore.problem import Problem
from mlcore.records import documents_from

TURN_SECONDS = 0.7  # then others get the worker, and the caller asks again
KEPT_TEXTS = 4


class TurnOver(Exception):
    pass


@lru_cache(maxsize=KEPT_TEXTS)
def _typed(folder: Path, text: str) -> tuple[Document, np.ndarray | None]:
    """With its units' scores, if there are several to choose from."""
    model = loaded(folder)
    [document] = documents_from([{"text": text}], model.scheme.unit)
    if not document.units:
        raise Problem("There is no text. Type or paste one.")
    return document, model.score(examples_of([document])) if len(document.units) > 1 else None


@lru_cache(maxsize=KEPT_TEXTS)
def _ablation(folder: Path, example: Example) -> Ablation:
    return Ablation(loaded(folder), example)


@lru_cache(maxsize=KEPT_TEXTS)
def _in_full(folder: Path, example: Example) -> list[float]:
    return loaded(folder).score([example])[0].tolist()


def ablate(
    run: Run,
    version: int,
    text: str,
    unit: int | None,
    clause: int | None,
    label: str | None,
    struck: list[int] | None,
) -> dict[str, Any]:
    """Of a stored unit, or else of a clause of the text: by default, the one where the label is likeliest."""
    found = ModelVersion.objects.get(project=run.project, pk=version)
    folder = found.folder
    codes = [one.code for one in labels_by_id(run.project, found.label_ids)]  # they may have been renamed since
    column = codes.index(label) if label and label in codes else label_column(loaded(folder), label)
    if unit is not None:
        with corpus_of(run.project) as corpus:
            if not (example := corpus.examples([unit]).get(unit)):
                raise Problem("This unit has been split or merged. Reload the page.")
            return _answer(folder, example, column, struck)
    document, scores = _typed(folder, text)
    if clause is None:
        clause = 0 if scores is None else int((scores.max(axis=1) if column is None else scores[:, column]).argmax())
    if clause >= len(document.units):
        raise Problem("The text has no clause {n}. They are numbered from 0.", n=clause)
    return _answer(folder, Example(document, clause), column, struck) | {"clause": clause, "clauses": document.units}


def _answer(folder: Path, example: Example, column: int | None, struck: list[int] | None) -> dict[str, Any]:
    ablation = _ablation(folder, example)
    ablation.progress = silent
    explanation = Explanation(ablation, column)
    answer: dict[str, Any] = explanation.heading()
    answer |= {"column": explanation.label, "predicted": explanation.predicted(())}
    if struck is not None:
        if any(word >= len(ablation.words) for word in struck):
            raise Problem("The unit has {n} words, numbered from 0.", n=len(ablation.words))
        deleted = tuple(sorted(set(struck)))
        return answer | explanation.drop(deleted) | {"predicted": explanation.predicted(deleted)}
    if "excerpt" in answer:
        answer["excerpt"]["probability_in_full"] = round(_in_full(folder, example)[explanation.label], 4)
    return answer | {"text": ablation.text, "offset": ablation.offset, "pieces": example.pieces} | _turn(explanation)


def _turn(explanation: Explanation) -> dict[str, Any]:
    """While `pending`, the rest is still to come."""
    deadline = time.monotonic() + TURN_SECONDS

    def watch(done: float, /, **details: Any) -> None:
        if time.monotonic() > deadline:
            raise TurnOver

    explanation.ablation.progress = watch
    found: dict[str, Any] = {"words": [], "stretches": [], "combinations": [], "pairs": [], "pending": True}
    with suppress(TurnOver):
        for struck in explanation.stretches():
            entry = explanation.stretch_entry(struck)
            found["words" if len(struck) == 1 else "stretches"].append(entry | {"number": struck[0]})
        for name, deletions in (("combinations", explanation.combinations()), ("pairs", explanation.grid())):
            found[name] = [explanation.combination_entry(struck) | {"numbers": struck} for struck in deletions]
        found["pending"] = False
    return found | {"deletions": len(explanation.ablation.known) - 1}
