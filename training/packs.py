"""Lays lessons end to end in rows of one length, so that a compiled model fits them all."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from omni.chat_usd.agents.quick import MOST_EARLIER_TURNS
from omni.chat_usd.language import notation
from omni.chat_usd.llm.protocol import exchanges
from omni.chat_usd.llm.shorthand import Codec
from training.lessons import Lesson

LENGTH = 256
_CHOICES = 24  # Lessons that are tried for the end of a pack.
# A sentence can be put in many ways, and that noise would drown out the programs.
SENTENCES, _SENTENCE_WEIGHT = tuple(f"{opening} " for opening in notation.SENTENCES), 0.3


@dataclass
class Pack:
    """Several conversations in one row. `answers` are the places of the tokens to be learnt."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    answers: list[int] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    copyable: set[int] = field(default_factory=set)

    def add(self, lesson: Lesson, codec: Codec, starts_afresh: bool) -> None:
        position = 0 if starts_afresh else self.positions[-1] + 1
        self.tokens += [codec.start] * starts_afresh
        for exchange in lesson:
            self.tokens += codec.request(exchange.request)
            start = len(self.tokens)
            self.tokens += codec.answer(exchange.answer)
            self.answers += range(start, len(self.tokens))
            weight = _SENTENCE_WEIGHT if exchange.answer.startswith(SENTENCES) else 1.0
            self.weights += [1.0] + [weight] * (len(self.tokens) - start - 1)
        self.positions += range(position, position + len(self.tokens) - len(self.positions))
        self.copyable |= codec.copyable(exchanges((e.request, e.answer) for e in lesson))

    def pad(self, codec: Codec) -> None:
        spare = -len(self.tokens) % LENGTH
        self.tokens += [codec.start] * spare
        self.positions += [0] * spare


def _size(lesson: Lesson, codec: Codec) -> int:
    return len(codec.conversation(exchanges((e.request, e.answer) for e in lesson)))


def packs(told: Iterable[Lesson], codec: Codec, chance: random.Random) -> Iterator[Pack]:
    """Unrelated lessons are each other's earlier turns, which teaches what to pass over."""
    sized = ((lesson, _size(lesson, codec)) for lesson in told)
    waiting = [*islice(sized, _CHOICES)]
    while waiting:
        pack, turns_left, fitting = Pack(), 0, waiting
        while fitting:
            lesson, _ = waiting.pop(waiting.index(fitting[0]))
            waiting += islice(sized, 1)
            pack.add(lesson, codec, starts_afresh=turns_left <= 0)
            if turns_left <= 0:
                turns_left = chance.randint(1, MOST_EARLIER_TURNS + 1)
            turns_left -= len(lesson)
            fitting = [each for each in waiting if len(pack.tokens) + each[1] <= LENGTH]
        pack.pad(codec)
        yield pack
