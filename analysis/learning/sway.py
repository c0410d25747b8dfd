"""How often suggestions are accepted, and whether people answer otherwise when they are hidden."""

from math import hypot
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef

from analysis.learning.review import REVIEW
from analysis.learning.shares import Rate, rates
from annotator.models import Answer, Project

FEWEST = 20  # answers on each side of the comparison


class Trial(NamedTuple):
    """A unit's first answer beside the model's opinion at the time."""

    answer: int
    group: int
    hidden: bool
    some_label: bool  # was suggested
    agreed: bool


def trials(project: Project) -> list[Trial]:
    """Later answers met a model that had learnt the first. A person's own corrections count, reviews do not."""
    answers = Answer.objects.filter(project=project, source=Answer.Source.HERE, adjudicated=False)
    later = Exists(Answer.objects.filter(unit=OuterRef("unit"), pk__lt=OuterRef("pk")))
    fields = ["pk", "unit", "user", "unit__group", "state", "labels", "suggestion", "withheld", "later"]
    rows = list(answers.exclude(reason=REVIEW).annotate(later=later).order_by("pk").values_list(*fields, named=True))
    final = {(row.unit, row.user): row for row in rows}
    found = []
    for row in rows:
        opinion, last = row.suggestion or row.withheld, final[row.unit, row.user]
        if opinion and not row.later and last.state == Answer.State.LABELLED:
            suggested = project.coded(opinion["labels"])
            agreed = suggested == project.coded(last.labels)
            found.append(Trial(row.pk, row.unit__group, not row.suggestion, bool(suggested), agreed))
    return found


def agreement(some: list[Trial]) -> Rate | None:
    if not some:
        return None
    return rates(np.array([[float(trial.agreed)] for trial in some]), np.array([trial.group for trial in some]))[0]


def sway(project: Project) -> dict[str, Any]:
    """The two sides are compared over the same stretch of time, for the model improves as people label."""
    every = trials(project)
    shown, hidden = ([trial for trial in every if trial.hidden == side] for side in (False, True))
    meanwhile = [trial for trial in shown if hidden and hidden[0].answer < trial.answer < hidden[-1].answer]
    one, other = agreement(meanwhile), agreement(hidden)
    return {
        "accepted": agreement(shown),
        "accepted_labels": agreement([trial for trial in shown if trial.some_label]),
        "shown": one,
        "hidden": other,
        "difference": difference(one, other) if one and other and min(one["n"], other["n"]) >= FEWEST else None,
    }


def difference(one: Rate, other: Rate) -> dict[str, Any]:
    """Newcombe's interval, made from the two shares' own."""
    (p, (p_low, p_high)), (q, (q_low, q_high)) = ((rate["share"], rate["interval"]) for rate in (one, other))
    low, high = p - q - hypot(p - p_low, q_high - q), p - q + hypot(p_high - p, q - q_low)
    return {
        "value": p - q,
        "interval": [low, high],
        "verdict": "more" if low > 0 else "less" if high < 0 else "unclear",
    }
