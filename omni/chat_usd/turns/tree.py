"""`Fallback[Sequence(MoreToSay, Speak), Sequence(TimeToThink, Think), Listen]`.

No tick blocks. Messages wait in order, and each gets exactly one reply.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector, Sequence
from py_trees.trees import BehaviourTree

Reply = TypeVar("Reply")


@dataclass(eq=False)
class Exchange(Generic[Reply]):
    """One message. `think` makes its reply, and `reply` is resolved when that is delivered."""

    think: Callable[[], Awaitable[Reply]]
    reply: "asyncio.Future[Reply]"
    thought: "asyncio.Future[Reply] | None" = None


@dataclass
class Blackboard(Generic[Reply]):
    """Each tree has its own, since that of py_trees is shared by the whole process."""

    inbox: deque[Exchange[Reply]] = field(default_factory=deque)
    latest_input: Exchange[Reply] | None = None
    pending_speech: deque[Exchange[Reply]] = field(default_factory=deque)


class _Action(Behaviour):
    def __init__(self, act: Callable[[], Status | bool], name: str) -> None:
        super().__init__(name)
        self._act = act

    def update(self) -> Status:
        outcome = self._act()
        return (
            outcome
            if isinstance(outcome, Status)
            else Status.SUCCESS
            if outcome
            else Status.FAILURE
        )


class TurnManager(Generic[Reply]):
    """It ticks itself whenever something happens, so a host needs only an event loop."""

    def __init__(self) -> None:
        self.board = board = Blackboard[Reply]()
        speaking = [
            _Action(lambda: bool(board.pending_speech), "MoreToSay"),
            _Action(self._speak, "Speak"),
        ]
        thinking = [
            _Action(lambda: bool(board.latest_input), "TimeToThink"),
            _Action(self._think, "Think"),
        ]
        branches = [
            Sequence("Speaking", memory=False, children=speaking),
            Sequence("Thinking", memory=False, children=thinking),
            _Action(self._listen, "Listen"),
        ]
        self.tree = BehaviourTree(Selector("Turns", memory=False, children=branches))

    def submit(self, think: Callable[[], Awaitable[Reply]]) -> "asyncio.Future[Reply]":
        exchange = Exchange(think, asyncio.get_running_loop().create_future())
        exchange.reply.add_done_callback(lambda _: exchange.thought and exchange.thought.cancel())
        self.board.inbox.append(exchange)
        self._settle()
        return exchange.reply

    def _settle(self) -> None:
        """Tick until the tree waits: for a message, or for a thought to finish."""
        self.tree.tick()
        while self.tree.root.status is Status.SUCCESS:
            self.tree.tick()

    def _listen(self) -> Status:
        if not self.board.inbox:
            return Status.RUNNING
        exchange = self.board.inbox.popleft()
        self.board.latest_input = None if exchange.reply.cancelled() else exchange
        return Status.SUCCESS

    def _think(self) -> Status:
        exchange = self.board.latest_input
        assert exchange
        if not exchange.thought:
            exchange.thought = asyncio.ensure_future(exchange.think())
            exchange.thought.add_done_callback(lambda _: self._settle())
        if not exchange.thought.done():
            return Status.RUNNING
        self.board.pending_speech.append(exchange)
        self.board.latest_input = None
        return Status.SUCCESS

    def _speak(self) -> Status:
        exchange = self.board.pending_speech.popleft()
        thought, reply = exchange.thought, exchange.reply
        assert thought
        if reply.done() or thought.cancelled():
            reply.cancel()
        elif error := thought.exception():
            reply.set_exception(error)
        else:
            reply.set_result(thought.result())
        return Status.SUCCESS
