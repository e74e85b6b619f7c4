"""A base model's shape and weights, with a LoRA adapter added."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches numpy bfloat16.
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import safe_open

from omni.chat_usd.llm.protocol import ModelError
from omni.chat_usd.llm.worker.adapter import Adapter

Floats = NDArray[np.float32]

# A layer's four products. Matrices with the same input are stacked, and make one.
_ATTENTION = (("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), ("self_attn.o_proj",))
_PRODUCTS = {
    "llama": (*_ATTENTION, ("mlp.gate_proj", "mlp.up_proj"), ("mlp.down_proj",)),
    "granitemoehybrid": (*_ATTENTION, ("shared_mlp.input_linear",), ("shared_mlp.output_linear",)),
}


@dataclass(frozen=True)
class Shape:
    """`shared` is the number of heads of keys and of values, and `width` that of any head.

    Granite is Llama with four fixed gains: on the embeddings, on attention's scores, on what each
    block adds to the states, and on the logits.
    """

    depth: int
    heads: int
    shared: int
    width: int
    longest: int
    epsilon: float
    theta: float
    products: tuple[tuple[str, ...], ...]
    embedding_gain: float
    score_gain: float
    residual_gain: float
    logit_gain: float

    @classmethod
    def read(cls, folder: Path, name: str) -> "Shape":
        config = json.loads((folder / "config.json").read_bytes())
        extras = ("rope_scaling", "attention_bias", "mlp_bias", "num_local_experts")
        has_extras = any(map(config.get, extras)) or "mamba" in config.get("layer_types", ())
        needs = all(map(config.get, ("rope_theta", "tie_word_embeddings")))
        if config["model_type"] not in _PRODUCTS or has_extras or not needs:
            raise ModelError(
                f"The adapter's base, {name}, is built like neither granite-4.0-350m nor SmolLM2."
            )
        width = config["hidden_size"] // config["num_attention_heads"]
        return cls(
            depth=config["num_hidden_layers"],
            heads=config["num_attention_heads"],
            shared=config["num_key_value_heads"],
            width=width,
            longest=config["max_position_embeddings"],
            epsilon=config["rms_norm_eps"],
            theta=config["rope_theta"],
            products=_PRODUCTS[config["model_type"]],
            embedding_gain=config.get("embedding_multiplier", 1),
            score_gain=config.get("attention_multiplier", width**-0.5),
            residual_gain=config.get("residual_multiplier", 1),
            logit_gain=1 / config.get("logits_scaling", 1),
        )

    def rotary(self, positions: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """What a head is multiplied by at each position, and what its swapped halves are."""
        rates = self.theta ** -(np.arange(0, self.width, 2) / self.width)
        angles = positions[:, None, None] * rates
        cos, sin = np.cos(angles, dtype=np.float32), np.sin(angles, dtype=np.float32)
        return np.concatenate([cos, cos], 2), np.concatenate([-sin, sin], 2)


def lora_key(name: str, half: str) -> str:
    """As peft names it. Half A goes down to the rank, and B back up."""
    return f"base_model.model.model.{name}.lora_{half}.weight"


def base_weight(folder: Path, name: str, part: str = "weight") -> NDArray[Any]:
    # Opened each time, so that the pages which were read leave the process with the file.
    with safe_open(folder / "model.safetensors", "np") as file:
        weight: NDArray[Any] = file.get_tensor(f"model.{name}.{part}")
    return weight


class MergedWeights:
    """Each weight is read when it is asked for."""

    def __init__(self, folder: Path, adapter: Adapter) -> None:
        self._folder, self._scale = folder, adapter.scale
        self._lora = safetensors.numpy.load(adapter.weights)

    def merged(self, name: str) -> Floats:
        weight = base_weight(self._folder, name).astype(np.float32)
        down, up = (self._lora.get(lora_key(name, half)) for half in "AB")
        if down is not None and up is not None:
            weight += (self._scale * up.astype(np.float32)) @ down.astype(np.float32)
        return weight
