"""Narrows prims by how they stand to other prims."""

from collections.abc import Callable, Iterator
from functools import partial

from pxr import Gf, Usd, UsdLux, UsdPhysics

from omni.chat_usd.language.resolver import head_nouns, lexicon, objects
from omni.chat_usd.language.resolver.qualities import Prims, among, best
from omni.chat_usd.select import instancers
from omni.chat_usd.usd import geometry, paths, words
from omni.chat_usd.usd.geometry import bounds, centre
from omni.chat_usd.usd.scene import Scene, paths_of

_FEW = 100  # Prims that are quicker to measure than to look for.
_MOST_PILED = 500
FLOORS = frozenset(("floor", *lexicon.synonyms("floor")))
_Test = Callable[[Scene, Usd.Prim, Usd.Prim], bool]


def _inside(scene: Scene, prim: Usd.Prim, holder: Usd.Prim) -> bool:
    """It may stick out at the top, as a pen does from a cup, or stand on a flat zone."""
    box, outer, up = bounds(scene, prim), bounds(scene, holder), scene.up_index
    touch, room = geometry.contact(scene, outer), outer.GetSize()
    if geometry.grown(outer, Gf.Vec3d(touch)).Contains(box):
        return True
    is_flat = room[up] < 0.05 * scene.level(room).GetLength()
    rim = outer.max[up] + (touch if is_flat else -touch)
    is_slimmer = scene.level(box.GetSize()).GetLength() < scene.level(room).GetLength()
    is_sunk = outer.min[up] - touch <= box.min[up] < rim
    return bool(is_sunk and is_slimmer and geometry.is_over(scene, box, outer))


def _touching(scene: Scene, prim: Usd.Prim, other: Usd.Prim) -> bool:
    box = bounds(scene, prim)
    return geometry.gap(box, bounds(scene, other)) <= 3 * geometry.contact(scene, box)


def _attached(scene: Scene, prim: Usd.Prim, other: Usd.Prim) -> bool:
    """As a picture is on a wall, or a lamp on a ceiling. What stands beside it is not."""
    box, up = bounds(scene, prim), scene.up_index
    foot = bounds(scene, other).min[up] + geometry.contact(scene, box)
    stands_beside = box.min[up] <= foot < box.max[up]
    is_smaller = geometry.box_volume(scene, prim) < geometry.box_volume(scene, other)
    return is_smaller and not stands_beside and _touching(scene, prim, other)


def _above(scene: Scene, prim: Usd.Prim, other: Usd.Prim) -> bool:
    box, below, up = bounds(scene, prim), bounds(scene, other), scene.up_index
    aligned = geometry.is_over(scene, box, below) or geometry.is_over(scene, below, box)
    return aligned and box.GetMidpoint()[up] > below.max[up]


def _roughly_above(scene: Scene, prim: Usd.Prim, other: Usd.Prim) -> bool:
    """As a light is over a mirror, though it stands out from the wall."""
    box, below, up = bounds(scene, prim), bounds(scene, other), scene.up_index
    rise = box.GetMidpoint()[up] - below.max[up]
    return bool(geometry.gap(geometry.column(scene, box), below) < rise / 2)


def _under(scene: Scene, prim: Usd.Prim, other: Usd.Prim) -> bool:
    box, above, up = bounds(scene, prim), bounds(scene, other), scene.up_index
    return geometry.is_over(scene, box, above) and box.max[up] < above.max[up]


def _near(scene: Scene, prim: Usd.Prim, other: Usd.Prim) -> bool:
    box, landmark = bounds(scene, prim), bounds(scene, other)
    if geometry.rests_on(scene, other, prim) or geometry.rests_on(scene, prim, other):
        return False
    usual = 1 / scene.metres_per_unit  # Less among things as small as chessmen.
    usual = min(usual, 2 * max(*box.GetSize(), *landmark.GetSize())) or usual
    radius = max(usual, geometry.reach(landmark, scene.right))
    return geometry.gap(box, landmark) <= radius


_SIDES: dict[str, Callable[[Scene], Gf.Vec3d]] = {
    "left of": lambda scene: -scene.right,
    "right of": lambda scene: scene.right,
    "in front of": lambda scene: scene.front,
    "behind": lambda scene: -scene.front,
}


def _next_in_line(scene: Scene, prims: Prims, landmark: Usd.Prim, way: Gf.Vec3d) -> Prims:
    """Of many on one side, those straight that way, and not much farther than the first."""
    across, box = Gf.Cross(way, scene.up), bounds(scene, landmark)
    offsets = {prim: centre(scene, prim) - box.GetMidpoint() for prim in prims}
    line = [p for p in prims if abs(Gf.Dot(offsets[p], across)) <= geometry.reach(box, across)]
    first = min((offsets[prim].GetLength() for prim in line), default=0)
    return [prim for prim in line if offsets[prim].GetLength() <= 1.5 * first] or prims


def _towards(direction: Callable[[Scene], Gf.Vec3d]) -> _Test:
    def test(scene: Scene, prim: Usd.Prim, other: Usd.Prim) -> bool:
        offset = Gf.Dot(centre(scene, prim) - centre(scene, other), direction(scene))
        return bool(offset > geometry.reach(bounds(scene, other), direction(scene)))

    return test


def _on_half(side: str, scene: Scene, prim: Usd.Prim, support: Usd.Prim) -> bool:
    offset = Gf.Dot(centre(scene, prim) - centre(scene, support), _SIDES[side](scene))
    return bool(offset > 0) and geometry.rests_on(scene, prim, support)


PLACES: dict[str, _Test] = {
    **dict.fromkeys(("on", "on top of", "atop", "upon"), geometry.rests_on),
    **dict.fromkeys(("in", "inside", "inside of", "within"), _inside),
    **dict.fromkeys(("above", "over"), _above),
    **dict.fromkeys(("under", "below", "beneath", "underneath"), _under),
    **dict.fromkeys(("near", "next to", "beside", "by", "around", "at"), _near),
    **dict.fromkeys(("touching", "against"), _touching),
    **{relation: _towards(way) for relation, way in _SIDES.items()},
    **{f"on {side} side of": partial(_on_half, f"{side} of") for side in ("left", "right")},
}
# What may be meant where nothing stands strictly so.
_LOOSELY: dict[_Test, _Test] = {
    geometry.rests_on: _attached,
    _inside: geometry.rests_on,  # A crate is often a solid box.
    _above: _roughly_above,
    _under: lambda scene, prim, other: _roughly_above(scene, other, prim),
    _touching: _near,
    **{PLACES[f"on {side} side of"]: PLACES[f"{side} of"] for side in ("left", "right")},
}
DISTANCES = {"nearest to": -1, "farthest from": 1}
_BELONGING = ("of", "from")
OWNERSHIP = (*_BELONGING, "in", "inside", "inside of", "within", "under", "on")


def _test(relation: str) -> _Test | None:
    return PLACES.get("on" if relation in _BELONGING else relation)


def is_close(relation: str) -> bool:
    return _test(relation) in (geometry.rests_on, _inside, _above, _under, _near)


def is_floor(prim: Usd.Prim) -> bool:
    return head_nouns.own_head(prim.GetName()) in FLOORS


def region(scene: Scene, relation: str, landmarks: Prims) -> Gf.Range3d | None:
    """Where things must reach to stand so to a landmark; None if that can be anywhere."""
    if not is_close(relation):
        return None
    test, box = _test(relation), geometry.union(scene, landmarks)
    if test in (_above, _under):
        return geometry.column(scene, box)
    near = max(1 / scene.metres_per_unit, geometry.reach(box, scene.right))
    box = geometry.grown(box, Gf.Vec3d(near if test is _near else 3 * geometry.contact(scene, box)))
    if test is geometry.rests_on and not is_floor(landmarks[0]):  # There may be a pile on it.
        box.UnionWith(box.max + scene.up * 1e30)
    return box


def reaching(scene: Scene, candidates: list[str], place: Gf.Range3d | None) -> list[str]:
    """Without those that are known to be elsewhere."""
    if not (near := geometry.vicinity(scene, place)):
        return candidates
    present = paths.holders(near.boxes).union(scene.index.below(near.boxes))
    return list(filter(present.__contains__, candidates))


def _closest(scene: Scene, candidates: list[str], landmarks: Prims) -> list[str]:
    """Those that may be the nearest, by looking ever farther."""
    box, margin = geometry.union(scene, landmarks), 1 / scene.metres_per_unit

    def within(margin: float) -> list[str]:
        return reaching(scene, candidates, geometry.grown(box, Gf.Vec3d(margin)))

    while margin < 1e12 and not (found := within(margin)):
        margin *= 4
    apart = ((centre(scene, p) - box.GetMidpoint()).GetLength() for p in scene.prims(found))
    return within(1.25 * min(apart, default=0))


def _shortlist(
    scene: Scene, candidates: list[str], relation: str, landmarks: Prims, plural: bool
) -> list[str]:
    if len(candidates) <= _FEW:
        return candidates
    if DISTANCES.get(relation) == -1 or (PLACES.get(relation) is _near and not plural):
        return _closest(scene, candidates, landmarks)
    return reaching(scene, candidates, region(scene, relation, landmarks))


def _piled(scene: Scene, bottom: Prims, around: Prims) -> Prims:
    """With what rests on them, and on that."""
    pile, rest = list(bottom), [prim for prim in around if prim not in bottom]
    for support in pile if len(around) <= _MOST_PILED else ():
        scene.tick()
        pile += (upper := [prim for prim in rest if geometry.rests_on(scene, prim, support)])
        rest = [prim for prim in rest if prim not in upper]
    return pile


def _placed(scene: Scene, candidates: list[str], relation: str, landmarks: Prims) -> Iterator[str]:
    """Each landmark is tried only against what is around it."""
    for landmark in landmarks:
        scene.tick()
        around = scene.prims(_shortlist(scene, candidates, relation, [landmark], plural=True))
        found: Prims = [prim for prim in around if PLACES[relation](scene, prim, landmark)]
        if found and PLACES[relation] is geometry.rests_on and not is_floor(landmark):
            found = _piled(scene, found, [p for p in around if _above(scene, p, landmark)])
        yield from paths_of(found)


def _split(scene: Scene, prims: Prims, landmarks: Prims) -> tuple[Prims, list[str]]:
    """Those inside a landmark's prim, and the paths of those that are no kin of one."""
    owners, copies = set(paths_of(landmarks)), paths_of(instancers.stand_ins(scene, prims))
    owned = [*scene.index.below(owners), *filter(paths.inside(owners), copies)]
    kin = {*owned, *paths.holders(owners)}
    for sky in (UsdLux.DomeLight, UsdLux.DistantLight):  # These are nowhere.
        kin.update(scene.of_type(sky).paths if prims[1:] else ())
    return among(scene, prims, owned[len(owners) :]), [p for p in paths_of(prims) if p not in kin]


def _distance(scene: Scene, landmarks: Prims, prim: Usd.Prim) -> float:
    return float(min((centre(scene, prim) - centre(scene, x)).GetLength() for x in landmarks))


def by_distance(
    scene: Scene, prims: Prims, relation: str, landmarks: Prims, count: int, skip: int
) -> Prims:
    """The nearest or the farthest, but never what a landmark stands on."""
    apart = _split(scene, prims, landmarks)[1]
    if count + skip == 1 and not instancers.stand_ins(scene, prims):
        apart = _shortlist(scene, apart, relation, landmarks, plural=False)
    others = among(scene, prims, apart)
    free = [p for p in others if not any(geometry.rests_on(scene, x, p) for x in landmarks)]
    return best(free, lambda p: DISTANCES[relation] * _distance(scene, landmarks, p), count, skip)


def by_isolation(scene: Scene, prims: Prims, relation: str, count: int, skip: int) -> Prims:
    """ "The keg farthest from the rest"."""

    def apart(prim: Usd.Prim) -> float:
        scene.tick()
        return DISTANCES[relation] * _distance(scene, [p for p in prims if p != prim], prim)

    return best(prims, apart, count, skip) if 1 < len(prims) <= _MOST_PILED else []


def outer_row(scene: Scene, prims: Prims, relation: str, landmarks: Prims) -> Prims:
    """The nearest or the farthest row, where rows lie along an axis of the world."""
    here, there = (geometry.union(scene, each).GetMidpoint() for each in (landmarks, prims))
    way = scene.level(there - here)
    axis = max(range(3), key=lambda n: abs(way[n]))
    depths = {prim: DISTANCES[relation] * way[axis] * centre(scene, prim)[axis] for prim in prims}
    outermost = max(prims, key=depths.__getitem__)
    box = bounds(scene, outermost)
    row = [prim for prim in prims if box.min[axis] <= centre(scene, prim)[axis] <= box.max[axis]]
    return row if row[1:] else []


def row_at(scene: Scene, prims: Prims, side: str) -> Prims:
    """Of the things on one side, the outermost row; or all, where their names tell the side."""
    ways = {"front": scene.front, "right": scene.right, "top": scene.up}
    ways |= {"back": -scene.front, "left": -scene.right, "bottom": -scene.up}
    way = ways.get(side)
    is_named = any(side in words.split(path) for path in paths_of(prims))
    if way is None or is_named or len(prims) > _MOST_PILED:
        return prims
    depths = {prim: Gf.Dot(centre(scene, prim), way) for prim in prims}
    outermost = max(prims, key=depths.__getitem__)
    limit = depths[outermost] - geometry.reach(bounds(scene, outermost), way)
    return row if (row := [prim for prim in prims if depths[prim] >= limit])[1:] else prims


def paired(scene: Scene, prims: Prims, owner: Usd.Prim) -> Prims:
    """ "The light of bed 2" is `Light2`, if no other is nearer. The only charger is the robot's."""
    if len(prims) > _FEW or not (free := [p for p in prims if not objects.is_a_part(scene, p)]):
        return []
    if len(prims) == 1 and not lexicon.ACCESSORIES.isdisjoint(words.stems(free[0].GetName())):
        return free
    label = words.split(owner.GetName())[-1:]
    nearest = by_distance(scene, free, "nearest to", [owner], 1, 0)
    is_a_label = bool(label) and (label[0].isdigit() or len(label[0]) == 1)
    return [prim for prim in nearest if is_a_label and words.split(prim.GetName())[-1:] == label]


def joining(prims: Prims, *ends: Prims) -> Prims:
    """The joints that hold a body of each of the `ends`."""

    def joins(joint: UsdPhysics.Joint) -> bool:
        bodies = [*joint.GetBody0Rel().GetTargets(), *joint.GetBody1Rel().GetTargets()]
        return all(any(prim.GetPath() in bodies for prim in end) for end in ends)

    return [joint.GetPrim() for joint in map(UsdPhysics.Joint, prims) if joint and joins(joint)]


def are_joints(prims: Prims) -> bool:
    return all(prim.IsA(UsdPhysics.Joint) for prim in prims)


def related(scene: Scene, prims: Prims, relation: str, landmarks: Prims, plural: bool) -> Prims:
    """Those that belong to a landmark or, failing that, stand so to one."""
    if PLACES.get(relation) is geometry.rests_on and len(landmarks) == 1:
        landmarks = [objects.surface_of(scene, landmarks[0])]
    parts, apart = _split(scene, prims, landmarks)
    if relation in OWNERSHIP and relation != "on" and parts:
        return parts
    if parts and _test(relation) is _near and objects.is_group(scene, landmarks[0]):
        return parts  # "The banner at reception".
    if relation in OWNERSHIP and are_joints(prims) and (joints := joining(prims, landmarks)):
        return joints
    if relation == "from":  # It was on it, or in it.
        both = (related(scene, prims, each, landmarks, plural) for each in ("on", "in"))
        return next(filter(None, both), [])
    relation = "on" if relation in _BELONGING else relation
    test, copies = PLACES[relation], instancers.stand_ins(scene, prims)
    parts = parts if test is geometry.rests_on else []
    if not copies and (plural or test is geometry.rests_on):
        return among(scene, prims, _placed(scene, apart, relation, landmarks)) or parts
    apart = apart if copies else _shortlist(scene, apart, relation, landmarks, plural)
    others, distance = among(scene, prims, apart), partial(_distance, scene, landmarks)
    found = [p for p in others if any(test(scene, p, x) for x in landmarks)]
    if test is _near and not plural and len(found) != 1 and others:
        ranked = sorted(found or others, key=distance)
        return [prim for prim in ranked if distance(prim) <= 1.25 * distance(ranked[0])]
    if relation in _SIDES and not plural and len(landmarks) == 1:
        return _next_in_line(scene, found, landmarks[0], _SIDES[relation](scene))
    return found or parts


def loosely(scene: Scene, prims: Prims, relation: str, landmarks: Prims) -> Prims:
    """For a thing that is named, where `related` finds none."""
    if not (test := _LOOSELY.get(PLACES.get(relation, _near))):
        return []
    parts, apart = _split(scene, prims, landmarks)
    apart = _shortlist(scene, apart, relation, landmarks, True)
    found = [p for p in among(scene, prims, apart) if any(test(scene, p, x) for x in landmarks)]
    if found or test is not _roughly_above:
        return found
    # "The screen over lane 1" may be in the lane's own group.
    middle = geometry.union(scene, landmarks).GetMidpoint()[scene.up_index]
    return [part for part in parts if bounds(scene, part).min[scene.up_index] > middle]


def on_the_ground(scene: Scene, prims: Prims) -> Prims:
    """Where no prim is the floor."""
    boxes, up = ((prim, bounds(scene, prim)) for prim in prims), scene.up_index
    level = (prim for prim, box in boxes if abs(box.min[up]) <= geometry.contact(scene, box))
    return [prim for prim in level if geometry.has_shape(scene, prim)]


def between(scene: Scene, prims: Prims, one: Prims, other: Prims) -> Prims:
    """Near the line from one to the other, and neither under nor over an end of it."""
    ends = [geometry.union(scene, landmarks) for landmarks in (one, other)]
    start, way = ends[0].GetMidpoint(), ends[1].GetMidpoint() - ends[0].GetMidpoint()
    length, ahead = way.GetLength(), way.GetNormalized()
    width = max(length / 4, *(geometry.reach(end, Gf.Cross(ahead, scene.up)) for end in ends))
    first, last = geometry.reach(ends[0], ahead), length - geometry.reach(ends[1], ahead)

    def is_between(prim: Usd.Prim) -> bool:
        offset, box = centre(scene, prim) - start, bounds(scene, prim)
        aside = scene.level(offset.GetComplement(ahead)).GetLength()
        is_short = 2 * geometry.reach(box, ahead) < length
        return bool(is_short and first < Gf.Dot(offset, ahead) < last and aside <= width)

    place = geometry.grown(Gf.Range3d.GetUnion(*ends), Gf.Vec3d(width))
    apart = reaching(scene, _split(scene, prims, [*one, *other])[1], place)
    copies = paths_of(instancers.stand_ins(scene, prims))
    return list(filter(is_between, among(scene, prims, [*apart, *copies])))


def apart_from(scene: Scene, prims: Prims, landmarks: Prims) -> list[str]:
    return _split(scene, prims, landmarks)[1]
