"""The base model with a LoRA adapter, as a forward pass that torch.compile can fuse."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from omni.chat_usd.llm.worker.merged import Shape, base_weight, lora_key
from training.frozen import DEVICE, NARROW, Frozen
from training.packs import Pack

RANK, ALPHA = 16, 32
_WEIGHTS = "adapter_model.safetensors"


def _base(folder: Path, name: str) -> Tensor:
    return torch.from_numpy(base_weight(folder, name).astype(np.float32))


class _Adapted(nn.Module):
    """One of a layer's products. Each matrix in it has its own pair of low rank."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        super().__init__()
        matrices = [_base(folder, name) for name in names]
        self.names, self.frozen = names, Frozen(torch.cat(matrices))
        width = matrices[0].shape[1]
        self.downs = nn.ParameterList((2 * torch.rand(RANK, width) - 1) / width**0.5 for _ in names)
        self.ups = nn.ParameterList(torch.zeros(len(matrix), RANK) for matrix in matrices)

    def forward(self, rows: Tensor) -> Any:
        rows = rows.to(NARROW)
        lows = torch.split(rows @ torch.cat([*self.downs]).to(NARROW).T * (ALPHA / RANK), RANK, 1)
        added = [low @ up.to(NARROW).T for low, up in zip(lows, self.ups, strict=True)]
        return self.frozen(rows).float() + torch.cat(added, 1)


def _normed(states: Tensor, scale: Tensor, shape: Shape) -> Tensor:
    return states * torch.rsqrt(states.square().mean(1, True) + shape.epsilon) * scale


class _Layer(nn.Module):
    def __init__(self, folder: Path, shape: Shape, own: str) -> None:
        super().__init__()
        self.shape = shape
        self.qkv, self.out, self.gate_and_up, self.down = (
            _Adapted(folder, [f"{own}.{name}" for name in names]) for names in shape.products
        )
        self.first_norm = nn.Buffer(_base(folder, f"{own}.input_layernorm"))
        self.second_norm = nn.Buffer(_base(folder, f"{own}.post_attention_layernorm"))

    def _attention(self, qkv: Tensor, cos: Tensor, sin: Tensor, mask: Tensor) -> Tensor:
        shape, count = self.shape, len(qkv)
        heads, shared, width = shape.heads, shape.shared, shape.width
        both, values = torch.split(qkv.view(count, -1, width), [heads + shared, shared], 1)
        swapped = torch.cat(both.chunk(2, 2)[::-1], 2)
        turned = (both * cos + swapped * sin).to(NARROW).transpose(0, 1)
        queries, keys = torch.split(turned, [heads, shared])
        scores = (queries.reshape(shared, -1, width) @ keys.mT).view(heads, count, count)
        shares = (scores.float() * shape.score_gain + mask).softmax(2).to(NARROW)
        gathered = shares.view(shared, -1, count) @ values.to(NARROW).transpose(0, 1)
        return gathered.view(heads, count, width).transpose(0, 1).reshape(count, -1)

    def forward(self, states: Tensor, cos: Tensor, sin: Tensor, mask: Tensor) -> Any:
        shape = self.shape
        qkv = self.qkv(_normed(states, self.first_norm, shape))
        states = states + self.out(self._attention(qkv, cos, sin, mask)) * shape.residual_gain
        gate, up = self.gate_and_up(_normed(states, self.second_norm, shape)).chunk(2, 1)
        return states + self.down(nn.functional.silu(gate) * up) * shape.residual_gain


class Student:
    """`weights` are the adapter's, by their names in its file."""

    def __init__(self, folder: Path, base: str, words: Sequence[int]) -> None:
        self._shape = shape = Shape.read(folder, base)
        self._base, self._words = base, set(words)
        self._revision = folder.name if folder.parent.name == "snapshots" else None
        self._embeddings = _base(folder, "embed_tokens").to(DEVICE)
        self._norm = _base(folder, "norm").to(DEVICE) * shape.logit_gain
        layers = (_Layer(folder, shape, f"layers.{index}") for index in range(shape.depth))
        self.layers = nn.ModuleList(layers).to(DEVICE)
        self.weights: dict[str, Tensor] = {
            lora_key(name, half): weight
            for product in self.layers.modules()
            if isinstance(product, _Adapted)
            for half, weights in (("A", product.downs), ("B", product.ups))
            for name, weight in zip(product.names, weights, strict=True)
        }

    def compile(self, sample: Pack) -> None:
        """The layers are alike, so they share one graph. It is built before any threads start."""
        for layer in self.layers:
            layer.compile(dynamic=False)
        self.gradients(sample)

    def logits(self, pack: Pack, allowed: Tensor) -> Tensor:
        """For each token that is to be learnt."""
        shape, positions = self._shape, np.array(pack.positions)
        # A token sees its own conversation alone, which starts where the positions start again.
        talks = np.cumsum(positions == 0)
        sees = np.tril(talks[:, None] == talks)
        mask = np.where(sees, np.float32(0), np.float32(-np.inf))
        context = [torch.from_numpy(part).to(DEVICE) for part in (*shape.rotary(positions), mask)]
        states = (self._embeddings[pack.tokens] * shape.embedding_gain).requires_grad_()
        for layer in self.layers:
            states = layer(states, *context)
        before = states[[place - 1 for place in pack.answers]]
        return _normed(before, self._norm, shape) @ self._embeddings[allowed].T

    def loss(self, pack: Pack) -> Tensor:
        """Summed, with the softmax over the tokens that inference allows."""
        allowed = torch.tensor(sorted(self._words | pack.copyable), device=DEVICE)
        wanted = torch.tensor([pack.tokens[place] for place in pack.answers], device=DEVICE)
        losses = nn.functional.cross_entropy(
            self.logits(pack, allowed), torch.searchsorted(allowed, wanted), reduction="none"
        )
        return losses @ torch.tensor(pack.weights, device=DEVICE)

    def gradients(self, pack: Pack) -> tuple[float, tuple[Tensor, ...]]:
        loss = self.loss(pack)
        return loss.item(), torch.autograd.grad(loss, [*self.weights.values()])

    def load(self, adapter: Path) -> None:
        saved = load_file(adapter / _WEIGHTS)
        for name, weight in self.weights.items():
            weight.data.copy_(saved[name])

    def save(self, adapter: Path) -> None:
        """In peft's format."""
        halves = {name: weight.detach().half().cpu() for name, weight in self.weights.items()}
        save_file(halves, adapter / "partial")
        (adapter / "partial").replace(adapter / _WEIGHTS)
        config = {
            "peft_type": "LORA",
            "base_model_name_or_path": self._base,
            "revision": self._revision,
            "r": RANK,
            "lora_alpha": ALPHA,
            "target_modules": "all-linear",
        }
        (adapter / "adapter_config.json").write_text(json.dumps(config, indent=1) + "\n", "utf-8")
