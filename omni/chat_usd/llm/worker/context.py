"""What the model has already read, kept between calls and between runs.

Attention layers keep every key and value, those with a sliding window too, so they can go back to
any token. A recurrent layer cannot, so a model with one goes back to a checkpoint.
"""

import io
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, DynamicLayer
from transformers.cache_utils import DynamicSlidingWindowLayer

from omni.chat_usd.llm.worker import store
from omni.chat_usd.llm.worker.tokens import reusable

_HEADROOM = 512
_PREFIXES_KEPT = 24


class _InPlaceLayer(DynamicLayer):
    """Appends into spare room. The stock layer copies the whole prefix for every token."""

    _rooms: tuple[Tensor, ...] = ()

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        start, news = self.get_seq_length(), (key_states, value_states)
        end = start + key_states.shape[-2]
        if not self._rooms or end > self._rooms[0].shape[-2]:
            rooms = [new.new_empty(*new.shape[:2], end + _HEADROOM, new.shape[3]) for new in news]
            for room, old in zip(rooms, self._rooms, strict=False):
                room[..., :start, :] = old[..., :start, :]
            self._rooms, self.is_initialized = tuple(rooms), True
        for room, new in zip(self._rooms, news, strict=True):
            room[..., start:end, :] = new
        return self.keep(end)

    def keep(self, length: int) -> tuple[Tensor, Tensor]:
        keys, values = (room[..., :length, :] for room in self._rooms)
        self.keys, self.values = keys, values
        return keys, values


class Context:
    """The tokens read so far after one fixed prefix, and the model's state for them."""

    def __init__(self, config: Any) -> None:
        self.tokens: list[int] = []
        self.cache = DynamicCache(config=config)
        self._attending: list[_InPlaceLayer] = []
        self._recurrent: list[object] = []
        for place, layer in enumerate(self.cache.layers):
            if type(layer) in (DynamicLayer, DynamicSlidingWindowLayer):
                self.cache.layers[place] = ours = _InPlaceLayer()  # type: ignore[no-untyped-call]
                self._attending.append(ours)
            else:
                self._recurrent.append(layer)
        self._checkpoints = {0: self._states()}  # By the count of tokens read.

    @property
    def is_recurrent(self) -> bool:
        return bool(self._recurrent)

    def _states(self) -> list[dict[str, Any]]:
        return [deepcopy(vars(layer)) for layer in self._recurrent]

    def _restore(self, states: list[dict[str, Any]]) -> None:
        for layer, state in zip(self._recurrent, states, strict=True):
            layer.__dict__ = deepcopy(state)

    def checkpoint(self) -> None:
        """The start, the prefix's end and this one are kept."""
        self._checkpoints = dict([*self._checkpoints.items()][:2])
        self._checkpoints[len(self.tokens)] = self._states()

    def rewind_for(self, tokens: list[int]) -> list[int]:
        """Forget what differs from `tokens`, and return the rest of them: always at least one."""
        shared = reusable(self.tokens, tokens)
        if self._recurrent and shared < len(self.tokens):
            self._checkpoints = {at: kept for at, kept in self._checkpoints.items() if at <= shared}
            shared = max(self._checkpoints)
            self._restore(self._checkpoints[shared])
        del self.tokens[shared:]
        for layer in self._attending:
            if layer.is_initialized:
                layer.keep(shared)
        return tokens[shared:]

    def save(self, place: Path) -> None:
        tensors = {}
        for number, layer in enumerate(self._attending):
            if layer.is_initialized:  # One that uses another's keys is not.
                keys, values = layer.keep(len(self.tokens))
                tensors[f"keys.{number}"] = keys.clone(memory_format=torch.contiguous_format)
                tensors[f"values.{number}"] = values.clone(memory_format=torch.contiguous_format)
        torch.save([*map(vars, self._recurrent)], packed := io.BytesIO())
        tensors["recurrent"] = torch.frombuffer(packed.getbuffer(), dtype=torch.uint8)
        store.write(place, "layers", tensors)
        store.prune(place.parent, _PREFIXES_KEPT)

    def load(self, place: Path, tokens: list[int], device: torch.device) -> bool:
        if not (kept := store.read(place, "layers")):
            return False
        packed = io.BytesIO(kept["recurrent"].numpy().tobytes())
        self._restore(torch.load(packed, map_location=device, weights_only=True))
        for number, layer in enumerate(self._attending):
            if f"keys.{number}" in kept:
                layer.update(kept[f"keys.{number}"].to(device), kept[f"values.{number}"].to(device))
        self.tokens = list(tokens)
        return True
