"""A node answers a question. A modifier watches or alters the nodes that a network runs."""

from abc import ABC, abstractmethod
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from omni.chat_usd.llm.protocol import ChatModel, Prefix
from omni.chat_usd.network.records import Event, Result, Turn


class RunnableNode(BaseModel, ABC):
    """Its fields are its options. `metadata` has a `description` and `examples`, for routing."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    name: str = ""
    chat_model_name: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)

    @abstractmethod
    async def run(self, question: str, turn: Turn) -> Result:
        """Answer. Raising fails the turn, and takes back its edits."""

    def prefix(self, model: ChatModel) -> Prefix:
        """The messages that start all its prompts, to be cached before they are needed."""
        return ()

    async def invoke(self, question: str, turn: Turn) -> Result:
        turn.notify(Event("node", self.name))
        result = await self.run(question, turn)
        result.node, result.question = self.name, question
        return result


class NetworkModifier:
    """Both hooks run around each node that the network routes to."""

    async def before_node(self, node: RunnableNode, question: str, turn: Turn) -> str:
        """Runs once the route is chosen. Returns the question that the node gets."""
        return question

    async def after_node(self, node: RunnableNode, result: Result, turn: Turn) -> Result:
        """Runs when the node has answered, however it went. Returns the result that counts."""
        return result
