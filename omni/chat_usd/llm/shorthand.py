"""How the quick model reads a conversation. Training and inference must agree on it.

There is no system prompt and no chat template, since every token costs time. A request starts
with a space, as each copied phrase does, so that a copy has the very tokens of the original.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from omni.chat_usd.llm.protocol import Message, ModelError

# What starts a conversation and ends an answer, for SmolLM2 and for Granite.
_MARKS = ("<|im_start|><|im_end|>", "<|start_of_role|><|end_of_text|>")


class Codec:
    def __init__(self, model_folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(model_folder / "tokenizer.json"))
        marks = (self.encode(pair) for pair in _MARKS)
        if not (known := [tokens for tokens in marks if len(tokens) == 2]):
            raise ModelError(f"The tokenizer in {model_folder} is neither Granite's nor SmolLM2's.")
        self.start, self.end = known[0]
        self._tokenizer.encode_special_tokens = True  # A message that spells one stays text.

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def request(self, text: str) -> list[int]:
        return self.encode(f" {text}") + self.encode("\n")

    def answer(self, text: str) -> list[int]:
        """Piece by piece, so that no separator joins the phrase before it."""
        pieces = re.split(r"([|\n])", text)
        return [*(token for piece in pieces for token in self.encode(piece)), self.end]

    def conversation(self, messages: Sequence[Message]) -> list[int]:
        tokens = [self.start]
        for message in messages:
            tokens += (self.request if message.role == "user" else self.answer)(message.content)
        return tokens

    def copyable(self, messages: Sequence[Message]) -> set[int]:
        """With the card's words, these are the only tokens that an answer can hold."""
        text = " ".join(message.content for message in messages)
        pieces = re.findall(r"\w+|\S", text) + re.findall(r"[^\W_]+", text)
        spaced = f" {' '.join(pieces)} {' '.join(pieces).lower()}"
        return {*self.conversation(messages), *self.encode(spaced)}
