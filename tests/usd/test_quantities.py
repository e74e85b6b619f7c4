import pytest
from hypothesis import given
from hypothesis import strategies as st

from omni.chat_usd.usd import colours, quantities, words
from omni.chat_usd.usd.errors import Question, ScriptError
from omni.chat_usd.usd.quantities import Unit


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
        *[("2 metres and 15 centimetres", 2.15), ("1 kilo and 200 grams", 1.2)],
        *[
            ("three quarters of a metre", 0.75),
            ("45°", 45),
            ("10 lb", 4.5359237),
            ("twice", 2),
            ("a dozen", 12),
        ],
        *[("a couple of feet", 0.6096), ("a few cm", 0.03), ("x3", 3), ("a minute", 60)],
        *[("one thousand and one", 1001), ("1e-3 m", 0.001), ("4 in taller", 0.1016)],
    ],
)
def test_amounts_as_people_write_them(text, value):
    assert quantities.stated(text, *Unit).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("move Box_2 and B3 by 4 cm", ["4 cm"]),
        ("put 3 in a row", ["3"]),
        ("add 5 in turquoise", ["5"]),
        ("every one in single file", ["one"]),
        ("up 5 in, then 6 in to the left", ["5 in", "6 in"]),
        ("a 6 in shelf", ["6-in"]),
        ('call it "Dock Door 4" and lift it 3"', ["4", '3"']),
        ("name it 'Bay 2'", ["2"]),
        ("at x3 y2 z1", []),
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
    ("text", "unit", "value"),
    [("1.5 m/s", Unit.METRE, 1.5), ("36 km per hour", Unit.METRE, 10), ("10RPM", Unit.DEGREE, 60)],
)
def test_speeds(text, unit, value):
    assert quantities.per_second(text, unit) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "family"),
    [("racing green", "green"), ("rgb(250, 5, 5)", "red"), ("0000ff", "blue"), ("plum", "pink")],
)
def test_a_colour_that_was_asked_for_is_read_generously(text, family):
    assert colours.family(colours.required(text)) == family


def test_a_paint_of_two_words_is_not_its_plain_colour():
    assert colours.required("Midnight Blue")[2] < 0.25 * colours.required("blue")[2]
    assert colours.required("safety yellow") == colours.required("a yellow")


@pytest.mark.parametrize(
    ("text", "named"),
    [("faint blue", '"faint"'), ("dusty rose", '"dusty"'), ("less green", "less green")],
)
def test_no_word_of_a_colour_is_skipped(text, named):
    with pytest.raises(Question, match=named):
        colours.required(text)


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
    (amount,) = quantities.mentioned(quantities.length_text(metres))
    assert amount.value == pytest.approx(metres, rel=1e-3)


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


@pytest.mark.parametrize(
    ("text", "values"),
    [
        *[("ø1.2 m", [1.2]), ("Ø60 x 200 MM", [0.06, 0.2]), ("30MMX40MM", [0.03, 0.04])],
        *[("30w x 20d x 10h cm", [0.3, 0.2, 0.1]), ("W30 x H10 cm", [0.3, 0.1])],
        *[("4 inchs", [0.1016]), ("2 by 3 centimters", [0.02, 0.03]), ("45 degress", [45])],
        *[("3 meteors", [3]), ("a 3D print of a 60W bulb", []), ("a trio of cones", [3])],
        *[("by half again", [1.5]), ("half as big again", [1.5]), ("fourfold", [4])],
        *[("10-fold", [10]), ("2 laps", [2]), ("3 revs", [1080]), ("the Raspberry Pi", [])],
        *[("pi/6", [30]), ("-3pi/2", [-270]), ("2 π radians", [360]), ("2 pipes", [2])],
        *[("Couple the beater to the shaft", []), ("Double-track the double-decker", [])],
        *[("Double the size", [2]), ("a double-size cube", [2]), ("a pair of cubes", [2])],
    ],
)
def test_shorthand_slips_and_words_that_only_look_like_amounts(text, values):
    assert [amount.value for amount in quantities.mentioned(text)] == pytest.approx(values)


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        *[("Black out the windows", []), ("Mint a red sphere", ["red"]), ("Corral the pumps", [])],
        *[("make the ice cream pink", ["pink"]), ("hide the olive oil", [])],
        *[("Brown the toast", ["brown"]), ("mint, please", ["mint"]), ("Black walls", ["black"])],
    ],
)
def test_a_verb_or_a_food_is_no_colour(sentence, found):
    assert colours.mentioned(sentence) == found


@pytest.mark.parametrize(
    ("written", "name"), [("#2F4F2F", "green"), ("#00004A", "blue"), ("#101820", "black")]
)
def test_a_dark_colour_keeps_its_hue(written, name):
    assert colours.describe(colours.parse(written)) == name
