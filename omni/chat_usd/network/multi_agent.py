"""A supervisor and the agents that it can route to, as one node."""

from collections.abc import Sequence

from pydantic import Field

from omni.chat_usd.llm.protocol import ChatModel, Prefix
from omni.chat_usd.network.factory import FACTORY
from omni.chat_usd.network.node import NetworkModifier, RunnableNode
from omni.chat_usd.network.records import Result, Status, Turn
from omni.chat_usd.network.supervisor import FINAL, Routing, RunnableSupervisorNode

MAX_HOPS = 6


class MultiAgentNetworkNode(RunnableNode):
    """Repeats the supervisor's steps until it has the final answer, or a hop does not succeed."""

    default_node: str | None = None
    route_nodes: Sequence[str] = ()
    multishot: bool = True
    function_calling: bool = False
    generate_prompt_per_agent: bool = True
    first_routing_instruction: str = (
        "Answer with one of {options}. An expert's name alone hands over the whole message. "
        "To hand over only a part, write that part after the name. "
        "Where no expert is needed, write FINAL and your reply."
    )
    subsequent_routing_instruction: str = (
        "If the whole message is now dealt with, answer FINAL. "
        "If not, answer with one of {options} and what is left to do."
    )
    modifiers: list[NetworkModifier] = Field(default_factory=list)

    def add_modifier(self, modifier: NetworkModifier) -> None:
        self.modifiers.append(modifier)

    def _member(self, name: str | None) -> RunnableNode:
        node = FACTORY.create_node(name) if name else RunnableSupervisorNode()
        node.chat_model_name = node.chat_model_name or self.chat_model_name
        return node

    async def hop(self, node: RunnableNode, question: str, turn: Turn) -> Result:
        for modifier in self.modifiers:
            question = await modifier.before_node(node, question, turn)
        result = await node.invoke(question, turn)
        for modifier in self.modifiers:
            result = await modifier.after_node(node, result, turn)
        turn.results.append(result)
        return result

    def _team(self) -> tuple[RunnableSupervisorNode, Routing]:
        supervisor = self._member(self.default_node)
        if not isinstance(supervisor, RunnableSupervisorNode):
            raise TypeError(f"The default node {self.default_node} is not a supervisor.")
        routes = [self._member(name) for name in dict.fromkeys(self.route_nodes)]
        instructions = self.first_routing_instruction, self.subsequent_routing_instruction
        routing = Routing(
            routes, *instructions, self.function_calling, self.generate_prompt_per_agent
        )
        return supervisor, routing

    def prefixes(self, model: ChatModel) -> list[Prefix]:
        """All that its members would have the model read."""
        supervisor, routing = self._team()
        own = (route.prefix(model) for route in routing.routes)
        return [supervisor.routing_prefix(routing), *filter(None, own)]

    async def run(self, question: str, turn: Turn) -> Result:
        return await self.conduct(*self._team(), question, turn)

    async def conduct(
        self, supervisor: RunnableSupervisorNode, routing: Routing, question: str, turn: Turn
    ) -> Result:
        # The tools would be a part of its prefix.
        prefixes = [] if self.function_calling else [supervisor.routing_prefix(routing)]
        await turn.model(supervisor.chat_model_name).prepare(prefixes, turn.progress)
        routes = {route.name: route for route in routing.routes}
        hops: list[Result] = []
        while len(hops) < MAX_HOPS:
            step = await supervisor.next_step(question, turn, routing, hops)
            asked = step.text
            repeats = any((hop.node, hop.question) == (step.route, asked) for hop in hops)
            if step.route == FINAL or repeats:
                return gathered(hops, "" if repeats else step.text)
            route = routes[step.route]
            if prefix := route.prefix(model := turn.model(route.chat_model_name)):
                await model.prepare([prefix], turn.progress)
            hops.append(result := await self.hop(route, asked, turn))
            is_settled = result.settles and asked == question
            if result.status is not Status.DONE or is_settled or not self.multishot:
                return gathered(hops)
        return Result(f"I was not finished after {MAX_HOPS} steps.", Status.FAILED, steps=hops)


def gathered(hops: list[Result], answer: str = "") -> Result:
    """One result for all the hops; their own words, where there is no `answer`."""
    if hops and (last := hops[-1]).status is not Status.DONE:
        already_so = last.already_so and len(hops) == 1  # Earlier hops are rolled back with it.
        return Result(last.text, last.status, last.code, steps=hops, already_so=already_so)
    code = "\n".join(hop.code for hop in hops if hop.code)
    subjects = next((hop.subjects for hop in reversed(hops) if hop.subjects), ())
    texts = [hop.text for hop in hops if hop.text]
    text = answer or ("\n" if any(hop.cards for hop in hops) else " ").join(texts)
    return Result(text, code=code or None, subjects=subjects, steps=hops)
