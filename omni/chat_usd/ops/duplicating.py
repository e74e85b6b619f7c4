"""Copying things. A copy that is given no place is set aside, at the nearest free spot."""

from itertools import product
from typing import Annotated, TypeAlias

from pxr import Gf, Sdf, Usd

from omni.chat_usd.ops import free_space, moving, namespace, naming, placement
from omni.chat_usd.ops.arguments import Extra, Kind, Prims, Things, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction, heading
from omni.chat_usd.ops.places import Place, Places, in_units
from omni.chat_usd.usd import copying, geometry, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Question
from omni.chat_usd.usd.scene import Scene, outermost

Step: TypeAlias = Annotated[Amount | tuple[float, ...], Kind.DISTANCE]  # A tuple is X, Y and Z.
_SIDE_BY_SIDE = 1.2  # From one copy to the next, as a multiple of their size.
_LEAST_STEP = 0.2  # The same, below which several copies are hardly meant.


def _named(scene: Scene, copy: Usd.Prim, name: str) -> Usd.Prim:
    """The copy under that name, which is numbered if it is taken."""
    folder, last = naming.folder_and_name(scene, name)
    home = (naming.folder_at(scene, folder) if folder else copy.GetParent()).GetPath()
    if copy.GetPath() == home.AppendChild(words.identifier(last)):
        return copy
    return naming.rename_prim(scene, copy, str(scene.free_path(home, last)))


def _link_to_each_other(scene: Scene, originals: Prims, copies: Prims) -> None:
    """A joint that is copied with its bodies holds their copies, and likewise any other link."""
    if len(copies) < 2:
        return
    twins = {old.GetPath(): new.GetPath() for old, new in zip(originals, copies, strict=True)}
    target, specs = scene.stage.GetEditTarget(), list[Sdf.Path]()
    for path in twins.values():
        target.GetLayer().Traverse(target.MapToSpecPath(path), specs.append)
    for path in filter(Sdf.Path.IsPrimPropertyPath, specs):
        namespace.retarget_lists(target.GetLayer().GetPropertyAtPath(path), twins)


def _step(
    scene: Scene, prims: Prims, direction: Direction | None, by: Step | None, gap: float | None
) -> Gf.Vec3d | None:
    """From each copy to the next. None where nothing says how far."""
    if isinstance(by, tuple):
        return in_units(scene, by)
    if by is not None:
        return moving.offset(scene, prims[0], direction or "right", by)
    if direction is None and gap is None:
        return None
    way = heading(scene, direction or "right")
    size = geometry.extent(scene, prims, way).GetSize() or scene.length(1)
    if gap is not None:
        return way * (size + scene.length(gap))
    return way * (size if way == scene.up else size * _SIDE_BY_SIDE)


def _question_a_pile(scene: Scene, prim: Usd.Prim, step: Gf.Vec3d) -> None:
    """A model may give the gap between copies as their step. Upwards, things such as cups nest."""
    if not (length := step.GetLength()) or step[scene.up_index]:
        return
    if length < _LEAST_STEP * (size := geometry.extent(scene, [prim], step).GetSize()):
        said, clear = scene.length_text(length), scene.length_text(length + size)
        raise Question(
            f"At {said} from centre to centre, the copies would stand inside each other. "
            f"For a gap of {said} between them, ask for them {clear} apart."
        )


def _gives_a_position(place: Place, parent: Usd.Prim) -> bool:
    """A place that only names the copy's parent does not."""
    if place.coordinates or place.says_height or place.shelf or place.gap is not None:
        return True
    return any(site != parent for site in place.sites.values())


def _park(scene: Scene, copies: Prims, support: Usd.Prim | None) -> None:
    start = geometry.centre(scene, copies[0])
    free_space.clear_of_others(scene, copies, support)
    aside = geometry.centre(scene, copies[0]) - start
    scene.parked |= {copy.GetPath(): aside for copy in copies}


@operation(
    touches=Aspect.PRIMS,
    examples={
        "clone the lantern and stand the clone by the gate": (
            'duplicate("the lantern", beside="the gate")'
        )
    },
)
def duplicate(
    scene: Scene,
    things: Things,
    count: Extra = 1,
    name: Words | None = None,
    direction: Direction | None = None,
    by: Step | None = None,
    where: Places = (),
) -> Prims:
    """Copy; with `by`, each that much farther. Afterwards "it" is the copy."""
    prims, places, gap = outermost(things), where or [Place()], None
    if not places[0].says_where:  # A gap alone is the one between the copies.
        places, gap = [Place()], places[0].gap
    if placement.is_one_each(places, count):
        count = 1
    scene.allow_new(count * len(prims) * len(places))
    step = _step(scene, prims, direction, by, gap)
    if scene.context.from_message and step is not None and count > 1 and len(prims) == 1:
        _question_a_pile(scene, prims[0], step)
    support = None if places[0] or step is not None else free_space.support_of(scene, prims[0])
    made: Prims = []
    for place, number in product(places, range(count)):
        copies = [copying.duplicate(scene, prim) for prim in prims]
        _link_to_each_other(scene, prims, copies)
        if name:
            copies = [_named(scene, copy, name) for copy in copies]
        if place:
            copies = placement.put_anywhere(scene, copies, place)
        is_placed = _gives_a_position(place, copies[0].GetParent())
        if step is not None:
            free_space.shift(scene, copies, step * (number if is_placed else number + 1))
        elif not is_placed and all(geometry.has_shape(scene, copy) for copy in copies):
            _park(scene, copies, support)
        made += copies
    if count > 1:
        scene.parked.clear()  # Moved together, they would all land on one spot.
    return made
