"""The quick model's answers: a call on each line, as in `place the towel|inside the hamper`.

It says what Python would, in two thirds of the tokens, and a phrase is copied with no quotes.
Where the message is no order, a line before the calls names its act. A line after them holds any
words of the message that they do not carry out.
"""

import json
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

from omni.chat_usd.language.act import Act
from omni.chat_usd.language.grammar import quoted
from omni.chat_usd.language.verifier import Call
from omni.chat_usd.ops import OPERATIONS, Operation
from omni.chat_usd.ops.arguments import Kind
from omni.chat_usd.ops.declaration import Parameter
from omni.chat_usd.usd.errors import ScriptError

# The answers that are no program. Each but the intents is followed by words.
SEARCH, SAY, CANNOT = "search", "say", "cannot"
SENTENCES = (SAY, CANNOT, "ask", "refuse")
INTENTS = ("undo", "redo", "stop", "goodbye", "changes")
# For the tutor: a question about USD itself, "what can you do?", and the last edit as plain pxr.
LEARN, HELP, CODE = TUTORING = ("learn", "help", "code")
ALL = "all"  # After undo or redo, in place of a count.
# Each is one token, and no call starts with it, so the first token gives the chance of each act.
ACT_LINES = {Act.WHAT_IF: "if", Act.HOW_TO: "how", Act.REMARK: "hint"}
UNMET = "unmet"
_CONTROLS = ("title", "slider", "button", "checkbox", "color_picker", "dropdown")
# Their signatures come with omni.ui. Without it, a window is known by its first word alone.
CONTROL_SIGNATURES: dict[str, Operation] = {}

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,15})((?:\.\d+)?(?:e-\d\d?)?)")
_ALWAYS_TEXT = (Kind.THINGS, Kind.WORDS, Kind.TEXT)


def _spelt(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_spelt, value))})"
    return str(value)


def _value(text: str) -> object:
    if text.startswith("(") and text.endswith(")"):
        return tuple(_value(part.strip()) for part in text[1:-1].split(","))
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return {"True": True, "False": False}.get(text, text)


def _subject(function: Operation) -> str | None:
    """The parameter that goes without its name."""
    first = next(iter(function.parameters.values()), None)
    return first.name if first and (first.required or first.name in ("kind", "things")) else None


def write(calls: Iterable[Call]) -> str:
    lines = []
    for call in calls:
        given = {name: _spelt(value) for name, value in call.arguments.items()}
        subject = given.pop(_subject(call.function) or "", None)
        opening = call.name if subject is None else f"{call.name} {subject}"
        lines.append("|".join([opening, *(f"{name} {text}" for name, text in given.items())]))
    return "\n".join(lines)


def marked(answer: str, act: Act = Act.ORDER, unmet: str = "") -> str:
    """The answer, with the lines that `Reading.of` takes off again."""
    return "\n".join(filter(None, [ACT_LINES.get(act), answer, unmet and f"{UNMET} {unmet}"]))


def _call(line: str, functions: Mapping[str, Operation]) -> Call:
    (name, _, subject), *parts = (part.strip().partition(" ") for part in line.split("|"))
    if not (function := functions.get(name)):
        raise ScriptError(f"There is no {name}.")
    texts = [(_subject(function) or "", subject)] if subject else []
    texts += [part[::2] for part in parts]
    given = function.arguments([], dict(texts))
    if len(given) < len(texts) or not all(given.values()):
        raise ScriptError(f"An argument of {name} is empty, or given twice.")
    for key, text in given.items():
        parameter = function.parameters[key]
        choices = {str(choice).lower(): choice for choice in parameter.choices}
        if choices and text.lower() not in choices:
            raise ScriptError(f"The {key} in {name} cannot be {text}.")
        if choices:
            given[key] = choices[text.lower()]
        elif parameter.kind not in _ALWAYS_TEXT:
            given[key] = _value(text)
    return Call(function, given)


def read(text: str, functions: Mapping[str, Operation]) -> list[Call]:
    """Raises `ScriptError` unless each line fits a signature."""
    return [_call(line, functions) for line in text.split("\n")]


def python(calls: Iterable[Call]) -> str:
    lines = []
    for call in calls:
        texts = {k: quoted(v) if isinstance(v, str) else repr(v) for k, v in call.arguments.items()}
        subject = texts.pop(_subject(call.function) or "", None)
        parts = [*filter(None, [subject]), *(f"{name}={text}" for name, text in texts.items())]
        lines.append(f"{call.name}({', '.join(parts)})")
    return "\n".join(lines)


def _value_rule(parameter: Parameter, key: str) -> str:
    if parameter.choices:
        return " | ".join(json.dumps(f"{key} {choice}") for choice in parameter.choices)
    return f"{json.dumps(key + ' ')} {'COUNT' if parameter.kind is Kind.COUNT else 'TEXT'}"


def grammar(without: Container[str] = ()) -> str:
    """In Lark: the names, keywords and choices that exist. A phrase can be anything."""
    rules = {}
    for function in (CONTROL_SIGNATURES | OPERATIONS).values():
        if function.name in without:
            continue
        rest, subject = dict(function.parameters), _subject(function)
        rule = json.dumps(function.name)
        if subject:
            first = rest.pop(subject)
            rule += f" ({_value_rule(first, '')})" + ("" if first.required else "?")
        if keywords := " | ".join(_value_rule(p, f"|{name}") for name, p in rest.items()):
            rule += f" ({keywords})" + ("+" if any(p.required for p in rest.values()) else "*")
        rules[function.name.upper() + "_CALL"] = rule
    said = " | ".join(map(json.dumps, (*INTENTS, *TUTORING)))
    acts = " | ".join(json.dumps(f"{line}\n") for line in ACT_LINES.values())
    lines = [
        f'start: PROGRAM | FIND ("\\n" FIND)* | INTENT | ("{SAY} " | "{CANNOT} ") TEXT',
        f'PROGRAM: ({acts})? CALL ("\\n" CALL)* ("\\n{UNMET} " TEXT)?',
        f'INTENT: {said} | ("undo " | "redo ") (COUNT | "{ALL}")',
        f'FIND: "{SEARCH} " TEXT',
        f"CALL: {' | '.join(rules)}" + ("" if CONTROL_SIGNATURES else " | CONTROL"),
        rf"CONTROL: ({' | '.join(map(json.dumps, _CONTROLS))}) /[ |][^\n]+/",
        "COUNT: /[1-9][0-9]*/",
        r"TEXT: /[^|\n]+/",
    ]
    return "\n".join([*lines, *(f"{name}: {rule}" for name, rule in rules.items())])


@dataclass(frozen=True)
class Reading:
    """One answer, and the chance that it is right.

    `unmet` holds the words of the message that its calls do not carry out. `misgiving` is the
    chance that the message wants another sort of answer, and `goes_on` that it wants more calls.
    `moves` is the chance that it starts by placing a thing that is on the stage.
    """

    text: str
    confidence: float
    act: Act = Act.ORDER
    unmet: str = ""
    misgiving: float = 0.0
    goes_on: float = 0.0
    moves: float = 0.0

    @classmethod
    def of(cls, answer: str, confidence: float) -> "Reading":
        text, _, unmet = answer.strip().partition(f"\n{UNMET} ")
        first, _, rest = text.partition("\n")
        for act, line in ACT_LINES.items():
            if first == line:
                return cls(rest, confidence, act, unmet)
        return cls(text, confidence, unmet=unmet)

    @property
    def is_an_intent(self) -> bool:
        return self.text.partition(" ")[0] in INTENTS

    @property
    def is_for_the_tutor(self) -> bool:
        return self.text in TUTORING

    def after(self, opening: str) -> list[str]:
        """The rest of each line, if all of them open with that word."""
        lines = [line.partition(" ") for line in self.text.split("\n")]
        return [rest for *_, rest in lines] if all(line[0] == opening for line in lines) else []

    def calls(self, functions: Mapping[str, Operation] = OPERATIONS) -> list[Call]:
        """None at all, unless each line is a call to one of these."""
        try:
            return read(self.text, functions)
        except ScriptError:
            return []

    @property
    def is_a_sentence(self) -> bool:
        return any(map(self.after, SENTENCES))

    @property
    def is_a_window(self) -> bool:
        return self.text.startswith(_CONTROLS)

    @property
    def is_well_formed(self) -> bool:
        is_other = self.is_a_sentence or self.is_a_window or self.is_an_intent
        return bool(is_other or self.is_for_the_tutor or self.after(SEARCH) or self.calls())
