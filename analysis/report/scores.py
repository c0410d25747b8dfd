"""A version's scores as a paper gives them: each with its interval and a baseline."""

from typing import Any

import numpy as np
from django.utils.translation import gettext_lazy as _

from analysis.versions import columns, scores_of
from annotator import scoring
from annotator.models import ModelVersion, Project
from mlcore.evaluation.agreement import Bootstrap, estimate, share
from mlcore.evaluation.metrics import outcomes, summary

OVERALL = {
    "macro_f1": _("Macro-F1"),
    "micro_f1": _("micro-F1"),
    "accuracy": _("units wholly right"),
    "mean_average_precision": _("mean average precision"),
}


def tables(project: Project, version: ModelVersion, about: dict[str, Any]) -> dict[str, Any]:
    """`about` is the version's model.json. A pruned version has only the intervals and the baseline that it stored."""
    scores, labels = scores_of(version), columns(project, version)
    codes = about.get("scheme", {}).get("labels") or [label.code for label in labels]
    intervals = {"macro_f1": scores["macro_f1_interval"]}
    baselines, always = [scores["baseline"]], {}
    if evaluation := scoring.evaluation(version):
        given = evaluation.targets == 1
        answers, times = np.unique(given, axis=0, return_counts=True)
        every, commonest = (guessing(evaluation, x, codes) for x in (given.any(axis=0), answers[times.argmax()]))
        baselines += [every, commonest] if project.multi else [commonest]
        always = every["labels"]
        intervals |= pooled_intervals(evaluation)
    overall = [
        (
            title,
            {"value": scores[measure], "interval": intervals.get(measure)},
            max((x[measure] for x in baselines if x.get(measure) is not None), default=None),
        )
        for measure, title in OVERALL.items()
    ]
    by_code = dict(zip(codes, labels, strict=True))
    thresholds = dict(zip(codes, about.get("thresholds", ()), strict=False))
    rows = [
        {
            "code": code,
            "label": by_code.get(code),
            "support": rates["support"],
            "rates": [{"value": rates[x], "interval": rates[f"{x}_interval"]} for x in ("precision", "recall", "f1")],
            "baseline": always.get(code, {}).get("f1"),
            "threshold": thresholds.get(code),
        }
        for code in dict.fromkeys([*codes, *scores["labels"]])
        if (rates := scores["labels"].get(code))
    ]
    return {"scores": scores, "overall": overall, "rows": rows}


def guessing(evaluation: scoring.Evaluation, answer: np.ndarray, codes: list[str]) -> dict[str, Any]:
    """The scores of giving every unit this answer."""
    guesses = np.broadcast_to(answer, evaluation.targets.shape)
    return summary(evaluation.targets, guesses, guesses.astype(float), evaluation.groups, codes, multi=True)


def pooled_intervals(evaluation: scoring.Evaluation) -> dict[str, list[float] | None]:
    bootstrap, units = Bootstrap(evaluation.groups), np.arange(len(evaluation.groups))
    hits, false_alarms, misses = outcomes(evaluation.targets, evaluation.predicted).sum(axis=2)
    answered, mistakes = ~np.isnan(evaluation.targets).all(axis=1), false_alarms + misses
    ratios = {"micro_f1": (2 * hits, 2 * hits + mistakes), "accuracy": (answered & (mistakes == 0), answered)}
    return {
        measure: estimate(share(bootstrap.total(units, part), bootstrap.total(units, whole)))["interval"]
        for measure, (part, whole) in ratios.items()
    }
