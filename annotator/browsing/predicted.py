"""What the project's model predicts for many units at once, and how sure it is."""

import numpy as np
from django.db.models import Exists, OuterRef, Q

from annotator.batches import batches
from annotator.browsing.columns import column
from annotator.models import Answer, Member, Unit
from annotator.models.corpus import BLIND, unaided
from annotator.suggestions import pool_scores


def predictions(
    member: Member, units: np.ndarray, documents: np.ndarray, code: str = ""
) -> tuple[np.ndarray, np.ndarray]:
    """For each unit, whether the label is predicted (with no code, whether nothing is), and the confidence in it.

    With no code, the confidence is that of the whole prediction: the highest probability among the predicted labels,
    or what the likeliest label leaves of 1 if none is predicted. It is NaN where no suggestion may be shown.
    """
    project = member.project
    chosen, confidence = np.zeros(len(units), bool), np.full(len(units), np.nan)
    pool = pool_scores(project.version)
    if pool is None or project.version is None:
        return chosen, confidence
    codes = [project.codes.get(pk) for pk in project.version.label_ids]
    columns = [number for number, own in enumerate(codes) if own and code in ("", own)]
    shown = np.isin(units, pool.unit_ids)
    # A unit may have become blind since it was scored.
    for batch in batches(np.unique(documents[shown]).tolist()):
        shown &= ~np.isin(units, column(Unit.objects.filter(_withheld(member), document__in=batch)))
    rows = np.searchsorted(pool.unit_ids, units[shown])
    scores, marked = pool.scores[rows][:, columns], pool.predicted[rows][:, columns].astype(bool)
    some, highest = marked.any(axis=1), scores.max(axis=1, initial=0)
    chosen[shown] = some if code else ~some
    confidence[shown] = highest if code else np.where(some, (scores * marked).max(axis=1, initial=0), 1 - highest)
    return chosen, confidence.round(4)


def _withheld(member: Member) -> Q:
    """From an annotator also what only others have labelled: the model has learnt it, and would echo them."""
    withheld = BLIND | unaided(member.project)
    if member.researches:
        return withheld
    own = Answer.objects.filter(user=member.user, adjudicated=False)
    replaced = Exists(own.filter(unit=OuterRef("unit"), pk__gt=OuterRef("pk")))
    labelled_it = Exists(own.filter(~replaced, unit=OuterRef("pk"), state=Answer.State.LABELLED))
    return withheld | Q(~labelled_it, state=Unit.State.LABELLED)
