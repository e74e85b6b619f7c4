"""Replaces a model's linear layers with int8 ones."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch
from torch import Tensor, nn

from omni.chat_usd.llm.protocol import TextSink

_LARGEST_BLOCK = 64
_MOST_PACKERS = 8


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) * 0.5**0.5, _hadamard(size // 2))


def _rotated(rows: Tensor) -> Tensor:
    """Rows in a basis that spreads their outliers, and keeps their dot products."""
    width = rows.shape[-1]
    block = min(width & -width, _LARGEST_BLOCK)
    return (rows.reshape(-1, block) @ _hadamard(block)).view(-1, width)


def _row_peaks(rows: Tensor) -> Tensor:
    return rows.abs().amax(dim=1, keepdim=True).clamp_min(1e-12)


def _to_int8(weight: Tensor, rotate: bool) -> tuple[Tensor, Tensor]:
    values, scales = [], []
    for piece in torch.split(weight, 256):  # A piece stays in the processor's cache.
        rows = _rotated(piece.float()) if rotate else piece.float()
        scales.append(_row_peaks(rows) / 127)
        values.append((rows / scales[-1]).round_().to(torch.int8))
    return torch.cat(values), torch.cat(scales).flatten()


class IntegerLinear(nn.Module):
    """Integer products on x86. The kernel has one scale for all inputs, so rows are evened out."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        values, scales = _to_int8(linear.weight.data, rotate=True)
        zeros = torch.zeros(len(scales), dtype=torch.long)
        weight = torch._make_per_channel_quantized_tensor(values, scales.double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(weight, None)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        rows = _rotated(inputs)
        peaks = _row_peaks(rows)
        # Inputs get 7 bits, since AVX2 saturates on 8.
        outputs: Tensor = torch.ops.quantized.linear_dynamic(rows / peaks, self._packed, True)
        outputs = outputs.mul_(peaks).view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs + self.bias


class WidenedLinear(nn.Module):
    """int8 storage with floating-point products, which every device can do."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        values, scales = _to_int8(linear.weight.data, rotate=False)
        self.values, self.scales = nn.Buffer(values), nn.Buffer(scales)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        weight = self.values * self.scales.to(inputs.dtype)[:, None]
        return nn.functional.linear(inputs, weight, self.bias)


def quantize(model: nn.Module, device: torch.device, on_progress: TextSink) -> None:
    # pyproject.toml caps torch for this.
    warnings.filterwarnings("ignore", "torch.quantize_per_tensor")
    on_x86 = device.type == "cpu" and torch.backends.quantized.engine in ("x86", "fbgemm")
    kind = IntegerLinear if on_x86 else WidenedLinear
    names = [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]

    def replace(name: str) -> None:
        linear = model.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        model.set_submodule(name, kind(linear))

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Packing a layer uses one core, so each core takes its own layers.
    try:
        with ThreadPoolExecutor(min(threads, _MOST_PACKERS)) as pool:
            for done, _ in enumerate(pool.map(replace, reversed(names))):
                if done % 16 == 0:
                    on_progress(f"Loading the model: {done / len(names):.0%}")
    finally:
        torch.set_num_threads(threads)
