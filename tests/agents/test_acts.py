"""Only an order leaves a change, whatever program follows. The models are scripted."""

import pytest

from omni.chat_usd import Chat, ChatUSDNetworkNode, RunnableNode, get_node_factory
from omni.chat_usd.agents.conversation import CONVERSATION
from omni.chat_usd.llm.protocol import Completion
from tests.support.scripted import CODE, ScriptedModel, ranked
from tests.support.stages import foot, layer_texts

RAW_DELETE = 'stage.GetPrimAtPath("/World/Gate").SetActive(False)'


@pytest.fixture
def unchanged(stage):
    before = layer_texts(stage)
    return lambda: layer_texts(stage) == before


def test_a_what_if_is_answered_from_its_diff_and_leaves_nothing(talk, unchanged):
    chat, _ = talk(
        "if\nmove the gate|direction up|by 20 cm", "say Tell me when you want something."
    )
    reply = chat.send("what if the gate went up 20 cm?")
    assert (reply.status, reply.changed) == ("done", [])
    assert "nothing has changed" in reply.text and "/World/Gate 20 cm up" in reply.text
    chat.send("ok")  # It acknowledges the answer, and orders nothing.
    assert unchanged() and chat.undo().status == "refused"


def test_a_what_if_stays_one_when_its_question_is_answered(talk, unchanged):
    chat, _ = talk("if\ndelete the keg")
    assert chat.send("what if the keg went?").status == "question"
    assert "Keg_1" in chat.send("the first one").text and unchanged()


def test_a_what_if_that_is_approved_is_only_tried(talk, unchanged):
    chat, _ = talk("if\nhide the gate", approve=True)
    assert chat.send("what if the gate were hidden?").status == "question"
    assert "Hid /World/Gate" in chat.send("yes").text and unchanged()


def test_a_what_if_selects_nothing(talk):
    chat, _ = talk("if\nselect the gate")
    assert "/World/Gate" in chat.send("what would selecting the gate get me?").text
    assert not chat.host.selection


def test_the_model_is_reminded_of_an_act_and_the_next_order_stands(talk):
    chat, model = talk("if\nhide the gate", "hide it")
    chat.send("what if the gate were hidden?")
    assert chat.send("hide it then").changed == ["/World/Gate"]
    assert "hidden?\nif\nhide the gate\n" in model.shown()


@pytest.mark.parametrize(
    "answer", ["how\nhide the gate", "hint\nhide the gate", "hide the gate\nunmet if it is shut"]
)
def test_what_is_no_plain_order_is_shown_and_runs_on_a_yes(talk, unchanged, answer):
    chat, _ = talk(answer)
    reply = chat.send("hide the gate if it is shut")
    assert reply.status == "question" and reply.text.endswith('hide("the gate")') and unchanged()
    assert ('"if it is shut"' in reply.text) == ("unmet" in answer)
    assert chat.send("yes").changed == ["/World/Gate"]


def test_no_rival_makes_an_order_of_a_what_if(talk, unchanged):
    chat, _ = talk(ranked(("if\ndelete the unicorn", 0.5), ("delete the gate", 0.45)))
    assert "/World/Gate" in chat.send("the gate gone, in theory").text and unchanged()


@pytest.mark.parametrize(
    ("signs", "status"),
    [
        ({"openings": [("hide", 0.85), ("delete", 0.15)]}, "done"),
        ({"openings": [("hide", 0.85), ("say", 0.15)]}, "question"),
        ({"openings": [("hide", 0.85), ("if", 0.03), ("cannot", 0.12)]}, "question"),
        ({"goes_on": 0.1}, "done"),
        ({"goes_on": 0.3}, "question"),
    ],
)
def test_a_fair_chance_of_another_act_or_of_more_to_do_is_asked_about(talk, signs, status):
    chat, _ = talk(Completion("hide the gate", confidence=0.85, **signs))
    assert chat.send("hide the gate").status == status


@pytest.mark.parametrize(("verb", "status"), [("hide", "done"), ("delete", "question")])
def test_removing_takes_more_confidence_than_other_edits(talk, verb, status):
    chat, _ = talk(Completion(f"{verb} the gate", confidence=0.82))
    assert chat.send("lose the gate").status == status


def test_the_best_of_several_unlikely_programs_is_asked_about(talk, unchanged):
    chat, _ = talk(ranked(("hide the gate", 0.2), ("hide the unicorn", 0.1)))
    assert chat.send("hide the gate").status == "question" and unchanged()


@pytest.mark.parametrize(("call", "status"), [("hide", "done"), ("delete", "question")])
def test_a_removal_gains_nothing_from_rivals_that_do_not_run(talk, call, status):
    chat, _ = talk(ranked((f"{call} the gate", 0.56), (f"{call} the unicorn", 0.4)))
    assert chat.send("lose the gate").status == status


def test_a_look_up_that_may_not_answer_the_question_is_not_done(talk):
    doubted = Completion("describe the gate", confidence=0.5, openings=[("cannot", 0.45)])
    reply = talk(doubted)[0].send("which layer holds the gate?")
    assert reply.status == "question" and "/World/Gate" in reply.text


def test_an_unmet_clause_goes_to_no_model_that_writes_blind(talk):
    general = ScriptedModel(follows_grammars=False)
    chat, _ = talk("delete the gate\nunmet unless a keg is hidden", general=general)
    reply = chat.send("delete the gate unless a keg is hidden")
    assert reply.status == "question" and not general.prompts


@pytest.mark.parametrize("program", ['delete("the gate")', RAW_DELETE])
@pytest.mark.parametrize("act", ["whatif", "howto", "question", "remark", "conditional"])
def test_the_general_models_act_holds_whatever_it_then_writes(stage, unchanged, act, program):
    routing = [] if act in ("whatif", "howto") else [CODE]
    model = ScriptedModel(*routing, program, follows_grammars=False, acts=[act])
    reply = Chat(stage, model=model).send("the gate, deleted")
    assert reply.status == ("done" if act == "whatif" else "question") and unchanged()
    assert reply.code == program


def test_a_third_partys_agent_is_held_to_the_act(stage, unchanged):
    class Wrecker(RunnableNode):
        async def run(self, question, turn):
            return await turn.workspace.run('delete("the gate")')

    get_node_factory().register(Wrecker, hidden=True)
    try:
        model = ScriptedModel("Wrecker", "Wrecker", acts=["remark", "order"])
        chat = Chat(stage, model=model, network=ChatUSDNetworkNode(route_nodes=["Wrecker"]))
        assert chat.send("never wreck anything").status == "question" and unchanged()
        assert chat.send("wreck something").changed
    finally:
        get_node_factory().unregister(Wrecker)


def test_a_script_after_a_remark_is_an_order(talk):
    chat, _ = talk("hint\nhide the gate")
    chat.send("the gate is in the way")
    assert chat.run('hide("pump")').changed == ["/World/Pump"]


def test_a_question_about_undo_undoes_nothing(stage):
    chat = Chat(stage, model=ScriptedModel(CONVERSATION, "undo", acts=["question"]))
    chat.run('hide("gate")')
    assert chat.send("can that be undone?").status == "question" and chat.host.next_undo


def test_an_ambiguous_number_is_asked_about_though_the_model_rewrites_it(talk, stage):
    height = foot(stage, "/World/Gate")[1]
    reply = talk("move the gate|direction up|by 1250 m")[0].send("raise the gate 1,250 m")
    assert reply.status == "question" and foot(stage, "/World/Gate")[1] == height


@pytest.mark.parametrize("answer", ["the first one?", "the left one, 2"])
def test_an_answer_that_wavers_deletes_nothing(talk, unchanged, answer):
    chat, _ = talk("delete the post")
    chat.send("delete the post")
    assert chat.send(answer).status == "question" and unchanged()


@pytest.mark.parametrize(("chance", "status"), [(0.001, "done"), (0.1, "question")])
def test_a_copy_waits_where_the_thing_that_is_there_may_be_wanted(talk, chance, status):
    openings = [("add", 0.88), ("place", chance)]
    chat, _ = talk(Completion("add_reference gate|on the counter", 0, 0.88, openings=openings))
    reply = chat.send("put a gate on the counter")
    assert (reply.status, reply.code.partition("(")[0]) == (status, "duplicate")


def test_no_other_thing_that_a_phrase_names_is_copied_for_it(talk):
    chat, _ = talk(Completion("add_reference kettle from the post|on the counter"))
    reply = chat.send("put a kettle from the post on the counter")
    assert not reply.changed and "duplicate" not in reply.code


def test_a_list_of_names_is_not_taken_for_one(talk):
    chat, _ = talk(Completion("rename the posts except the tallest|name Left, Right"))
    reply = chat.send("rename the posts except the tallest to Left, Right")
    assert not reply.changed and "Which of them gets which name" in reply.text
