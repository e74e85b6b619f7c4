"""The small real model of the tests."""

from typing import Literal

from pydantic import BaseModel

from omni.chat_usd import Message, Prompt

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = Message("system", "You answer briefly and truthfully. " * 30)


def prompt(text, **options):
    return Prompt((SYSTEM, Message("user", text)), **options)


class Pet(BaseModel):
    kind: Literal["cat", "dog"]
    is_old: bool
