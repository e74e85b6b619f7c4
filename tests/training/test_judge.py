"""Judges the corpus, and shows that the judge notices an operation that is broken."""

from collections import Counter

import pytest
from pxr import UsdGeom

from omni.chat_usd.history.journal import Journal
from omni.chat_usd.language import binding
from omni.chat_usd.language.verifier import plain_calls
from omni.chat_usd.ops import OPERATIONS, describing, hierarchy, moving, visibility
from omni.chat_usd.ops.arguments import Use
from omni.chat_usd.usd import bodies, colours, transforms
from training import corpus
from training.judge import Grade, covering, judge, programs


def judged(chosen):
    verdicts = list(map(judge, chosen))
    faults = [f"{v.program} -> {v.reason}" for v in verdicts if v.grade is Grade.FAULTY]
    assert not faults, "\n".join(faults)
    return verdicts


def test_the_declared_examples_are_right():
    grades = Counter(v.grade for v in judged(programs(corpus.declared())))
    assert grades[Grade.UNFIT] < 0.1 * grades.total()


def test_a_sample_with_every_pattern_of_arguments_is_right():
    # An operation's one sampled row may not fit a made-up stage, so its examples go in too.
    verdicts = judged(
        [
            *programs(corpus.declared()),
            *covering(programs([*corpus.declared(), *corpus.load()]), 1200),
        ]
    )
    grades = Counter(verdict.grade for verdict in verdicts)
    assert grades[Grade.UNFIT] < 0.08 * len(verdicts)
    assert grades[Grade.MEASURED] > 0.4 * len(verdicts)
    ran = {c.name for v in verdicts if v.grade is not Grade.UNFIT for c in plain_calls(v.program)}
    for name in OPERATIONS.keys() - ran:  # Then another of its rows must fit.
        rows = [row for row in corpus.load() if row.answer.startswith(f"{name}(")]
        assert any(verdict.grade is not Grade.UNFIT for verdict in judged(programs(rows))), name


def backwards(patch):
    heading = moving.heading
    patch.setattr(moving, "heading", lambda *args: -heading(*args))


def too_far(patch):
    one, each = transforms.translate, transforms.translate_each
    patch.setattr(transforms, "translate", lambda s, prim, step: one(s, prim, step * 1.01))
    patch.setattr(
        transforms, "translate_each", lambda s, p, steps: each(s, p, [x * 1.01 for x in steps])
    )


def wrong_prim(patch):
    patch.setitem(binding._BY_USE, Use.EDIT, lambda scene, _: scene.prims(["/World/Bystander"]))


def one_prim_more(patch):
    def with_another(prims):
        return [*prims, prims[0].GetStage().GetPrimAtPath("/World/Bystander")]

    patch.setattr(visibility, "outermost", with_another)


def only_the_first(patch):
    patch.setattr(hierarchy, "outermost", lambda prims: prims[:1])


def also_hides(patch):
    translate = transforms.translate_each

    def translate_and_hide(scene, prims, steps):
        translate(scene, prims, steps)
        UsdGeom.Imageable(prims[0]).MakeInvisible()

    patch.setattr(transforms, "translate_each", translate_and_hide)


def wrong_colour(patch):
    patch.setitem(colours.NAMED, "red", colours.NAMED["blue"])


def no_undo(patch):
    patch.setattr(Journal, "apply", lambda *_, **__: None)


def crashes(patch):
    patch.setattr(bodies, "mass", lambda *_: 1 / 0)


def look_up_edits(patch):
    def describe(scene, things):
        scene.stage.DefinePrim("/World/Note")
        return describing.Answer("", "")

    patch.setitem(binding._READERS, OPERATIONS["describe"].function, describe)


@pytest.mark.parametrize(
    ("sabotage", "program", "reason"),
    [
        (backwards, 'move("the keg", "left", by="2 m")', "the shift is"),
        (backwards, 'move("the keg", "up", by="a bit")', "the direction is"),
        (too_far, 'hide("the gate")\nmove("the keg", "up", by="20 cm")', "the shift is"),
        (too_far, 'place("the keg", at=(1, 0, 2))', "the x is"),
        (wrong_prim, 'hide("the keg")', "being visible is True"),
        (one_prim_more, 'hide("the keg")', "changed the bystander /World/Bystander"),
        (only_the_first, 'delete("the kegs")', "being gone is False"),
        (also_hides, 'move("the keg", "up", by="1 m")', "change the visibility"),
        (wrong_colour, 'paint("the keg", color="red")', "the colour is blue"),
        (no_undo, 'hide("the keg")', "the undo is not exact"),
        (crashes, 'set_mass("the keg", "3 kg")', "division by zero"),
        (look_up_edits, 'describe("the keg")', "change the structure"),
    ],
)
def test_a_broken_operation_is_noticed(monkeypatch, sabotage, program, reason):
    assert judge(program).grade in (Grade.MEASURED, Grade.HARMLESS)
    sabotage(monkeypatch)
    verdict = judge(program)
    assert verdict.grade is Grade.FAULTY and reason in verdict.reason


def test_a_call_that_is_redirected_answers_to_the_operation_that_ran():
    assert judge('set_attribute("the keg", "name", "Cask")').grade is Grade.HARMLESS
