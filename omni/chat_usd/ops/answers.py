"""What the look-ups share: what "it" means afterwards, and how several things are told of."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

from pxr import Usd

from omni.chat_usd.ops.arguments import Kind, Use
from omni.chat_usd.ops.declaration import Answer
from omni.chat_usd.usd.scene import Scene, paths_of

# As `Seen`, but a long sequence may fetch only those prims that are told of.
Subjects: TypeAlias = Annotated[Sequence[Usd.Prim], Kind.THINGS, Use.SEE]
MOST_TOLD = 8


def focus_on(scene: Scene, prims: Sequence[Usd.Prim]) -> None:
    """Make them what "it" means next, unless there are none."""
    if prims:
        scene.focus = paths_of(prims)


def and_more(count: int) -> str:
    return f" And {count - MOST_TOLD:,} more." if count > MOST_TOLD else ""


def about_each(prims: Sequence[Usd.Prim], tell: Callable[[Usd.Prim], str]) -> str:
    """A sentence for each of the first few. `tell` gives what follows the path."""
    told = " ".join(f"{prim.GetPath()} {tell(prim)}." for prim in prims[:MOST_TOLD])
    return told + and_more(len(prims))


def in_words(
    scene: Scene, prims: Sequence[Usd.Prim], tell: Callable[[Scene, Usd.Prim], str]
) -> Answer:
    """An answer whose value is its text."""
    focus_on(scene, prims)
    text = about_each(prims, lambda prim: tell(scene, prim))
    return Answer(text, text)
