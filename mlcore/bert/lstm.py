"""The third paper's second baseline: a BiLSTM with dropout over frozen word vectors."""

import math
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load, save_file
from torch import Tensor, nn

from mlcore.bert.model import validation_rows
from mlcore.bert.stacking import tokens_of
from mlcore.bert.tuning import Meter
from mlcore.corpus import Dataset, Example
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.evaluation.metrics import macro_f1
from mlcore.evaluation.thresholds import always_labelled, decide_held_out, tune
from mlcore.language.vectors import vectors
from mlcore.model import HeldOut, Model, Progress, decide, silent
from mlcore.problem import Problem

DEFAULTS = {"epochs": 15, "patience": 3, "width": 64, "dropout": 0.3, "learning_rate": 0.003}
FILE = "weights.safetensors"
WINDOW = 256  # tokens; a longer text gets the mean of its windows' log-odds
BATCH = 32
FEWEST_STEPS = 12  # of an epoch: a small set is cut into smaller batches
UNITS_AT_ONCE = 1000


class Words(NamedTuple):
    table: Tensor  # a vector for each different token
    windows: list[list[Tensor]]  # for each example, rows of the table


def words_of(examples: Sequence[Example]) -> Words:
    numbers: dict[str, int] = {}
    windows = []
    for example in examples:
        rows = torch.tensor([numbers.setdefault(token, len(numbers)) for token in tokens_of(example.text) or ["."]])
        windows.append(list(rows.tensor_split(math.ceil(len(rows) / WINDOW))))
    table = torch.from_numpy(vectors().matrix(list(numbers)))
    return Words(table * math.sqrt(table.shape[1]) / 2, windows)


class Network(nn.Module):
    """Each direction has its own LSTM with the padding at its end, which is far quicker on a CPU than packing."""

    def __init__(self, width: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.directions = nn.ModuleList(nn.LSTM(vectors().dimension, width, batch_first=True) for _ in range(2))
        self.dropout = dropout
        self.head = nn.Linear(2 * width, labels)

    def forward(self, table: Tensor, windows: list[Tensor]) -> Tensor:
        lengths = torch.tensor([len(window) for window in windows])
        padding = (torch.arange(int(lengths.max())) >= lengths[:, None])[..., None]
        # One mask for all the words of a window.
        kept = nn.functional.dropout(torch.ones(len(windows), 1, table.shape[1]), self.dropout, self.training)
        pooled = []
        for lstm, rows in zip(self.directions, [windows, [window.flip(0) for window in windows]], strict=True):
            states = lstm(table[nn.utils.rnn.pad_sequence(rows, batch_first=True)] * kept)[0]
            pooled.append(states.masked_fill(padding, -1).amax(dim=1))
        return self.head(nn.functional.dropout(torch.cat(pooled, dim=1), self.dropout, self.training))


class LstmModel(Model):
    kind = "lstm"
    needs_parse = False
    retrain_share = 0.25

    network: Network

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        progress(0.0, stage="loading")
        self.settings = DEFAULTS | self.settings | {"vectors": _vectors_digest()}
        held = validation_rows(data.groups)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            scores = self._learn(data, held, progress)
        targets, multi = data.targets[held], self.scheme.multi
        self.thresholds = tune(scores, targets, multi, data.targets)
        if not held.any():
            return None
        predicted = decide_held_out(scores, targets, data.groups[held], multi, data.targets)
        return HeldOut("validation", np.flatnonzero(held), scores, predicted)

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        log_odds = np.zeros((len(examples), len(self.scheme.labels)))
        for start in range(0, len(examples), UNITS_AT_ONCE):
            log_odds[start : start + UNITS_AT_ONCE] = self._log_odds(words_of(examples[start : start + UNITS_AT_ONCE]))
        return sigmoid(log_odds)

    def save_weights(self, folder: Path) -> None:
        save_file(self.network.state_dict(), folder / FILE)

    def load_weights(self, folder: Path) -> None:
        if self.settings["vectors"] != _vectors_digest():
            raise Problem("This model was trained on other word vectors. Restore KLAUZA_VECTORS, or train it again.")
        self.network = self._untrained()
        self.network.load_state_dict(load((folder / FILE).read_bytes()))

    def _untrained(self) -> Network:
        return Network(self.settings["width"], len(self.scheme.labels), self.settings["dropout"])

    def _learn(self, data: Dataset, held: np.ndarray, progress: Progress) -> np.ndarray:
        """Keeps the epoch with the least validation loss, or else the last. Gives its scores for the held rows."""
        words, targets = words_of(data.examples), torch.tensor(data.targets, dtype=torch.float32)
        validation = Words(words.table, [words.windows[row] for row in np.flatnonzero(held)])
        rows, random = np.flatnonzero(~held), np.random.default_rng(self.seed)
        self.network = network = self._untrained()
        network.head.bias.data = torch.tensor(logit(((data.targets[rows] == 1).sum(0) + 0.5) / (len(rows) + 1))).float()
        optimiser = torch.optim.AdamW(network.parameters(), self.settings["learning_rate"])
        meter = Meter(progress, self.settings["epochs"] * len(rows))
        meter.stage = "training"
        plain = np.full(len(self.scheme.labels), 0.0 if always_labelled(data.targets, self.scheme.multi) else 0.5)
        least, best = math.inf, 0
        for epoch in range(1, self.settings["epochs"] + 1):
            network.train()
            drawn = {row: words.windows[row][random.integers(len(words.windows[row]))] for row in rows}
            # Batches of about one length, so that little of them is padding.
            order = rows[np.argsort([len(drawn[row]) for row in rows] * random.uniform(0.8, 1.25, len(rows)))]
            batches = np.array_split(order, max(math.ceil(len(rows) / BATCH), min(FEWEST_STEPS, len(rows))))
            for number in random.permutation(len(batches)):
                loss = _loss(network(words.table, [drawn[row] for row in batches[number]]), targets[batches[number]])
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                meter.steps.append(round(loss.item(), 4))
                meter.add(len(batches[number]))
            log_odds = self._log_odds(validation)
            scores, held_loss = sigmoid(log_odds.double().numpy()), float(_loss(log_odds, targets[held]))
            f1 = macro_f1(data.targets[held], decide(scores, plain, self.scheme.multi))
            meter.curve.append(
                {
                    "epoch": epoch,
                    "loss": round(float(np.mean(meter.steps[-len(batches) :])), 4),
                    "validation_loss": round(held_loss, 4) if held.any() else None,
                    "validation_f1": None if math.isnan(f1) else round(f1, 4),
                }
            )
            meter.add()
            if held_loss < least or not held.any():
                least, best, best_scores = held_loss, epoch, scores
                weights = {name: weight.clone() for name, weight in network.state_dict().items()}
            elif epoch - best >= self.settings["patience"]:
                break
        network.load_state_dict(weights)
        self.report = {"curve": meter.curve, "best_epoch": best}
        return best_scores

    @torch.no_grad()
    def _log_odds(self, words: Words) -> Tensor:
        self.network.eval()
        owned = [(owner, window) for owner, windows in enumerate(words.windows) for window in windows]
        owned.sort(key=lambda pair: len(pair[1]))
        total = torch.zeros(len(words.windows), len(self.scheme.labels))
        for start in range(0, len(owned), 2 * BATCH):
            owners, windows = zip(*owned[start : start + 2 * BATCH], strict=True)
            total.index_add_(0, torch.tensor(owners), self.network(words.table, list(windows)))
        return total / torch.tensor([len(windows) for windows in words.windows])[:, None]


def _loss(log_odds: Tensor, targets: Tensor) -> Tensor:
    """The mean over the known targets."""
    known = ~targets.isnan()
    total = nn.functional.binary_cross_entropy_with_logits(log_odds[known], targets[known], reduction="sum")
    return total / known.sum().clamp(min=1)


def _vectors_digest() -> str:
    return blake2b((vectors().matrix(["слово", "потому", "язык"]) > 0).tobytes(), digest_size=8).hexdigest()
