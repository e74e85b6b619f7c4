import json

import pytest
from pydantic import ValidationError

from omni.chat_usd import (
    Chat,
    MultiAgentNetworkNode,
    NetworkModifier,
    Result,
    RunnableNode,
    get_node_factory,
)
from omni.chat_usd.network.supervisor import RunnableSupervisorNode
from tests.support.scripted import ScriptedModel


class Echo(RunnableNode):
    mark: str = "echo"

    async def run(self, question, turn):
        return Result(f"{self.mark}({question}){self.chat_model_name or ''}")


@pytest.fixture(autouse=True)
def agents():
    factory = get_node_factory()
    factory.register(
        Echo, hidden=True, metadata={"description": "repeats", "examples": ["say cheese"]}
    )
    factory.register(Echo, name="Loud echo", mark="ECHO")
    yield factory
    factory.unregister(Echo)


def ask(stage, model, **options):
    network = MultiAgentNetworkNode(route_nodes=["Echo", "Loud echo"], **options)
    return Chat(stage, network=network, model=model).send("the message")


def test_the_factory(agents):
    assert agents.get_registered_node_names() == ["Chat USD", "Loud echo"]
    assert "ChatUSD_SceneInfo" in agents.get_registered_node_names(hidden=True)
    assert (
        agents.create_node("Loud echo").mark,
        agents.create_node("Loud echo", mark="!").mark,
    ) == ("ECHO", "!")
    agents.unregister("Loud echo")
    with pytest.raises(LookupError, match="Loud echo"):
        agents.create_node("Loud echo")
    with pytest.raises(ValidationError, match="volume"):
        agents.register(Echo, volume=11)


def test_the_supervisor_takes_each_result_in_until_it_has_the_answer(stage):
    model = ScriptedModel("Echo one", "I think:\n**Loud echo**: two", "FINAL all done")
    reply = ask(stage, model)
    assert reply.text == "all done"
    assert [step.text for step in reply.steps] == ["echo(one)", "ECHO(two)"]
    assert "Echo answered: echo(one)" in model.shown(1)
    assert "Echo: repeats" in model.shown(0) and "say cheese" in model.shown(0)


def test_without_multishot_the_first_result_is_the_answer(stage):
    assert ask(stage, ScriptedModel("Echo one"), multishot=False).text == "echo(one)"


def test_without_a_prompt_per_agent_each_gets_the_message_itself(stage):
    assert (
        ask(stage, ScriptedModel("Echo one", "FINAL"), generate_prompt_per_agent=False).text
        == "echo(the message)"
    )


def test_the_routing_instructions_name_the_options(stage):
    model = ScriptedModel("Echo", "FINAL")
    ask(
        stage,
        model,
        first_routing_instruction="Pick {options} {now}",
        subsequent_routing_instruction="Then {options}",
    )
    assert "Pick Echo, Loud echo, FINAL {now}" in model.shown(0)
    assert model.shown(1).endswith("Then Echo, Loud echo, FINAL")


def test_with_function_calling_a_step_is_a_tool_call(stage):
    def call(name, text):
        return json.dumps({"name": name, "arguments": {"text": text}})

    model = ScriptedModel(f"Sure! {call('Loud_echo', 'hi')} Anything else?", call("FINAL", "bye"))
    reply = ask(stage, model, function_calling=True)
    assert (reply.steps[0].text, reply.text) == ("ECHO(hi)", "bye")
    assert [tool["function"]["name"] for tool in model.prompts[0].tools] == [
        "Echo",
        "Loud_echo",
        "FINAL",
    ]


def test_the_default_node_and_the_model_name(stage, agents, monkeypatch):
    model, asked_for = ScriptedModel("Echo x", "FINAL"), []
    monkeypatch.setattr(
        "omni.chat_usd.llm.pool._connect", lambda s: asked_for.append(s.model) or model
    )
    agents.register(RunnableSupervisorNode, name="Boss", system_message="Be the boss.")
    reply = ask(stage, None, default_node="Boss", chat_model_name="other")
    agents.unregister("Boss")
    assert (asked_for, reply.text) == (["other"], "echo(x)other")
    assert model.shown(0).startswith("Be the boss.")


def test_a_modifier_alters_the_question_and_the_result(stage):
    class Polite(NetworkModifier):
        async def before_node(self, node, question, turn):
            return f"please {question}"

        async def after_node(self, node, result, turn):
            return Result(result.text.upper())

    network = MultiAgentNetworkNode(route_nodes=["Echo"], multishot=False)
    network.add_modifier(Polite())
    assert (
        Chat(stage, network=network, model=ScriptedModel("Echo")).send("go").text
        == "ECHO(PLEASE GO)"
    )


def test_a_supervisor_that_never_finishes_is_stopped(stage):
    assert ask(stage, ScriptedModel(*(f"Echo {n}" for n in range(9)))).status == "failed"
    assert ask(stage, ScriptedModel("Echo same", "Echo same")).text == "echo(same)"
    assert "must start with" in ask(stage, ScriptedModel("um", "er", "hm")).text
