"""Has the quick model read a request, once, for both the supervisor and the agent it picks."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from omni.chat_usd.agents import additions, doubts, reranking
from omni.chat_usd.agents.sources import sources_of
from omni.chat_usd.language import notation, verifier
from omni.chat_usd.language.act import Act
from omni.chat_usd.language.notation import Reading
from omni.chat_usd.language.wording import Wording
from omni.chat_usd.llm.pool import QUICK
from omni.chat_usd.llm.protocol import ChatModel, Completion, Message, Prompt, exchanges, ignore
from omni.chat_usd.network.node import RunnableNode
from omni.chat_usd.network.records import Result, Status, Turn
from omni.chat_usd.ops import OPERATIONS
from omni.chat_usd.processes.child import ChildError

# The chance of the whole answer that is needed to act on it: see docs/performance.md.
SURE, SURE_DESPITE_THE_CHECK, SURE_TO_REMOVE = 0.6, 0.75, 0.85
SURE_OF_TALK, SURE_OF_A_WINDOW = 0.1, 0.3  # Neither edits anything.
WORTH_SHOWING = 0.05  # A program that is less likely is not even offered.
_WEIGHT_OF_CANNOT = 1 / 3  # Any jargon makes it a little likely that the library falls short.
MOST_EARLIER_TURNS = 4
# Below this, or with a fault, the first answer is weighed against the next best.
BEYOND_DOUBT, _BEAMS = 0.8, 6
# The chance of another sort of answer at which the user is asked, and of one more line.
MISGIVING_TO_ASK, MISGIVING_OF_A_LOOK_UP, GOING_ON_TO_ASK = 0.05, 0.25, 0.25
MISGIVING_OF_AN_UNDO = 0.15  # A redo mends a wrong one.


def is_sure(reading: Reading) -> bool:
    """A question or a refusal harms nothing. Those, and small talk, can be put in many ways."""
    least = SURE_OF_TALK if reading.after(notation.SAY) else SURE
    least = SURE_OF_A_WINDOW if reading.is_a_window else least
    return reading.confidence >= least or bool(reading.after("ask") or reading.after("refuse"))


def objection(reading: Reading) -> str:
    """Why an edit must not run as it stands, however well its program is written."""
    if reading.unmet:
        return f'leaves out "{reading.unmet}"'
    if reading.act is not Act.ORDER:
        return ""
    removes = any(call.removes for call in reading.calls())
    if reading.misgiving >= MISGIVING_TO_ASK or (removes and reading.confidence < SURE_TO_REMOVE):
        return "may not be what you asked for"
    return "may leave out a part" if reading.goes_on >= GOING_ON_TO_ASK else ""


def may_not_answer(reading: Reading) -> bool:
    """Whether a look-up, or a reply of the model's own, may miss what the message wants."""
    is_partial = bool(reading.unmet) or reading.goes_on >= GOING_ON_TO_ASK
    return is_partial or reading.misgiving >= MISGIVING_OF_A_LOOK_UP or not is_sure(reading)


def may_run_early(answer: Completion) -> bool:
    """Whether it is beyond doubt, and undo would leave no trace of it if the speaker went on."""
    reading = Reading.of(answer.text, answer.confidence)
    calls = reading.calls()
    is_plain = reading.act is Act.ORDER and not reading.unmet and answer.confidence >= BEYOND_DOUBT
    return bool(calls and is_plain) and all(
        (call.function.is_query or call.function.touches)
        and not (call.removes or call.name == "take_back")
        for call in calls
    )


def _remembered(hop: Result, act: Act) -> str:
    if not hop.code:
        return hop.written
    calls = notation.write(verifier.plain_calls(hop.written or hop.code) or ())
    return calls and notation.marked(calls, act)


async def complete(question: str, turn: Turn, beams: int = 1) -> Completion:
    pairs = [
        (hop.question, text)
        for earlier in turn.history
        for hop in earlier.steps
        if (text := _remembered(hop, earlier.act))
    ]
    # Turns are dropped several at a time, since the model must then read the rest again.
    kept = 1 + (len(pairs) - 1) % MOST_EARLIER_TURNS
    messages = (*exchanges(pairs[-kept:]), Message("user", question))
    grammar = notation.grammar(without=additions.untaught_operations(turn))
    prompt = Prompt(messages, grammar, fixed=0, beams=beams)
    model = turn.model(QUICK)
    await model.prepare([], turn.progress)
    return await model.complete(prompt, turn.stream if beams == 1 else ignore)


def _readings(answer: Completion) -> list[Reading]:
    """The likeliest first."""
    best = ("" if answer.truncated else answer.text, answer.confidence)
    return [Reading.of(text, confidence) for text, confidence in (best, *answer.others)]


def _misgiving(reading: Reading, first: Completion) -> float:
    """The chance that the answer was to be of another sort, by its `first` token."""
    looks_up = all(call.function.is_query for call in reading.calls())
    alike = [name for name, entry in OPERATIONS.items() if entry.is_query == looks_up]
    alike = [reading.text, "ask", *(name for name in alike if name != "refuse")]
    weights = {} if looks_up else {notation.CANNOT: _WEIGHT_OF_CANNOT}
    return sum(
        chance * weights.get(token, 1)
        for token, chance in first.openings
        if not any(text.startswith(token) for text in alike)
    )


def is_on(node: RunnableNode, turn: Turn) -> bool:
    if not (turn.pool and turn.pool.uses_quick) or node.chat_model_name:
        return False
    return not any(turn.for_additions.values())


async def _sources(question: str, turn: Turn) -> list[Wording]:
    programs = [hop for earlier in turn.history for hop in earlier.steps if hop.code]
    return await sources_of(question, programs, turn.workspace)


async def _best(first: Reading, question: str, turn: Turn) -> Reading:
    if first.unmet:
        return first
    sources = await _sources(question, turn)
    is_sound = first.is_well_formed and not reranking.faults(first, sources)
    if is_sound and first.confidence >= BEYOND_DOUBT:
        return first
    rivals = _readings(await complete(question, turn, _BEAMS))
    if first.act is not Act.ORDER:  # No rival may make an order of it.
        rivals = [replace(rival, act=first.act) for rival in rivals if rival.calls()] or [first]
    return await reranking.best_of(rivals, sources, turn.workspace)


async def _read(question: str, turn: Turn) -> Reading:
    answer = await complete(question, turn)
    best = await _best(_readings(answer)[0], question, turn)
    if best.is_a_window:  # Opening one edits nothing.
        return best
    is_longer = best.text.count("\n") > answer.text.count("\n")
    goes_on = 0.0 if is_longer else answer.goes_on
    moves = dict(answer.openings).get("place", 0.0)
    return replace(best, misgiving=_misgiving(best, answer), goes_on=goes_on, moves=moves)


async def read(question: str, turn: Turn) -> Reading:
    if question not in turn.readings:
        turn.readings[question] = await _read(question, turn)
    reading: Reading = turn.readings[question]
    return reading


async def _falls_short(question: str, turn: Turn) -> bool:
    """Whether the quick model doubts the message, cannot do it, asks or refuses."""
    reading = await read(question, turn)
    calls = reading.calls()
    declines = reading.after(notation.CANNOT) or any(c.name in ("ask", "refuse") for c in calls)
    if declines or reading.unmet or not (reading.is_well_formed and is_sure(reading)):
        return True
    if not calls:
        return False
    if all(call.function.is_query for call in calls):
        return may_not_answer(reading)
    is_checked = reading.confidence < SURE_DESPITE_THE_CHECK
    has_faults = is_checked and reranking.faults(reading, await _sources(question, turn))
    return bool(has_faults or objection(reading))


async def _may_be_for_an_addition(
    question: str, turn: Turn, taught: Sequence[RunnableNode], added: Sequence[RunnableNode]
) -> bool:
    try:
        # A head start on a spoken message has no workspace, and ends at the quick model's prompt.
        if turn.workspace and await additions.are_meant(question, turn, taught, added):
            return True
    except ChildError as error:
        turn.progress(f"I cannot tell which messages are for what you added. {error}")
        if can_hand_over(turn) or await _falls_short(question, turn):
            return True
        # That is not worth the download, so the user is asked before an edit runs.
        reading = await read(question, turn)
        turn.readings[question] = replace(reading, misgiving=MISGIVING_TO_ASK)
        return False
    return await _falls_short(question, turn)


async def leaves_for_an_addition(
    question: str, turn: Turn, routes: Sequence[RunnableNode] = ()
) -> bool:
    """If so, the general model has the rest of the turn, and is downloaded if need be."""
    added = [route for route in routes if not isinstance(route, TaughtNode)]
    may_leave = turn.pool and turn.pool.uses_general
    if not (may_leave and (added or additions.untaught_operations(turn))):
        return False
    if question not in turn.for_additions:
        taught = [route for route in routes if isinstance(route, TaughtNode)]
        turn.for_additions[question] = await _may_be_for_an_addition(question, turn, taught, added)
    return turn.for_additions[question]


def can_hand_over(turn: Turn) -> bool:
    """A doubt is not worth a download of several gigabytes that nobody asked for."""
    return bool(turn.pool and turn.pool.has_general)


def can_write_pxr(turn: Turn) -> bool:
    """Whether the loop is there to do more. A model that writes blind would force a wrong edit."""
    return can_hand_over(turn) and bool(turn.pool and turn.pool.uses_agent)


def not_understood() -> Result:
    return Result(doubts.NOT_UNDERSTOOD, Status.QUESTION)


class TaughtNode(RunnableNode):
    """An agent whose work the quick model has learnt. What that leaves goes to the general one."""

    @abstractmethod
    def takes(self, reading: Reading) -> bool:
        """Whether the reading is for this agent."""

    @abstractmethod
    async def follow(self, reading: Reading, question: str, turn: Turn) -> Result | None:
        """None hands the request over."""

    @abstractmethod
    async def work_out(self, question: str, turn: Turn, model: ChatModel) -> Result:
        """With the general model."""

    def wants_quick(self, turn: Turn) -> bool:
        return is_on(self, turn)

    async def run(self, question: str, turn: Turn) -> Result:
        if not self.wants_quick(turn):
            return await self.work_out(question, turn, turn.model(self.chat_model_name))
        if await leaves_for_an_addition(question, turn):
            return await self._hand_over(question, turn)
        reading = await read(question, turn)
        turn.workspace.limit_to(reading.act)
        is_settled = is_sure(reading) or bool(objection(reading)) or not can_hand_over(turn)
        is_best = self.takes(reading) and is_settled
        if is_best and (result := await self.follow(reading, question, turn)):
            return result
        if not can_hand_over(turn):
            return not_understood()
        return await self._hand_over(question, turn)

    async def _hand_over(self, question: str, turn: Turn) -> Result:
        model = turn.model(None)
        await model.prepare([self.prefix(model)], turn.progress)
        return await self.work_out(question, turn, model)
