"""What an operation is. The grammars, the prompts, the MCP text and the manual are made from it."""

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar, overload

from omni.chat_usd.ops.arguments import STEP, WHERE, WHERE_CHOICES, Kind, Use
from omni.chat_usd.usd import words
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import ScriptError


class Aspect(Flag):
    """What of a stage an operation may change. `aspects.touched` reads it from a diff."""

    NOTHING = 0
    PRIMS = auto()  # Which prims there are, and their names and parents.
    POSE = auto()
    LOOK = auto()  # Materials, with the prims and bindings that they need.
    VISIBILITY = auto()
    PHYSICS = auto()  # With the joints, scenes and materials that it needs.
    ANIMATION = auto()  # Time samples of any value, and the timeline.
    PROPERTIES = auto()  # Any other attribute or metadata, as of a light or a camera.
    SETTINGS = auto()  # The stage's own.
    ANYTHING = PRIMS | POSE | LOOK | VISIBILITY | PHYSICS | ANIMATION | PROPERTIES | SETTINGS


@dataclass(frozen=True)
class Answer:
    """A look-up's result: `value` for a script, and `text` for a person."""

    value: object
    text: str


@dataclass(frozen=True)
class Parameter:
    """One argument, as it is written. `group` names the parameter that it is a keyword of."""

    name: str
    kind: Kind
    required: bool = False
    choices: tuple[object, ...] = ()
    group: str = ""
    use: Use = Use.EDIT
    is_step: bool = False
    takes_change: bool = False


def _parameter(name: str, hint: Any, required: bool) -> Parameter:
    for part in (hint, *typing.get_args(hint)):
        if typing.get_origin(part) is Annotated:
            given, kind, *marks = typing.get_args(part)
            use = next((mark for mark in marks if isinstance(mark, Use)), Use.EDIT)
            return Parameter(
                name, kind, required, use=use, is_step=STEP in marks, takes_change=given is Amount
            )
        if part is bool or typing.get_origin(part) is Literal:
            return Parameter(name, Kind.CHOICE, required, typing.get_args(part) or (True, False))
    raise TypeError(f"The parameter {name} needs an annotation such as Things or Length.")


@dataclass(frozen=True)
class Operation:
    """`examples` holds requests, each with the program that it should become."""

    function: Callable[..., Any]
    is_query: bool = False
    touches: Aspect = Aspect.ANYTHING
    examples: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def summary(self) -> str:
        return str(inspect.getdoc(self.function)).partition("\n")[0]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        found = []
        for name, entry in list(inspect.signature(self.function).parameters.items())[1:]:
            parameter = _parameter(name, entry.annotation, entry.default is entry.empty)
            if parameter.kind is Kind.PLACE:
                found += [
                    Parameter(key, kind, choices=WHERE_CHOICES.get(key, ()), group=name)
                    for key, kind in WHERE.items()
                ]
            else:
                found.append(parameter)
        return {parameter.name: parameter for parameter in found}

    @property
    def signature(self) -> str:
        names = (
            f"**{p.group}" if p.group else p.name + ("" if p.required else "=")
            for p in self.parameters.values()
        )
        return f"{self.name}({', '.join(dict.fromkeys(names))})"

    def arguments(self, positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        """All by name, or an error that shows the right way to call it."""
        given = dict(zip(self.parameters, positional, strict=False))
        required = {name for name, parameter in self.parameters.items() if parameter.required}
        if len(positional) > len(given) or given.keys() & named.keys():
            raise ScriptError(f"Too many arguments for {self.signature}.")
        given |= named
        if unknown := given.keys() - self.parameters.keys():
            raise ScriptError(f"There is no {words.listed(unknown, 'or')} in {self.signature}.")
        if missing := required - given.keys():
            raise ScriptError(f"{self.signature} needs {words.listed(sorted(missing))}.")
        return given


OPERATIONS: dict[str, Operation] = {}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _declaring(**declared: Any) -> Callable[[_Function], _Function]:
    def declare(function: _Function) -> _Function:
        OPERATIONS[function.__name__] = Operation(function, **declared)
        return function

    return declare


@overload
def operation(function: _Function, /) -> _Function: ...
@overload
def operation(
    *, touches: Aspect = ..., examples: Mapping[str, str] | None = ...
) -> Callable[[_Function], _Function]: ...
def operation(
    function: Callable[..., Any] | None = None,
    /,
    *,
    touches: Aspect = Aspect.ANYTHING,
    examples: Mapping[str, str] | None = None,
) -> Any:
    """Declare an edit. It takes the scene first, and returns the prims that "it" then means."""
    declare: Callable[..., Any] = _declaring(touches=touches, examples=examples or {})
    return declare(function) if function else declare


def look_up(*, examples: Mapping[str, str]) -> Callable[[_Function], _Function]:
    """Declare a look-up, which returns an `Answer` and changes nothing."""
    return _declaring(is_query=True, touches=Aspect.NOTHING, examples=examples)
