"""Answers questions by a loop of thought, action and observation over read-only look-ups."""

import re
from typing import Any, Literal

from pydantic import BaseModel, Field

from omni.chat_usd.agents import accounting, grammar, prompts
from omni.chat_usd.agents.code_agent import own_history
from omni.chat_usd.agents.wording import Wording
from omni.chat_usd.agents.workspace import Job, Workspace
from omni.chat_usd.llm.protocol import ChatModel, Message, Prefix, Prompt, exchanges
from omni.chat_usd.llm.structured import structured_output
from omni.chat_usd.network.node import RunnableNode
from omni.chat_usd.network.records import Result, Status, Turn
from omni.chat_usd.stage import words
from omni.chat_usd.stage.editor import Access, Rules
from omni.chat_usd.stage.metafunctions import METAFUNCTIONS

MAX_STEPS = 4
_LONGEST_OBSERVATION = 400
_ALWAYS_AT_HAND = "the of and using hidden animated objects everything selection"
_STEP = re.compile(
    r"^\W*(?:Thought: (?P<thought>.*)\n\W*)?(?P<kind>Action|Answer)\W+(?P<call>\w+\(.*\))",
    re.MULTILINE,
)


class LookUp(BaseModel):
    """After an "Action" the model sees the observation; an "Answer" is meant as the last."""

    thought: str | None = None
    kind: Literal["Action", "Answer"]
    call: str

    @classmethod
    def read(cls, text: str) -> "LookUp":
        if not (found := _STEP.search(text)):
            raise ValueError('it must be "Action: " or "Answer: " and one call')
        calls = accounting.plain_calls(found["call"])
        if not calls or not all(METAFUNCTIONS[call.name].is_query for call in calls):
            raise ValueError("it must call one of the listed tools, with plain arguments")
        return cls.model_validate(found.groupdict())

    def __str__(self) -> str:
        return (f"Thought: {self.thought}\n" if self.thought else "") + f"{self.kind}: {self.call}"


class SceneInfoNetworkNode(RunnableNode):
    """The final answer is made of the observations, so no figure in it is the model's own."""

    metadata: dict[str, Any] = Field(
        default_factory=lambda: dict(prompts.examples()["scene_info"]["route"])
    )

    def prefix(self, model: ChatModel) -> Prefix:
        return prompts.scene_info_prefix()

    async def run(self, question: str, turn: Turn) -> Result:
        workspace: Workspace = turn.workspace
        model = turn.model(self.chat_model_name)
        prefix = self.prefix(model)
        earlier = (
            (hop.question, f"Answer: {hop.code}")
            for hop in own_history(self.name, turn)
            if len(hop.steps) == 1
        )
        messages = [*prefix, *exchanges(earlier), Message("user", question)]
        nouns = await workspace.inspect(lambda scene: accounting.nouns_on_stage(scene, question))
        sources = [Wording(question), Wording(_ALWAYS_AT_HAND)]
        steps: list[Result] = []
        for number in range(1, MAX_STEPS + 1):
            rules = _grammar(sources, last=number == MAX_STEPS)
            prompt = Prompt(tuple(messages), rules, fixed=len(prefix))
            step = await structured_output(
                model, prompt, LookUp, parse=LookUp.read, on_text=turn.stream
            )
            if any(step.call == earlier.code for earlier in steps):
                break
            seen = await workspace.perform(Job(step.call, Rules(Access.READ)))
            steps.append(seen)
            if seen.status is not Status.DONE:
                return Result(seen.text, seen.status, seen.code, steps=steps)
            if seen.subjects:
                workspace.remember(seen.subjects)
            looked_up = set(words.stems(" ".join(str(done.code) for done in steps)))
            if (step.kind == "Answer" or (nouns and steps[1:])) and looked_up.issuperset(
                words.stems(" ".join(nouns))
            ):
                break
            sources.append(Wording(words.listed(path.rpartition("/")[2] for path in seen.subjects)))
            observation = f"Observation: {seen.text[:_LONGEST_OBSERVATION]}"
            messages += [Message("assistant", str(step)), Message("user", observation)]
        text, code = (
            " ".join(step.text for step in steps),
            "\n".join(str(step.code) for step in steps),
        )
        return Result(text, code=code, settles=True, subjects=steps[-1].subjects, steps=steps)


def _grammar(sources: list[Wording], last: bool) -> str:
    action = "" if last else r' | ("Thought: " /[^\n]{1,120}/ "\n")? "Action: " call'
    calls = grammar.call_grammar(prompts.functions(queries=True), sources, any_order=True)
    return f'start: "Answer: " call{action}\n{calls}'
