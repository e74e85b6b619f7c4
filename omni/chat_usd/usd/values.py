"""Turns a written value into one of a USD type, or says why it is none.

A bare number is as the attribute holds it. One with a unit is converted. An `Amount`, or any other
function of the present number, may stand wherever a number does.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from pxr import Gf, Sdf, Usd

from omni.chat_usd.usd import colours, quantities, units, words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.quantities import Unit
from omni.chat_usd.usd.scene import Scene
from omni.chat_usd.usd.value_texts import LENGTHS

_TRUTHS = {"true": True, "on": True, "yes": True, "1": True}
_TRUTHS |= {"false": False, "off": False, "no": False, "0": False}
_APERTURES = ("horizontalAperture", "verticalAperture")
_QUATERNIONS = (Gf.Quatd, Gf.Quatf, Gf.Quath)
_BY_PYTHON_TYPE = {bool: "bool", int: "int", float: "double", str: "string"}


def zero_of(kind: Sdf.ValueTypeName) -> Any:
    return kind.scalarType.defaultValue


def is_number(kind: Sdf.ValueTypeName) -> bool:
    zero = zero_of(kind)
    return isinstance(zero, int | float) and not isinstance(zero, bool) and not kind.isArray


def _size(zero: Any) -> int:
    """How many numbers one value has; 0 where it is no vector, quaternion or matrix."""
    size = 4 if isinstance(zero, _QUATERNIONS) else getattr(zero, "dimension", 0)
    return math.prod(size) if isinstance(size, tuple) else int(size)


def holds_lengths(attribute: Usd.Attribute) -> bool:
    name = attribute.GetName()
    is_listed = name in ("clippingRange", "extent") or name.startswith("xformOp:translate")
    is_point = attribute.GetTypeName().role == Sdf.ValueRoleNames.Point
    return is_listed or is_point or attribute.GetBaseName() in LENGTHS


def is_aperture(attribute: Usd.Attribute) -> bool:
    return bool(attribute.GetName().startswith(_APERTURES))


def absolute(scene: Scene, attribute: Usd.Attribute, written: object) -> float:
    """The number that the attribute holds for an amount."""
    if holds_lengths(attribute):
        return scene.attribute_length(written)
    if dimension := units.dimension_of(attribute):
        if dimension is units.Dimension.LENGTH:
            return scene.attribute_length(written)
        return units.in_stage_units(scene.stage, written, dimension)
    if is_aperture(attribute) and (size := quantities.read(written, Unit.METRE)).unit is Unit.METRE:
        # A film back under 2 is in tenths of a metre. Any other is in millimetres.
        is_small = attribute.GetPrim().GetAttribute(_APERTURES[0]).Get(scene.time) < 2
        return size.value * (10 if is_small else 1000)
    plain = (Unit.DEGREE, Unit.KILOGRAM, Unit.KELVIN, Unit.SECOND, Unit.FRAME, Unit.TIMES)
    return quantities.read(written, *plain).value


def _amount(scene: Scene, attribute: Usd.Attribute, written: Any) -> Any:
    if isinstance(written, int | float) and not isinstance(written, bool):
        return absolute(scene, attribute, written) if math.isfinite(written) else written
    if not isinstance(written, str):
        return written
    if written.startswith(("-", "−")) and "%" not in written:
        return absolute(scene, attribute, written)
    dimension = units.dimension_of(attribute)
    if dimension and dimension is not units.Dimension.LENGTH:
        return units.change(scene.stage, written, dimension)
    return quantities.change(written, lambda part: absolute(scene, attribute, part))


def items(text: str) -> list[str]:
    """The entries of a list that is written as one text."""
    parts = re.split(r"\s*[,;]\s*(?:and\s+)?|\s+and\s+", text.strip("()[] "))
    return [part.strip("\"'") for part in parts if part]


def numbers_in(text: str) -> list[str]:
    """The amounts in "(1, 2, 3)", "1920x1080" or "0.1 to 500 m"."""
    spaced = re.sub(r"(?<=\d) ?[x×] ?(?=\d)", "; ", text)
    return quantities.coordinates(spaced)


def read(scene: Scene, attribute: Usd.Attribute, written: Any) -> Any:
    """Read the amounts and colours in what is written, for `converter`."""
    kind = attribute.GetTypeName()
    zero = zero_of(kind)
    if is_number(kind):
        amount = _amount(scene, attribute, written)
        return Amount(amount) if isinstance(amount, float) else amount  # So it is read only once.
    if not (_size(zero) or is_number(kind.scalarType)):
        return written
    if isinstance(written, str):
        if kind.role == Sdf.ValueRoleNames.Color and (colour := colours.parse(written)):
            return (*colour, 1.0)[: _size(zero)]
        quantities.require_absolute(written)
        written = numbers_in(written) or written
    if isinstance(written, list | tuple):
        return [absolute(scene, attribute, p) if isinstance(p, str) else p for p in written]
    return written


def token(name: str, allowed: Sequence[str], value: object) -> str:
    """The allowed token that is meant, whatever its case and spacing."""
    if value in allowed:
        return str(value)
    given = "".join(words.split(str(value)))
    spellings = {"".join(words.split(each)): each for each in allowed}
    if given in spellings:
        return spellings[given]
    begun = [each for key, each in spellings.items() if len(given) > 3 and key.startswith(given)]
    if len(begun) == 1:
        return begun[0]
    if not begun and (slip := words.respelt(given, spellings)):
        return spellings[slip]
    choices = words.listed(allowed, "or", limit=20)
    raise Refusal(f'{name} must be {choices}, and not "{value}".')


def truth(name: str, value: object) -> bool:
    if (found := _TRUTHS.get(str(value).lower().removesuffix(".0"))) is None:
        raise Refusal(f'{name} must be on or off, and not "{value}".')
    return found


def _number(name: str, zero: Any, value: Any, present: Any) -> Any:
    if isinstance(value, str):
        value = quantities.signed_change(value, lambda each: quantities.read(each).value)
    if isinstance(value, Amount) and value.factor and present is None:
        raise Refusal(f"{name} has no value yet to change. Give the value itself.")
    number = value(present or 0) if callable(value) else value
    if isinstance(number, bool) or not isinstance(number, int | float) or math.isnan(number):
        raise Refusal(f'{name} needs a number, and not "{value}".')
    if not isinstance(zero, int):
        return float(number)
    is_share = callable(value) and value(1) != value(0)
    if not math.isfinite(number) or (number != int(number) and not is_share):
        raise Refusal(f"{name} needs a whole number, and not {number:g}.")
    return round(number)


def _vector(name: str, zero: Any, value: Any, present: Any) -> Any:
    if type(value) is type(zero):
        return value
    if isinstance(value, _QUATERNIONS):
        value = (value.GetReal(), *value.GetImaginary())
    is_list = hasattr(value, "__len__") and not isinstance(value, str)
    rows = value if is_list else ()
    parts = [part for row in rows for part in (row if hasattr(row, "__len__") else [row])]
    if len(parts) != _size(zero):
        raise ScriptError(f"{name} needs {_size(zero)} numbers.")
    is_plain = isinstance(getattr(zero, "dimension", None), int)
    now = list(zero if present is None else present) if is_plain else [0.0] * len(parts)
    return type(zero)(*(_number(name, was, p, was) for p, was in zip(parts, now, strict=True)))


def _scalar(name: str, zero: Any, tokens: Sequence[str], value: Any, present: Any) -> Any:
    if isinstance(zero, bool):
        return truth(name, value)
    if isinstance(zero, int | float):
        return _number(name, zero, value, present)
    if isinstance(zero, Sdf.TimeCode):
        return Sdf.TimeCode(_number(name, 0.0, value, float(present or 0)))
    if isinstance(zero, Sdf.AssetPath):
        return value if isinstance(value, Sdf.AssetPath) else Sdf.AssetPath(str(value))
    if tokens:
        # "Off" is how people turn on a token such as `none`.
        return token(name, tokens, "none" if value is False and "none" in tokens else value)
    if isinstance(zero, str):
        return str(value)
    return _vector(name, zero, value, present) if _size(zero) else value


def typed(
    name: str, kind: Sdf.ValueTypeName, tokens: Sequence[str], value: Any, present: Any = None
) -> Any:
    """The value in that type. One item stands for an array of one."""
    zero = zero_of(kind)
    if not kind.isArray:
        return _scalar(name, zero, tokens, value, present)
    if type(value) is kind.type.pythonClass:
        return value
    if isinstance(value, str):
        value = items(value)
    elif not hasattr(value, "__len__") or (
        _size(zero) and len(value) and not hasattr(value[0], "__len__")
    ):
        value = [value]
    return kind.type.pythonClass([_scalar(name, zero, tokens, item, None) for item in value])


def converter(attribute: Usd.Attribute, value: Any) -> Callable[[Any], object]:
    """From the attribute's present value to `value`, in the attribute's own type."""
    name, kind = attribute.GetName(), attribute.GetTypeName()
    tokens = list(attribute.GetMetadata("allowedTokens") or ())
    return lambda now: typed(name, kind, tokens, value, now)


def type_for(value: Any) -> Sdf.ValueTypeName:
    """The type of a new attribute or entry that is to hold the value."""
    if type(value) in _BY_PYTHON_TYPE:
        is_huge = type(value) is int and abs(value) >= 2**31
        return Sdf.ValueTypeNames.Find("int64" if is_huge else _BY_PYTHON_TYPE[type(value)])
    if not isinstance(value, list | tuple):
        if kind := Sdf.GetValueTypeNameForValue(value):
            return kind
    elif value and all(isinstance(item, str) for item in value):
        return Sdf.ValueTypeNames.StringArray
    elif value and all(isinstance(item, int | float) for item in value):
        size = len(value) if 2 <= len(value) <= 4 else "[]"
        return Sdf.ValueTypeNames.Find(f"double{size}")
    elif value and all(isinstance(item, list | tuple) for item in value):
        return type_for(value[0]).arrayType
    raise Refusal(f"I cannot tell which type should hold {value!r}. Name one, such as float3.")
