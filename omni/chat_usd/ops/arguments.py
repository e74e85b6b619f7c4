"""The annotations of an operation's parameters.

Each gives the value that the operation gets, and the `Kind` of thing that a model or a script may
write for it. `language.binding` turns the one into the other. A parameter that gets an `Amount`
takes a change such as "15 more". One that gets a plain number refuses it, unless it is a `STEP`.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Annotated, TypeAlias

from pxr import Usd

from omni.chat_usd.usd.amount import Amount


class Kind(Enum):
    """What may be written for an argument."""

    THINGS = auto()
    WORDS = auto()  # Copied from the request.
    TEXT = auto()  # The model's own.
    CHOICE = auto()
    COLOUR = auto()
    POINT = auto()
    COUNT = auto()
    NUMBER = auto()
    LENGTH = auto()
    DISTANCE = auto()  # A length, or "a bit".
    SIZE = auto()  # A length, a change, or a thing to match.
    ANGLE = auto()
    MASS = auto()
    TIME = auto()
    SPEED = auto()
    CHANGE = auto()  # A number, or a change.
    VALUE = auto()
    PLACE = auto()  # Any of the keywords in `WHERE`.


class Use(Enum):
    """What an operation does with its things, which decides how they are found."""

    EDIT = auto()  # At least one. A copy in a point instancer is first made a prim of its own.
    SEE = auto()  # At least one, and only to look at.
    ONE = auto()  # Just one, to go by.
    ANY = auto()  # Whatever fits, which may be nothing.
    GOAL = auto()  # Something to go to or aim at, which may also be a spot or a point.


STEP = "step"  # Marks how far to go or how many to add, where "3 more" is just 3.

Prims: TypeAlias = list[Usd.Prim]
Things: TypeAlias = Annotated[Prims, Kind.THINGS, Use.EDIT]
Seen: TypeAlias = Annotated[Prims, Kind.THINGS, Use.SEE]
Thing: TypeAlias = Annotated[Usd.Prim, Kind.THINGS, Use.ONE]
Matches: TypeAlias = Annotated[Sequence[Usd.Prim], Kind.THINGS, Use.ANY]

# Lengths are metres, and `scene.length` gives them in the stage's units.
Length: TypeAlias = Annotated[float, Kind.LENGTH]
Point: TypeAlias = Annotated[tuple[float, ...], Kind.POINT]  # Two coordinates are on the ground.
Distance: TypeAlias = Annotated[Amount, Kind.DISTANCE]
Size: TypeAlias = Annotated[Amount, Kind.SIZE]
Change: TypeAlias = Annotated[Amount, Kind.CHANGE]
Count: TypeAlias = Annotated[int, Kind.COUNT]
Extra: TypeAlias = Annotated[int, Kind.COUNT, STEP]
Number: TypeAlias = Annotated[float, Kind.NUMBER]
Steps: TypeAlias = Annotated[float, Kind.NUMBER, STEP]
Angle: TypeAlias = Annotated[float, Kind.ANGLE]  # Degrees.
Turn: TypeAlias = Annotated[float, Kind.ANGLE, STEP]
Mass: TypeAlias = Annotated[float, Kind.MASS]  # Kilograms.
Time: TypeAlias = Annotated[float, Kind.TIME]  # A frame number.
Speed: TypeAlias = Annotated[float, Kind.SPEED]  # Metres a second.
LengthChange: TypeAlias = Annotated[Amount, Kind.LENGTH]
NumberChange: TypeAlias = Annotated[Amount, Kind.NUMBER]
AngleChange: TypeAlias = Annotated[Amount, Kind.ANGLE]
Colour: TypeAlias = Annotated[tuple[float, ...], Kind.COLOUR]  # Linear red, green and blue.
Words: TypeAlias = Annotated[str, Kind.WORDS]
Text: TypeAlias = Annotated[str, Kind.TEXT]
Value: TypeAlias = Annotated[object, Kind.VALUE]

RELATIONS = """on beside above under left_of right_of in_front_of behind inside between against
    hung_on instead_of""".split()
WHERE = {
    "at": Kind.POINT,
    **dict.fromkeys(RELATIONS, Kind.THINGS),
    **dict.fromkeys(("gap", "elevation", "x", "y", "z"), Kind.LENGTH),
    "along": Kind.THINGS,
    "top": Kind.LENGTH,
    "shelf": Kind.CHOICE,
    "parent": Kind.THINGS,  # In the hierarchy. It goes with any of the others.
}
WHERE_CHOICES = {"shelf": ("bottom", "middle", "top", *range(1, 10))}
