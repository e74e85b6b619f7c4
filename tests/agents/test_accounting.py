import pytest

from omni.chat_usd.agents.accounting import complaint, nouns_on_stage
from omni.chat_usd.agents.wording import Wording
from omni.chat_usd.stage.scene import Scene


@pytest.mark.parametrize(
    ("request_text", "program", "fault"),
    [
        ("lift the gate 120mm", 'move("gate", "up", by="120mm")', None),
        ("lift the gate 120mm", 'move("gate", "up", by=0.12)', None),
        (
            "lift the gate 120mm",
            'move("gate", "up", by=120)',
            'leaves out "120mm" and makes up "120"',
        ),
        ("add a piano", 'add("cube", name="piano")', 'makes up "cube"'),
        ("add a bal", 'add("sphere")', None),
        ("post the gate to the origin", 'place("gate", at="origin")', None),
        ("hide the posts now, apart from the last", 'hide("posts")', 'leaves out "except"'),
        ("1) hide the posts, all three 2) stop", 'hide("posts")', None),
        ("add a cube", 'add("cube", size=2)', 'makes up "2"'),
        ("hide the gate and paint it red", 'hide("gate")', 'leaves out "red"'),
        ("hide the gate and the pump", 'hide("gate")', 'leaves out "pump"'),
        ("hide the posts except the tallest", 'hide("posts")', 'leaves out "except"'),
        ("hide post 2", 'hide("/World/Posts/Post_02")', None),
        ("hide the red one", 'hide("the red one")', None),
        ("lift the gate 120mm", "stage.GetPrimAtPath('/World/Gate')", None),
    ],
)
def test_a_program_must_account_for_its_request(stage, request_text, program, fault):
    assert (
        complaint(program, [Wording(request_text, nouns_on_stage(Scene(stage), request_text))])
        == fault
    )
