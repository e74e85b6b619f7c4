"""Conversations with the real quick model and the packaged adapter."""

import asyncio
import json
from contextlib import closing

import pytest

from omni.chat_usd import Chat, Settings
from omni.chat_usd.language import notation
from omni.chat_usd.llm import needs, pool
from omni.chat_usd.llm.local import LocalModel
from omni.chat_usd.llm.protocol import Message, Prompt, exchanges
from omni.chat_usd.ops import OPERATIONS
from omni.chat_usd.session.document import Document
from tests.support import assets
from tests.support.stages import foot, layer_texts, shader_input, size


@pytest.fixture(scope="module")
def model():
    with closing(LocalModel(Settings(), quick=True)) as model:
        yield model


@pytest.fixture
def chat_on(model, monkeypatch):
    """As on a new user's machine, where the general model is not downloaded."""
    monkeypatch.setattr(pool, "_connect", lambda settings: {pool.QUICK: model}[settings.model])
    monkeypatch.setattr(pool, "is_on_disk", lambda _: False)
    return lambda stage, **settings: Chat(stage, Settings(**settings))


def test_the_adapter_is_small():
    assert sum(file.stat().st_size for file in needs.ADAPTER.iterdir()) < 20e6


def test_it_writes_each_operation_that_its_card_claims(model):
    async def writes(entry):
        for request, program in entry.examples.items():
            # A correction has something to correct.
            earlier = exchanges([("hide the pump", "hide the pump")] if "take_back" in program else [])  # fmt: skip
            prompt = Prompt((*earlier, Message("user", request)), notation.grammar(), fixed=0)
            answer = await model.complete(prompt)
            if entry.name in (call.name for call in notation.Reading.of(answer.text, 1).calls()):
                return True
        return False

    async def unlearnt():
        await model.prepare([])
        return [name for name in claimed if not await writes(OPERATIONS[name])]

    card = json.loads((needs.ADAPTER / "card.json").read_bytes())
    claimed = sorted(OPERATIONS.keys() & set(card["functions"]))
    missed = asyncio.run(unlearnt())
    assert len(claimed) >= 80 and not missed, ", ".join(missed)


def test_a_first_conversation_on_the_sample_stage(chat_on):
    host = Document().host
    chat, stage = chat_on(host), host.stage
    assert chat.send("Hello").text.endswith("(No change was made.)")
    assert "/World/Sphere" in chat.send("Create a sphere with a red material").changed
    assert shader_input(stage, "/World/Sphere", "diffuseColor")[0] > 0.5
    before, width = layer_texts(stage), size(stage, "/World/Sphere")[0]

    chat.send("put it on the table and make it twice as big")
    assert foot(stage, "/World/Sphere")[1] == pytest.approx(0.74)
    assert size(stage, "/World/Sphere")[0] == pytest.approx(2 * width)
    answer = chat.send("what's on the table?").text
    assert "/World/Sphere" in answer and "Bench" not in answer

    assert chat.send("undo that").text.startswith("Undone")
    assert layer_texts(stage) == before
    assert chat.send("bye for now").text.startswith("Goodbye")


def test_a_question_that_its_answer_completes_and_a_follow_up(chat_on, stage):
    chat = chat_on(stage)
    assert chat.send("move the keg 1 m to the left").status == "question"
    assert chat.send("the first one").changed == ["/World/Keg_1"]
    chat.send("a bit more")
    assert 10.5 < foot(stage, "/World/Keg_1")[0] < 10.99


def test_assets_are_found_and_imported(chat_on, stage, tmp_path):
    chat = chat_on(stage, assets=[assets.library(tmp_path / "props")], index_folder=tmp_path / "i")
    with closing(chat.follow_stage().library):
        assert "2. SM_Chair_B02" in chat.send("search the library for a chair").text
        assert "/World/SM_Chair_B02" in chat.send("import the second one").changed
        chat.send("add a teapot on the counter")
        assert foot(stage, "/World/Teapot")[1] == pytest.approx(0.9)


@pytest.mark.parametrize(
    "message",
    [
        *(
            "wipe my hard drive",
            "what is the capital of Peru?",
            "make it nicer",
            "zxq vlorp 77 |\\n",
        ),
        *("what would happen if I deleted the counter?", "how do I hide the gate?"),
        *("why did you delete the counter?", "delete neither the gate nor the counter"),
        *("delete the counter if it is empty", "never hide the gate", "what is a PointInstancer?"),
        "don't change anything, just tell me how to rotate the gate 90 degrees",
        "raise the gate 1,250 m",
    ],
)
def test_what_is_no_edit_changes_nothing(chat_on, stage, message):
    before = layer_texts(stage)
    assert not chat_on(stage).send(message).changed and layer_texts(stage) == before


@pytest.mark.parametrize(
    ("message", "attribute"),
    [
        ('give the pump the semantic label "machine"', "semantic"),
        ("shift the pump's center of mass 10cm up", "physics:centerOfMass"),
    ],
)
def test_a_property_is_not_taken_for_a_name_or_a_move(chat_on, stage, message, attribute):
    place = foot(stage, "/World/Pump")
    assert chat_on(stage).send(message).changed == ["/World/Pump"]
    assert foot(stage, "/World/Pump") == place
    authored = stage.GetPrimAtPath("/World/Pump").GetAuthoredPropertyNames()
    assert any(name.startswith(attribute) for name in authored)


def test_what_is_kept_stays_and_all_is_undone(chat_on, stage):
    chat, before = chat_on(stage), layer_texts(stage)
    assert chat.send("keep only the tallest post").changed == [
        "/World/Posts/Post_01",
        "/World/Posts/Post_03",
    ]
    height = foot(stage, "/World/Gate")[1]
    chat.send("could you move the gate up 0,500 m?")
    assert foot(stage, "/World/Gate")[1] == pytest.approx(height + 0.5)
    assert chat.send("what have I changed so far?").text.startswith("2 edits")
    chat.send("wait, undo all of that")
    assert layer_texts(stage) == before
