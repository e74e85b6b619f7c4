"""Physics materials, which are found for each collider as a simulator finds them.

A change keeps every value that it does not name, and reaches no collider that it was not meant for.
"""

from collections.abc import Iterator, Sequence

from pxr import Sdf, Usd, UsdPhysics, UsdShade

from omni.chat_usd.usd import bodies, kit_schemas, materials, schemas
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.scene import Scene, ancestors

USUAL_FRICTION = 0.5  # PhysX gives this to a collider that has no material.
_PURPOSE = "physics"
_STRONG, _WEAK = UsdShade.Tokens.strongerThanDescendants, UsdShade.Tokens.weakerThanDescendants


def bound(collider: Usd.Prim) -> Usd.Prim | None:
    prim = UsdShade.MaterialBindingAPI(collider).ComputeBoundMaterial(_PURPOSE)[0].GetPrim()
    return prim if prim and prim.HasAPI(UsdPhysics.MaterialAPI) else None


def _settings(material: Usd.Prim) -> list[Usd.Attribute]:
    """All but its look, so also what another simulator's schemas hold."""
    of_look = ("inputs", "outputs")
    return [a for a in material.GetAuthoredAttributes() if a.SplitName()[0] not in of_look]


def apply(material: Usd.Prim) -> None:
    """Make it a physics material that acts as having none does. The schema's own friction is 0."""
    api = schemas.with_api(UsdPhysics.MaterialAPI, material)
    api.CreateStaticFrictionAttr(USUAL_FRICTION)
    api.CreateDynamicFrictionAttr(USUAL_FRICTION)


def create(scene: Scene, name: str, near: Usd.Prim, like: Usd.Prim | None = None) -> Usd.Prim:
    """A material that acts as `like` does, or else as having none does."""
    source = like.GetPath() if like else None
    made = scene.define(name, "Material", materials.library(scene, near))
    if source is None:
        apply(made)
        return made
    like = scene.stage.GetPrimAtPath(source)
    for schema in kit_schemas.applied(like):
        kit_schemas.apply(scene, made, schema)
    for attribute in _settings(like):
        attribute.FlattenTo(made)
    return made


def _bind(scene: Scene, prim: Usd.Prim, material: Sdf.Path, strength: str) -> None:
    bindings = UsdShade.MaterialBindingAPI.Apply(scene.editable(prim))
    bindings.Bind(UsdShade.Material.Get(scene.stage, material), strength, _PURPOSE)


def _free_from_ancestors(scene: Scene, prim: Usd.Prim) -> None:
    """Turn a binding that would overrule this prim's into one for each collider below it."""
    for path in [ancestor.GetPath() for ancestor in ancestors(prim)]:
        ancestor = scene.stage.GetPrimAtPath(path)
        binding = ancestor.GetRelationship(f"material:binding:{_PURPOSE}")
        if binding and binding.GetMetadata("bindMaterialAs") == _STRONG:
            had = {
                c.GetPath(): m.GetPath() for c in bodies.colliders_in(ancestor) if (m := bound(c))
            }
            binding = scene.editable(ancestor).GetRelationship(binding.GetName())
            binding.SetMetadata("bindMaterialAs", _WEAK)
            for collider, material in had.items():
                if not _wears(scene, collider, material):
                    _bind(scene, scene.stage.GetPrimAtPath(collider), material, _WEAK)


def _wears(scene: Scene, collider: Sdf.Path, material: Sdf.Path) -> bool:
    found = bound(scene.stage.GetPrimAtPath(collider))
    return bool(found and found.GetPath() == material)


def _holders(prim: Usd.Prim, wanted: set[Sdf.Path]) -> Iterator[Sdf.Path]:
    """The fewest prims to bind, so that an instance stays one where it can."""
    inside = {collider.GetPath() for collider in bodies.colliders_in(prim)}
    if inside and inside <= wanted:
        yield prim.GetPath()
    elif inside & wanted:
        if prim.GetPath() in wanted:
            raise Refusal(f"{prim.GetPath()} holds colliders of several materials. Name each.")
        for child in prim.GetFilteredChildren(Usd.TraverseInstanceProxies()):
            yield from _holders(child, wanted)


def bind(scene: Scene, root: Sdf.Path, colliders: Sequence[Sdf.Path], material: Sdf.Path) -> None:
    """Give these colliders of `root` the material."""
    prim_at = scene.stage.GetPrimAtPath
    if all(_wears(scene, collider, material) for collider in colliders):
        return
    for holder in list(_holders(prim_at(root), set(colliders))):
        _free_from_ancestors(scene, prim_at(holder))
        _bind(scene, prim_at(holder), material, _WEAK)
        if not all(
            _wears(scene, c.GetPath(), material) for c in bodies.colliders_in(prim_at(holder))
        ):
            _bind(scene, prim_at(holder), material, _STRONG)
    for collider in colliders:
        if not _wears(scene, collider, material):
            raise Refusal(f"A stronger binding keeps the physics material of {collider}.")


def _likeness(material: Usd.Prim | None) -> object:
    """Equal for colliders that can share a material afterwards, as those in instances can."""
    if material and material.IsInstanceProxy():
        return material.GetPrimInPrototype().GetPath()
    return material.GetPath() if material else None


def own(scene: Scene, roots: Sequence[Usd.Prim]) -> list[Usd.Prim]:
    """The materials of their colliders, after copying each that others use too."""
    groups: dict[object, dict[Sdf.Path, list[Sdf.Path]]] = {}
    for root in roots:
        for collider in bodies.colliders_in(root):
            scene.tick()
            users = groups.setdefault(_likeness(bound(collider)), {})
            users.setdefault(root.GetPath(), []).append(collider.GetPath())
    plans = []  # All are made first, as a binding inside an instance opens it.
    for users in groups.values():
        material = bound(scene.stage.GetPrimAtPath(next(iter(users.values()))[0]))
        is_theirs = material and not materials.is_shared(scene, UsdShade.Material(material), roots)
        plans.append((users, material.GetPath() if material else None, is_theirs))
    found = []
    for users, path, is_theirs in plans:
        if not is_theirs:
            near = scene.stage.GetPrimAtPath(next(iter(users)))
            like = scene.stage.GetPrimAtPath(path) if path else None
            path = create(scene, f"{near.GetName()}_Physics", near, like).GetPath()
            for root_path, colliders in users.items():
                bind(scene, root_path, colliders, path)
        found.append(path)
    return scene.prims(found)
