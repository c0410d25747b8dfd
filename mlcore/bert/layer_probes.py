"""Logistic-regression probes: how well a label can be read off one layer's vectors."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from mlcore.evaluation.splits import folds
from mlcore.evaluation.thresholds import always_labelled
from mlcore.model import decide

FOLDS = 5
STRENGTH = 0.01  # scikit-learn's C. It is not tuned, so that no layer gets more chances than another
MOST_STEPS = 200
CURVATURE = 0.1  # a typical p(1 - p). It scales the steps and does not change the solution


def probe_folds(groups: np.ndarray) -> np.ndarray:
    """By group; by text where all the texts are of one group."""
    return folds(groups if len(np.unique(groups)) > 1 else np.arange(len(groups)), FOLDS)


def probe(vectors: np.ndarray, targets: np.ndarray, fold_of: np.ndarray) -> np.ndarray:
    """Probabilities, texts × labels, each from a regression that did not see the text's fold.

    Vectors are standardised, and a label's two sides weigh the same. A label that has only one side in the other
    folds is predicted as that side.
    """
    scores = np.zeros(targets.shape)
    for fold in np.unique(fold_of):
        held = fold_of == fold
        known, answers = vectors[~held].astype(float), targets[~held]
        yes, no = answers == 1, answers == 0
        varied = yes.any(axis=0) & no.any(axis=0)
        part = np.tile(yes.any(axis=0).astype(float), (held.sum(), 1))
        if varied.any():
            centre, spread = known.mean(axis=0), known.std(axis=0)
            spread[spread < 1e-8] = 1
            weights, intercepts = _regressions((known - centre) / spread, yes[:, varied], no[:, varied])
            part[:, varied] = expit((vectors[held] - centre) / spread @ weights + intercepts)
        scores[held] = part
    return scores


def verdicts(scores: np.ndarray, targets: np.ndarray, multi: bool) -> np.ndarray:
    """Labels above one half; where every text has exactly one of several labels, the likeliest."""
    exclusive = always_labelled(targets, multi) and targets.shape[1] > 1
    return decide(scores, np.full(targets.shape[1], 0 if exclusive else 0.5), multi)


def _regressions(standard: np.ndarray, yes: np.ndarray, no: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights (width × labels) and intercepts. All labels are solved at once, along the principal axes."""
    balance = (yes / yes.sum(axis=0) + no / no.sum(axis=0)) * (yes | no).sum(axis=0) / 2
    axes, variances = _principal_axes(standard)
    scale = 1 / np.sqrt(CURVATURE * variances + 1 / STRENGTH)
    level = 1 / np.sqrt(CURVATURE * len(standard))
    features = np.column_stack([standard @ (axes * scale), np.full(len(standard), level)]).astype(np.float32)
    penalty = np.append(scale**2 / STRENGTH, 0)[:, None]

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(len(penalty), -1)
        log_odds = (features @ weights.astype(np.float32)).astype(float)
        loss = (balance * np.logaddexp(0, np.where(yes, -log_odds, log_odds))).sum() + (penalty * weights**2).sum() / 2
        errors = (balance * (expit(log_odds) - yes)).astype(np.float32)
        return loss, (features.T @ errors + penalty * weights).ravel()

    start, options = np.zeros(len(penalty) * yes.shape[1]), {"maxiter": MOST_STEPS, "ftol": 1e-6}
    solved = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x.reshape(len(penalty), -1)
    return (axes * scale) @ solved[:-1], level * solved[-1]


def _principal_axes(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the sum of squares along each. They come from the smaller of the two Gram matrices."""
    wide = len(standard) < standard.shape[1]
    variances, axes = np.linalg.eigh(standard @ standard.T if wide else standard.T @ standard)
    variances, axes = variances[variances > 1e-6], axes[:, variances > 1e-6]
    return (standard.T @ axes / np.sqrt(variances) if wide else axes), variances
