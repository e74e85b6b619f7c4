import asyncio

import pytest
from pydantic import BaseModel

from omni.chat_usd import Message, ModelError, Prompt, structured_output
from tests.support.scripted import ScriptedModel


class Guess(BaseModel):
    number: int


def ask(model, **options):
    return asyncio.run(
        structured_output(model, Prompt((Message("system", "Guess."),)), Guess, **options)
    )


def test_the_first_valid_object_is_taken_from_prose():
    model = ScriptedModel('Well {not json} {"other": {}} so ```{"number": 4}``` or {"number": 5}')
    assert ask(model).number == 4
    assert model.prompts[0].schema["required"] == ["number"]


def test_errors_go_back_to_the_model():
    model = ScriptedModel('{"number": "many"}', '{"number": 2}')
    assert ask(model).number == 2
    assert "number: Input should be a valid integer" in model.shown()


@pytest.mark.parametrize(
    ("options", "calls"), [({"pass_back_model_errors": False}, 1), ({"chat_loop": 2}, 2)]
)
def test_giving_up(options, calls):
    model = ScriptedModel("no", "no", '{"number": 1}')
    with pytest.raises(ModelError, match="no JSON"):
        ask(model, **options)
    assert len(model.prompts) == calls


def test_it_goes_on_until_the_termination_condition_holds():
    model = ScriptedModel('{"number": 1}', '{"number": 7}')
    assert ask(model, termination_condition=lambda guess: guess.number > 5).number == 7
