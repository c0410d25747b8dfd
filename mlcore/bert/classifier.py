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
        names = ("weight", "bias", "centre", "scale")
        return replace(self, layers=layers, head={n: weights[f"head.{n}"].to(encoder.device, copy=True) for n in names})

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

    @torch.no_grad()
    def example_features(self, windows: Sequence[Window], tick: Tick = unwatched, keep: bool = True) -> Tensor:
        """A row for each owner, ascending: the mean of its windows. The head is linear, so it may come after."""
        rows = {owner: row for row, owner in enumerate(sorted({window.owner for window in windows}))}
        total = self.head["centre"].new_zeros(len(rows), len(self.head["centre"]))
        for pack in in_packs(windows, PACK):
            shares = total.new_tensor([[window.share] for window in pack])
            owners = torch.tensor([rows[window.owner] for window in pack], device=total.device)
            total.index_add_(0, owners, shares * self.features(pack, keep=keep))
            tick(pack)
        return total

    def log_odds(self, features: Tensor, dropout: Dropout | None = None) -> Tensor:
        standard = (features - self.head["centre"]) * self.head["scale"]
        return self.from_standard(dropout(standard) if dropout else standard)

    def from_standard(self, standard: Tensor) -> Tensor:
        logits = standard @ self.head["weight"].T + self.head["bias"]
        return against_the_rest(logits) if self.exclusive else logits


def against_the_rest(logits: Tensor) -> Tensor:
    """The log-odds of each label under a softmax, so that one masked loss serves every kind of scheme."""
    itself = torch.eye(logits.shape[1], dtype=torch.bool, device=logits.device)
    return logits - logits[:, None, :].masked_fill(itself, -torch.inf).logsumexp(-1)
