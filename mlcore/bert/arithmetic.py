"""The device and precision to compute in, and the two operations that torch does slowly on a CPU."""

import os
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.weak import WeakIdKeyDictionary

NOISE = 1 << 23  # dropout masks are stretches of one sequence of this length
TOKENS = 2048  # in a usual product

# oneDNN keeps a megabyte for each shape that it has multiplied, in two caches, and nearly every pack has a new shape.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

_reordered = WeakIdKeyDictionary()  # weights that do not learn, in the layout that oneDNN multiplies fastest


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def precision() -> torch.dtype:
    """Of matrix products. The residual stream and the optimiser always keep fp32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native and os.environ.get("KLAUZA_BF16") != "0" else torch.float32


def linear(x: Tensor, weight: Tensor, bias: Tensor, gelu: bool = False) -> Tensor:
    onednn = x.is_cpu and _has_onednn()
    if onednn and not (x.requires_grad or weight.requires_grad):
        if weight not in _reordered:
            _reordered[weight] = torch.ops.mkldnn._reorder_linear_weight(weight, TOKENS)
        then: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
        return torch.ops.mkldnn._linear_pointwise(x, _reordered[weight], bias, *then)
    product = _OneDnnLinear.apply if onednn and x.dtype == torch.float32 else functional.linear
    return functional.gelu(product(x, weight, bias)) if gelu else product(x, weight, bias)


@cache
def _has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx2"))


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    """On AMD processors oneDNN's fp32 product is twice as fast as the one that torch picks."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weight = context.saved_tensors
        by_x = _product(gradient, weight.T) if context.needs_input_grad[0] else None
        return by_x, _product(gradient.T, x.T), gradient.sum(0)


class Dropout:
    """Drawing a random number for every activation costs as much as a matrix product, so masks are drawn once."""

    def __init__(self, rate: float, dtype: torch.dtype, generator: torch.Generator) -> None:
        self.generator = generator
        kept = torch.rand(NOISE, generator=generator) >= rate
        self.noise = (kept / (1 - rate)).to(device(), dtype)

    def __call__(self, x: Tensor) -> Tensor:
        if x.numel() > len(self.noise) // 2:
            self.noise = self.noise.repeat(-(-2 * x.numel() // len(self.noise)))
        start = int(torch.randint(len(self.noise) - x.numel(), (), generator=self.generator))
        return x * self.noise[start : start + x.numel()].view(x.shape)
