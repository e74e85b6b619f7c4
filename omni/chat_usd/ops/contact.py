"""What happens when things touch: friction and bounce, and which things pass through each other."""

from itertools import combinations, product
from typing import Annotated, TypeAlias

from pxr import Sdf, Usd, UsdPhysics, UsdShade

from omni.chat_usd.ops.arguments import Change, Kind, Prims, Things, Use, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.physics import collider
from omni.chat_usd.select import linker
from omni.chat_usd.usd import bodies, linkage, physics_materials, schemas, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import NoMatch, Refusal, ScriptError
from omni.chat_usd.usd.scene import Scene, children, outermost, paths_of

Others: TypeAlias = Annotated[Prims, Kind.THINGS, Use.SEE]

# The `measure` of a rough change of friction or bounce, which stops at the end of the range.
WITHIN_RANGE = "range"
_SMALL_COEFFICIENT = 0.2  # Stands in for zero, which no factor would change.
_MOST_FRICTION = 10
_MOST_PAIRS = 10_000


def _set_coefficient(scene: Scene, attribute: Usd.Attribute, change: Amount, most: float) -> None:
    now = attribute.Get()
    if change.measure == WITHIN_RANGE:
        value = min(change(now or _SMALL_COEFFICIENT), most)
    else:
        value = change(now)
    if not 0 <= value <= most:
        raise Refusal(f"{value:g} is out of range: it must be from 0 to {most:g}.")
    scene.write(attribute, value)


def _named_material(scene: Scene, name: str) -> Usd.Prim:
    known = scene.paths_where(lambda prim: prim.HasAPI(UsdPhysics.MaterialAPI))
    if name in known:
        return scene.stage.GetPrimAtPath(name)
    by_name: dict[str, list[Usd.Prim]] = {}
    for prim in scene.prims(known):
        by_name.setdefault(prim.GetName(), []).append(prim)
    found = by_name[linker.link(name, by_name, "physics material")]
    found = [prim for prim in found if not prim.IsInstanceProxy()] or found[:1]
    if found[1:]:
        raise Refusal(f'"{name}" may be {words.listed(paths_of(found), "or")}. Give its path.')
    return found[0]


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "give the ramp friction 0.2": 'physics_material("the ramp", friction=0.2)',
        "bind the Ice physics material to the rink": 'physics_material("the rink", material="Ice")',
    },
)
def physics_material(
    scene: Scene,
    things: Things | None = None,
    friction: Change | None = None,
    bounce: Change | None = None,
    static_friction: Change | None = None,
    dynamic_friction: Change | None = None,
    material: Words | None = None,
) -> Prims:
    """Set how it grips and bounces: a number, "low" or "high". material: one to bind, or to make.

    What is not named stays as it was, and others that shared the old material keep it.
    """
    changes = {
        "physics:staticFriction": (static_friction or friction, _MOST_FRICTION),
        "physics:dynamicFriction": (dynamic_friction or friction, _MOST_FRICTION),
        "physics:restitution": (bounce, 1),
    }
    has_values = any(change for change, _ in changes.values())
    if not (things and (has_values or material)) and not (material and has_values):
        raise ScriptError("physics_material needs things, and a friction, a bounce or a material.")
    prims = outermost(things or [])
    edited = paths_of(prim for prim in prims if prim.IsA(UsdShade.Material))
    solid = [path for path in paths_of(prims) if path not in edited]
    scene.require_loaded(scene.prims(solid))
    for prim in scene.prims(solid):
        if not bodies.colliders_in(prim):
            collider(scene, [prim])
    if material is not None:
        try:
            chosen = _named_material(scene, material).GetPath()
        except NoMatch:
            if not has_values:
                raise
            near = scene.prims(solid)[0] if solid else scene.home()
            chosen = physics_materials.create(scene, material, near).GetPath()
        for path in map(Sdf.Path, solid):
            parts = bodies.colliders_in(scene.stage.GetPrimAtPath(path))
            physics_materials.bind(scene, path, [part.GetPath() for part in parts], chosen)
        edited += [] if solid else [str(chosen)]
    if has_values:
        for path in dict.fromkeys(
            edited + paths_of(physics_materials.own(scene, scene.prims(solid)))
        ):
            prim = scene.editable(scene.stage.GetPrimAtPath(path))
            if not prim.HasAPI(UsdPhysics.MaterialAPI):
                physics_materials.apply(prim)
            for name, (change, most) in changes.items():
                if change:
                    _set_coefficient(scene, prim.GetAttribute(name), change, most)
    return scene.prims([*solid, *edited])


def _filterable(prim: Usd.Prim) -> Prims:
    """A filter works only on an articulation, a body or a collider."""
    if linkage.is_root(prim) or bodies.is_body(prim) or prim.HasAPI(UsdPhysics.CollisionAPI):
        return [prim]
    return [found for child in children(prim) for found in _filterable(child)]


def _parties(prims: Prims) -> list[Sdf.Path]:
    for prim in prims:
        if not _filterable(prim):
            raise Refusal(f"{prim.GetPath()} has no collider, so it collides with nothing.")
    return [part.GetPath() for prim in outermost(prims) for part in _filterable(prim)]


def _filtered_by(scene: Scene, path: Sdf.Path) -> set[Sdf.Path]:
    prim = scene.stage.GetPrimAtPath(path)
    if not prim.HasAPI(UsdPhysics.FilteredPairsAPI):
        return set()
    return set(UsdPhysics.FilteredPairsAPI(prim).GetFilteredPairsRel().GetTargets())


def _filter_pairs(
    scene: Scene, ours: list[Sdf.Path], theirs: list[Sdf.Path], collide: bool
) -> None:
    count = len(ours) * len(theirs) if theirs else len(ours) * (len(ours) - 1) // 2
    if count > _MOST_PAIRS:
        raise Refusal(f"That is over {_MOST_PAIRS:,} pairs. Name a collision group for them.")
    if not count:
        raise Refusal(f"Name what {ours[0]} is to pass through.")
    filtered = {path: _filtered_by(scene, path) for path in (*ours, *theirs)}

    def pairs_of(path: Sdf.Path) -> Usd.Relationship:
        prim = scene.editable(scene.stage.GetPrimAtPath(path))
        return schemas.with_api(UsdPhysics.FilteredPairsAPI, prim).CreateFilteredPairsRel()

    for one, other in product(ours, theirs) if theirs else combinations(ours, 2):
        said = [(a, b) for a, b in ((one, other), (other, one)) if b in filtered[a]]
        if collide:
            for owner, target in said:
                pairs_of(owner).RemoveTarget(target)
        elif not said and one != other:
            pairs_of(one).AddTarget(other)
            filtered[one].add(other)


def _group(scene: Scene, name: str, members: Prims) -> UsdPhysics.CollisionGroup:
    """The group of that name, with these in it too."""
    same = (
        g
        for g in scene.of_type(UsdPhysics.CollisionGroup)
        if name in (g.GetName(), str(g.GetPath()))
    )
    prim = next(same, None) or scene.define(name, "PhysicsCollisionGroup")
    group = UsdPhysics.CollisionGroup(scene.editable(prim))
    for path in _parties(members):
        group.GetCollidersCollectionAPI().IncludePath(path)
    return group


@operation(
    touches=Aspect.PHYSICS,
    examples={
        "let the tray pass through the guard": 'filter_collisions("the tray", other="the guard")'
    },
)
def filter_collisions(
    scene: Scene,
    things: Things,
    other: Others | None = None,
    collide: bool = False,
    group: Words | None = None,
) -> Prims:
    """Stop them colliding with the other, or else with each other; `collide` lets them again.

    With `group` they join that collision group, which is filtered in their place. A group that is
    only to hold them takes `collide` too.
    """
    paths = paths_of(things)
    scene.require_loaded([*things, *(other or [])])
    if group is None:
        _filter_pairs(scene, _parties(things), _parties(other or []), collide)
        return scene.prims(paths)
    ours = _group(scene, group, [p for p in things if not p.IsA(UsdPhysics.CollisionGroup)])
    theirs = [prim for prim in other or [] if prim.IsA(UsdPhysics.CollisionGroup)]
    if loose := [prim for prim in other or [] if prim not in theirs]:
        theirs.append(_group(scene, f"{ours.GetPrim().GetName()}_Ignored", loose).GetPrim())
    filtered = ours.GetFilteredGroupsRel()
    for path in [prim.GetPath() for prim in theirs] or [ours.GetPath()]:
        if not collide:
            ours.CreateFilteredGroupsRel().AddTarget(path)
        elif path in filtered.GetTargets():
            filtered.RemoveTarget(path)
    return scene.prims(paths)
