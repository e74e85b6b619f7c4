"""Chooses the next agent, or ends the turn."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from pydantic import BaseModel

from omni.chat_usd.llm.protocol import ChatModel, Message, Prompt
from omni.chat_usd.llm.structured import first_valid, structured_output
from omni.chat_usd.network.node import RunnableNode
from omni.chat_usd.network.records import Result, Turn

FINAL = "FINAL"
_LONGEST_RESULT = 500  # Characters of an agent's answer that the supervisor reads.


class Step(BaseModel):
    """`text` is the question for the agent, or the final answer. It may be empty."""

    route: str
    text: str = ""


class _ToolCall(BaseModel):
    name: str
    arguments: dict[str, str] = {}


@dataclass(frozen=True)
class Routing:
    """What a network lets its supervisor do."""

    routes: Sequence[RunnableNode]
    first_instruction: str
    subsequent_instruction: str
    function_calling: bool = False
    rewording: bool = True

    @property
    def names(self) -> list[str]:
        return [*(route.name for route in self.routes), FINAL]

    def instruction(self, first: bool) -> str:
        text = self.first_instruction if first else self.subsequent_instruction
        return text.replace("{options}", ", ".join(self.names))


def _tool_name(route: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", route)


class RunnableSupervisorNode(RunnableNode):
    """`examples` pairs a message with its step. Unless `words_results`, agents' answers stand."""

    system_message: str = "You pass each message to the expert who can handle it."
    examples: Sequence[tuple[str, str]] = ()
    words_results: bool = True

    async def run(self, question: str, turn: Turn) -> Result:
        """On its own, it has nobody to ask."""
        return Result((await self.next_step(question, turn, Routing((), "", ""), [])).text)

    def routing_prefix(self, routing: Routing) -> Message:
        experts = [f"{r.name}: {r.metadata.get('description', '')}" for r in routing.routes]
        lists = [
            [(e, route.name) for e in route.metadata.get("examples", ())]
            for route in routing.routes
        ]
        own = [pair for pair in self.examples if pair[1].split()[0] in routing.names]
        # Mixed, since a small model favours whatever it saw last.
        pairs = filter(None, chain.from_iterable(zip_longest(own, *lists)))
        examples = [
            f"Message: {m}\nAnswer: {self._written(routing, *step.split(' ', 1) if (m, step) in own else [step])}"
            for m, step in pairs
        ]
        parts = [
            self.system_message,
            "\n".join(experts),
            routing.instruction(first=True),
            *examples,
        ]
        return Message("system", "\n\n".join(filter(None, parts)))

    @staticmethod
    def _written(routing: Routing, route: str, text: str = "") -> str:
        if routing.function_calling:
            return json.dumps({"name": _tool_name(route), "arguments": {"text": text}})
        return f"{route} {text}".strip()

    def _messages(
        self, question: str, turn: Turn, routing: Routing, hops: Sequence[Result]
    ) -> list[Message]:
        messages = [self.routing_prefix(routing)]
        for earlier in turn.history:
            route = earlier.steps[-1].node if earlier.steps else ""
            if route in routing.names:
                messages += [
                    Message("user", earlier.question),
                    Message("assistant", self._written(routing, route)),
                ]
        messages.append(Message("user", question))
        for hop in hops:
            asked = hop.question if hop.question != question else ""
            report = f"{hop.node} answered: {hop.text[:_LONGEST_RESULT]}\n{routing.instruction(first=False)}"
            messages += [
                Message("assistant", self._written(routing, hop.node, asked)),
                Message("user", report),
            ]
        return messages

    async def next_step(
        self, question: str, turn: Turn, routing: Routing, hops: Sequence[Result]
    ) -> Step:
        model: ChatModel = turn.model(self.chat_model_name)
        messages = tuple(self._messages(question, turn, routing, hops))
        answers = self.words_results or not hops
        if routing.function_calling:
            prompt = Prompt(messages, tools=_tools(routing))
        else:
            prompt = Prompt(messages, grammar=_grammar(routing, answers))

        def parse(text: str) -> Step:
            step = (
                _read_call(text, routing) if routing.function_calling else _read_line(text, routing)
            )
            if step.route == FINAL and not (step.text or hops):
                raise ValueError(f"{FINAL} needs the answer after it")
            keeps_text = answers if step.route == FINAL else routing.rewording
            return step if keeps_text else Step(route=step.route)

        return await structured_output(model, prompt, Step, parse=parse, on_text=turn.stream)


def _grammar(routing: Routing, answers: bool) -> str:
    question = " TEXT?" if routing.rewording else ""
    steps = [f"{json.dumps(route.name)}{question}" for route in routing.routes]
    final = json.dumps(FINAL) + " TEXT" * answers
    return f"start: {' | '.join([*steps, final])}\nTEXT: / [^\\n]{{1,600}}/"


def _tools(routing: Routing) -> list[dict[str, Any]]:
    jobs = {route.name: route.metadata.get("description", "") for route in routing.routes}
    parameters = {
        "type": "object",
        "properties": {"text": {"type": "string", "maxLength": 600}},
        "required": ["text"],
        "additionalProperties": False,
    }
    return [
        {
            "type": "function",
            "function": {"name": _tool_name(name), "description": job, "parameters": parameters},
        }
        for name, job in (jobs | {FINAL: "Give the final answer."}).items()
    ]


def _read_call(text: str, routing: Routing) -> Step:
    call = first_valid(text, _ToolCall)
    for name in routing.names:
        if _tool_name(name) == call.name:
            return Step(route=name, text=" ".join(call.arguments.values()).strip())
    raise ValueError(f"the tool must be one of {', '.join(routing.names)}")


def _read_line(text: str, routing: Routing) -> Step:
    """The first line that starts with a route, past any prose or markup."""
    names = "|".join(map(re.escape, sorted(routing.names, key=len, reverse=True)))
    found = re.search(
        rf"^\W*(?:Answer\W*)?({names})(?!\w)[*`: ]*(.*)", text, re.MULTILINE | re.DOTALL
    )
    if not found:
        raise ValueError(f"it must start with one of {', '.join(routing.names)}")
    rest = found[2] if found[1] == FINAL else found[2].partition("\n")[0]
    return Step(route=found[1], text=rest.strip())
