"""The validation split, and how an adapter's answers to it are counted."""

import pytest

from omni.chat_usd.llm.needs import ADAPTER
from training import corpus, validation
from training.lessons import lessons
from training.validation import Attempt

SPLIT = corpus.load(validation.FOLDER)
LABEL = "move the gate|direction up|by 2 m"


def test_no_message_of_it_is_taught():
    taught = {row.request.casefold() for row in corpus.load() if not row.earlier}
    assert [r.request for r in SPLIT if not r.earlier and r.request.casefold() in taught] == []


def test_each_judgement_is_about_one_of_its_messages():
    judged = validation.judgements()
    assert {request for request, _ in judged} <= {row.request for row in SPLIT}
    assert {*judged.values()} == {"right", "wrong", "stops"}


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("move Gate|by 2 m|direction up", "right"),
        ("hide the gate", "wrong"),
        ("move the gate|direction down|by 2 m", "unjudged"),
        (f"if\n{LABEL}", None),
        (f"{LABEL}\nunmet gently", None),
        ("cannot lifting", None),
    ],
)
def test_an_answer_is_held_to_its_label_or_to_a_judgement(answer, verdict):
    judged = {("gate up 2 m", "hide the gate"): "wrong"}
    assert validation.verdict(Attempt("gate up 2 m", LABEL, answer, 1), judged) == verdict


def test_the_packaged_adapter_is_counted_for_each_turn_of_a_dialogue():
    dialogue = next(lesson for lesson in lessons(SPLIT) if len(lesson) == 2)
    tried = [*validation.attempts(ADAPTER, [dialogue])]
    head, lowest, *_ = validation.table(tried, validation.judgements())
    assert head.startswith("2 messages") and sum(map(int, lowest.split()[1:])) == 2
