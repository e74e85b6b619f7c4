"""References, payloads and instancing."""

from pxr import Gf, Sdf

from omni.chat_usd.ops import arcs, arrange, free_space, placement
from omni.chat_usd.ops.adding import at_each_place
from omni.chat_usd.ops.arguments import Extra, Prims, Things, Words
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.places import Place, Places
from omni.chat_usd.usd import addresses, importing, transforms, words
from omni.chat_usd.usd.conventions import Axis, Units
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.scene import Scene, outermost, subtree


@operation(
    touches=Aspect.PRIMS,
    examples={
        "add a wheelbarrow": 'add_reference("wheelbarrow")',
        "put a bird bath next to the gate": 'add_reference("bird bath", beside="the gate")',
        "import the third one, on the counter": 'add_reference("the third one", on="the counter")',
        "reference props/well.usd as Well": 'add_reference("props/well.usd", name="Well")',
        "payload props/well.usd": 'add_reference("props/well.usd", payload=True)',
        "import cad/hinge.stl, it is in inches": 'add_reference("cad/hinge.stl", units="inch")',
        "bring it into the scene": 'add_reference("it")',
        "replace the kegs with barrows": 'add_reference("barrows", instead_of="the kegs")',
    },
)
def add_reference(
    scene: Scene,
    file: Words,
    name: Words | None = None,
    count: Extra = 1,
    where: Places = (),
    payload: bool = False,
    prim_path: Words | None = None,
    units: Units | None = None,
    up_axis: Axis | None = None,
) -> Prims:
    """Import a USD, GLB, OBJ or STL file, or add any real object (a chair) from the library.

    `units` and `up_axis` are the file's, where it lacks them or is wrong.
    """

    def make(place: Place, number: int) -> Prims:
        address = importing.locate(scene, file)
        asset, parent = importing.open_asset(scene, address), placement.parent_in(scene, place)
        if not place and (floor := free_space.floor(scene)):
            place = Place({"on": floor})
        part = arcs.prim_in(asset, prim_path) if prim_path else None
        called = name or (part.GetName() if part else addresses.stem(address))
        made_in = importing.convention_of(scene, asset, address, units, up_axis)
        if addresses.is_mesh(address):
            if payload:
                raise Refusal("Only a USD file can be a payload. Import it as it is.")
            scene.allow_new(number * sum(1 for _ in asset.Traverse()))
        prims = [
            importing.reference(scene, asset, address, called, parent, made_in, part)
            for _ in range(number)
        ]
        if payload:
            prims = arcs.as_payloads(scene, prims)
        if transforms.can_move(prims[0]):
            _set_out(scene, prims, place)
        return prims

    return at_each_place(scene, where, count, make)


def _set_out(scene: Scene, prims: Prims, place: Place) -> None:
    """In a row, at the place or else wherever there is room."""
    for prim in prims:
        free_space.stand_at(scene, [prim], Gf.Vec3d())
    if len(prims) > 1:
        arrange.row(scene, prims)
    if place:
        placement.put(scene, prims, place)
    else:
        free_space.clear_of_others(scene, prims)


def _payloads(things: Prims) -> list[Sdf.Path]:
    prims = outermost(things)
    found = outermost(p for prim in prims for p in subtree(prim) if p.HasAuthoredPayloads())
    if not found:
        raise Refusal(f"There is no payload in {words.listed(prim.GetPath() for prim in prims)}.")
    return [prim.GetPath() for prim in found]


@operation(touches=~Aspect.SETTINGS, examples={"load the barn": 'load("the barn")'})
def load(scene: Scene, things: Things) -> Prims:
    """Load payloads."""
    scene.stage.LoadAndUnload(paths := _payloads(things), [])
    return scene.prims(paths)


@operation(touches=~Aspect.SETTINGS, examples={"unload the barn": 'unload("the barn")'})
def unload(scene: Scene, things: Things) -> Prims:
    """Unload payloads."""
    scene.stage.LoadAndUnload([], paths := _payloads(things))
    return scene.prims(paths)


@operation(
    touches=Aspect.PROPERTIES,
    examples={"turn the trees into instances": 'set_instanceable("the trees")'},
)
def set_instanceable(scene: Scene, things: Things, value: bool = True) -> Prims:
    """Turn instancing on or off."""
    prims = [scene.editable(prim) for prim in outermost(things)]
    for prim in prims:
        if value and not prim.GetPrimIndex().rootNode.children:
            raise Refusal(f"{prim.GetPath()} references nothing, so it cannot be an instance.")
        local = (layer.GetPrimAtPath(prim.GetPath()) for layer in scene.stage.GetLayerStack())
        if value and not prim.IsInstance() and any(spec and spec.nameChildren for spec in local):
            raise Refusal(f"{prim.GetPath()} has edits to its parts, which an instance would lose.")
        prim.SetInstanceable(value)
    return prims
