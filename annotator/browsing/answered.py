"""Filters by answers. They are given only what the member may see, so no count can betray the rest."""

from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.blindness import hidden_units, is_hidden
from annotator.browsing.columns import column
from annotator.models import Answer, Member, Unit
from annotator.schemes import ids_meaning, with_any_label

LABELLED, SKIPPED = Unit.State.LABELLED.value, Unit.State.SKIPPED.value
# For each choice, the states that are looked up, and whether the units that are found are the ones to keep.
STATES = {
    "labelled": ([LABELLED], True),
    "none": ([LABELLED], True),
    "skipped": ([SKIPPED], True),
    "unlabelled": ([LABELLED], False),
    "unseen": ([LABELLED, SKIPPED], False),
}
FEW_UNITS = 2000  # are looked up one by one, while more are sifted from all that have answers


class Answered:
    """Of these units, one person's standing answers, or with no name the current labels."""

    def __init__(self, member: Member, annotator: str, units: np.ndarray) -> None:
        self.member, self.units = member, units
        self.person = Q(annotator=annotator) if member.researches else Q(user=member.user)
        self.personal = bool(annotator) or not member.researches

    def in_state(self, state: str) -> np.ndarray:
        states, kept = STATES[state]
        condition = Q(state__in=states)
        if state == "none":
            condition &= ~with_any_label(list(self.member.project.codes))
            condition &= Q() if self.personal else Q(unknown__isnull=True)
        return self.where(condition) == kept

    def by_person(self) -> np.ndarray:
        return self.where(Q(state__in=[LABELLED, SKIPPED]))

    def with_label(self, code: str) -> np.ndarray:
        ids = ids_meaning(self.member.project, code)
        return self.where(Q(state=LABELLED) & with_any_label(ids))

    def disputed(self) -> np.ndarray:
        return self.among(Unit.objects.filter(disputed=True), "pk")

    def where(self, condition: Q) -> np.ndarray:
        if not self.personal:
            return self.among(Unit.objects.filter(condition), "pk")
        answers = Answer.objects.filter(self.person, adjudicated=False)
        later = answers.filter(unit=OuterRef("unit"), pk__gt=OuterRef("pk"))
        return self.among(answers.filter(condition, ~Exists(later)), "unit")

    def among(self, rows: QuerySet[Any], unit: str) -> np.ndarray:
        if len(self.units) <= FEW_UNITS:
            rows = rows.filter(**{f"{unit}__in": self.units.tolist()})
        else:
            rows = rows.filter(project=self.member.project)
        if self.member.researches and rows.model is Unit:
            rows = rows.filter(~is_hidden(self.member))
        elif self.member.researches:
            rows = rows.filter(~Exists(hidden_units(self.member).filter(pk=OuterRef(unit))))
        return np.isin(self.units, column(rows, unit))
