"""Step 6 of the first paper: a pointer network that divides a unit among its labels.

Each label points at the tokens of a unit, and the unit has the label if one of them has it. That is all that labels
alone can teach. A label's span is then what its tokens govern, corrected by a recurrent layer that learns from the
spans that people marked.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from mlcore.actions.words import BUCKETS, REACHES, Words
from mlcore.batching import by_size
from mlcore.corpus import Example, Span
from mlcore.language.vectors import vectors
from mlcore.model import Progress
from mlcore.problem import Problem

WIDTH = 48
TOKENS_AT_ONCE = 600
EPOCHS = 8
LEAST_STEPS = 120
RATE = 0.006
HEAD_START = 4.0  # log-odds, for a token that a template of the label matches
SHARPNESS = 0.7  # of pointing, when spans are drawn
REACH_SHARES = (0.15, 0.2, 0.45, 0.2)
ENOUGH = 0.5  # a token is worth having in a span if it is at least this likely, beside the likeliest
FEW_SPANS = 5  # until an action has so many, it covers its unit
PATIENCE = 10  # a label's marked spans at which the correction has half its force
PROBE = "слово"  # its vector tells whether the word vectors are still the same


class Lesson(NamedTuple):
    words: Words
    targets: np.ndarray  # NaN where unknown
    spans: list[Span]


class Network(nn.Module):
    probe: Tensor
    marked: Tensor  # for each label, the units where its span was marked

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.register_buffer("probe", torch.from_numpy(vectors().matrix([PROBE])[0]))
        self.register_buffer("marked", torch.zeros(labels))
        self.cues = nn.Embedding(BUCKETS, WIDTH, padding_idx=0, sparse=True)
        nn.init.zeros_(self.cues.weight)
        self.meaning = nn.Linear(vectors().dimension, WIDTH)
        self.encoder = nn.Conv1d(WIDTH, WIDTH, 3, padding=1)
        self.queries = nn.Linear(WIDTH, labels)
        nn.init.constant_(self.queries.bias, -5)
        self.label_vectors = nn.Parameter(torch.zeros(labels, WIDTH))
        self.pointed = nn.Linear(REACHES + 2, WIDTH)
        self.decoder = nn.GRU(WIDTH, WIDTH // 2, batch_first=True, bidirectional=True)
        self.correction = nn.Linear(WIDTH, 1)
        self.dropout = nn.Dropout(0.3)

    def forward(self, units: Sequence[Words]) -> tuple[Tensor, Tensor]:
        """The tokens' states, and their log-odds of having each label: units × tokens × labels."""
        meanings = _padded([vectors().matrix(words.lemmas) for words in units])
        present = _padded([np.ones(len(words.lemmas), dtype=bool) for words in units])[..., None]
        tokens = self.cues(_padded([words.cues for words in units]).long()).sum(dim=2) + self.meaning(3 * meanings)
        tokens = self.dropout(tokens) * present
        states = torch.tanh(tokens + 0.3 * self.encoder(tokens.mT).mT)
        odds = self.queries(self.dropout(states)) + HEAD_START * _padded([words.matched for words in units])
        return states, odds.masked_fill(~present, -1e4)

    def extents(self, units: Sequence[Words], states: Tensor, odds: Tensor, rows: Tensor, labels: Tensor) -> Tensor:
        """For pairs of a unit and its label, each token's log-odds of lying in the label's span: pairs × tokens."""
        pointing = torch.softmax(SHARPNESS * odds[rows, :, labels], dim=1).detach()
        first, last = _padded([words.reaches for words in units]).long()[rows].unbind(dim=3)
        mass = pointing[..., None].expand_as(first)
        steps = torch.zeros(len(rows), pointing.shape[1] + 1, REACHES)
        covered = steps.scatter_add(1, first, mass).scatter_add(1, last + 1, -mass).cumsum(dim=1)[:, :-1]
        governed = torch.logit(covered @ torch.tensor(REACH_SHARES), eps=0.02)
        if not self.marked.any():
            return governed
        seen = torch.cat([covered, pointing[..., None], pointing.cumsum(dim=1)[..., None]], dim=2)
        inputs = self.dropout(states[rows]) + self.pointed(2 * seen - 1) + self.label_vectors[labels, None]
        lengths = [len(units[row].lemmas) for row in rows.tolist()]
        read, _ = self.decoder(pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False))
        read, _ = pad_packed_sequence(read, batch_first=True, total_length=pointing.shape[1])
        trust = 1 if self.training else (self.marked / (self.marked + PATIENCE))[labels, None]
        return governed + trust * (2 * self.correction(self.dropout(read))[..., 0] - 0.5 * governed)


def train(lessons: Sequence[Lesson], labels: int, seed: int, progress: Progress) -> dict[str, np.ndarray]:
    """The network's weights."""
    random = np.random.default_rng(seed)
    lessons = sorted((lesson for lesson in lessons if lesson.words.lemmas), key=lambda one: len(one.words.lemmas))
    sizes = np.array([len(lesson.words.lemmas) for lesson in lessons])
    batches: list[Sequence[Lesson]] = []
    for epoch in range(LEAST_STEPS):
        order = np.argsort(sizes * random.uniform(0.8, 1.25, len(sizes)))  # like lengths together, to pad less
        parts = list(by_size((lessons[n] for n in order), lambda one: len(one.words.lemmas), TOKENS_AT_ONCE))
        batches += [parts[n] for n in random.permutation(len(parts))]
        if epoch + 1 >= EPOCHS and len(batches) >= LEAST_STEPS:
            break
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Network(labels)
        for lesson in lessons:
            network.marked[list({span.label for span in lesson.spans})] += 1
        dense = [weights for weights in network.parameters() if weights is not network.cues.weight]
        optimisers = [torch.optim.AdamW(dense, weight_decay=0.1), torch.optim.SparseAdam([network.cues.weight])]
        for step, batch in enumerate(batches):
            if step % 50 == 0:
                progress(step / len(batches))
            network.zero_grad()
            _loss(network, batch).backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = RATE * min(1, 2 - 2 * step / len(batches))
                optimiser.step()
    return {name: weights.numpy() for name, weights in network.state_dict().items()}


def _loss(network: Network, batch: Sequence[Lesson]) -> Tensor:
    units = [lesson.words for lesson in batch]
    states, odds = network(units)
    targets = torch.tensor(np.array([lesson.targets for lesson in batch]), dtype=torch.float32)
    # The odds that some token has the label are close to the sum of the tokens' odds.
    loss = log_loss(odds.logsumexp(dim=1), targets.nan_to_num(), (~targets.isnan()).float(), reduction="sum")
    marked = [(row, label) for row, one in enumerate(batch) for label in sorted({span.label for span in one.spans})]
    if marked:
        rows, labels = torch.tensor(marked).T
        extents = network.extents(units, states, odds, rows, labels)
        wanted, counted = torch.zeros_like(extents), torch.zeros_like(extents)
        for pair, (row, label) in enumerate(marked):
            inside = within(units[row], batch[row].spans, label)
            wanted[pair, : len(inside)] = torch.from_numpy(inside)
            counted[pair, : len(inside)] = 3 / len(inside)
        loss = loss + log_loss(extents, wanted, counted, reduction="sum")
    return loss / len(batch)


def within(words: Words, spans: Sequence[Span], label: int) -> np.ndarray:
    """Which tokens a label's spans touch."""
    inside = np.zeros(len(words.places), dtype=bool)
    for span in spans:
        inside |= (span.label == label) & (words.places[:, 0] < span.end) & (span.start < words.places[:, 1])
    return inside


@torch.no_grad()
def divide(
    weights: dict[str, np.ndarray],
    examples: Sequence[Example],
    units: Sequence[Words],
    predicted: np.ndarray,
    actions: np.ndarray,
) -> list[list[Span]]:
    """Each example's spans for its predicted labels. One label's span may lie inside another's.

    The labels that are `actions` share out the whole unit, until people have marked spans that say otherwise.
    """
    with torch.random.fork_rng(devices=[]):
        network = Network(predicted.shape[1]).eval()
    if len(network.probe) != len(weights["probe"]) or not np.allclose(network.probe, weights["probe"], atol=1e-4):
        raise Problem("This model was trained with other word vectors. Restore KLAUZA_VECTORS, or train it again.")
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    covering = actions & (weights["marked"] < FEW_SPANS)
    spans: list[list[Span]] = [[] for _ in examples]
    wanted = [n for n, words in enumerate(units) if predicted[n].any() and words.lemmas]
    wanted.sort(key=lambda n: len(units[n].lemmas))
    for batch in by_size(wanted, lambda n: len(units[n].lemmas), TOKENS_AT_ONCE):
        chosen = [units[n] for n in batch]
        rows, labels = torch.tensor(predicted[batch]).nonzero().T
        states, odds = network(chosen)
        extents = network.extents(chosen, states, odds, rows, labels).sigmoid()
        for row, n in enumerate(batch):
            likely = dict(zip(labels[rows == row].tolist(), extents[rows == row].numpy(), strict=True))
            spans[n] = _spans(examples[n], units[n], likely, covering)
    return spans


def _spans(example: Example, words: Words, likely: dict[int, np.ndarray], covering: np.ndarray) -> list[Span]:
    tokens = np.flatnonzero(~words.punctuation | words.punctuation.all())
    taken = {label: _best_run(row[tokens] - ENOUGH * row[tokens].max()) for label, row in likely.items()}
    if sharing := [label for label in taken if covering[label]]:
        # The rest of the unit goes to an action that only the context suggests, or else to the widest.
        host = max(sharing, key=lambda label: (not words.matched[:, label].any(), taken[label].sum()))
        rest = ~np.any([taken[label] & (label != host) for label in sharing], axis=0)
        taken[host] = rest if rest.any() else ~rest
    spans = []
    for label, chosen in taken.items():
        for first, after in np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2):
            start, end = int(words.places[tokens[first], 0]), int(words.places[tokens[after - 1], 1])
            spans += [Span(max(start, left), min(end, right), label) for left, right in example.pieces]
    return sorted(span for span in spans if span.start < span.end)


def _best_run(gains: np.ndarray) -> np.ndarray:
    """Which words lie between the start and the end that gain most."""
    totals = np.append(0, gains.cumsum())
    end = np.argmax(totals - np.minimum.accumulate(totals))
    places = np.arange(len(gains))
    return (totals[:end].argmin() <= places) & (places < end)


def _padded(arrays: Sequence[np.ndarray]) -> Tensor:
    return pad_sequence([torch.from_numpy(array) for array in arrays], batch_first=True)
