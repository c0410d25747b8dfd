"""Suggestions, from the scores that a worker left beside the model. No model is loaded here."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from annotator.model_files import POOL, arrays_in
from annotator.models import ModelVersion, Project, Unit
from annotator.replacing import replacing

Suggestion = dict[str, Any]


@dataclass
class PoolScores:
    unit_ids: np.ndarray  # ascending
    scores: np.ndarray
    predicted: np.ndarray
    evidence: dict[str, dict[str, list[list[int]]]]  # by unit id, where it was worked out: "words" and "spans"

    def save(self, version: ModelVersion) -> None:
        with replacing(version.folder / POOL) as file:
            np.savez(
                file,
                unit_ids=self.unit_ids,
                scores=self.scores.astype(np.float32),
                predicted=self.predicted,
                evidence=np.frombuffer(orjson.dumps(self.evidence, default=list), dtype=np.uint8),
            )

    def suggestion(self, project: Project, version: ModelVersion, unit: int) -> Suggestion | None:
        row = np.searchsorted(self.unit_ids, unit)
        if row == len(self.unit_ids) or self.unit_ids[row] != unit:
            return None
        ids, evidence = version.label_ids, self.evidence.get(str(unit), {})
        return {
            "labels": project.coded([ids[column] for column in np.flatnonzero(self.predicted[row])]),
            "model": version.pk,
            "scores": coded_scores(project, zip(ids, self.scores[row].tolist(), strict=True)),
            "words": evidence.get("words", []),
            "spans": coded_spans(project, ([s, e, ids[column]] for s, e, column in evidence.get("spans", []))),
        }


def pool_scores(version: ModelVersion | None) -> PoolScores | None:
    if version is None:
        return None
    try:
        return read_pool(path := version.folder / POOL, path.stat().st_mtime_ns)
    except OSError:  # pruned a moment ago, or not scored yet
        return None


@lru_cache(maxsize=8)
def read_pool(path: Path, modified: int) -> PoolScores | None:
    """A damaged file counts as none, so the loop scores the pool again."""
    if (arrays := arrays_in(path, "unit_ids", "scores", "predicted", "evidence")) is None:
        return None
    unit_ids, scores, predicted, evidence = arrays
    return PoolScores(unit_ids, scores, predicted, orjson.loads(evidence.tobytes()))


def suggestions_for(project: Project, units: Iterable[Unit]) -> dict[int, Suggestion | None]:
    """What may be shown: nothing on blind and unaided units."""
    pool = pool_scores(project.version)
    return {unit.pk: None if unit.blind or unit.unaided(project) else opinion(project, pool, unit) for unit in units}


def opinion(project: Project, pool: PoolScores | None, unit: Unit) -> Suggestion | None:
    """An imported prediction stands in where the project's model has none."""
    own = pool.suggestion(project, project.version, unit.pk) if pool and project.version else None
    # Templates that have learnt nothing yet say less than predictions that someone chose to import.
    if unit.imported_suggestion and not (own and project.version and project.version.snapshot["train"]):
        return imported(project, unit.imported_suggestion)
    return own


def imported(project: Project, stored: dict[str, Any]) -> Suggestion:
    scores = coded_scores(project, ((int(label), score) for label, score in stored["scores"].items()))
    return {"labels": project.coded(stored["labels"]), "model": None, "scores": scores, "words": [], "spans": []}


def coded_scores(project: Project, scores: Iterable[tuple[int, float]]) -> dict[str, float]:
    """Of labels that were merged after the model was trained, the greater score stands."""
    coded: dict[str, float] = {}
    for label, score in scores:
        if code := project.codes.get(label):
            coded[code] = max(coded.get(code, 0.0), round(score, 4))
    return coded


def coded_spans(project: Project, spans: Iterable[list[int]]) -> list[dict[str, Any]]:
    return [{"start": s, "end": e, "label": project.codes[label]} for s, e, label in spans if label in project.codes]
