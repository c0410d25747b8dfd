"""The head's starting point: a logistic regression on the untuned encoder."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from mlcore.bert.classifier import Classifier, Weights

PENALTIES = (10_000.0, 3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0)  # on the squared weights, against the summed loss
UNVALIDATED = 1000.0
STEPS = 40


def losses(log_odds: Tensor, targets: Tensor) -> Tensor:
    """Each row's cross-entropy, averaged over the labels; an unknown one adds nothing."""
    each = functional.binary_cross_entropy_with_logits(log_odds, targets.nan_to_num(), reduction="none")
    return (each * ~targets.isnan()).mean(1)


def fit_head(
    classifier: Classifier, features: Tensor, targets: Tensor, held: Tensor, tick: Callable[[], None]
) -> Weights:
    """Learns from the rows that are not `held`; those choose the penalty."""
    known, answers = features[~held], targets[~held]
    spread = known.std(0, correction=0)
    rates = (answers.nansum(0) + 0.5) / ((~answers.isnan()).sum(0) + 1)
    head = {
        "centre": known.mean(0),
        "scale": 1 / (spread + 0.1 * spread.mean()).clamp(min=1e-2),
        "weight": torch.zeros_like(classifier.head["weight"], requires_grad=True),
        "bias": (rates.log() if classifier.exclusive else rates.logit()).requires_grad_(),
    }
    standard = (known - head["centre"]) * head["scale"]
    probe = replace(classifier, head=head)
    best, least = head, torch.inf
    for penalty in PENALTIES if held.any() else (UNVALIDATED,):  # each starts from the one before
        _descend(probe, standard, answers, penalty, tick)
        with torch.no_grad():
            loss = float(losses(probe.log_odds(features[held]), targets[held]).sum())
        if loss >= least:
            break
        best, least = {name: weight.detach().clone() for name, weight in head.items()}, loss
    return best


def _descend(probe: Classifier, standard: Tensor, targets: Tensor, penalty: float, tick: Callable[[], None]) -> None:
    weight, bias = probe.head["weight"], probe.head["bias"]
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=STEPS, history_size=10, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        tick()
        optimiser.zero_grad()
        loss = losses(probe.from_standard(standard), targets).sum() * targets.shape[1]
        loss = (loss + penalty / 2 * weight.square().sum()) / len(targets)
        loss.backward()
        return loss

    optimiser.step(objective)
