"""The forward pass of BERT and XLM-R, for training, prediction and the analyses of layers.

Sequences lie end to end in one matrix, tokens × width, with no padding; only attention looks at them one by one.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from pickle import UnpicklingError

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from mlcore.bert import encoders
from mlcore.bert.arithmetic import Dropout, device, linear, precision
from mlcore.bert.windows import Reader, Window
from mlcore.model import Progress, silent
from mlcore.problem import Problem

Layer = dict[str, Tensor]
"""One layer's weights, under transformers' names."""

PARTS = [
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
]
NAMES = [f"{part}.{kind}" for part in PARTS for kind in ("weight", "bias")]
EMBEDDINGS = [f"{name}_embeddings.weight" for name in ("word", "position", "token_type")]


def load_encoder(name: str, revision: str | None = None, progress: Progress = silent) -> "Encoder":
    """All the models of a process share one copy of an encoder."""
    source = encoders.fetch(name, revision, progress)
    try:
        return _shared(source, precision())
    except Problem as reason:
        raise encoders.failure(name, reason) from reason


@lru_cache(maxsize=2)
def _shared(source: encoders.Source, dtype: torch.dtype) -> "Encoder":
    return Encoder(source, dtype)


class Encoder:
    def __init__(self, source: encoders.Source, dtype: torch.dtype) -> None:
        self.revision, self.dtype, self.device = source.revision, dtype, device()
        config = encoders.read_config(source.folder)
        try:
            self.reader = Reader(source.folder)
        except Exception as error:  # tokenizers raises nothing narrower
            raise Problem("It has no readable {files}.", files=" / ".join(encoders.VOCABULARIES)) from error
        try:
            self.depth, self.width = int(config["num_hidden_layers"]), int(config["hidden_size"])
            self.heads, self.epsilon = int(config["num_attention_heads"]), config.get("layer_norm_eps", 1e-12)
            self.first_position = config.get("pad_token_id", 1) + 1 if config["model_type"] == "xlm-roberta" else 0
            weights = _read_weights(source)
            self.words, self.positions, types = (weights[f"embeddings.{name}"] for name in EMBEDDINGS)
            self.positions = self.positions.float() + types[0]
            self.norm = [weights[f"embeddings.LayerNorm.{kind}"].to(self.device).float() for kind in ("weight", "bias")]
            self.pretrained = [
                {name: weights[f"encoder.layer.{n}.{name}"] for name in NAMES} for n in range(self.depth)
            ]
        except (KeyError, OSError, RuntimeError, EOFError, SafetensorError, UnpicklingError) as error:
            raise Problem("Its files are damaged or incomplete ({error}).", error=str(error)[:200]) from error
        self.longest = len(self.positions) - self.first_position
        self._ready: dict[int, Layer] = {}

    def layer(self, number: int) -> Layer:
        """A pretrained layer, from 0. The file is mapped, so a layer that is never run is never read."""
        if number not in self._ready:
            self._ready[number] = self.working(self.pretrained[number])
        return self._ready[number]

    def working(self, layer: Layer, copy: bool = False) -> Layer:
        """In the precision of the passes. Without `copy`, weights that are in it already are shared."""
        return {
            name: weight.to(self.device, torch.float32 if "LayerNorm" in name else self.dtype, copy=copy)
            for name, weight in layer.items()
        }

    def embed(self, pack: Sequence[Window]) -> Tensor:
        ids = torch.from_numpy(np.concatenate([window.ids for window in pack]))
        places = torch.from_numpy(np.concatenate([np.arange(len(window.ids)) for window in pack]))
        x = self.words.index_select(0, ids) + self.positions.index_select(0, places + self.first_position)
        return functional.layer_norm(x.to(self.device), [self.width], self.norm[0], self.norm[1], self.epsilon)

    def run(self, layer: Layer, x: Tensor, pack: Sequence[Window], dropout: Dropout | None = None) -> Tensor:
        """One layer, for every token."""
        narrow = x.to(self.dtype)
        runs = [(length, len(list(alike))) for length, alike in groupby(len(window.ids) for window in pack)]
        sizes = [length * count for length, count in runs]
        projected = [_dense(layer, part, narrow).split(sizes) for part in PARTS[:3]]
        attended = []
        for (length, count), *parts in zip(runs, *projected, strict=True):  # equally long sequences go together
            query, key, value = (part.view(count, length, self.heads, -1).transpose(1, 2) for part in parts)
            if dropout:  # the fused kernel has no dropout on a CPU, and its bf16 gradient is slow
                mixed = dropout(((query * query.shape[-1] ** -0.5) @ key.mT).softmax(-1)) @ value
            else:
                mixed = functional.scaled_dot_product_attention(query, key, value)
            attended.append(mixed.transpose(1, 2).reshape(-1, self.width))
        return self._after_attention(layer, x, torch.cat(attended), dropout)

    def run_first(self, layer: Layer, x: Tensor, pack: Sequence[Window], dropout: Dropout | None = None) -> Tensor:
        """One layer, for each sequence's [CLS] alone.

        No token needs a key or a value: the query is taken back through the key matrix, and the value matrix is
        applied to the weighted sum of tokens. The key's bias cancels in the softmax.
        """
        first = first_tokens(x, pack)
        keys, values = (layer[f"{part}.weight"].view(self.heads, -1, self.width) for part in PARTS[1:3])
        query = _dense(layer, PARTS[0], first.to(self.dtype)).view(len(pack), self.heads, -1)
        probes = torch.einsum("shd,hdw->shw", query, keys).float() * query.shape[-1] ** -0.5
        sums, masses = [], []
        for probe, tokens in zip(probes.unbind(), by_window(x, pack), strict=True):
            attention = (probe @ tokens.T).softmax(-1)
            attention = dropout(attention) if dropout else attention
            sums.append(attention @ tokens)
            masses.append(attention.sum(-1, keepdim=True))
        mixed = torch.einsum("shw,hdw->shd", torch.stack(sums).to(self.dtype), values)
        mixed = mixed + torch.stack(masses) * layer[f"{PARTS[2]}.bias"].view(self.heads, -1)
        return self._after_attention(layer, first, mixed.reshape(len(pack), -1).to(self.dtype), dropout)

    def _after_attention(self, layer: Layer, x: Tensor, attended: Tensor, dropout: Dropout | None) -> Tensor:
        def added(part: str, x: Tensor, inner: Tensor) -> Tensor:
            change = _dense(layer, f"{part}.dense", inner)
            scale, shift = layer[f"{part}.LayerNorm.weight"], layer[f"{part}.LayerNorm.bias"]
            total = x + (dropout(change) if dropout else change)
            return functional.layer_norm(total, [self.width], scale, shift, self.epsilon)

        x = added("attention.output", x, attended)
        return added("output", x, _dense(layer, "intermediate.dense", x.to(self.dtype), gelu=True))


def by_window(x: Tensor, pack: Sequence[Window]) -> tuple[Tensor, ...]:
    return x.split([len(window.ids) for window in pack])


def first_tokens(x: Tensor, pack: Sequence[Window]) -> Tensor:
    return x[list(accumulate((len(window.ids) for window in pack[:-1]), initial=0))]


def own_means(x: Tensor, pack: Sequence[Window]) -> Tensor:
    """Each window's mean over the unit's own tokens."""
    return torch.stack([tokens[window.own].mean(0) for window, tokens in zip(pack, by_window(x, pack), strict=True)])


def _dense(layer: Layer, part: str, x: Tensor, gelu: bool = False) -> Tensor:
    return linear(x, layer[f"{part}.weight"], layer[f"{part}.bias"], gelu)


def _read_weights(source: encoders.Source) -> dict[str, Tensor]:
    file = encoders.first_in(source.folder, encoders.WEIGHTS)
    assert file
    if file.suffix == ".safetensors":
        weights = load_file(file)
    else:
        weights = torch.load(file, map_location="cpu", weights_only=True)
    return {
        name.removeprefix("bert.")
        .removeprefix("roberta.")
        .replace(".gamma", ".weight")
        .replace(".beta", ".bias"): value
        for name, value in weights.items()
    }
