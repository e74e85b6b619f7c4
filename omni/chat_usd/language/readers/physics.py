"""The words for a mass, a friction and a bounce."""

from functools import partial
from typing import Any

from pxr import Usd

from omni.chat_usd.language import amounts, binding
from omni.chat_usd.language.amounts import Written
from omni.chat_usd.language.readers import matching
from omni.chat_usd.language.resolver import Things, claim
from omni.chat_usd.ops import contact, physics
from omni.chat_usd.ops.arguments import Prims
from omni.chat_usd.usd import bodies, quantities
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene

_LEVELS = {"none": 0.0, "low": 0.1, "high": 0.9}


def _mass(scene: Scene, written: Written, prims: Prims) -> Amount:
    """It may go by another thing's: "2 kg more than the keg"."""

    def weighed(model: Usd.Prim) -> float:
        if not (found := bodies.mass(scene, model)):
            raise Refusal(f"{model.GetPath()} has no mass to match.")
        return found

    return matching.change(scene, written, prims, weighed, partial(amounts.kilograms, scene))


@binding.reads(physics.rigid_body)
def _rigid_body(
    scene: Scene, things: Things, mass: Written | None = None, kinematic: bool = False
) -> Prims:
    prims = claim(scene, things)
    change = None if mass is None else _mass(scene, mass, prims)
    return physics.rigid_body(scene, prims, change, kinematic)


@binding.reads(physics.set_mass)
def _set_mass(scene: Scene, things: Things, mass: Written) -> Prims:
    prims = claim(scene, things)
    return physics.set_mass(scene, prims, _mass(scene, mass, prims))


def _coefficient(scene: Scene, written: Written) -> Amount:
    """A plain percentage is the value itself, and no share of the present one."""
    if written in _LEVELS:
        return Amount(_LEVELS[str(written)])
    if quantities.vagueness(written) is not None:
        return Amount(factor=amounts.change(scene, written).factor, measure=contact.WITHIN_RANGE)
    given = quantities.stated(written, *Unit)
    if given.unit is Unit.PERCENT and given.text == written:
        return Amount(given.value / 100)
    return amounts.change(scene, written)


@binding.reads(contact.physics_material)
def _physics_material(
    scene: Scene, things: Any = None, material: str | None = None, **written: Written
) -> Prims:
    prims = None if things is None else claim(scene, things)
    changes = {name: _coefficient(scene, amount) for name, amount in written.items()}
    return contact.physics_material(scene, prims, material=material, **changes)
