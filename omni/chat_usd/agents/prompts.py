"""Builds the fixed prompts from the metafunctions and the examples in `examples.toml`."""

import math
import tomllib
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import Any

from omni.chat_usd.language.verifier import plain_calls
from omni.chat_usd.llm.protocol import Message, Prefix, exchanges
from omni.chat_usd.ops import OPERATIONS, Operation
from omni.chat_usd.ops.arguments import WHERE
from omni.chat_usd.usd import words

# A small model reads its fixed prompt for minutes, so that may not grow with the library.
_MOST_EXAMPLES, _NEAR_CALLS, _NEAR_EXAMPLES = 60, 3, 2


@cache
def examples() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("examples.toml").read_text("utf-8"))


def functions(queries: bool) -> list[Operation]:
    return [function for function in OPERATIONS.values() if function.is_query == queries]


def declared_examples(queries: bool) -> list[tuple[str, str]]:
    """Mixed in a fixed order, since a small model favours whatever it saw last."""
    pairs = (pair for function in functions(queries) for pair in function.examples.items())
    return sorted(pairs, key=lambda pair: zlib.crc32(pair[0].encode()))


def nearest(request: str, entries: Iterable[Operation]) -> list[Operation]:
    """Those that share words with the request, the best first. A rare word counts for more."""
    told = {
        entry.name: {*words.stems(" ".join([entry.signature, entry.summary, *entry.examples]))}
        for entry in OPERATIONS.values()
    }
    uses, said = Counter(word for some in told.values() for word in some), {*words.stems(request)}

    def fit(entry: Operation) -> float:
        shared = [*said & told[entry.name], *said.intersection(words.stems(entry.name))]
        return sum(
            math.log(len(told) / uses[word]) for word in shared if uses[word] < len(told) / 8
        )

    return sorted(filter(fit, entries), key=fit, reverse=True)


@cache
def _everyday() -> frozenset[str]:
    """The calls that the fixed examples show."""
    programs = (program for _, program in examples()["code"]["examples"])
    return frozenset(call.name for code in programs for call in plain_calls(code) or ())


def reference(entries: Iterable[Operation]) -> str:
    return "\n".join(f"{entry.signature} # {entry.summary}" for entry in entries)


def examples_for(request: str, explained: bool) -> Prefix:
    """Of the calls nearest to the request, the nearest last. An everyday call ends the list."""
    pairs: list[tuple[str, str]] = []
    for entry in nearest(request, functions(queries=False))[:_NEAR_CALLS]:
        is_everyday = entry.name in _everyday()  # The fixed prompt has its first example.
        own = [*entry.examples.items()][is_everyday:][:_NEAR_EXAMPLES]
        if explained and not is_everyday:
            own[:1] = [(f"{reference([entry])}\n\n{said}", code) for said, code in own[:1]]
        pairs = [*own, *pairs]
        if is_everyday:
            break
    return exchanges(pairs)


def _in_brief(entry: Operation) -> str:
    """An addition is told in full, since it may have no examples."""
    if entry.name in _everyday():
        return entry.signature
    is_ours = entry.function.__module__.startswith("omni.chat_usd.ops.")
    return entry.name if is_ours else reference([entry])


def code_prefix(metafunctions: bool, signatures: bool, raw_pxr: bool) -> Prefix:
    """A model that a grammar holds to the library needs little more than its names."""
    texts = examples()["code"]
    if not metafunctions:
        return (Message("system", texts["raw_only"]),)
    parts, edits = [texts["task"]], functions(queries=False)
    if signatures:
        where = ", ".join(f"{key}=" for key in WHERE)
        listing = reference(edits) if raw_pxr else "\n".join(map(_in_brief, edits))
        parts.append(f"{listing}\n**where is one of: {where}")
    if raw_pxr:
        parts.append(texts["raw_too"])
    firsts = {pair for name in _everyday() for pair in [*OPERATIONS[name].examples.items()][:1]}
    shown = [pair for pair in declared_examples(queries=False) if pair in firsts]
    return Message("system", "\n\n".join(parts)), *exchanges([*shown, *texts["examples"]])


def act_prefix() -> Prefix:
    texts = examples()["act"]
    return Message("system", texts["task"]), *exchanges(texts["examples"])


def scene_info_prefix() -> Prefix:
    texts = examples()["scene_info"]
    system = f"{texts['task']}\n\n{reference(functions(queries=True))}"
    shown = [(asked, f"Answer: {call}") for asked, call in declared_examples(queries=True)]
    shown = shown[:_MOST_EXAMPLES]
    return Message("system", system), *exchanges([*texts["examples"], *shown])


def search_prefix() -> Prefix:
    texts = examples()["search"]
    return Message("system", texts["task"]), *exchanges(texts["examples"])
