"""Many children go back to their places by another way than a few do."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pxr import Sdf, Tf, Usd

from omni.chat_usd.history import patch as patches
from omni.chat_usd.runtime.editor import Editor

REMOVE = """
with Sdf.ChangeBlock():
    for spec in parents:
        for name in list(spec.nameChildren.keys())[::2]:
            del spec.nameChildren[name]
"""
REVERSE = """
batch = Sdf.BatchNamespaceEdit()
for spec in parents:
    for child in list(spec.nameChildren)[1:]:
        batch.Add(Sdf.NamespaceEdit(child.path, spec.path.AppendChild("Away"), 0))
        batch.Add(Sdf.NamespaceEdit(spec.path.AppendChild("Away"), child.path, 0))
layer.Apply(batch)
"""


def state(stage):
    return stage.GetRootLayer().ExportToString(), [prim.GetPath() for prim in stage.Traverse()]


@pytest.mark.parametrize("edit", [REMOVE, REVERSE], ids=["remove", "reverse"])
@pytest.mark.parametrize("suffix", [".usda", ".usdc"])
@pytest.mark.parametrize(
    ("parents", "children"),
    [
        (["/"], 120),
        (["/Bay"], 120),
        (["/Bay{fill=full}"], 120),
        (["/"], 5),
        (["/Bay{fill=full}"], 5),
        ([f"/Bay/Rack_{number}" for number in range(20)], 2),
    ],
    ids=["root", "prim", "variant", "few at the root", "few in a variant", "many parents"],
)
def test_undo_and_redo_give_the_layer_and_the_stage_their_order(parents, children, suffix, edit):
    layer = Sdf.Layer.CreateAnonymous(suffix)
    for parent in map(Sdf.Path, parents):
        for number in range(children):
            box = Sdf.CreatePrimInLayer(layer, parent.AppendChild(f"Box_{number}"))
            box.specifier, box.typeName = Sdf.SpecifierDef, "Cube"
            Sdf.AttributeSpec(box, "size", Sdf.ValueTypeNames.Double).default = float(number)
            Sdf.PrimSpec(box, "Label", Sdf.SpecifierDef, "Scope")
        for path in filter(Sdf.Path.IsPrimPath, parent.StripAllVariantSelections().GetPrefixes()):
            layer.GetPrimAtPath(path).specifier = Sdf.SpecifierDef
    stage = Usd.Stage.Open(layer)
    if "{" in parents[0]:
        stage.GetPrimAtPath("/Bay").GetVariantSet("fill").SetVariantSelection("full")
    editor, before = Editor(stage), state(stage)
    start = f"layer = stage.GetRootLayer()\nparents = [layer.GetPrimAtPath(p) for p in {parents}]"

    patch = editor.run(start + edit).patch
    after = state(stage)

    assert before[1] != after[1]
    for forward, expected in (False, before), (True, after), (False, before):
        editor.journal.apply([patch], forward=forward)
        assert state(stage) == expected
    editor.close()


def test_an_undo_under_many_parents_recomposes_only_what_comes_back():
    layer, racks = Sdf.Layer.CreateAnonymous(), [f"/Bay/Rack_{number}" for number in range(2001)]
    for path in (f"{rack}/{name}" for rack in racks for name in ("Lamp", "Shelf")):
        Sdf.CreatePrimInLayer(layer, path).specifier = Sdf.SpecifierDef
    editor = Editor(stage := Usd.Stage.Open(layer))
    before, resynced = layer.ExportToString(), []
    editor.journal.begin()
    with Sdf.ChangeBlock():
        for rack in racks:
            stage.RemovePrim(f"{rack}/Lamp")
    patch = editor.journal.end()
    listener = Tf.Notice.Register(
        Usd.Notice.ObjectsChanged, lambda told, _: resynced.extend(told.GetResyncedPaths()), stage
    )

    editor.journal.apply([patch], forward=False)

    assert layer.ExportToString() == before
    assert {path.name for path in resynced if stage.GetPrimAtPath(path)} == {"Lamp"}
    listener.Revoke()
    editor.close()


NAMES = st.lists(st.sampled_from("ABCDEFG"), unique=True)


@given(NAMES, NAMES, NAMES)
def test_moving_children_one_by_one_gives_the_order_that_relisting_does(current, model, loose):
    layer, loose = Sdf.Layer.CreateAnonymous(), set(loose).intersection(model)
    for name in current:
        Sdf.PrimSpec(layer, name, Sdf.SpecifierDef)
    stage = Usd.Stage.Open(layer)

    with Sdf.ChangeBlock():
        patches._arrange(layer.pseudoRoot, model, loose)

    wanted = patches._in_order(current, model, loose)
    assert list(layer.rootPrims.keys()) == stage.GetPseudoRoot().GetChildrenNames() == wanted
