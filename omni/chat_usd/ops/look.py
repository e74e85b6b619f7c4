"""Colours and materials."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Annotated, Any, TypeAlias

from pxr import Usd, UsdShade

from omni.chat_usd.ops.arguments import Change, Kind, Prims, Things
from omni.chat_usd.ops.declaration import Aspect, operation
from omni.chat_usd.ops.parts import parts_of
from omni.chat_usd.usd import light_inputs, looks, materials, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.colours import Rgb, Shift
from omni.chat_usd.usd.errors import Question, Refusal
from omni.chat_usd.usd.material_edits import edit_material
from omni.chat_usd.usd.scene import Scene, is_light, outermost

UNPAINTED = (0.5, 0.5, 0.5)  # What a surface with no colour looks like.


@dataclass(frozen=True)
class Finish:
    """A substance such as glass, as the values that it sets. The others are kept."""

    color: Rgb | None = None
    roughness: float | None = None
    metallic: float | None = None
    opacity: float | None = None
    glow: Rgb | None = None


@dataclass(frozen=True)
class NoMaterial:
    """Takes the material off."""


Tint: TypeAlias = Annotated[Rgb | Shift, Kind.COLOUR]
Glow: TypeAlias = Annotated[Rgb | Shift | Amount, Kind.COLOUR]  # An amount changes its strength.
# A prim is a material, or a thing whose material is to be shared.
Material: TypeAlias = Annotated[Usd.Prim | Finish | NoMaterial, Kind.WORDS]
_Change: TypeAlias = Callable[[Any], Any]


def require_surfaces(scene: Scene, prims: Prims) -> None:
    scene.require_loaded(prims)
    if bare := [prim.GetPath() for prim in prims if not looks.painted_parts(prim, 1)]:
        raise Refusal(f"There is no surface to paint in {words.listed(bare)}.")


def is_only_light(prim: Usd.Prim) -> bool:
    """Whether it holds lights and no surface."""
    return any(is_light(p) and not looks.is_paintable(p) for p in looks.painted_parts(prim, 1))


def _always(value: object) -> _Change:
    return lambda _: value


def _colour_change(colour: Tint) -> _Change:
    return (lambda now: colour(now or UNPAINTED)) if isinstance(colour, Shift) else _always(colour)


def _glow_change(glow: Glow) -> _Change:
    if isinstance(glow, Amount):
        return lambda now: tuple(channel * glow(1) for channel in now)
    return glow if isinstance(glow, Shift) else _always(glow)


def _share(share: Amount) -> Amount:
    """For a value from 0 to 1. A change from the present value stops at either end."""
    if not share.factor and not 0 <= share.offset <= 1:
        raise Refusal(f"{share.offset:g} is out of range: it must be from 0 to 1.")
    return share


def changes_for(
    finish: Finish,
    color: Tint | None = None,
    glow: Glow | None = None,
    transparency: Amount | None = None,
    **shares: Amount | None,
) -> dict[str, _Change]:
    """What is named by itself overrules the finish."""
    changes = {key: _always(value) for key, value in asdict(finish).items() if value is not None}
    if color is not None:
        changes["color"] = _colour_change(color)
    if glow is not None:
        changes["glow"] = _glow_change(glow)
    changes |= {key: _share(share) for key, share in shares.items() if share is not None}
    if transparency is not None:
        clear = _share(transparency)
        changes["opacity"] = Amount(1 - clear.factor - clear.offset, clear.factor)
    return changes


@operation(
    touches=Aspect.LOOK | Aspect.PROPERTIES,
    examples={
        "the gate should be dark green": 'paint("the gate", color="dark green")',
        "give the railing the BrushedSteel material": (
            'paint("the railing", material="BrushedSteel")'
        ),
        "make the windows 30% see-through": 'paint("the windows", transparency="30%")',
        "the sign ought to shine in cyan": 'paint("the sign", glow="cyan")',
        "turn the pump into shiny copper": 'paint("the pump", material="shiny copper")',
        "OldBrick material needs roughness .35": 'paint("OldBrick material", roughness=0.35)',
    },
)
def paint(
    scene: Scene,
    things: Things,
    color: Tint | None = None,
    material: Material | None = None,
    roughness: Change | None = None,
    metallic: Change | None = None,
    opacity: Change | None = None,
    transparency: Change | None = None,
    glow: Glow | None = None,
) -> Prims:
    """Change the look. material: one on the stage, a finish such as glass, or a thing to match.

    A colour tints a texture.
    Others that shared the old material keep it. Name a material to change it for all its users.
    """
    prims = outermost(things)
    require_surfaces(scene, prims)
    if isinstance(material, NoMaterial):
        materials.strip(scene, prims)
        return prims
    source = material if isinstance(material, Usd.Prim) else None
    finish = material if isinstance(material, Finish) else Finish()
    shares = {"roughness": roughness, "metallic": metallic, "opacity": opacity}
    changes = changes_for(finish, color, glow, transparency, **shares)
    if not changes and source is None:
        raise Question("What should it look like?")

    paths, solid = [prim.GetPath() for prim in prims], []
    for prim in prims:
        if prim.IsA(UsdShade.Material):
            edit_material(scene, UsdShade.Material(prim), changes)
        elif is_only_light(prim):
            tint = color or glow or finish.color
            if len(changes) > 1 or not tint or isinstance(tint, Amount) or glow == looks.BLACK:
                raise Refusal(f"{prim.GetPath()} is a light, which has a colour and no material.")
            for light in parts_of(scene, [prim], is_light, "light"):
                light_inputs.set_colour(scene, light, tint)
        else:
            solid.append(prim)
    if source is not None and len(solid) < len(prims):
        raise Refusal("Only geometry can be given a material.")
    with materials.sparing_heirs(scene, solid):
        if source is not None:
            chosen = materials.material_like(scene, source)
            materials.bind(scene, {prim: looks.painted_parts(prim) for prim in solid}, chosen)
        materials.restyle(scene, scene.prims(prim.GetPath() for prim in solid), changes)
    return scene.prims(paths)
