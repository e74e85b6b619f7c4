import pytest

from omni.chat_usd import Chat, Settings, USDCodeInteractiveNetworkNode
from omni.chat_usd.llm.protocol import Completion
from tests.support.scripted import ScriptedModel
from tests.support.stages import layer_texts

HIDE = 'hide("gate")'
RAW = 'UsdGeom.Imageable.Get(stage, "/World/Gate").MakeInvisible()'


def send(stage, model, message="hide the gate", settings=None, **options):
    chat = Chat(
        stage, settings, network=USDCodeInteractiveNetworkNode(name="Code", **options), model=model
    )
    return chat, chat.send(message)


def test_the_prompt_holds_nothing_of_the_stage_unless_scene_info_is_on(stage):
    plain, informed = ScriptedModel(HIDE), ScriptedModel(HIDE)
    send(stage, plain)
    send(stage, informed, scene_info=True)
    assert "PorchLight" not in plain.shown() + plain.prompts[0].grammar
    assert "PorchLight" in informed.shown()


def test_without_the_interpreter_code_is_shown_and_not_run(stage):
    before = layer_texts(stage)
    _, reply = send(stage, ScriptedModel(HIDE), enable_code_interpreter=False)
    assert "did not run it" in reply.text and reply.code == HIDE
    assert layer_texts(stage) == before


def test_hidden_items_are_neither_offered_nor_run(stage):
    model = ScriptedModel(HIDE)
    _, reply = send(stage, model, code_interpreter_hide_items=["hide"])
    assert reply.status == "refused"
    assert "hide(" not in model.prompts[0].grammar


@pytest.mark.parametrize("enabled", [True, False])
def test_the_atlas_gives_signatures_from_the_library_and_from_pxr(stage, enabled):
    model = ScriptedModel('rigid_body("gate")', follows_grammars=False)
    send(stage, model, "make the gate a rigid body", enable_code_atlas=enabled)
    assert ("rigid_body(things, mass=" in model.shown()) == enabled
    assert ("CreateRigidBodyEnabledAttr" in model.shown()) == enabled


def test_without_metafunctions_the_model_writes_pxr(stage):
    model = ScriptedModel(HIDE, f"Sure:\n```python\n{RAW}\n```\nDone!")
    _, reply = send(stage, model, enable_metafunctions=False)
    assert "'hide' is not defined" in model.shown()
    assert model.prompts[0].grammar is None
    assert (reply.text, reply.code) == ("Hid /World/Gate. Written to yard.usda.", RAW)


def test_an_edit_can_stay_off_the_undo_stack(stage):
    chat, reply = send(stage, ScriptedModel(HIDE), enable_interpreter_undo_stack=False)
    assert reply.changed == ["/World/Gate"]
    assert chat.undo().status == "refused"


@pytest.mark.parametrize(("retries", "status"), [(0, "failed"), (1, "failed"), (2, "done")])
def test_retries_show_the_error(stage, retries, status):
    model = ScriptedModel('add("cube"); 1 / 0', 'add("cube"); {}[1]', HIDE)
    _, reply = send(stage, model, max_retries=retries)
    assert (reply.status, len(model.prompts)) == (status, retries + 1)
    assert ("ZeroDivisionError" in model.shown()) == (retries > 0)
    assert not stage.GetPrimAtPath("/World/Cube")


def test_promoted_code_becomes_the_answer_and_the_change_is_still_told(stage):
    _, reply = send(stage, ScriptedModel(HIDE), enable_code_promoting=True)
    assert reply.text == f"Hid /World/Gate. Written to yard.usda.\n{HIDE}"


def test_a_cut_off_program_never_runs(stage):
    _, reply = send(stage, ScriptedModel(Completion(HIDE, truncated=True)), max_retries=0)
    assert (reply.status, reply.changed) == ("failed", [])


def test_a_program_that_leaves_something_out_is_retried_and_then_asked_about(stage):
    model = ScriptedModel(HIDE, HIDE)
    chat, reply = send(stage, model, "hide the gate and the pump")
    assert 'leaves out "pump"' in model.shown()
    assert (reply.status, reply.changed) == ("question", [])
    assert chat.send("yes please").changed == ["/World/Gate"]


@pytest.mark.parametrize(("answer", "changed"), [("ok", ["/World/Gate"]), ("no thanks", [])])
def test_approval(stage, answer, changed):
    chat, reply = send(stage, ScriptedModel(HIDE), settings=Settings(approve=True))
    assert (reply.status, reply.changed) == ("question", []) and HIDE in reply.text
    assert chat.send(answer).changed == changed


def test_a_retry_that_the_model_did_not_mean_is_not_run(stage):
    model = ScriptedModel(HIDE, Completion('delete("gate and the pump")', confidence=0.01))
    _, reply = send(stage, model, "hide the gate and the pump")
    assert (reply.status, reply.code) == ("question", HIDE)


def test_a_program_that_the_grammar_forced_is_asked_about(stage):
    _, reply = send(stage, ScriptedModel(Completion(HIDE, confidence=0.001)))
    assert (reply.status, reply.changed) == ("question", [])


def test_under_a_grammar_a_rare_call_is_explained_only_where_the_request_is_near_it(stage):
    near, far = ScriptedModel('rigid_body("gate")'), ScriptedModel(HIDE)
    send(stage, near, "make the gate a rigid body")
    send(stage, far)
    assert "rigid_body(things, mass=" in near.shown()
    assert "rigid_body(" not in far.shown() and "\nrigid_body\n" in far.shown()
