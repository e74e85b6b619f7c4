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
    units = f"{_UNITS.get(round(scale, 6), 'a unit of its own')} ({number_text(scale)} m per unit"
    units += ")" if UsdGeom.StageHasAuthoredMetersPerUnit(stage) else ", by default: it sets none)"
    start, end, rate = map(
        number_text,
        (stage.GetStartTimeCode(), stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()),
    )
    timeline = (
        f"runs from frame {start} to {end}" if stage.HasAuthoredTimeCodeRange() else "is not set,"
    )
    default = stage.GetDefaultPrim()
    layers = words.listed(layer.GetDisplayName() for layer in stage.GetLayerStack(False))
    return (
        f"The stage is in {units}, with {UsdGeom.GetStageUpAxis(stage)} up. Its timeline {timeline} "
        f"at {rate} frames a second. Its default prim is {default.GetPath() if default else 'not set'}. "
        f"Layers: {layers}."
    )


def _line(parent: Usd.Prim, members: list[Usd.Prim]) -> tuple[str, list[Usd.Prim]]:
    """Numbered siblings become one entry. Also returns the members that are worth opening."""
    families: dict[str, list[Usd.Prim]] = {}
    for prim in members:
        families.setdefault(re.sub(r"[\d_]+$", "", prim.GetName()), []).append(prim)
    entries = [
        f"{first.GetName()[:40]}{f' and {len(rest):,} like it' if rest else ''}"
        for first, *rest in families.values()
    ]
    shown = [family[0] for family in families.values()][:_MOST_NAMES]
    return (
        f"{str(parent.GetPath())[-60:]}: {', '.join(entries[:_MOST_NAMES])}{', …' * (len(entries) > _MOST_NAMES)}",
        shown,
    )


def contents(scene: Scene, budget: int) -> str:
    """Counts by type, then the hierarchy from the top, in at most about `budget` tokens."""
    room = int(budget * CHARACTERS_PER_TOKEN)
    types = sorted(scene.index.by_type.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    counts = words.listed((f"{len(paths):,} {name}" for name, paths in types[:6] if name), limit=6)
    lines = [
        f"The stage has {words.counted(len(scene.index), 'prim')}{counts and f', among them {counts}'}."
    ]
    queue = deque([scene.stage.GetPseudoRoot()])
    while queue:
        parent = queue.popleft()
        if not (members := children(parent)):
            continue
        line, shown = _line(parent, members)
        if sum(map(len, lines)) + len(lines) + len(line) > room:
            break
        lines.append(line)
        queue += (prim for prim in shown if not is_shading(prim))
    return "\n".join(lines)[:room]


def summarise(scene: Scene, budget: int = 600) -> str:
    heading = settings(scene)
    whole = f"{heading}\n{contents(scene, budget - int(len(heading) / CHARACTERS_PER_TOKEN) - 1)}"
    return whole[: int(budget * CHARACTERS_PER_TOKEN)]
