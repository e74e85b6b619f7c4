"""Times edits and their undo on a large stage, with no model.

python benchmarks/large_stage.py [PRIMS]
"""

import statistics
import sys
import tempfile
from pathlib import Path

from pxr import Sdf, Usd

from omni.chat_usd import Chat, Reply

PROGRAMS = {
    "one attribute, by words": 'set_attribute("box {n}", "size", "3 m")',
    "one attribute, raw pxr": 'stage.GetAttributeAtPath("/World/Row_0/Box_{n}.size").Set(5)',
    "move": 'move("box {n}", "up", 1)',
    "add": 'add("sphere")',
    "recolour": 'paint("box {n}", "red")',
    "delete": 'delete("box {n}")',
    "rename": 'rename("box 1{n}", "Parcel{n}")',
}
_PER_ROW, _REPEATS = 1000, 5


def write_stage(file: Path, prims: int) -> None:
    layer = Sdf.Layer.CreateNew(str(file))
    world = Sdf.PrimSpec(layer, "World", Sdf.SpecifierDef, "Xform")
    layer.defaultPrim = "World"
    for start in range(0, prims, _PER_ROW):
        row = Sdf.PrimSpec(world, f"Row_{start // _PER_ROW}", Sdf.SpecifierDef, "Xform")
        for number in range(start, start + _PER_ROW):
            box = Sdf.PrimSpec(row, f"Box_{number}", Sdf.SpecifierDef, "Cube")
            Sdf.AttributeSpec(box, "size", Sdf.ValueTypeNames.Double).default = 1.0
    layer.Save()


def seconds(reply: Reply) -> float:
    if reply.status != "done":
        raise RuntimeError(reply.text)
    return reply.seconds


def main() -> None:
    prims = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as folder:
        write_stage(file := Path(folder, "large.usdc"), prims)
        with Chat(Usd.Stage.Open(str(file))) as chat:
            first = seconds(chat.run('hide("box 0")'))
            print(f"{prims:,} prims; the first request, which reads the stage: {first:.2f} s")
            print(f"{'median of ' + str(_REPEATS):<26}{'edit':>10}{'undo':>10}")
            for name, program in PROGRAMS.items():
                runs = [
                    (seconds(chat.run(program.format(n=n + 1))), seconds(chat.undo()))
                    for n in range(_REPEATS)
                ]
                edit, undo = (statistics.median(times) * 1000 for times in zip(*runs, strict=True))
                print(f"{name:<26}{edit:>7.0f} ms{undo:>7.0f} ms")


if __name__ == "__main__":
    main()
