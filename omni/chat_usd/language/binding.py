"""Turns a call as it is written into the typed values that its operation takes, and makes it.

Most arguments are read by their annotation alone. An operation whose phrases take more than that
has a reader of its own, in `readers`.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from omni.chat_usd.language import amounts, places, resolver
from omni.chat_usd.ops import OPERATIONS, Operation
from omni.chat_usd.ops.arguments import Kind, Prims, Use
from omni.chat_usd.ops.declaration import Parameter
from omni.chat_usd.usd import quantities, words
from omni.chat_usd.usd.errors import ScriptError
from omni.chat_usd.usd.scene import Scene

_Read = Callable[[Scene, Any], Any]
_Reader = TypeVar("_Reader", bound=Callable[..., Any])
_BY_USE: dict[Use, _Read] = {
    Use.EDIT: resolver.claim,
    Use.SEE: resolver.locate,
    Use.ONE: resolver.find_one,
    Use.ANY: resolver.find_any,
}
_BY_KIND: dict[Kind, _Read] = {
    Kind.LENGTH: amounts.metres,
    Kind.POINT: amounts.point,
    Kind.DISTANCE: amounts.distance,
    Kind.SIZE: amounts.size,
    Kind.CHANGE: amounts.change,
    Kind.COUNT: amounts.count,
    Kind.NUMBER: amounts.number,
    Kind.ANGLE: amounts.degrees,
    Kind.MASS: amounts.kilograms,
    Kind.TIME: amounts.frame,
    Kind.SPEED: amounts.speed,
    Kind.COLOUR: amounts.colour,
    Kind.WORDS: lambda _, value: str(value),
    Kind.TEXT: lambda _, value: str(value),
}
_STEPS: dict[Kind, _Read] = {
    Kind.COUNT: amounts.extra,
    Kind.NUMBER: amounts.steps,
    Kind.ANGLE: amounts.turn,
}
_PLAIN = (Kind.LENGTH, Kind.NUMBER, Kind.ANGLE, Kind.MASS, Kind.SPEED)  # Each is read as one float.
_READERS: dict[Callable[..., Any], Callable[..., Any]] = {}


def reads(function: Callable[..., Any]) -> Callable[[_Reader], _Reader]:
    """Declare an operation's own reader. It gets the arguments as written, and makes the call."""

    def declare(reader: _Reader) -> _Reader:
        _READERS[function] = reader
        return reader

    return declare


def _value(scene: Scene, parameter: Parameter, written: Any) -> Any:
    if parameter.kind is Kind.THINGS:
        return _BY_USE[parameter.use](scene, written)
    if parameter.takes_change and parameter.kind in _PLAIN:
        return quantities.signed_change(written, partial(_BY_KIND[parameter.kind], scene))
    read = (_STEPS if parameter.is_step else _BY_KIND).get(parameter.kind)
    return read(scene, written) if read else written


def typed(scene: Scene, function: Callable[..., Any], /, **written: Any) -> dict[str, Any]:
    """Some of an operation's arguments, each read by its annotation. None is left out."""
    return _typed(scene, OPERATIONS[function.__name__], written)


def _typed(scene: Scene, entry: Operation, written: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    where: dict[str, Any] = {}
    for name, parameter in entry.parameters.items():
        if written.get(name) is None:
            continue
        if parameter.group:
            where[name] = written[name]
        elif parameter.use is Use.GOAL:  # "Its corner" is that of the call's own things.
            values[name] = places.goal(scene, written[name], values.get("things", ()))
        else:
            values[name] = _value(scene, parameter, written[name])
    if where:
        values[entry.parameters[next(iter(where))].group] = places.read(scene, where)
    return values


def _choice(entry: Operation, name: str, written: Any) -> Any:
    if not (choices := entry.parameters[name].choices):
        return written
    value = written.lower() if isinstance(written, str) else written
    if value not in choices:
        options = words.listed(choices, "or", limit=20)
        raise ScriptError(f"The {name} in {entry.name} must be {options}, not {value!r}.")
    return value


def call(scene: Scene, entry: Operation, arguments: Mapping[str, Any]) -> Any:
    given = {k: _choice(entry, k, value) for k, value in arguments.items() if value is not None}
    entry.arguments((), given)  # A required argument may have been None.
    scene.tick()
    scene.operations.add(entry.name)
    scene.memo.clear()
    if reader := _READERS.get(entry.function):
        return reader(scene, **given)
    return entry.function(scene, **_typed(scene, entry, given))


def perform(scene: Scene, name: str, /, *positional: Any, **named: Any) -> Prims:
    """For a reader whose words turn out to mean another edit."""
    entry = OPERATIONS[name]
    prims: Prims = call(scene, entry, entry.arguments(positional, named))
    return prims
