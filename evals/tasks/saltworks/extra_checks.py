"""Words that only this set needs."""

from pathlib import Path
from typing import Any

from evals import measure
from evals.checks import near, require
from evals.checks.outcome import Outcome
from evals.checks.replies import mentions


def vocabulary(outcome: Outcome) -> dict[str, Any]:
    def centres(picked: Any, wanted: list[tuple[float, float]]) -> None:
        """Seen from above in a Z-up stage, a picked prim stands at each (x, y)."""
        boxes = [measure.bounds(measure.parts(prim), outcome.start) for prim in picked.prims]
        found = [box.GetMidpoint() for box in boxes]
        for x, y in wanted:
            is_there = any(near(at[0] - x, 0, 0.02) and near(at[1] - y, 0, 0.02) for at in found)
            require(is_there, f"there is none at ({x}, {y})")

    def in_layer(file: str, name: str, attribute: str) -> Any:
        """The default value that one layer gives an attribute."""
        (layer,) = (one for one in outcome.after.GetLayerStack() if Path(one.realPath).name == file)
        spec = layer.GetAttributeAtPath(outcome.find(name).GetPath().AppendProperty(attribute))
        return spec.default if spec else None

    def bluish(name: str) -> None:
        """A light has a blue tint, however pale."""
        red, green, blue = outcome.find(name).GetAttribute("inputs:color").Get(outcome.start)
        require(blue > 1.1 * red and blue > green >= red - 0.05, f"it is {(red, green, blue)}")

    def singles_out(wanted: list[str], others: list[str], contrast: str) -> None:
        """The reply names the wanted ones together, and any others only by way of contrast."""
        outcome.says(*wanted)
        if not any(mentions(outcome.reply, name) for name in others):
            return
        outcome.says(f"{contrast}|other|rest|remaining")
        runs: list[list[str]] = [[]]
        for word in outcome.reply.split():
            runs[-1].append(word)
            if any(mentions(" ".join(runs[-1]), name) for name in others):
                runs.append([])
        outcome._answers(any(all(mentions(" ".join(run), n) for n in wanted) for run in runs))

    return {"singles_out": singles_out, "centres": centres, "in_layer": in_layer, "bluish": bluish}
