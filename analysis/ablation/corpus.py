"""The stored step "markers": lemmas, combinations, groups of templates and draft templates."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.inside.job import Study
from annotator.snapshots import Snapshot
from mlcore.actions.groups import removals
from mlcore.actions.mining import mine
from mlcore.bert.markers import Survey, strongest_markers
from mlcore.evaluation.metrics import outcomes
from mlcore.model import Progress

MARKERS = 30  # kept for each label
SCORED_UNITS = 5000  # on which groups of templates are removed
LISTED_UNITS = 200  # behind one cell or draft


def compute(study: Study) -> dict[str, Any]:
    def part(start: float, end: float) -> Progress:
        return lambda done, /, **details: study.progress(start + (end - start) * done)

    answers = study.corpus.labelled("train")
    return _words(study, part(0, 0.4), part(0.4, 0.5)) | {
        "training": {"units": len(answers.data), "model_labelled": int(answers.model_labelled.sum())},
        "groups": _groups(study, answers, part(0.5, 0.6)),
        "drafts": _drafts(study, answers, part(0.6, 1)),
    }


def _words(study: Study, of_markers: Progress, of_combinations: Progress) -> dict[str, Any]:
    sample = study.sample
    order = np.random.default_rng(0).permutation(len(sample.data))
    survey = Survey(study.model, [sample.data.examples[row] for row in order])
    markers, units = survey.find_markers(of_markers), sample.unit_ids[order].tolist()
    used = np.sort(order[: len(survey.lemmas)])
    left_out = sample.left_out + len(order) - len(used)
    about = replace(sample, sources=sample.sources[used], model_labelled=sample.model_labelled[used], left_out=left_out)
    return {
        "sample": about.about(),
        "lemmas": len(markers),
        "markers": [
            {
                "lemma": marker.lemma,
                "units": len(marker.places),
                "mean": marker.mean.round(4),
                "weight": marker.weight,
                "examples": [
                    {"unit": units[row], "words": [word], "drops": drops.round(4)}
                    for (row, word), drops in zip(marker.places, marker.drops, strict=False)
                ],
            }
            for marker in strongest_markers(markers, MARKERS)
        ],
        "combinations": [
            {
                "label": found.label,
                "lemmas": found.lemmas,
                "examples": [
                    {"unit": units[row], "words": words, "drops": drops}
                    for row, words, drops in zip(found.rows, found.words, found.drops, strict=True)
                ],
            }
            for found in survey.find_combinations(of_combinations)
        ],
    }


def _groups(study: Study, answers: Snapshot, progress: Progress) -> dict[str, Any] | None:
    """Of the project's templates as they are now. They learn nothing from answers, so all training units serve."""
    project = study.corpus.project
    if not project.template_source:
        return None
    rows = np.sort(np.argsort(answers.data.groups, kind="stable")[:SCORED_UNITS])
    data, units = answers.data.take(rows), answers.unit_ids[rows]
    full, found = removals(project.scheme, project.template_source, data, progress)

    def f1(predicted: np.ndarray) -> np.ndarray:
        hits, false_alarms, misses = outcomes(data.targets, predicted).sum(axis=1)
        return 2 * hits / np.maximum(1, 2 * hits + false_alarms + misses)

    return {
        "label_ids": [label.pk for label in project.labels],
        "units": len(rows),
        "f1": f1(full),
        "rows": [
            {
                "label": removal.label,
                "group": removal.group,
                "templates": removal.templates,
                "loss": f1(full) - f1(removal.predicted),
                "changed": [units[column][:LISTED_UNITS] for column in (removal.predicted != full).T],
            }
            for removal in found
            if (removal.predicted != full).any()
        ],
    }


def _drafts(study: Study, answers: Snapshot, progress: Progress) -> list[dict[str, Any]] | None:
    """None if the scheme has changed since the model was trained."""
    project, units = study.corpus.project, answers.unit_ids
    if study.version.label_ids != [label.pk for label in project.labels] or study.model.scheme != project.scheme:
        return None
    blind = {row for row, unit in enumerate(units.tolist()) if unit in study.corpus.blind}
    return [
        {name: getattr(draft, name) for name in ("label", "pattern", "text", "new", "precision", "recall")}
        | {"hits": len(draft.right), "matches": len(draft.right) + len(draft.wrong)}
        | {"right": units[draft.right[:LISTED_UNITS]], "wrong": units[draft.wrong[:LISTED_UNITS]]}
        for draft in mine(study.model, answers.data, project.template_source, progress, unquoted=blind)
    ]
