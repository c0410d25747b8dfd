"""A logistic regression on the frozen layers' mean token. It needs few labels, and steadies the tuned layers' vote."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mlcore.bert.classifier import Classifier, Weights
from mlcore.evaluation.splits import folds

PENALTIES = (10_000.0, 3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0)  # on the squared weights, against the summed loss
FOLDS = 3
STEPS = 40


def losses(log_odds: Tensor, targets: Tensor) -> Tensor:
    """Each row's cross-entropy, averaged over the labels; an unknown one adds nothing."""
    each = functional.binary_cross_entropy_with_logits(log_odds, targets.nan_to_num(), reduction="none")
    return (each * ~targets.isnan()).mean(1)


def prior(targets: Tensor, exclusive: bool) -> Tensor:
    """The bias that gives each label its share of the answers."""
    rates = (targets.nansum(0) + 0.5) / ((~targets.isnan()).sum(0) + 1)
    return rates.log() if exclusive else rates.logit()


def fit_probe(
    classifier: Classifier, means: Tensor, targets: Tensor, groups: np.ndarray, tick: Callable[[], None]
) -> tuple[Weights, Tensor]:
    """The head, and each row's log-odds from the folds that chose its penalty."""
    spread = means.std(0, correction=0)
    scaling = {"centre": means.mean(0), "scale": 1 / (spread + 0.1 * spread.mean()).clamp(min=1e-2)}
    standard = (means - scaling["centre"]) * scaling["scale"]
    fold_of = folds(groups if len(set(groups)) >= FOLDS else np.arange(len(groups)), FOLDS)
    cuts = [torch.tensor(fold_of == fold, device=means.device) for fold in range(fold_of.max() + 1)]

    def blank(rows: Tensor) -> Classifier:
        weight, bias = means.new_zeros(targets.shape[1], means.shape[1]), prior(rows, classifier.exclusive)
        return replace(classifier, head={"weight": weight.requires_grad_(), "bias": bias.requires_grad_()})

    probes = [blank(targets[~held]) for held in cuts]
    chosen, least, best = PENALTIES[0], torch.inf, torch.zeros_like(targets)
    for penalty in PENALTIES if len(cuts) > 1 else ():  # each starts from the one before
        log_odds = torch.zeros_like(targets)
        for probe, held in zip(probes, cuts, strict=True):
            _descend(probe, standard[~held], targets[~held], penalty, tick)
            log_odds[held] = probe.from_standard(standard[held]).detach()
        if (loss := float(losses(log_odds, targets).sum())) >= least:
            break
        chosen, least, best = penalty, loss, log_odds
    _descend(probe := blank(targets), standard, targets, chosen, tick)
    return scaling | {name: weight.detach() for name, weight in probe.head.items()}, best


def blended(tuned: Weights, probe: Weights, say: float) -> Weights:
    """One head whose logits are `say` of the tuned head's and the rest the probe's, which fills the middle third."""
    width = len(probe["centre"])
    head = {name: tuned[f"head.{name}"].clone() for name in probe}
    head["weight"] *= say
    for name, part in (probe | {"weight": (1 - say) * probe["weight"]}).items():
        if name != "bias":
            head[name][..., width : 2 * width] = part
    head["bias"] = say * head["bias"] + (1 - say) * probe["bias"].cpu()
    return tuned | {f"head.{name}": weight for name, weight in head.items()}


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
