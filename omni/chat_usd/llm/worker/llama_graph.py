"""Writes Llama's forward pass as an ONNX graph, with int8 weights.

It takes the tokens' `states`, their rotary `cos` and `sin`, a `mask` of the places that each sees,
and each layer's keys and values as `past_N`. It gives the last `hidden` states, and as `news` the
tokens' keys and values, layer after layer.
"""

import numpy as np
import onnx

from omni.chat_usd.llm.protocol import TextSink
from omni.chat_usd.llm.worker.graph import RUNTIMES_OWN, Graph
from omni.chat_usd.llm.worker.merged import MergedWeights, Shape


class _Llama(Graph):
    def __init__(self, shape: Shape, weights: MergedWeights, int8: bool) -> None:
        super().__init__(int8)
        self.shape, self.weights = shape, weights

    def normed(self, states: str, norm: str, gain: float = 1, name: str = "") -> str:
        scale = self.weight(self.weights.merged(norm) * gain)
        kind = "SimplifiedLayerNormalization"
        return self.node(kind, states, scale, name=name, axis=-1, epsilon=self.shape.epsilon)

    def linear(self, rows: str, layer: str, names: tuple[str, ...], gain: float = 1) -> str:
        matrices = [self.weights.merged(f"{layer}.{name}") for name in names]
        return self.product(rows, np.concatenate(matrices) * gain)

    def turned(self, heads: str) -> str:
        """Rotary positions. `heads` is (tokens, heads, width)."""
        half = self.shape.width // 2
        swapped = self.node("Gather", heads, self.constant(np.roll(range(2 * half), half)), axis=2)
        return self.node("Add", self.node("Mul", heads, "cos"), self.node("Mul", swapped, "sin"))

    def attention(self, qkv: str, past: str) -> tuple[str, str]:
        """What each token gathers, and its keys and values."""
        heads, shared, width = self.shape.heads, self.shape.shared, self.shape.width
        both, values = self.split(self.reshaped(qkv, 0, -1, width), heads + shared, shared)
        queries, keys = self.split(self.turned(both), heads, shared)
        news = self.node("Concat", keys, values, axis=1)
        whole = self.node("Transpose", self.node("Concat", past, news, axis=0), perm=[1, 0, 2])
        keys, values = self.split(self.reshaped(whole, 1, 2 * shared, -1, width), shared, shared)
        queries = self.node("Transpose", queries, perm=[1, 0, 2])
        queries = self.reshaped(queries, 1, shared, -1, width)
        scores = self.node(
            "FusedMatMul", queries, keys, domain=RUNTIMES_OWN, transB=1, alpha=self.shape.score_gain
        )
        shares = self.node("Softmax", self.node("Add", scores, "mask"), axis=-1)
        gathered = self.reshaped(self.node("MatMul", shares, values), heads, -1, width)
        gathered = self.node("Transpose", gathered, perm=[1, 0, 2])
        return self.reshaped(gathered, 0, -1), news

    def layer(self, states: str, index: int) -> tuple[str, str]:
        own, gain = f"layers.{index}", self.shape.residual_gain
        qkv, out, gate_and_up, down = self.shape.products
        normed = self.normed(states, f"{own}.input_layernorm")
        gathered, news = self.attention(self.linear(normed, own, qkv), f"past_{index}")
        states = self.node("Add", states, self.linear(gathered, own, out, gain))
        normed = self.normed(states, f"{own}.post_attention_layernorm")
        both = self.linear(normed, own, gate_and_up)
        gate, up = self.split(self.reshaped(both, 0, 2, -1), 1, 1)
        silu = self.node("QuickGelu", gate, domain=RUNTIMES_OWN, alpha=1.0)
        inner = self.reshaped(self.node("Mul", silu, up), 0, -1)
        return self.node("Add", states, self.linear(inner, own, down, gain)), news


def build(shape: Shape, weights: MergedWeights, int8: bool, tell: TextSink) -> onnx.ModelProto:
    graph, states, news = _Llama(shape, weights, int8), "states", []
    for index in range(shape.depth):
        if int8 and index % 4 == 0:
            tell(f"Quantising the model (once): {index / shape.depth:.0%}")
        states, layers_news = graph.layer(states, index)
        news.append(layers_news)
    graph.normed(states, "norm", shape.logit_gain, name="hidden")
    graph.node("Concat", *news, name="news", axis=0)
    pasts = (f"past_{index}" for index in range(shape.depth))
    return graph.finished(("states", "cos", "sin", "mask", *pasts), ("hidden", "news"))
