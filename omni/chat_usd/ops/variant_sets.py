"""Making variant sets, authoring into a variant, and removing one."""

from pxr import Sdf, Usd

from omni.chat_usd.ops.arguments import Prims, Things, Value, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.variants import no_such_variant, required_sets, unambiguous
from omni.chat_usd.select import linker
from omni.chat_usd.usd import spelling, values, variant_editing, words
from omni.chat_usd.usd.errors import Question, Refusal, ScriptError
from omni.chat_usd.usd.files import layer_name
from omni.chat_usd.usd.scene import Scene, outermost
from omni.chat_usd.usd.specs import drop_empty_overs


def _variant_name(name: object) -> str:
    if not (found := spelling.for_variant(str(name))):
        raise Refusal("A variant needs a name.")
    return found


def _spelt_as(name: str, known: list[str]) -> str:
    return next((each for each in known if words.split(each) == words.split(name)), name)


def _sets(prim: Usd.Prim, name: str | None) -> list[Usd.VariantSet]:
    groups = required_sets(prim)
    if not name:
        return groups
    meant = linker.link(name, {group.GetName() for group in groups}, "variant set")
    return [group for group in groups if group.GetName() == meant]


def _pick(prim: Usd.Prim, variant: str, set_name: str | None) -> tuple[Usd.VariantSet, str]:
    groups = _sets(prim, set_name)
    names = {name for group in groups for name in group.GetVariantNames()}
    sure = (
        [variant] if variant in names else linker.split_by_score(linker.scores(variant, names))[0]
    )
    picks = [(group, name) for group in groups for name in group.GetVariantNames() if name in sure]
    if not picks:
        raise no_such_variant(prim, variant, groups)
    (first, *more) = unambiguous(picks)
    if more:
        owners = words.listed((group.GetPrim().GetPath() for group, _ in (first, *more)), "or")
        raise Question(f"Whose variant {first[1]} do you mean: that of {owners}?")
    return first


def _tell_stronger(scene: Scene, prim: Usd.Prim, name: str) -> None:
    """Those that a stronger layer lists come first, whatever the edit target says."""
    names = prim.GetVariantSets().GetNames()
    if stronger := names[: names.index(name)]:
        scene.effects.append(
            f"On {prim.GetPath()}, {words.listed(stronger)} of a stronger layer will overrule "
            f"{name} where both set a value."
        )


@operation(
    touches=~Aspect.SETTINGS,
    examples={
        "give the gate a state variant set with open and shut": (
            'add_variant("the gate", "open and shut", variant_set="state")'
        )
    },
)
def add_variant(
    scene: Scene, things: Things, variants: Value, variant_set: Words | None = None
) -> Prims:
    """Add one or more empty variants, and the set if it is new. A new set selects its first."""
    listed = variants if isinstance(variants, list | tuple) else values.items(str(variants))
    if not (names := [*map(_variant_name, listed)]):
        raise ScriptError("add_variant needs the name of a variant.")
    paths = [prim.GetPath() for prim in things]
    for path in paths:
        prim = scene.editable(scene.stage.GetPrimAtPath(path))
        known = prim.GetVariantSets().GetNames()
        if not variant_set and len(known) != 1:
            choices = f": {words.listed(known, 'or')}" if known else ", which is to be new"
            raise Question(f"What is the name of the variant set{choices}?")
        name = _spelt_as(words.identifier(variant_set), known) if variant_set else known[0]
        group = prim.GetVariantSet(name)
        for variant in names:
            variant_editing.add(group, _spelt_as(variant, group.GetVariantNames()))
        if name not in known:
            group.SetVariantSelection(names[0])
            _tell_stronger(scene, prim, name)
    return scene.prims(paths)


@operation(
    touches=~Aspect.SETTINGS,
    examples={
        "give the gate a state variant open, in which it is hidden": (
            'add_variant("the gate", "open", variant_set="state")\n'
            'edit_variant("the gate", "open")\nhide("the gate")'
        ),
        "in the open variant of the gate, hide the bolt": (
            'edit_variant("the gate", "open")\nhide("the bolt")'
        ),
    },
)
def edit_variant(
    scene: Scene, things: Things, variant: Words, variant_set: Words | None = None
) -> Prims:
    """Send the calls after it into this variant. The selection stays as it is.

    Where the edit target also sets such a value outside the variants, that value moves into the
    other variants, since it would overrule them all.
    """
    paths = [prim.GetPath() for prim in outermost(things)]
    if len(paths) != 1:
        raise Refusal(f"A variant is edited on one prim at a time, not on {words.listed(paths)}.")
    stage = scene.stage
    if not stage.GetEditTarget().GetMapFunction().isIdentityPathMapping:
        # The last variant ends here, and a layer that was named for this request stays.
        layer = stage.GetEditTarget().GetLayer()
        scene.detour.close()
        scene.detour.callback(stage.SetEditTarget, stage.GetEditTarget())
        stage.SetEditTarget(stage.GetEditTargetForLocalLayer(layer))
    if not (found := scene.prims(paths)):
        raise Refusal(f"{paths[0]} is only in another variant.")
    group, name = _pick(found[0], variant, variant_set)
    owner = scene.editable(group.GetPrim()).GetPath()
    scene.detour.enter_context(variant_editing.editing(scene, owner, group.GetName(), name))
    return scene.prims(paths)


def _remove(scene: Scene, group: Usd.VariantSet, variant: str | None) -> None:
    prim, name, target = group.GetPrim(), group.GetName(), scene.stage.GetEditTarget()
    own = target.GetPrimSpecForScenePath(prim.GetPath())
    for spec in prim.GetPrimStack():
        held = spec.variantSets.get(name)
        if spec != own and held and (variant is None or variant in held.variants):
            raise Refusal(
                f"{variant or name} is defined in {layer_name(spec.layer)}, and edits go to "
                f"{layer_name(target.GetLayer())}. It can be removed only where it is defined."
            )
    if variant:
        was_selected = group.GetVariantSelection() == variant
        own.variantSets[name].RemoveVariant(own.variantSets[name].variants[variant])
        if left := group.GetVariantNames():
            if was_selected:
                group.SetVariantSelection(left[0])
            return
    with Sdf.ChangeBlock():
        if name in own.variantSets:
            del own.variantSets[name]
        own.variantSetNameList.RemoveItemEdits(name)
        if name in own.variantSelections:
            del own.variantSelections[name]
    drop_empty_overs(own.layer, [own.path])


@operation(
    touches=~Aspect.SETTINGS,
    examples={
        "scrap the tractor's winter variant": 'remove_variant("the tractor", variant="winter")'
    },
)
def remove_variant(
    scene: Scene, things: Things, variant: Words | None = None, variant_set: Words | None = None
) -> Prims:
    """Delete a variant, or with no variant a whole set."""
    paths = [prim.GetPath() for prim in outermost(things)]
    for prim in scene.prims(paths):
        if variant:
            _remove(scene, *_pick(prim, variant, variant_set))
            continue
        groups = _sets(prim, variant_set)
        groups = [group for group in groups if group.GetPrim() == prim] or groups
        if len(groups) > 1:
            names = (f"{group.GetName()} of {group.GetPrim().GetPath()}" for group in groups)
            raise Question(f"Which variant set: {words.listed(names, 'or')}?")
        _remove(scene, groups[0], None)
    return scene.prims(paths)
