"""A stage in few words, however large it is."""

import re
from collections import deque

from pxr import Usd, UsdGeom

from omni.chat_usd.stage import words
from omni.chat_usd.stage.quantities import number_text
from omni.chat_usd.stage.scene import Scene, children, is_shading

CHARACTERS_PER_TOKEN = 2.5  # Cautious: prim names split into short tokens.
_MOST_NAMES = 24
_UNITS = {0.001: "millimetres", 0.01: "centimetres", 1: "metres", 0.0254: "inches", 0.3048: "feet"}


def settings(scene: Scene) -> str:
    stage, scale = scene.stage, scene.metres_per_unit
    unit = _UNITS.get(round(scale, 6), "a unit of its own")
    assumed = "" if UsdGeom.StageHasAuthoredMetersPerUnit(stage) else ", by default: it sets none"
    start, end = number_text(stage.GetStartTimeCode()), number_text(stage.GetEndTimeCode())
    span = (
        f"runs from frame {start} to {end}" if stage.HasAuthoredTimeCodeRange() else "is not set,"
    )
    default = stage.GetDefaultPrim()
    return (
        f"The stage is in {unit} ({number_text(scale)} m per unit{assumed}), "
        f"with {UsdGeom.GetStageUpAxis(stage)} up. "
        f"Its timeline {span} at {number_text(stage.GetTimeCodesPerSecond())} frames a second. "
        f"Its default prim is {default.GetPath() if default else 'not set'}. "
        f"Layers: {words.listed(layer.GetDisplayName() for layer in stage.GetLayerStack(False))}."
    )


def _families(parent: Usd.Prim) -> list[list[Usd.Prim]]:
    """Its children, with those that differ only in their number together."""
    families: dict[str, list[Usd.Prim]] = {}
    for prim in children(parent):
        families.setdefault(re.sub(r"[\d_]+$", "", prim.GetName()), []).append(prim)
    return list(families.values())


def contents(scene: Scene, budget: int) -> str:
    """Counts by type, then the hierarchy from the top, in at most about `budget` tokens."""
    room = int(budget * CHARACTERS_PER_TOKEN)
    types = sorted(scene.index.by_type.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    counts = words.listed(f"{len(paths):,} {name}" for name, paths in types[:6] if name)
    text = f"The stage has {words.counted(len(scene.index), 'prim')}"
    text += f", among them {counts}." if counts else "."
    queue = deque([scene.stage.GetPseudoRoot()])
    while queue:
        families = _families(parent := queue.popleft())
        entries = (
            first.GetName()[:40] + (f" and {len(rest):,} like it" if rest else "")
            for first, *rest in families
        )
        line = f"\n{str(parent.GetPath())[-60:]}: {words.listed(entries, limit=_MOST_NAMES)}"
        if len(text) + len(line) > room:
            break
        text += line if families else ""
        queue += (first for first, *_ in families[:_MOST_NAMES] if not is_shading(first))
    return text[:room]


def summarise(scene: Scene, budget: int = 600) -> str:
    heading = settings(scene)
    whole = f"{heading}\n{contents(scene, budget - int(len(heading) / CHARACTERS_PER_TOKEN) - 1)}"
    return whole[: int(budget * CHARACTERS_PER_TOKEN)]
