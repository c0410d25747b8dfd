"""Predictions on request: for units of the project, and for new texts."""

from typing import Any

import numpy as np

from annotator.jobs.running import Run
from annotator.ranking import explain
from annotator.snapshots import corpus_of
from annotator.suggestions import PoolScores
from annotator.versions import loaded


def suggest(run: Run, units: list[int]) -> dict[int, Any]:
    """Suggestions with their words, also for units that the last scoring did not reach."""
    project, version = run.project, run.project.version
    if version is None:
        return {}
    model = loaded(version.folder)
    with corpus_of(project) as corpus:
        examples = corpus.examples(sorted(units))
        if not examples:
            return {}
        scores = model.score(list(examples.values()))
        pool = PoolScores(np.array(list(examples)), scores, model.decide(scores), {})
        explain(model, pool, examples)
    return {unit: pool.suggestion(project, version, unit) for unit in examples}
