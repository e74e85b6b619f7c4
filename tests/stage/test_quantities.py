import pytest
from hypothesis import given
from hypothesis import strategies as st

from omni.chat_usd.stage import colours, quantities, words
from omni.chat_usd.stage.errors import Question, ScriptError
from omni.chat_usd.stage.quantities import Unit


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[
            ("18 in", 0.4572),
            ("120mm", 0.12),
            ("2 M", 2),
            ("-3 ft", -0.9144),
            ("−3 m", -3),
            ("6-foot", 1.8288),
        ],
        *[("1,5 m", 1.5), ("1,500 mm", 1.5), (".5m", 0.5), ("1/2 inch", 0.0127), ("1 1/2 m", 1.5)],
        *[("half a metre", 0.5), ("a metre and a half", 1.5), ("two and a half meters", 2.5)],
        *[
            ("twenty-five centimetres", 0.25),
            ("a hundred and ten cm", 1.1),
            ("one point five m", 1.5),
        ],
        *[("5 ft 6 in", 1.6764), ("5'6\"", 1.6764), ("a quarter turn", 90), ("half a turn", 180)],
        *[
            ("three quarters of a metre", 0.75),
            ("45°", 45),
            ("10 lb", 4.5359237),
            ("twice", 2),
            ("a dozen", 12),
        ],
    ],
)
def test_amounts_as_people_write_them(text, value):
    assert quantities.read(text, *Unit).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("move Box_2 and B3 by 4 cm", ["4 cm"]),
        ("put 3 in a row", ["3"]),
        ("30 x 40 cm", ["30 cm", "40 cm"]),
        ("a 2x5 grid", ["2", "5"]),
        ("at (0,100,200)", ["0", "100", "200"]),
        ("frames 1-24", ["1", "24"]),
        ("crate 2's lid", ["2"]),
    ],
)
def test_the_amounts_in_a_sentence(sentence, found):
    assert [amount.text for amount in quantities.mentioned(sentence)] == found


@pytest.mark.parametrize(
    ("amount", "result"),
    [
        ("3x", 30),
        ("half", 5),
        ("30%", 3),
        ("by 30%", 13),
        ("30% smaller", 7),
        ("2 more", 12),
        ("twice smaller", 5),
        (4, 4),
        ("a bit more", 12),
    ],
)
def test_changes_of_ten(amount, result):
    assert quantities.change(amount, lambda a: quantities.read(a).value)(10) == pytest.approx(
        result
    )


def test_an_unknown_unit_is_a_question_and_a_wrong_one_an_error():
    with pytest.raises(Question, match="3 furlongs"):
        quantities.read("3 furlongs", Unit.METRE)
    with pytest.raises(ScriptError, match="metres"):
        quantities.read("3 kg", Unit.METRE)


@given(st.floats(0.001, 1e5))
def test_a_length_in_a_reply_reads_back_as_itself(metres):
    assert quantities.read(quantities.length_text(metres), Unit.METRE).value == pytest.approx(
        metres, rel=1e-3
    )


@given(st.text(max_size=40))
def test_any_text_gives_a_valid_prim_name_and_breaks_no_reader(text):
    from pxr import Sdf

    assert Sdf.Path.IsValidIdentifier(words.identifier(text))
    assert all(amount.text for amount in quantities.mentioned(text))
    assert all(map(colours.parse, colours.mentioned(text)))


def test_colours():
    assert colours.parse("#ff0000") == colours.parse((255, 0, 0)) == (1, 0, 0)
    assert colours.parse("gren") == colours.parse("Green")
    assert colours.describe(colours.parse("dark blue")) == "dark blue"
    assert colours.mentioned("move it back") == []
