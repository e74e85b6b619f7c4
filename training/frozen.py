"""The products with the base model's weights. In int8, both ways, they take half the time."""

from typing import Any

import torch
from torch import Tensor, nn

from omni.chat_usd.llm.worker.quantize import hadamard, to_int8

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Without these instructions, torch's int8 and bfloat16 products are slower than float32.
_IS_INT8 = DEVICE.type == "cpu" and torch.cpu._is_vnni_supported()
_IS_BFLOAT16 = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
NARROW = torch.bfloat16 if _IS_BFLOAT16 else torch.float32
_BASIS = hadamard(64).to(NARROW)


def _integer_product(rows: Tensor, values: Tensor, scales: Tensor) -> Tensor:
    rotated = (rows.reshape(-1, len(_BASIS)) @ _BASIS).view(rows.shape).float()
    steps = rotated.abs().amax(1, True).clamp_min(1e-20) / 127
    sums = torch._int_mm((rotated / steps).round().to(torch.int8), values.T)
    return (sums * steps * scales).to(NARROW)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, *matrices: Tensor) -> Tensor:
        context.save_for_backward(*matrices[2:])
        return _integer_product(rows, *matrices[:2])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _integer_product(gradient, *context.saved_tensors), None, None, None, None


class Frozen(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        if _IS_INT8:
            both = (to_int8(way, rotate=True) for way in (weight, weight.T.contiguous()))
            self.matrices = [part for way in both for part in way.values()]
        else:
            self.matrices = [weight.to(DEVICE, NARROW)]

    def forward(self, rows: Tensor) -> Any:
        return _Product.apply(rows, *self.matrices) if _IS_INT8 else rows @ self.matrices[0].T
