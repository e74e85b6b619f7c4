"""Linear layers with int8 weights, which are made once and kept on disk."""

import ctypes
import platform
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from omni.chat_usd.llm.protocol import TextSink
from omni.chat_usd.llm.worker import store

_LARGEST_BLOCK = 64
_MOST_PACKERS = 8
_MODELS_KEPT = 6
_PIECE = 2**18  # Weights that are widened at once.


@cache
def hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) * 0.5**0.5, hadamard(size // 2))


def _rotated(rows: Tensor) -> Tensor:
    """Rows in a basis that spreads their outliers, and keeps their dot products."""
    width = rows.shape[-1]
    block = min(width & -width, _LARGEST_BLOCK)
    return rows.reshape(-1, block).mm(hadamard(block)).view(-1, width)


def _row_peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(1, True).clamp_min_(1e-12)


def to_int8(weight: Tensor, rotate: bool) -> dict[str, Tensor]:
    values, scales = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight), 1)
    # A piece stays in the processor's cache.
    for piece, value, scale in zip(
        *(torch.split(x, 256) for x in (weight, values, scales)), strict=True
    ):
        rows = _rotated(piece.float()) if rotate else piece.float()
        scale.copy_(_row_peaks(rows) / 127)
        value.copy_((rows / scale).round_())
    return {"values": values, "scales": scales.flatten()}


class IntegerLinear(nn.Module):
    """Integer products on x86. The kernel has one scale for all inputs, so rows are evened out."""

    def __init__(self, values: Tensor, scales: Tensor) -> None:
        super().__init__()
        zeros = torch.zeros(len(scales), dtype=torch.long)
        weight = torch._make_per_channel_quantized_tensor(values, scales.double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(weight, None)
        self._product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default

    def forward(self, inputs: Tensor) -> Tensor:
        rows = _rotated(inputs).float()  # Training may rotate in bfloat16.
        peaks = _row_peaks(rows)
        # Inputs get 7 bits, since AVX2 saturates on 8. A fixed scale keeps the rows independent.
        outputs: Tensor = self._product(rows.div_(peaks), 1 / 64, 64, self._packed).mul_(peaks)
        return outputs if inputs.dim() == 2 else outputs.view(*inputs.shape[:-1], -1)


class WidenedLinear(nn.Module):
    """int8 storage with floating-point products, which every device can do."""

    def __init__(self, values: Tensor, scales: Tensor) -> None:
        super().__init__()
        self.values, self.scales = nn.Buffer(values), nn.Buffer(scales)

    def forward(self, inputs: Tensor) -> Tensor:
        if not inputs.is_cpu:
            return nn.functional.linear(inputs, self.values * self.scales.to(inputs.dtype)[:, None])
        # A widened piece stays in the processor's cache, so only the bytes come from memory.
        count, width = self.values.shape
        room = inputs.new_empty(min(count, max(_PIECE // width, 1)), width)
        parts = [
            nn.functional.linear(inputs, room[: len(piece)].copy_(piece))
            for piece in torch.split(self.values, len(room))
        ]
        return torch.cat(parts, -1).mul_(self.scales)


@cache
def has_integer_kernel() -> bool:
    """FBGEMM's is private and deprecated, and many builds of torch lack it, so it is tried out."""
    if torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return False
    warnings.filterwarnings("ignore", "torch.quantize_per_tensor")
    ones = torch.ones(1, _LARGEST_BLOCK)
    try:
        product = IntegerLinear(**to_int8(ones, rotate=True))(ones)
    except (AttributeError, RuntimeError):
        return False
    return bool(abs(product - _LARGEST_BLOCK) < 1)


def wants_int8(quantization: str, device: torch.device) -> bool:
    """Apple's GPU would widen all the weights for each product, and has no renderer to spare."""
    return quantization == "int8" and device.type != "mps"


def int8_layers(
    sources: Mapping[str, Callable[[], Tensor]],
    identity: object,
    device: torch.device,
    on_progress: TextSink,
) -> dict[str, nn.Module]:
    """A layer for each source of a matrix. It is called only if `identity` is new to the cache."""
    warnings.filterwarnings("ignore", "torch.quantize_per_tensor")
    on_x86 = device.type == "cpu" and has_integer_kernel()
    kind = IntegerLinear if on_x86 else WidenedLinear
    place = store.place("weights", (identity, on_x86))
    task = "Loading the model" if place.exists() else "Quantising the model (once)"

    def layer(name: str) -> nn.Module:
        if not (weights := store.read(place, name)):
            weights = to_int8(sources[name](), rotate=on_x86)
            store.write(place, name, weights)
        return kind(**weights).to(device)

    layers, threads = dict[str, nn.Module](), torch.get_num_threads()
    torch.set_num_threads(1)  # Packing a layer uses one core, so each core takes its own layers.
    try:
        with ThreadPoolExecutor(min(threads, _MOST_PACKERS)) as pool:
            for name, made in zip(sources, pool.map(layer, sources), strict=True):
                if len(layers) % 16 == 0:
                    on_progress(f"{task}: {len(layers) / len(sources):.0%}")
                layers[name] = made
    finally:
        torch.set_num_threads(threads)
    if platform.libc_ver()[0] == "glibc":  # Packing leaves a quarter of its memory in holes.
        ctypes.CDLL(None).malloc_trim(0)
    store.prune(place.parent, _MODELS_KEPT)
    return layers


class _Biased(nn.Module):
    def __init__(self, product: nn.Module, bias: Tensor) -> None:
        super().__init__()
        self.product, self.bias = product, bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.add(self.product(inputs), self.bias)


def quantize(model: Any, device: torch.device, on_progress: TextSink) -> None:
    """Replace the linear layers of a model that transformers has loaded from a folder."""
    identity = store.fingerprint(Path(model.name_or_path))
    # The head is last and by far the largest, so it is started first.
    linears = {n: m for n, m in reversed([*model.named_modules()]) if type(m) is nn.Linear}
    sources = {name: linear.weight.detach for name, linear in linears.items()}
    for name, layer in int8_layers(sources, identity, device, on_progress).items():
        bias = linears[name].bias
        model.set_submodule(name, layer if bias is None else _Biased(layer, bias))
