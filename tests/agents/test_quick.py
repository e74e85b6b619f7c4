"""Who answers a message, the quick model or the general one, with both of them scripted."""

import pytest

from omni.chat_usd import Settings
from omni.chat_usd.agents import quick
from omni.chat_usd.agents.workspace import Workspace
from omni.chat_usd.llm import pool
from omni.chat_usd.llm.protocol import Completion
from tests.support.scripted import CODE, INFO, ScriptedModel, ranked
from tests.support.stages import foot, layer_texts

WILD, UNSURE, FAIRLY_SURE = 0.001, 0.06, 0.4


def test_one_answer_routes_and_translates(talk, stage):
    general, height = ScriptedModel(), foot(stage, "/World/Kettle")[1]
    chat, _ = talk("move the kettle|direction up|by 20 cm", "count posts", "undo", general=general)
    reply = chat.send("lift the kettle 20 cm")
    assert reply.code == 'move("the kettle", direction="up", by="20 cm")'
    assert foot(stage, "/World/Kettle")[1] == pytest.approx(height + 0.2)
    reply = chat.send("how many posts?")
    assert [step.node for step in reply.steps] == [INFO] and "3" in reply.text
    assert chat.send("scrap that").text.startswith("Undone")
    assert not general.prompts and not hasattr(general, "prefixes")


def test_it_is_reminded_of_its_answers_but_not_of_small_talk_or_the_stages_text(talk):
    chat, model = talk("find everything", "say Glad you like it.", "hide the gate")
    chat.send("list it all")
    assert chat.send("lovely").text == "Glad you like it. (No change was made.)"
    chat.send("hide the gate")
    assert model.shown() == "list it all\nfind everything\nhide the gate"


def test_a_long_conversation_keeps_a_short_prompt_that_ends_with_the_last_turn(talk):
    chat, model = talk(*(f"move the gate|direction up|by {n} cm" for n in range(2, 22)))
    for n in range(2, 22):
        chat.send(f"gate up {n} cm")
    for n, prompt in enumerate(model.prompts[1:], 2):
        assert len(prompt.messages) <= 2 * quick.MOST_EARLIER_TURNS + 1
        assert prompt.messages[-3].content == f"gate up {n} cm"


@pytest.mark.parametrize(
    "first",
    ["hide the gate", "hide the gate and the unicorn", "scale the gate and the pump|by the pump"],
)
def test_an_answer_that_does_not_hold_up_gives_way_to_the_next(talk, first):
    chat, _ = talk(ranked((first, 0.6), ("hide the gate and the pump", 0.35)))
    assert chat.send("hide the gate and the pump").code == 'hide("the gate and the pump")'


def test_answers_with_one_effect_count_together_and_trials_leave_no_trace(talk, stage):
    before = layer_texts(stage)
    rivals = ranked(("delete the gate", 0.3), ("hide the gate", 0.25), ("hide gate", 0.25), ("hide The gate", 0.19))  # fmt: skip
    chat, _ = talk(rivals)
    assert chat.send("lose the gate").text == "Hid /World/Gate. Written to yard.usda."
    chat.undo()
    assert layer_texts(stage) == before and chat.undo().status == "refused"


def test_a_sure_answer_that_names_nothing_is_refused_and_no_rival_runs(talk):
    chat, _ = talk(ranked(("hide the unicorn", 0.79), ("hide everything", 0.05)))
    assert chat.send("hide the unicorn").status == "refused"


def test_however_sure_it_is_it_does_not_delete_them_all_for_one(talk):
    reply = talk("delete the posts")[0].send("one of the posts is rotten, get rid of it")
    assert (reply.status, reply.changed) == ("question", [])


def test_with_a_selection_an_edit_of_it_beats_asking_which(talk):
    chat, _ = talk(ranked(("ask Which ones?", 0.6), ("hide those", 0.38)))
    chat.host.selection = ["/World/Gate"]
    assert chat.send("lose those").text == "Hid /World/Gate. Written to yard.usda."


def test_nothing_is_tried_before_it_is_approved(talk, monkeypatch):
    monkeypatch.delattr(Workspace, "try_out")
    chat, _ = talk(ranked(("hide the gate", 0.6), ("delete the gate", 0.1)), approve=True)
    assert chat.send("lose the gate").text == 'Shall I run this?\nhide("the gate")'


DOUBTFUL = [
    Completion("hide the gate\nhide the pump", confidence=UNSURE),
    Completion("hide the gate", confidence=FAIRLY_SURE),
]


@pytest.mark.parametrize("answer", DOUBTFUL)
def test_alone_it_asks_before_it_runs_a_doubtful_program(talk, stage, answer):
    chat, _ = talk(answer)
    before = layer_texts(stage)
    reply = chat.send("hide the gate and the pump")
    assert reply.status == "question" and "In the trial: Hid /World/Gate" in reply.text
    assert layer_texts(stage) == before
    assert "/World/Gate" in chat.send("yes").changed


@pytest.mark.parametrize(
    "answer",
    [Completion("hide the pump", confidence=WILD), Completion("limit_joint the pump|low 3", confidence=0.3)],
)  # fmt: skip
def test_a_wild_guess_or_one_that_cannot_run_is_not_offered(talk, answer):
    chat, _ = talk(answer, "say Yes to what?")
    reply = chat.send("tame the pump, 3 at most")
    assert (reply.status, reply.code) == ("question", None) and "(" not in reply.text
    assert not chat.send("yes").changed


@pytest.mark.parametrize(
    "answer", [*DOUBTFUL, "hide|colour", Completion("hide it", truncated=True)]
)
def test_the_general_model_gets_what_is_doubtful_and_its_program_is_remembered(talk, answer):
    routing = [] if answer is DOUBTFUL[1] else [CODE]
    general = ScriptedModel(*routing, 'hide("the gate and the pump")')
    chat, model = talk(answer, "show them", general=general)
    assert len(chat.send("hide the gate and the pump").changed) == 2
    chat.send("show them")
    assert "hide the gate and the pump\nhide the gate and the pump\n" in model.shown()


@pytest.mark.parametrize(
    ("answer", "status", "said"),
    [
        ("cannot textures", "refused", "textures"),
        ("slider the gate|what height", "refused", "omni.ui"),
        ("hid the gate", "question", "not sure"),
        (Completion("say Done!", confidence=WILD), "question", "not sure"),
        (Completion("undo", confidence=WILD), "question", "not sure"),
    ],
)
def test_alone_it_says_what_it_cannot_do(talk, answer, status, said):
    reply = talk(answer)[0].send("do something to the gate")
    assert (reply.status, reply.changed) == (status, []) and said in reply.text


def test_what_the_library_lacks_goes_to_no_model_that_writes_blind(talk):
    chat, _ = talk("cannot notes", general=(general := ScriptedModel(follows_grammars=False)))
    assert chat.send("note oak on the gate").status == "refused" and not general.prompts


def test_only_never_hands_over(talk):
    general = ScriptedModel()
    chat, _ = talk(DOUBTFUL[0], general=general, setting="only")
    assert chat.send("hide the gate and the pump").status == "question" and not general.prompts


@pytest.mark.parametrize(
    ("settings", "is_used"),
    [
        ({}, True),
        ({"model": "other"}, False),
        ({"base_url": "http://localhost:1/v1"}, False),
        ({"model": "other", "quick": "first"}, True),
        ({"quick": "off"}, False),
    ],
)
def test_a_named_model_does_everything_unless_told_otherwise(settings, is_used):
    assert pool.ModelPool(Settings(**settings)).uses_quick is is_used


def test_the_last_of_something_is_no_choice_from_a_list_that_was_never_shown(talk):
    assert talk("hide the last post")[0].send("hide the last post").status == "done"


def test_a_bare_number_in_a_follow_up_has_the_unit_of_the_request_before(talk, stage):
    chat, _ = talk("move the gate|direction up|by 60 cm", "move it|direction down|by 20")
    height = foot(stage, "/World/Gate")[1]
    chat.send("lift the gate 60 cm")
    chat.send("too far, down by 20")
    assert foot(stage, "/World/Gate")[1] == pytest.approx(height + 0.4)


def test_a_finish_that_the_thing_has_as_a_variant_is_picked_and_not_painted(talk, stage):
    finishes = stage.GetPrimAtPath("/World/Gate").GetVariantSets().AddVariantSet("finish")
    finishes.AddVariant("Copper")
    talk("paint the gate|material copper")[0].send("the gate in copper")
    assert finishes.GetVariantSelection() == "Copper"


def test_one_of_two_sorts_of_a_thing_is_not_taken_unasked(talk, stage):
    for name in ("Trunk_large", "Trunk_cabin"):
        stage.DefinePrim(f"/World/{name}", "Cube")
    assert talk("delete the trunk")[0].send("remove the trunk").status == "question"


@pytest.mark.parametrize(
    ("message", "hidden"),
    [("add a red ball, hide the ball", "Sphere"), ("add a red sphere, hide the ball", "YogaBall")],
)
def test_a_shape_keeps_the_name_that_the_request_brought_it_in_by(talk, stage, message, hidden):
    stage.DefinePrim("/World/YogaBall", "Sphere")
    talk("add sphere|color red\nhide the ball")[0].send(message)
    shapes = {name: stage.GetPrimAtPath(f"/World/{name}") for name in ("Sphere", "YogaBall")}
    assert [n for n, p in shapes.items() if p.GetAttribute("visibility").Get() == "invisible"] == [
        hidden
    ]
