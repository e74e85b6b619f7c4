"""The Chat USD network, and the registration of its nodes."""

from collections.abc import Sequence

from pydantic import Field

from omni.chat_usd.agents import prompts
from omni.chat_usd.agents.code_agent import USDCodeInteractiveNetworkNode
from omni.chat_usd.agents.scene_info import SceneInfoNetworkNode
from omni.chat_usd.network.factory import FACTORY, NodeFactory
from omni.chat_usd.network.multi_agent import MultiAgentNetworkNode
from omni.chat_usd.network.node import NetworkModifier, RunnableNode
from omni.chat_usd.network.records import Result, Turn
from omni.chat_usd.network.supervisor import RunnableSupervisorNode

CHAT_USD = "Chat USD"


class ChatUSDSupervisorNode(RunnableSupervisorNode):
    """It rewords neither the user, nor an agent's result, which was read from the stage."""

    system_message: str = Field(default_factory=lambda: prompts.examples()["supervisor"]["task"])
    examples: Sequence[tuple[str, str]] = Field(
        default_factory=lambda: [
            tuple(pair) for pair in prompts.examples()["supervisor"]["examples"]
        ]
    )
    verbatim: bool = True


class ChatUSDNodeModifier(NetworkModifier):
    """Hands the prims that one agent dealt with to the next, as what "it" and "them" mean."""

    async def after_node(self, node: RunnableNode, result: Result, turn: Turn) -> Result:
        if result.subjects:
            turn.workspace.remember(result.subjects)
        return result


class ChatUSDNetworkNode(MultiAgentNetworkNode):
    default_node: str | None = "ChatUSDSupervisorNode"
    route_nodes: Sequence[str] = ("ChatUSD_USDCodeInteractive", "ChatUSD_SceneInfo")
    subsequent_routing_instruction: str = ""
    modifiers: list[NetworkModifier] = Field(
        default_factory=lambda: list[NetworkModifier]([ChatUSDNodeModifier()])
    )

    async def run(self, question: str, turn: Turn) -> Result:
        result = await super().run(question, turn)
        if not result.steps:  # The model's own words, which may claim anything.
            result.text += " (No change was made.)"
        return result


def get_node_factory() -> NodeFactory:
    """The registry, which has Chat USD's own nodes from the start."""
    return FACTORY


FACTORY.register(ChatUSDNetworkNode, name=CHAT_USD)
FACTORY.register(ChatUSDSupervisorNode, hidden=True)
FACTORY.register(USDCodeInteractiveNetworkNode, name="ChatUSD_USDCodeInteractive", hidden=True)
FACTORY.register(SceneInfoNetworkNode, name="ChatUSD_SceneInfo", hidden=True)
