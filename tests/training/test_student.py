"""The forward pass and the loop of training, held to transformers and peft on small models."""

import random

import pytest
import torch
from safetensors.torch import load_file

from omni.chat_usd.llm.shorthand import Codec
from tests.support.random_models import BASES, random_model
from training import packs, student, train
from training.lessons import Exchange
from training.student import Student

WORDS = list(range(300, 340))
TOLD = [(Exchange(f"hide crate {n} of row {n % 7}", f"hide crate {n}"),) for n in range(300)]


@pytest.fixture(scope="module", params=BASES)
def made(request, tmp_path_factory):
    base, adapter = tmp_path_factory.mktemp("base"), tmp_path_factory.mktemp("adapter")
    return base, adapter, random_model(request.param, base, adapter, student.RANK, student.ALPHA)


def packed(base, told=TOLD):
    return [*packs.packs(told, Codec(base), random.Random(0))]


def test_the_loss_and_gradients_are_those_of_peft_on_each_conversation_alone(made):
    base, adapter, reference = made
    ours, pack = Student(base, "base", WORDS), packed(base)[0]
    ours.load(adapter)
    loss, gradients = ours.gradients(pack)

    starts = [place for place, position in enumerate(pack.positions) if position == 0]
    talks = torch.tensor(pack.tokens).tensor_split(starts[1:])
    assert sum(len(talk) > 1 for talk in talks) > 2
    logits = torch.cat([reference(talk[None]).logits[0] for talk in talks])
    allowed = sorted({*WORDS, *pack.copyable})
    expected = -sum(
        logits[place - 1, allowed].log_softmax(0)[allowed.index(pack.tokens[place])]
        for place in pack.answers
    )
    named = {name.replace(".default", ""): each for name, each in reference.named_parameters()}
    theirs = torch.autograd.grad(expected, [named[name] for name in ours.weights])
    assert loss == pytest.approx(expected.item(), rel=0.01)
    for one, other in zip(gradients, theirs, strict=True):
        assert (one - other).norm() < 0.25 * other.norm()


def test_packs_have_one_length_and_every_lesson_once(made):
    codec, long = Codec(made[0]), (Exchange("hide " + "the very " * 200, "hide it"),)
    rows = packed(made[0], [*TOLD, long])
    assert sorted({len(pack.tokens) for pack in rows}) == [packs.LENGTH, 2 * packs.LENGTH]
    learnt = [pack.tokens[place] for pack in rows for place in pack.answers]
    assert sorted(learnt) == sorted(t for (e,) in [*TOLD, long] for t in codec.answer(e.answer))


def test_a_run_that_stops_and_resumes_learns_what_an_unbroken_one_does(made, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "_STEPS_BETWEEN_SAVES", 2)
    rows = packed(made[0])[:16]

    def run(name, rows):
        (tmp_path / name / "adapter").mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        learner = Student(made[0], "base", WORDS)
        before = learner.loss(rows[0]).item()
        train.fit(learner, rows, 0.02, tmp_path / name)
        assert learner.loss(rows[0]).item() < before
        return load_file(tmp_path / name / "adapter" / "adapter_model.safetensors")

    whole = run("whole", rows)
    with pytest.raises(AttributeError):
        run("broken", [*rows[:12], None, *rows[13:]])
    resumed = run("broken", [rows[0], *[None] * 7, *rows[8:]])
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_the_lessons_of_a_rare_operation_are_taught_twice():
    rare = [(Exchange(f"orbit {n}", f"orbit|by {n}"),) for n in range(10)]
    assert train.balanced([*TOLD, *rare], random.Random(0)) == [*TOLD, *rare, *rare]
