"""Amounts of physics, such as "200 N" or "50 N·m/rad", in the units that a stage holds them in.

A stage has its own units of length and mass, and counts in seconds and degrees. A bare number is
already in those, as a property panel shows it.
"""

import math
import re
from dataclasses import dataclass
from enum import Enum

from pxr import Usd, UsdGeom, UsdPhysics

from omni.chat_usd.usd import quantities
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Question, Refusal, ScriptError


@dataclass(frozen=True)
class _Unit:
    """So many kilograms, metres, seconds and degrees, each to a power."""

    size: float = 1.0
    powers: tuple[int, ...] = (0, 0, 0, 0)

    def __mul__(self, other: "_Unit") -> "_Unit":
        powers = tuple(a + b for a, b in zip(self.powers, other.powers, strict=True))
        return _Unit(self.size * other.size, powers)

    def __pow__(self, power: int) -> "_Unit":
        return _Unit(self.size**power, tuple(each * power for each in self.powers))


class Dimension(Enum):
    """What an amount measures, with its usual units. Replies use the first."""

    LENGTH = ("m", "cm", "mm")
    ANGLE = ("deg", "rad")
    MASS = ("kg", "g", "lb")
    TIME = ("s", "ms")
    FREQUENCY = ("Hz", "kHz")
    SPEED = ("m/s", "km/h")
    ANGULAR_SPEED = ("deg/s", "rad/s", "rpm")
    ACCELERATION = ("m/s²",)
    FORCE = ("N", "kN", "lbf")
    TORQUE = ("N·m", "lbf·ft")
    STIFFNESS = ("N/m", "N/mm")
    ANGULAR_STIFFNESS = ("N·m/deg", "N·m/rad")
    DAMPING = ("N·s/m",)
    ANGULAR_DAMPING = ("N·m·s/deg", "N·m·s/rad")
    DENSITY = ("kg/m³", "g/cm³")
    INERTIA = ("kg·m²", "g·cm²")


_POUND, _STANDARD_GRAVITY = 0.45359237, 9.80665
_BY_POWERS: dict[tuple[int, ...], dict[str, float]] = {
    (1, 0, 0, 0): {
        "kg kilo kilogram": 1,
        "g gram": 1e-3,
        "t ton tonne": 1000,
        "lb pound": _POUND,
        "oz ounce": _POUND / 16,
    },
    (0, 1, 0, 0): {
        "m metre meter": 1,
        "cm centimetre centimeter": 0.01,
        "mm millimetre millimeter": 1e-3,
        "km kilometre kilometer": 1000,
        "in inch inche": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    (0, 0, 1, 0): {"s sec second": 1, "ms millisecond": 1e-3, "min minute": 60, "h hr hour": 3600},
    (0, 0, 0, 1): {"° deg degree": 1, "rad radian": 180 / math.pi, "rev revolution turn": 360},
    (0, 0, 0, 0): {"step": 1},
    (0, 3, 0, 0): {"l litre liter": 1e-3, "ml cc": 1e-6},
    (0, 0, -1, 0): {"hz hertz fps": 1, "khz kilohertz": 1000},
    (0, 1, -1, 0): {"kph kmh": 1 / 3.6, "mph": 0.44704, "knot": 1852 / 3600, "fpm": 0.3048 / 60},
    (0, 0, -1, 1): {"rpm": 6, "rps": 360},
    (1, 1, -2, 0): {
        "n newton": 1,
        "kn kilonewton": 1000,
        "millinewton": 1e-3,
        "kgf": _STANDARD_GRAVITY,
        "lbf": _POUND * _STANDARD_GRAVITY,
    },
}
_UNITS = {
    name: _Unit(size, powers)
    for powers, sizes in _BY_POWERS.items()
    for names, size in sizes.items()
    for name in names.split()
}
_BY_CASE = {"mN": _Unit(1e-3, (1, 1, -2, 0)), "MN": _Unit(1e6, (1, 1, -2, 0))}
# Products that are written with no mark between their parts.
_JOINED = {"nm": "N m", "ns": "N s", "nms": "N m s", "ncm": "N cm", "nmm": "N mm", "knm": "kN m"}
_JOINED |= {"kgm": "kg m", "gcm": "g cm", "kgcm": "kg cm", "kgmm": "kg mm", "gmm": "g mm"}
_POWER_BEFORE = {"square": 2, "sq": 2, "cubic": 3}
_POWER_AFTER = {"squared": 2, "cubed": 3}
_TOKEN = re.compile(r"[A-Za-z]+|°|/|[()]|(?:\^|\*\*)?-?\d+|[^\s·⋅*.×-]")
_NUMBER_FIRST = re.compile(r"(?i)(.*?\d)(?![\d.,]|e[-+]?\d| \d|/\d|π| ?\*? ?pi\b) ?(\D.*)")
_CHANGE_WORDS = re.compile(
    rf"(?i)^(?:by|to) |^\+| (?:{'|'.join(quantities.MORE + quantities.LESS)})$"
)

_PART = r"([-+]?[\d.]+(?:e[-+]?\d+)?)"
_THREE = re.compile(rf"[(\[]?{_PART}[,; ]+{_PART}[,; ]+{_PART}[)\]]? ?(.*)")

_NUMBER = re.compile(r"(?<![\w.^/])-?\d[\d,]*(?:[./]\d+)?(?:e[-+]?\d+)?")
_LONGEST_UNIT = 48  # Characters.

_OF_ATTRIBUTES = {
    "physics:mass": Dimension.MASS,
    "physics:density": Dimension.DENSITY,
    "physics:diagonalInertia": Dimension.INERTIA,
    "physics:centerOfMass": Dimension.LENGTH,
    "physics:velocity": Dimension.SPEED,
    "physics:angularVelocity": Dimension.ANGULAR_SPEED,
    "physics:gravityMagnitude": Dimension.ACCELERATION,
    "physics:breakForce": Dimension.FORCE,
    "physics:breakTorque": Dimension.TORQUE,
    "physics:minDistance": Dimension.LENGTH,
    "physics:maxDistance": Dimension.LENGTH,
    "physics:coneAngle0Limit": Dimension.ANGLE,
    "physics:coneAngle1Limit": Dimension.ANGLE,
    "physxScene:timeStepsPerSecond": Dimension.FREQUENCY,
    "physxCollision:contactOffset": Dimension.LENGTH,
    "physxCollision:restOffset": Dimension.LENGTH,
    "physxRigidBody:maxLinearVelocity": Dimension.SPEED,
    "physxRigidBody:maxAngularVelocity": Dimension.ANGULAR_SPEED,
    "physxRigidBody:maxDepenetrationVelocity": Dimension.SPEED,
}
# By the last part of a name: along an axis, and about one.
_OF_JOINTS = {
    **dict.fromkeys(
        ("lowerLimit", "upperLimit", "low", "high", "targetPosition", "position"),
        (Dimension.LENGTH, Dimension.ANGLE),
    ),
    **dict.fromkeys(
        ("targetVelocity", "velocity", "maxJointVelocity"),
        (Dimension.SPEED, Dimension.ANGULAR_SPEED),
    ),
    "maxForce": (Dimension.FORCE, Dimension.TORQUE),
    "stiffness": (Dimension.STIFFNESS, Dimension.ANGULAR_STIFFNESS),
    "damping": (Dimension.DAMPING, Dimension.ANGULAR_DAMPING),
    "armature": (Dimension.MASS, Dimension.INERTIA),
}
_JOINT_NAMESPACES = ("physics", "drive", "limit", "state", "physxJoint", "physxLimit")
TURNING_AXES = ("angular", "rotX", "rotY", "rotZ")


def _named(name: str) -> _Unit | None:
    if name in _BY_CASE:
        return _BY_CASE[name]
    lower = name.lower()
    return _UNITS.get(lower) or (_UNITS.get(lower.removesuffix("s")) if len(lower) > 2 else None)


def _parse(text: str) -> _Unit | None:
    """All that follows a stroke or "per" divides, unless brackets say otherwise."""
    text = text.translate(str.maketrans("²³⁻¹º", "23-1°")).replace("mNm", "mN m")
    text = re.sub("[A-Za-z]+", lambda word: _JOINED.get(word[0].lower(), word[0]), text)
    factors: list[_Unit] = []
    outer: list[int] = []
    sign, power = 1, 1
    for token in _TOKEN.findall(text):
        word = token.lower()
        if factors and word in ("/", "per", "a", "an"):
            sign = -outer[-1] if outer else -1
        elif word == "(":
            outer.append(sign)
        elif word == ")" and outer:
            sign = outer.pop()
        elif word in _POWER_BEFORE:
            power = _POWER_BEFORE[word]
        elif factors and (word in _POWER_AFTER or re.fullmatch(r"[*^]*-?\d", word)):
            factors[-1] **= _POWER_AFTER.get(word) or int(word.lstrip("*^"))
        elif unit := _named(token):
            factors.append(unit ** (sign * power))
            power = 1
        else:
            return None
    return math.prod(factors, start=_Unit()) if factors else None


def _powers(dimension: Dimension) -> tuple[int, ...]:
    return (_parse(dimension.value[0]) or _Unit()).powers


def _split(written: object) -> tuple[float, _Unit | None]:
    """The number, and its unit if it has one."""
    text = _CHANGE_WORDS.sub("", written.strip()) if isinstance(written, str) else ""
    if numbered := _NUMBER_FIRST.fullmatch(text):
        splits = [(numbered[1], numbered[2])]
    else:  # The number is in words, or a multiple of pi.
        parts = text.split()
        splits = [(" ".join(parts[:n]), " ".join(parts[n:])) for n in range(1, len(parts))]
    for number, spelling in splits:
        if unit := _parse(spelling):
            if "pi" in number.lower() or "π" in number:
                return math.radians(quantities.read(number, quantities.Unit.DEGREE).value), unit
            # Read with a unit, which tells a decimal comma from a mark of thousands.
            return quantities.read(f"{number} m", quantities.Unit.METRE).value, unit
    plain = quantities.stated(written, *quantities.Unit)
    if plain.unit in (quantities.Unit.NONE, quantities.Unit.STAGE_UNIT):
        return plain.value, None
    bases = {"METRE": "m", "DEGREE": "deg", "KILOGRAM": "kg", "SECOND": "s"}
    return plain.value, _UNITS.get(bases.get(plain.unit.name, ""), _Unit())


def stage_unit(stage: Usd.Stage, dimension: Dimension) -> float:
    """How many of the dimension's first unit one of the stage's own is."""
    mass, length, *_ = _powers(dimension)
    kilograms = UsdPhysics.GetStageKilogramsPerUnit(stage)
    return float(kilograms**mass * UsdGeom.GetStageMetersPerUnit(stage) ** length)


def measures(written: object, dimension: Dimension) -> bool:
    """Whether the amount is written with a unit of that dimension."""
    try:
        unit = _split(written)[1]
    except (ScriptError, Question):
        return False
    return unit is not None and unit.powers == _powers(dimension)


def in_stage_units(stage: Usd.Stage, written: object, dimension: Dimension) -> float:
    """The number that an attribute holds for the amount, which must be no change."""
    quantities.require_absolute(written)
    return _size(stage, written, dimension)


def _size(stage: Usd.Stage, written: object, dimension: Dimension) -> float:
    *others, last = dimension.value
    choices = f"{', '.join(others)} or {last}" if others else last
    name = dimension.name.lower().replace("_", " ")
    wrong = f'"{written}" is no {name}. Give it in {choices}, or as a bare number.'
    try:
        number, unit = _split(written)
    except ScriptError:
        raise Refusal(wrong) from None
    except Question as question:
        if any(amount.readings for amount in quantities.mentioned(str(written))):
            raise
        raise Refusal(wrong) from question
    if unit is None:
        return number
    if dimension in (Dimension.FORCE, Dimension.TORQUE) and unit.powers[0] and not unit.powers[2]:
        unit *= _Unit(_STANDARD_GRAVITY, (0, 1, -2, 0))  # A weight, as in "20 kg·cm" or "5 lb".
    if dimension is Dimension.ACCELERATION and unit == _UNITS["g"]:
        unit = _Unit(_STANDARD_GRAVITY, _powers(dimension))
    if unit.powers != _powers(dimension):
        raise Refusal(wrong)
    return float(f"{number * unit.size / stage_unit(stage, dimension):.14g}")


def change(stage: Usd.Stage, written: object, dimension: Dimension) -> Amount:
    """As `in_stage_units`, or "twice", "10% less" or "20 N more". A minus sign is no change."""
    if not isinstance(written, str) or (written.startswith(("-", "−")) and "%" not in written):
        return Amount(in_stage_units(stage, written, dimension))
    if not has_unit(written):
        return quantities.change(written, lambda each: in_stage_units(stage, each, dimension))
    if sign := quantities.sign_of(written):
        return Amount(sign * _size(stage, written, dimension), 1)
    return Amount(in_stage_units(stage, written, dimension))


def has_unit(written: str) -> bool:
    """A bare number, a share, a multiple and "a bit more" have none."""
    if quantities.vagueness(written) is not None:
        return False
    try:
        unit = _split(written)[1]
    except (ScriptError, Question):
        return True
    return unit is not None and any(unit.powers)


def dimension_of(attribute: Usd.Attribute) -> Dimension | None:
    """What an attribute of the physics schemas measures. None for any other, and for a ratio."""
    prim, parts = attribute.GetPrim(), attribute.SplitName()
    if attribute.GetName() in _OF_ATTRIBUTES:
        return _OF_ATTRIBUTES[attribute.GetName()]
    if prim.IsA(UsdPhysics.Joint) and parts[0] in _JOINT_NAMESPACES and parts[-1] in _OF_JOINTS:
        has_axis = len(parts) > 2
        turns = parts[1] in TURNING_AXES if has_axis else not prim.IsA(UsdPhysics.PrismaticJoint)
        return _OF_JOINTS[parts[-1]][turns]
    return None


def text(stage: Usd.Stage, value: float, dimension: Dimension) -> str:
    """A value in the stage's units, for a reply: "200 N"."""
    size = value * stage_unit(stage, dimension)
    if dimension is Dimension.LENGTH and math.isfinite(size):
        return quantities.length_text(size)
    spelling = f" {dimension.value[0]}".replace(" deg", "°")
    return f"{quantities.number_text(size)}{spelling}"


def three(written: object) -> list[object]:
    """The parts of a vector: of (1, 2, 3), "(1, 2, 3) kg·m²" or one amount that is for all."""
    if isinstance(written, tuple | list):
        parts = list(written)
    elif isinstance(written, str) and (found := _THREE.fullmatch(written.strip())):
        parts = [f"{number} {found[4]}".strip() for number in found.groups()[:3]]
    else:
        parts = [written] * 3
    if len(parts) != 3:
        raise Refusal(f"{written} needs three numbers, or one for all three.")
    return parts


def mentioned(sentence: str) -> list[str]:
    """The amounts in it that have a unit, each as long as it can be: "50 N·m/rad", "2 m/s"."""
    found = []
    for number in _NUMBER.finditer(sentence):
        rest = sentence[number.end() : number.end() + _LONGEST_UNIT]
        ends = [end.end() for end in re.finditer(r"[\w°)](?![\w°/^·*]|-\w)", rest)]
        spellings = (
            rest[:end] for end in reversed(ends) if not re.search(r"\bin\b| \d", rest[:end])
        )
        if spelling := next((s for s in spellings if _is_whole_unit(s)), None):
            found.append(number[0] + spelling)
    return found


def _is_whole_unit(spelling: str) -> bool:
    is_cut = spelling.split()[-1] in ("a", "an", "per", *_POWER_BEFORE)
    return not is_cut and ". " not in spelling and _parse(spelling) is not None


def with_shared_unit(low: object, high: object) -> tuple[object, object]:
    """The ends of a range, where only the second has the unit: "from 2 to 5 kg"."""
    is_bare = isinstance(low, int | float) or _NUMBER.fullmatch(str(low))
    if is_bare and isinstance(high, str) and (number := _NUMBER.match(high)):
        return f"{low}{high[number.end() :]}", high
    return low, high
