"""The tuned layers and the linear head above the frozen ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from mlcore.bert.arithmetic import Dropout
from mlcore.bert.frozen import Frozen
from mlcore.bert.network import NAMES, Layer, own_means
from mlcore.bert.windows import Window, in_packs

PACK = 2048  # tokens at once: enough to keep the cores busy, few enough for Cancel and for memory

Weights = dict[str, Tensor]
"""All that a version stores: the tuned layers under transformers' names, and the head."""

Tick = Callable[[Sequence[Window]], None]
"""Told of each pack that is done."""


def unwatched(pack: Sequence[Window]) -> None:
    """A tick that nobody counts."""


@dataclass
class Classifier:
    frozen: Frozen
    layers: list[Layer]
    head: Weights  # weight and bias, over features less `centre` and times `scale`
    pooled: bool  # the head also reads the unit's mean token, before the first and the last tuned layer
    exclusive: bool  # a unit has exactly one label

    def holding(self, weights: Weights, copy: bool = False) -> "Classifier":
        encoder = self.frozen.encoder
        layers = [
            encoder.working({name: weights[f"encoder.layer.{number}.{name}"] for name in NAMES}, copy)
            for number in range(self.frozen.depth, encoder.depth)
        ]
        return replace(self, layers=layers).headed(weights)

    def headed(self, weights: Weights) -> "Classifier":
        device, names = self.frozen.encoder.device, ("weight", "bias", "centre", "scale")
        return replace(self, head={name: weights[f"head.{name}"].to(device, copy=True) for name in names})

    def weights(self) -> Weights:
        named = {f"head.{name}": weight for name, weight in self.head.items()}
        for number, layer in enumerate(self.layers, self.frozen.depth):
            named |= {f"encoder.layer.{number}.{name}": weight for name, weight in layer.items()}
        return named

    def states(self, pack: Sequence[Window], dropout: Dropout | None = None, keep: bool = True) -> list[Tensor]:
        """The tokens that enter the first tuned layer, and those that enter the last."""
        x = entering = self.frozen.output(pack, keep)
        for layer in self.layers[:-1]:
            x = self.frozen.encoder.run(layer, x, pack, dropout)
        return [entering, x]

    def features(self, pack: Sequence[Window], dropout: Dropout | None = None, keep: bool = True) -> Tensor:
        states = self.states(pack, dropout, keep)
        first = self.frozen.encoder.run_first(self.layers[-1], states[-1], pack, dropout)
        return torch.cat([first, *(own_means(x, pack) for x in states if self.pooled)], dim=1)

    def example_features(self, windows: Sequence[Window], tick: Tick = unwatched, keep: bool = True) -> Tensor:
        """The head is linear, so it may come after the mean of an example's windows."""
        if not windows:
            return self.head["centre"].new_zeros(0, len(self.head["centre"]))
        return by_owner(windows, lambda pack: self.features(pack, keep=keep), tick)

    def log_odds(self, features: Tensor, dropout: Dropout | None = None) -> Tensor:
        standard = (features - self.head["centre"]) * self.head["scale"]
        return self.from_standard(dropout(standard) if dropout else standard)

    def from_standard(self, standard: Tensor) -> Tensor:
        logits = standard @ self.head["weight"].T + self.head["bias"]
        return against_the_rest(logits) if self.exclusive else logits


@torch.no_grad()
def by_owner(windows: Sequence[Window], rows_of: Callable[[Sequence[Window]], Tensor], tick: Tick) -> Tensor:
    """A row for each owner, ascending: the mean of its windows' rows."""
    places = {owner: place for place, owner in enumerate(sorted({window.owner for window in windows}))}
    total = None
    for pack in in_packs(windows, PACK):
        rows = rows_of(pack)
        total = rows.new_zeros(len(places), rows.shape[1]) if total is None else total
        owners = torch.tensor([places[window.owner] for window in pack], device=rows.device)
        total.index_add_(0, owners, rows.new_tensor([[window.share] for window in pack]) * rows)
        tick(pack)
    assert total is not None
    return total


def against_the_rest(logits: Tensor) -> Tensor:
    """The log-odds of each label under a softmax, so that one masked loss serves every kind of scheme."""
    itself = torch.eye(logits.shape[1], dtype=torch.bool, device=logits.device)
    return logits - logits[:, None, :].masked_fill(itself, -torch.inf).logsumexp(-1)
