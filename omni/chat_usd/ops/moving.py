"""Taking things elsewhere, in world space."""

from pxr import Gf, Usd

from omni.chat_usd.ops import free_space, placement, surfaces
from omni.chat_usd.ops.arguments import Distance, Prims, Things
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.directions import Direction, heading, level_axes, own_heading
from omni.chat_usd.ops.places import Goal, Place, Places, goal_point
from omni.chat_usd.select import instancers
from omni.chat_usd.usd import geometry, transforms
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Question, Refusal, ScriptError
from omni.chat_usd.usd.geometry import bounds, centre
from omni.chat_usd.usd.scene import Scene, outermost

_LONG_WALL = 2.5  # Metres. A door or a screen is shorter.
_UNSAID = Amount(factor=0.5, measure="size")
_SHARE_OF_THE_WAY = 0.6  # What "a lot" closer comes to.


def posable(scene: Scene, things: Prims) -> Prims:
    """Ready for a change of their transforms, and without what moves with its parent anyway."""
    prims = outermost(things)
    transforms.spare_heirs(scene, prims)
    return prims


def travellers(scene: Scene, things: Prims, exact: bool = False) -> Prims:
    """As `posable`. A prototype stands for its copies: moved itself, each would go its own way.

    An `exact` offset of a new copy is from its original.
    """
    prims, sources = outermost(things), instancers.sources(scene)
    for index, prim in reversed(list(enumerate(prims))):
        if sources.get(path := str(prim.GetPath()), prim) != prim:
            if (copies := instancers.spread(scene, path)) is None:
                owner = sources[path].GetPath()
                raise Refusal(f"{path} is drawn too often to move each. Move all of {owner}.")
            prims[index : index + 1] = instancers.prims_at(scene, copies)
    prims = posable(scene, instancers.take_out(scene, prims))
    if not exact:
        for prim in prims:
            scene.parked.pop(prim.GetPath(), None)
    return unparked(scene, prims)


def unparked(scene: Scene, prims: Prims) -> Prims:
    """A copy that was only set aside goes back to its original, which offsets are meant from."""
    for prim in prims:
        if (aside := scene.parked.pop(prim.GetPath(), None)) is not None:
            transforms.translate(scene, prim, -aside)
    return prims


def length_of(scene: Scene, distance: Amount, prim: Usd.Prim) -> float:
    """In the stage's units. A share is of the prim's own size."""
    if distance.measure == "way":
        raise ScriptError("A share of the way needs a thing to go towards.")
    if not distance.measure:
        return scene.length(distance.offset)
    if distance.measure == "size":
        return distance(float(max(bounds(scene, prim).GetSize()) or scene.length(1)))
    sizes = geometry.dimensions(scene, prim)
    return distance(sizes.get(distance.measure, max(sizes["width"], sizes["depth"])))


def offset(
    scene: Scene, prim: Usd.Prim, direction: str | None, by: Amount | None, local: bool = False
) -> Gf.Vec3d:
    if not direction:
        raise Question(f"Which way should {prim.GetPath()} go?")
    distance = length_of(scene, by or _UNSAID, prim)
    sign_given_twice = direction[0] == "-" or direction == "down"
    way = own_heading(scene, prim, direction) if local else heading(scene, direction)
    return way * (abs(distance) if sign_given_twice else distance)


def _line_to(scene: Scene, prim: Usd.Prim, goal: Goal) -> Gf.Vec3d:
    """To its middle; but square to a wall that the thing stands before."""
    line = goal_point(scene, goal, [prim]) - centre(scene, prim)
    if isinstance(goal, list) and len(goal) == 1 and surfaces.is_wall(scene, wall := goal[0]):
        long, short = level_axes(scene, wall)
        length = geometry.extent(scene, [wall], long).GetSize()
        if length >= max(scene.length(_LONG_WALL), 2 * abs(Gf.Dot(line, long))):
            return short * Gf.Dot(line, short)
    return scene.level(line) if geometry.has_shape(scene, prim) else line


def _step_towards(scene: Scene, prim: Usd.Prim, goal: Goal, by: Amount) -> Gf.Vec3d:
    line = _line_to(scene, prim, goal)
    if line.GetLength() < 1e-9:
        raise Refusal(f"{prim.GetPath()} is already at that spot.")
    if by.measure in ("size", "way"):
        return line * by.factor * (_SHARE_OF_THE_WAY if by.measure == "size" else 1)
    return line.GetNormalized() * length_of(scene, by, prim)


@operation(
    touches=Aspect.POSE,
    examples={
        "nudge the piano 15cm to the left": 'move("the piano", "left", by="15cm")',
        "push every keg 2 m in negative y": 'move("every keg", "-y", by="2 m")',
        "lower the selected ones slightly": 'move("the selected ones", "down", by="a bit")',
    },
)
def move(
    scene: Scene,
    things: Things,
    direction: Direction | None = None,
    by: Distance | None = None,
    towards: Goal | None = None,
    away_from: Goal | None = None,
    local: bool = False,
) -> Prims:
    """Shift by a distance: up, down, left, right, forward, back, +x, -y...

    With `local`, the direction is the thing's own.
    """
    prims = travellers(scene, things, exact=by is not None and by.measure != "size")
    goal = away_from if towards is None else towards
    if goal is None and by and not (by.measure or local):  # The same step for each.
        steps = [offset(scene, prim, direction, by) for prim in prims[:1]] * len(prims)
    elif goal is None:
        steps = [offset(scene, prim, direction, by, local) for prim in prims]
    elif direction in (None, "closer", "farther"):
        sign = -1 if towards is None else 1
        steps = [_step_towards(scene, prim, goal, by or _UNSAID) * sign for prim in prims]
    else:
        raise ScriptError(
            "move takes a direction or a thing to go towards; place puts it by a thing."
        )
    transforms.translate_each(scene, prims, steps)
    return prims


@operation(
    touches=Aspect.POSE | Aspect.PRIMS,
    examples={
        "place the kettle onto the counter": 'place("the kettle", on="the counter")',
        "bring the bench over to (4, 0, -2.5)": 'place("the bench", at=(4, 0, -2.5))',
        "park the tractor alongside the barn": 'place("the tractor", beside="the barn")',
    },
)
def place(scene: Scene, things: Things, where: Places = ()) -> Prims:
    """Take something that is on the stage to a new place."""
    return placement.share_out(scene, travellers(scene, things, exact=True), where or [Place()])


@operation(touches=Aspect.POSE, examples={"the kettle hovers, let it fall": 'drop("the kettle")'})
def drop(scene: Scene, things: Things) -> Prims:
    """Let fall straight down onto what is below, or rise out of what it has sunk into."""
    prims, up = travellers(scene, things), scene.up_index
    geometry.require_sizes(scene, prims)
    for prim in sorted(prims, key=lambda prim: bounds(scene, prim).min[up]):
        box = bounds(scene, prim)
        near = geometry.vicinity(scene, geometry.column(scene, box))
        tops = [
            (top.max[up], other.GetPath())
            for other in free_space.neighbours(scene, [prim], near)
            for top in geometry.surfaces(scene, other)
            if geometry.is_over(scene, box, top) and top.min[up] < box.max[up]
        ]
        below = [top for top in tops if top[0] <= box.GetMidpoint()[up]]
        highest = box.max[up] + box.GetSize()[up]  # What rises higher is around it, as a room is.
        sunk_in = [top for top in tops if box.GetMidpoint()[up] < top[0] <= highest]
        level, support = min(
            sorted(below)[-1:] + sorted(sunk_in)[:1],
            key=lambda top: abs(top[0] - box.min[up]),
            default=(free_space.floor_level(scene), None),
        )
        if abs(fall := level - box.min[up]) > 1e-5 * box.GetSize().GetLength():
            transforms.translate(scene, prim, scene.up * fall)
        if support:
            scene.supports[prim.GetPath()] = support
    return prims
