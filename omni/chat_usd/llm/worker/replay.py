"""Forward passes that are recorded once as CUDA graphs.

Python takes far longer to launch a pass's thousands of kernels than a GPU takes to run them. A
recording has fixed shapes, so tokens are padded, and attend to the cache's whole room under a mask.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from transformers import DynamicCache, DynamicLayer

from omni.chat_usd.llm.worker.context import Context
from omni.chat_usd.llm.worker.tokens import CHUNK

_SIZES = (8, 32, CHUNK)
Pass = Callable[[], Tensor]
Recorder = Callable[[Pass], Pass | None]


class CudaGraphs:
    """A `Recorder`. It gives None for a pass that waits for a result, as routing to experts may."""

    def __init__(self) -> None:
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self._last: torch.cuda.CUDAGraph | None = None  # Keeps their shared memory alive.

    def _never_waits(self, forward: Pass) -> bool:
        """The trial also does the kernels' set-up, which cannot be recorded."""
        torch.cuda.synchronize()
        with warnings.catch_warnings(record=True) as caught, torch.cuda.stream(self._stream):
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                forward()
            finally:
                torch.cuda.set_sync_debug_mode("default")
        return not any("synchronizing CUDA operation" in str(each.message) for each in caught)

    def __call__(self, forward: Pass) -> Pass | None:
        if not self._never_waits(forward):
            return None
        graph, pool = torch.cuda.CUDAGraph(), self._last.pool() if self._last else None
        with torch.cuda.graph(graph, pool, self._stream):
            logits = forward()
        self._last = graph

        def replay() -> Tensor:
            graph.replay()
            return logits

        return replay


class _FixedLayer(DynamicLayer):
    def __init__(self, rooms: Sequence[Tensor], places: Tensor) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._rooms, self._places = rooms, places

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        keys, values = self._rooms
        keys.index_copy_(2, self._places, key_states)
        return keys, values.index_copy_(2, self._places, value_states)


@dataclass(frozen=True)
class _Recording:
    """`inputs` are the place of the first token, the index of the last, and the padded tokens."""

    room: int
    inputs: Tensor
    replay: Pass


class Replayer:
    def __init__(self, model: Any, record: Recorder) -> None:
        self._model, self._record, self._is_recordable = model, record, True
        self._recordings = WeakKeyDictionary[Context, dict[int, _Recording]]()

    def _pass(self, rooms: Sequence[Sequence[Tensor]], inputs: Tensor) -> Tensor:
        start, last, tokens = inputs[0], inputs[1:2], inputs[2:]
        places, keys = start + torch.arange(len(tokens), device=inputs.device), rooms[0][0]
        unseen = torch.arange(keys.shape[2], device=inputs.device) > places[:, None]
        mask = unseen.to(keys.dtype) * torch.finfo(keys.dtype).min
        cache = DynamicCache()
        cache.layers = [_FixedLayer(room, places) for room in rooms]
        logits: Tensor = self._model(
            tokens[None],
            attention_mask=mask[None, None],
            position_ids=places[None],
            cache=cache,
            logits_to_keep=last,
        ).logits
        return logits

    def read(self, context: Context, tokens: list[int]) -> Tensor | None:
        """The logits after at most a `CHUNK` of tokens, or None if the model must read them."""
        if not (self._is_recordable and context.has_plain_attention):
            return None
        size, start = next(size for size in _SIZES if size >= len(tokens)), len(context.tokens)
        given = torch.tensor([start, len(tokens) - 1, *tokens, *[0] * (size - len(tokens))])
        room, recordings = context.reserve(start + size), self._recordings.setdefault(context, {})
        if any(recording.room != room for recording in recordings.values()):
            recordings.clear()
        if size not in recordings:
            rooms, inputs = context.rooms, given.to(self._model.device)
            if not (replay := self._record(lambda: self._pass(rooms, inputs))):
                self._is_recordable = False
                return None
            recordings[size] = _Recording(room, inputs, replay)
        recordings[size].inputs.copy_(given)
        context.keep(start + len(tokens))
        return recordings[size].replay()
