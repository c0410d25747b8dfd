"""The classic strategies, through modAL. A higher measure means a better pick.

modAL's measures mislead on several labels at once: they take a unit that surely has none for the least certain.
So each label is a yes or no of its own, at even odds on its threshold.
"""

from types import SimpleNamespace

import numpy as np
from modAL.batch import ranked_batch
from modAL.disagreement import KL_max_disagreement
from modAL.uncertainty import classifier_entropy, classifier_margin, classifier_uncertainty
from scipy import sparse

from mlcore.active.logistic import base_rate, solve
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.model import Model

GIVEN = SimpleNamespace(predict_proba=lambda probabilities: probabilities)  # modAL's view of scores already computed
MEMBERS = 5  # of a committee
MEMBER_VARIANCE = 0.3


def rivals(model: Model) -> bool:
    """Whether the model gives every unit exactly one of several labels."""
    return bool(not model.scheme.multi and len(model.thresholds) > 1 and (model.thresholds <= 0).any())


def leads(model: Model, scores: np.ndarray) -> np.ndarray:
    """Units × labels: the log-odds by which a label passes its threshold or, if a unit needs one, its best rival."""
    if not rivals(model):
        return logit(scores) - logit(model.thresholds)
    passes = scores - model.thresholds
    second, best = np.split(np.sort(passes, axis=1)[:, -2:], 2, axis=1)
    return logit((1 + passes - np.where(passes == best, second, best)) / 2)


def uncertainty(lead: np.ndarray) -> np.ndarray:
    """Units × labels, from 0 to 0.5."""
    return classifier_uncertainty(GIVEN, _yes_or_no(lead.ravel())).reshape(lead.shape)


def margin(lead: np.ndarray) -> np.ndarray:
    """A unit's closest call over all the labels, negated."""
    return -classifier_margin(GIVEN, _yes_or_no(lead.ravel())).reshape(lead.shape).min(axis=1)


def entropy(scores: np.ndarray, lead: np.ndarray, multi: bool) -> np.ndarray:
    """Of a unit's whole answer: summed over independent labels, or over rival ones and "none"."""
    if multi:
        return classifier_entropy(GIVEN, _yes_or_no(lead.ravel())).reshape(lead.shape).sum(axis=1)
    return classifier_entropy(GIVEN, np.column_stack([scores, (1 - scores.sum(axis=1)).clip(0)]))


def unlike(candidates: np.ndarray, known: np.ndarray, doubts: np.ndarray, count: int) -> np.ndarray:
    """Ranked batch (Cardoso et al., 2017): doubtful candidates that are unlike the known units and one another."""
    learner = SimpleNamespace(on_transformed=False, X_training=known if len(known) else candidates[-1:])
    return ranked_batch(learner, candidates, doubts, count, "cosine", 1)[0]


class Committee(list[np.ndarray]):
    """Each member's margins for one label, as modAL sees a committee."""

    def vote_proba(self, rows: np.ndarray) -> np.ndarray:
        return _yes_or_no(np.column_stack(self)[rows])


def disagreement(
    known: sparse.csr_array, targets: np.ndarray, candidates: sparse.csr_array, random: np.random.Generator
) -> np.ndarray:
    """Candidates × labels: how far regressions trained on bootstrap samples of the answers stray from their mean."""
    given = np.repeat(targets == 1, MEMBERS, axis=1).astype(np.float32)
    drawn = np.tile(random.poisson(1, (len(targets), MEMBERS)), targets.shape[1])
    counts = (drawn * np.repeat(~np.isnan(targets), MEMBERS, axis=1)).astype(np.float32)
    base = logit(base_rate(given, counts))
    weights, intercepts = solve(known, given, counts, np.full(1, MEMBER_VARIANCE, np.float32), base)
    margins = (candidates @ weights + intercepts + base).clip(-20, 20)
    rows = np.arange(len(margins))
    return np.column_stack([KL_max_disagreement(Committee(m), rows) for m in np.split(margins.T, targets.shape[1])])


def _yes_or_no(odds: np.ndarray) -> np.ndarray:
    yes = sigmoid(odds)
    return np.stack([1 - yes, yes], axis=-1)
