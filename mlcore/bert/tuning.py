"""Fine-tuning: the steps, early stopping, and the account of progress."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from mlcore.bert.arithmetic import Dropout
from mlcore.bert.classifier import PACK, Classifier, Weights, by_owner
from mlcore.bert.frozen import Frozen
from mlcore.bert.network import own_means
from mlcore.bert.probe import blended, fit_probe, losses, prior
from mlcore.bert.recipes import Recipe
from mlcore.bert.windows import Window, in_packs
from mlcore.evaluation.metrics import macro_f1
from mlcore.model import Progress, decide

RECENT_STEPS = 200
TRAINING_COST = 3.3  # of a layer's forward and backward pass, in forward passes
SAYS = (0.25, 0.5, 0.75, 1.0)


class Outcome(NamedTuple):
    epoch: int
    say: float  # the tuned layers' share of the vote; the probe has the rest
    weights: Weights
    scores: np.ndarray  # of the held examples
    loss: float  # on them


def tokens(windows: Sequence[Window]) -> int:
    return sum(len(window.ids) for window in windows)


class Meter:
    """Counts work in tokens × layers. The time left assumes that every epoch will be run."""

    def __init__(self, progress: Progress, work: float) -> None:
        self.progress, self.work, self.done = progress, work, 0.0
        self.began = time.monotonic()
        self.stage = "encoding"
        self.curve: list[dict[str, Any]] = []
        self.steps: list[float] = []

    def add(self, work: float = 0) -> None:
        self.done += work
        share = min(1.0, self.done / self.work)
        left = round((time.monotonic() - self.began) * (1 - share) / share) if share else None
        self.progress(share, stage=self.stage, curve=[*self.curve], steps=self.steps[-RECENT_STEPS:], seconds_left=left)


class Optimiser:
    """AdamW on fp32 copies of the weights that the passes use, with gradients clipped to norm 1."""

    def __init__(self, weights: Weights, working: Weights, decay: float) -> None:
        names = [name for name in weights if not name.endswith(("centre", "scale", "key.bias"))]
        self.weights = {
            name: weight.to(working[name].device, torch.float32, copy=True) for name, weight in weights.items()
        }
        self.working = {name: working[name].requires_grad_() for name in names}
        self.moments = {name: [torch.zeros_like(self.weights[name]) for _ in range(2)] for name in names}
        self.decay, self.steps = decay, 0

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Tensor by tensor, so that each is cast, updated and cast back while it is in the processor's cache."""
        gradients = {name: weight.grad for name, weight in self.working.items() if weight.grad is not None}
        norm = math.sqrt(sum(float(torch.linalg.vector_norm(gradient)) ** 2 for gradient in gradients.values()))
        for name, gradient in gradients.items():
            weight, (mean, variance) = self.weights[name], self.moments[name]
            adamw(
                [weight],
                [gradient.to(torch.float32, memory_format=torch.contiguous_format).contiguous()],
                [mean],
                [variance],
                [],
                [weight.new_tensor(self.steps)],
                fused=True,
                grad_scale=weight.new_tensor(max(1.0, norm)),
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.decay if weight.ndim > 1 else 0.0,
                eps=1e-8,
                maximize=False,
            )
            self.working[name].copy_(weight)
            self.working[name].grad = None
        self.steps += 1


class Tuning:
    """One run. `held` marks the examples that validate it; without any, it keeps the probe or the last epoch."""

    def __init__(
        self,
        frozen: Frozen,
        recipe: Recipe,
        windows: list[Window],
        targets: np.ndarray,
        groups: np.ndarray,
        held: np.ndarray,
        multi: bool,
        exclusive: bool,
        seed: int,
        progress: Progress,
    ) -> None:
        self.recipe, self.windows, self.held, self.multi = recipe, windows, held, multi
        self.groups = groups
        self.probe: Weights = {}
        self.crossed: np.ndarray | None = None  # the probe's scores for the other examples, from cross-validation
        self.encoder = encoder = frozen.encoder
        self.targets = torch.tensor(targets, dtype=torch.float32, device=encoder.device)
        self.random, self.generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
        self.classifier = Classifier(frozen, [], {}, recipe.probe, exclusive)
        self.validation = [window for window in windows if held[window.owner]]
        parts: dict[int, list[Window]] = {}
        for window in windows:
            if not held[window.owner]:
                parts.setdefault(window.owner, []).append(window)
        self.training = list(parts.values())

        self.unseen = [window for window in windows if not frozen.has(window)]
        self.cost = encoder.depth - frozen.depth - 0.9  # the last layer is nearly free
        drawn = sum(tokens(part) * min(1, recipe.windows_an_epoch / len(part)) for part in self.training)
        an_epoch = TRAINING_COST * drawn + tokens(self.validation)
        self.meter = Meter(progress, frozen.depth * tokens(self.unseen) + self.cost * recipe.epochs * an_epoch)

    def run(self) -> Outcome:
        recipe, frozen = self.recipe, self.classifier.frozen
        for pack in in_packs(self.unseen, PACK):
            frozen.output(pack)
            self.meter.add(frozen.depth * tokens(pack))
        weights, best = self._untuned(), None
        if recipe.probe:
            best = self._probe(_compact(weights))

        learner = self.classifier.holding(weights, copy=True)
        optimiser = Optimiser(weights, learner.weights(), recipe.weight_decay)
        dropout = Dropout(recipe.dropout, self.encoder.dtype, self.generator)
        latest: list[float] = []
        for epoch in range(1, recipe.epochs + 1):
            loss = self._epoch(learner, optimiser, dropout)
            outcome = self._validate(epoch, _compact(optimiser.weights))
            self._record(outcome, loss)
            if best is None or outcome.loss < best.loss or not (self.validation or recipe.probe):
                best = outcome
            latest.append(outcome.loss)  # the probe may lead at first, so patience counts among the epochs alone
            if self.validation and epoch - 1 - np.argmin(latest) >= recipe.patience:
                break
        assert best
        return best

    def _untuned(self) -> Weights:
        width, labels = self.encoder.width * (3 if self.recipe.probe else 1), self.targets.shape[1]
        head = {
            "weight": 0.02 * torch.randn(labels, width, generator=self.generator),
            "bias": torch.zeros(labels),
            "centre": torch.zeros(width),
            "scale": torch.ones(width),
        }
        if self.recipe.probe:
            head["weight"] /= 3
            head["bias"] = prior(self.targets[np.flatnonzero(~self.held)], self.classifier.exclusive).cpu()
            head["scale"].view(3, -1)[1] = 0  # the frozen mean is left to the probe
        frozen = self.classifier.frozen
        return Classifier(frozen, self.encoder.pretrained[frozen.depth :], head, False, False).weights()

    def _probe(self, weights: Weights) -> Outcome:
        self.meter.stage = "probe"
        frozen, rows = self.classifier.frozen, np.flatnonzero(~self.held)
        means = by_owner(self.windows, lambda pack: own_means(frozen.output(pack), pack), lambda pack: self.meter.add())
        self.probe, crossed = fit_probe(
            self.classifier, means[rows], self.targets[rows], self.groups[rows], self.meter.add
        )
        self.crossed = crossed.sigmoid().cpu().numpy()
        log_odds = replace(self.classifier, head=self.probe).log_odds(means[np.flatnonzero(self.held)])
        outcome = self._outcome(0, 0, blended(weights, self.probe, 0), log_odds)
        self._record(outcome, float(losses(crossed, self.targets[rows]).mean()))
        return outcome

    def _epoch(self, learner: Classifier, optimiser: Optimiser, dropout: Dropout) -> float:
        self.meter.stage, recipe = "training", self.recipe
        batches = math.ceil(len(self.training) / recipe.batch)
        steps = batches * recipe.epochs
        rising = math.ceil(recipe.warm_up * steps)
        for batch in np.array_split(self.random.permutation(len(self.training)), batches):
            drawn = [window for row in batch for window in self._draw(self.training[row])]
            total = 0.0
            for pack in in_packs(drawn, PACK):
                log_odds = learner.log_odds(learner.features(pack, dropout), dropout)
                each = losses(log_odds, self.targets[[window.owner for window in pack]])
                loss = each @ each.new_tensor([window.share for window in pack]) / len(batch)
                loss.backward()
                total += loss.item()
                self.meter.add(TRAINING_COST * self.cost * tokens(pack))
            step = optimiser.steps
            optimiser.step(
                recipe.learning_rate * min((step + 1) / max(1, rising), (steps - step) / max(1, steps - rising))
            )
            self.meter.steps.append(round(total, 4))
        return float(np.mean(self.meter.steps[-batches:]))

    def _draw(self, windows: list[Window]) -> list[Window]:
        """A long text weighs as much as a short one, and shows other windows in each epoch."""
        chosen = self.random.permutation(len(windows))[: self.recipe.windows_an_epoch]
        return [windows[number]._replace(share=1 / len(chosen)) for number in chosen]

    def _validate(self, epoch: int, weights: Weights) -> Outcome:
        """With the share of the vote that validates best."""
        self.meter.stage = "validation"
        classifier = self.classifier.holding(weights)
        features = classifier.example_features(self.validation, self._tick)
        votes = {say: blended(weights, self.probe, say) for say in SAYS} if self.probe else {1.0: weights}
        outcomes = (
            self._outcome(epoch, say, vote, classifier.headed(vote).log_odds(features)) for say, vote in votes.items()
        )
        return min(outcomes, key=lambda outcome: outcome.loss)

    def _outcome(self, epoch: int, say: float, weights: Weights, log_odds: Tensor) -> Outcome:
        loss = float(losses(log_odds, self.targets[np.flatnonzero(self.held)]).mean()) if self.validation else math.inf
        return Outcome(epoch, say, weights, log_odds.sigmoid().cpu().numpy().astype(float), loss)

    def _tick(self, pack: Sequence[Window]) -> None:
        self.meter.add(self.cost * tokens(pack))

    def _record(self, outcome: Outcome, loss: float) -> None:
        """Add a point to the curve. Its F1 is at plain thresholds, since none are tuned yet."""
        point = {"epoch": outcome.epoch, "loss": round(loss, 4), "validation_loss": None, "validation_f1": None}
        if self.validation:
            targets = self.targets[np.flatnonzero(self.held)].cpu().numpy()
            thresholds = np.full(targets.shape[1], 0.0 if self.classifier.exclusive else 0.5)
            f1 = macro_f1(targets, decide(outcome.scores, thresholds, self.multi))
            point["validation_loss"] = round(outcome.loss, 4)
            point["validation_f1"] = None if math.isnan(f1) else round(f1, 4)
        self.meter.curve.append(point)
        self.meter.add()


def _compact(weights: Weights) -> Weights:
    """As they are stored, so that a loaded model gives the scores that were validated."""
    return {
        name: weight.to(
            "cpu", torch.float16 if name.startswith("encoder") and weight.ndim > 1 else torch.float32, copy=True
        )
        for name, weight in weights.items()
    }
