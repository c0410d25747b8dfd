"""The settings of fine-tuning."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Recipe:
    tuned_share: float  # of the layers, from the top
    epochs: int
    patience: int  # epochs without a better validation loss
    learning_rate: float
    warm_up: float  # the share of the steps over which the rate rises; then it falls to zero
    weight_decay: float
    batch: int
    dropout: float
    window: int  # tokens
    windows_an_epoch: int  # drawn from a long text
    context: int  # tokens on each side of a clause or a sentence
    probe: bool  # the head also reads mean tokens, and shares its vote with a regression on the frozen layers


PAPER = Recipe(
    tuned_share=1 / 3,
    epochs=8,
    patience=2,
    learning_rate=2e-5,
    warm_up=0.1,
    weight_decay=0.05,
    batch=32,
    dropout=0.1,
    window=512,
    windows_an_epoch=1,
    context=16,
    probe=False,
)
RECIPES = {"paper": PAPER, "default": replace(PAPER, epochs=3, learning_rate=1e-4, batch=16, window=256, probe=True)}
