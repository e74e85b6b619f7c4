"""Turns a request into a program, checks the program against the request, and runs it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from omni.chat_usd.agents import atlas, doubts, prompts, quick
from omni.chat_usd.agents.loop import job as loop
from omni.chat_usd.agents.quick import TaughtNode
from omni.chat_usd.agents.search import imports, intent, offers
from omni.chat_usd.agents.sources import sources_of
from omni.chat_usd.agents.workspace import Job, Workspace
from omni.chat_usd.language import follow_ups, grammar, notation, verifier
from omni.chat_usd.language.notation import Reading
from omni.chat_usd.language.wording import Wording
from omni.chat_usd.llm.protocol import ChatModel, Message, Prefix, Prompt, exchanges
from omni.chat_usd.network.records import Result, Status, Turn
from omni.chat_usd.ops import OPERATIONS, Operation
from omni.chat_usd.runtime import guard
from omni.chat_usd.runtime.editor import Rules
from omni.chat_usd.usd import summary

# Below these the grammar chose, not the model. Told of a fault, it often wants to write prose.
_LEAST_CONFIDENCE, _LEAST_ON_A_RETRY = 0.01, 0.1
_GUESS = "is only a guess"
_MOVE_TO_ASK = 0.01


def own_history(name: str, turn: Turn) -> list[Result]:
    """A node's hops in earlier turns, as far as they had a program."""
    return [
        hop for earlier in turn.history for hop in earlier.steps if hop.node == name and hop.code
    ]


def _program_in(text: str) -> str:
    fenced = re.findall(r"```\w*\n(.*?)```", text, re.DOTALL)
    return ("\n".join(fenced) or re.sub(r"<think>.*?</think>", "", text, flags=re.DOTALL)).strip()


def _copies_for_an_import(
    calls: Sequence[verifier.Call], program: imports.Program | Result
) -> bool:
    """The model cannot see that the mug of "put a mug on the desk" is on the stage already."""
    planned = verifier.plain_calls(program.code) if isinstance(program, imports.Program) else None
    return bool(planned and calls[0].function is intent.IMPORT and planned[0].name == "duplicate")


async def run_or_ask(job: Job, doubt: str, workspace: Workspace) -> Result:
    """What changes nothing needs no approval."""
    calls = verifier.plain_calls(job.code)
    if calls and not doubt and all(call.is_harmless for call in calls):
        return await workspace.perform(job)
    return await (doubts.put(job, doubt, workspace) if doubt else workspace.propose(job))


class USDCodeInteractiveNetworkNode(TaughtNode):
    """The agent that edits the stage."""

    scene_info: bool = False
    enable_code_interpreter: bool = True
    code_interpreter_hide_items: Sequence[str] = ()
    enable_code_atlas: bool = True
    enable_metafunctions: bool = True
    enable_interpreter_undo_stack: bool = True
    max_retries: int = Field(1, ge=0)
    enable_code_promoting: bool = False
    metadata: dict[str, Any] = Field(
        default_factory=lambda: dict(prompts.examples()["code"]["route"])
    )

    def library(self) -> Mapping[str, Operation]:
        """The calls that its programs are made of."""
        return OPERATIONS

    def is_bound(self, model: ChatModel) -> bool:
        """Whether the model can write nothing but metafunction calls."""
        return self.enable_metafunctions and model.follows_grammars

    def prefix(self, model: ChatModel) -> Prefix:
        return prompts.code_prefix(
            self.enable_metafunctions, self.enable_code_atlas, not self.is_bound(model)
        )

    async def sources_of(self, question: str, turn: Turn) -> list[Wording]:
        return await sources_of(question, own_history(self.name, turn), turn.workspace)

    async def _prompt(
        self, question: str, turn: Turn, model: ChatModel, sources: list[Wording]
    ) -> Prompt:
        prefix = self.prefix(model)
        earlier = exchanges(
            (hop.question, hop.written or str(hop.code)) for hop in own_history(self.name, turn)
        )
        notes = []
        if self.scene_info:
            notes.append(f"The stage, as data:\n{await turn.workspace.inspect(summary.summarise)}")
        if (
            self.enable_code_atlas
            and not self.is_bound(model)
            and (api := atlas.relevant_api(question))
        ):
            notes.append(f"From pxr:\n{api}")
        text = "\n\n".join([*notes, f"Request: {question}"]) if notes else question
        has_library = self.enable_metafunctions and self.library() is OPERATIONS
        is_brief = self.enable_code_atlas and self.is_bound(model)
        near = prompts.examples_for(question, explained=is_brief) if has_library else ()
        prompt = Prompt((*prefix, *near, *earlier, Message("user", text)), fixed=len(prefix))
        if not self.is_bound(model):
            return prompt
        hidden = guard.last_names(self.code_interpreter_hide_items)
        allowed = [function for name, function in self.library().items() if name not in hidden]
        return replace(prompt, grammar=grammar.program_grammar(allowed, sources))

    def loops(self, turn: Turn) -> bool:
        """An agent that only writes code cannot look at what the code does."""
        return self.enable_code_interpreter and loop.is_on(turn)

    async def run(self, question: str, turn: Turn) -> Result:
        if self.loops(turn) and loop.has_the_turn(turn):
            return await self.work_out(question, turn, turn.model(self.chat_model_name))
        if card := offers.answer_to_cards(question, turn):
            written = offers.import_text({"file": question})
            return replace(await self.carry_out(card.code, turn.workspace), written=written)
        for amount in (await self.sources_of(question, turn))[0].amounts:
            amount.require_clear()  # A model may write it either way, and so hide the doubt.
        return await super().run(question, turn)

    async def _hand_over(self, question: str, turn: Turn) -> Result:
        if self.loops(turn):  # It has no use for this agent's own prompt.
            return await self.work_out(question, turn, turn.model(self.chat_model_name))
        return await super()._hand_over(question, turn)

    def wants_quick(self, turn: Turn) -> bool:
        return self.enable_metafunctions and not self.scene_info and super().wants_quick(turn)

    def takes(self, reading: Reading) -> bool:
        return not all(call.function.is_query for call in reading.calls(self.library()))

    async def follow(self, reading: Reading, question: str, turn: Turn) -> Result | None:
        sources = await self.sources_of(question, turn)
        calls = follow_ups.spelt_out(reading.calls(self.library()), sources)
        code = await intent.with_assets_for_shapes(notation.python(calls), question, turn)
        amiss = ""
        is_reckless = verifier.takes_all_for_one(sources[0], calls)
        if is_reckless or reading.confidence < quick.SURE_DESPITE_THE_CHECK:
            amiss = verifier.complaint(code, sources, self.library()) or ""
        if not (amiss or quick.is_sure(reading) or all(call.only_talks for call in calls)):
            amiss = _GUESS
        objection = "" if all(call.only_talks for call in calls) else quick.objection(reading)
        if quick.can_write_pxr(turn) if objection else amiss and quick.can_hand_over(turn):
            return None
        if amiss and reading.confidence < quick.WORTH_SHOWING:
            return doubts.wild_guess()
        amiss = objection if reading.unmet else amiss or objection
        program = await imports.with_files(code, question, turn, amiss)
        if reading.moves >= _MOVE_TO_ASK and _copies_for_an_import(calls, program):
            amiss = amiss or "adds a copy, where you may want one moved"
        result = await self._finish(program, turn.workspace, amiss)
        is_faulty = result.status is Status.FAILED and not isinstance(program, Result)
        return None if is_faulty and quick.can_hand_over(turn) else replace(result, written=code)

    async def work_out(self, question: str, turn: Turn, model: ChatModel) -> Result:
        if self.loops(turn):
            job = self.job("")
            return self._promoted(
                await loop.work_out(self, question, turn, job.rules, job.undoable)
            )
        sources = await self.sources_of(question, turn)
        prompt = await self._prompt(question, turn, model, sources)
        attempts: list[Result] = []
        doubted: tuple[str, str] | None = None
        while len(attempts) <= self.max_retries:
            completion = await model.complete(prompt, turn.stream)
            code = _program_in(completion.text)
            code = await intent.with_assets_for_shapes(code, question, turn)
            if completion.truncated or not code:
                result = Result("The model did not finish its program.", Status.FAILED)
            elif amiss := verifier.complaint(code, sources, self.library()):
                doubted = doubted or (code, amiss)
                result = Result(f"The program {amiss}.", Status.FAILED, code)
            elif completion.confidence < (_LEAST_ON_A_RETRY if attempts else _LEAST_CONFIDENCE):
                doubted = doubted or (None if attempts else (code, _GUESS))
                break
            else:
                program = await imports.with_files(code, question, turn)
                result = await self._finish(program, turn.workspace)
                if result.status is not Status.FAILED or isinstance(program, Result):
                    return replace(result, steps=attempts, written=code)
            attempts.append(result)
            prompt = prompt.corrected(
                completion.text, f"{result.text} Write the whole program again."
            )
        if doubted:
            code, amiss = doubted
            program = await imports.with_files(code, question, turn, amiss)
            result = await self._finish(program, turn.workspace, amiss)
            return replace(result, steps=attempts, written=code)
        return replace(attempts[-1], steps=attempts[:-1])

    async def _finish(
        self, program: imports.Program | Result, workspace: Workspace, amiss: str = ""
    ) -> Result:
        if isinstance(program, Result):
            if len(program.cards) == 1 and self.enable_code_interpreter:  # A yes will do.
                workspace.hold(self.job(program.cards[0].code))
            return program
        result = await self.carry_out(program.code, workspace, amiss)
        return replace(result, text="\n".join([result.text, *program.notes]))

    def job(self, code: str) -> Job:
        rules = Rules(
            metafunctions=self.enable_metafunctions, hidden=self.code_interpreter_hide_items
        )
        return Job(code, rules, self.enable_interpreter_undo_stack, from_message=True)

    async def carry_out(self, code: str, workspace: Workspace, amiss: str = "") -> Result:
        if not self.enable_code_interpreter:
            text = f"I wrote this, and did not run it:\n{code}"
            return Result(text, code=code, settles=True, doubt=amiss)
        return self._promoted(await run_or_ask(self.job(code), amiss, workspace))

    def _promoted(self, result: Result) -> Result:
        if self.enable_code_promoting and result.status is Status.DONE and result.code:
            result.text = result.code
        return result
