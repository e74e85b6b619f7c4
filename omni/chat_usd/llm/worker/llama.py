"""Runs the quick model on onnxruntime, which starts without torch and has int8 on any processor."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omni.chat_usd.llm.protocol import TextSink
from omni.chat_usd.llm.worker import store
from omni.chat_usd.llm.worker.adapter import Adapter
from omni.chat_usd.llm.worker.merged import Floats, MergedWeights, Shape, base_weight
from omni.chat_usd.llm.worker.sessions import cached_session, session

_HEADROOM = 256
_GRAPH_FORMAT = 1


class Llama:
    """Holds the keys and values of `tokens`, which is all that it has read."""

    def __init__(self, folder: Path, adapter: Adapter, int8: bool, tell: TextSink) -> None:
        self.tokens: list[int] = []
        self.shape = shape = Shape.read(folder, adapter.base)

        def build() -> Any:
            from omni.chat_usd.llm.worker import llama_graph  # onnx is slow to import.

            return llama_graph.build(shape, MergedWeights(folder, adapter), int8, tell)

        if int8:
            identity = (_GRAPH_FORMAT, store.fingerprint(folder), adapter.digest)
            self._session = cached_session("graphs", identity, build)
        else:
            self._session = session(build().SerializeToString())
        self._embeddings = base_weight(folder, "embed_tokens")
        self._cache = np.empty((shape.depth, 0, 2 * shape.shared, shape.width), np.float32)

    def vectors(self, tokens: list[int]) -> Floats:
        """The tokens' embeddings, which are also their rows of the output head."""
        return self._embeddings[tokens].astype(np.float32)

    def read(self, tokens: list[int]) -> Floats:
        """The last hidden state after each of these further tokens."""
        start = len(self.tokens)
        states = self._forward(tokens, np.tri(len(tokens), start + len(tokens), start, dtype=bool))
        self.tokens += tokens
        return states

    def read_branches(self, tokens: list[int], paths: list[list[int]]) -> Floats:
        """The state after the last token of each of several rival continuations.

        Tokens of branches are numbered from 0 as they are read, and a path has the numbers of one
        branch's tokens. The next `read` forgets them all.
        """
        trunk = len(self.tokens)
        sees = np.zeros((len(tokens), trunk + paths[-1][-1] + 1), bool)
        sees[:, :trunk] = True
        np.put_along_axis(sees, np.array(paths) + trunk, True, axis=1)
        return self._forward(tokens, sees)

    def _forward(self, tokens: list[int], sees: NDArray[np.bool_]) -> Floats:
        """`sees` marks the places in the cache that each token attends to. Theirs are the last."""
        (count, end), shape = sees.shape, self.shape
        start = end - count
        if end > self._cache.shape[1]:
            self._cache = np.pad(self._cache, ((0, 0), (0, count + _HEADROOM), (0, 0), (0, 0)))
        cos, sin = shape.rotary(sees.sum(1) - 1)
        mask = np.where(sees, np.float32(0), np.float32(-np.inf))
        inputs = {
            "states": self.vectors(tokens) * shape.embedding_gain,
            "cos": cos,
            "sin": sin,
            "mask": np.tile(mask, (shape.heads // shape.shared, 1)),
        }
        inputs |= {f"past_{index}": past[:start] for index, past in enumerate(self._cache)}
        hidden: Floats
        hidden, news = self._session.run(None, inputs)
        self._cache[:, start:end] = news.reshape(shape.depth, count, -1, shape.width)
        return hidden
