"""Checks a program against its request: what one has, the other must account for.

A program in raw `pxr` converts units and spells out paths, so it cannot be checked this way.
"""

import ast
import difflib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from omni.chat_usd.language import asides
from omni.chat_usd.language.resolver import names
from omni.chat_usd.language.resolver.phrases import EXCEPTIONS
from omni.chat_usd.language.wording import Wording
from omni.chat_usd.ops import OPERATIONS, Operation
from omni.chat_usd.ops.arguments import Kind
from omni.chat_usd.usd import colours, quantities, units, words
from omni.chat_usd.usd.errors import ScriptError
from omni.chat_usd.usd.quantities import Quantity, Unit
from omni.chat_usd.usd.scene import Scene

# A number with no unit is in these.
_BARE_UNITS = (
    Unit.NONE,
    Unit.METRE,
    Unit.DEGREE,
    Unit.KILOGRAM,
    Unit.FRAME,
    Unit.KELVIN,
    Unit.TIMES,
)
_SHAPE_WORDS = {
    "cylinder": ("tube", "pipe", "rod", "pillar"),
    "torus": ("donut", "doughnut", "ring"),
}
# The "can" of "can you", and the "light" of "light the room", name nothing.
_VERB = re.compile(
    r"(?:^|(?<=[,.?!] )|(?<=and )|(?<=then )|(?<=please )|(?<=you ))"
    r"[a-z]+(?= (?:you|u|we|i|me|it|them|the|an?|all|this|that)\b)|"
    r"(?:(?<=let it )|(?<=let them )|(?<=should )|(?<=must ))[a-z]+",
    re.IGNORECASE,
)
_FRAMES = re.compile(
    r"\bframes? (?=\d)|(?:(?<=\d )|(?<=every )|(?<=each ))frames?\b", re.IGNORECASE
)
_NEW_NAME = re.compile(
    r"\b(?:called|named) [\"'“‘]?([A-Z]\w+)|"
    r"\b(?!Usd|Physics)([A-Z][a-z]+(?:[A-Z][a-z]+|_\w+)+)\b"
)
_IN_PROPORTION = """proportion proportional proportionally proportionately uniform uniformly evenly
    ratio aspect shape scale scaling grow distort distorting stretch stretching squash""".split()
_ALL_OVER = re.compile(r"(?i)(?<!not )(?<!-)\b(?:evenly|uniformly|proportional+y|in proportion)\b")
# An elevation is counted from the floor.
_OFF_A_THING = re.compile(r"(?i)\b(?:off|above) (?:the|its|his|her) (?!(?:\w+ )?(?:floor|ground))")
_TERMS = frozenset({"variant", "camera", "payload", "instanceable", "radius", "grid"})
_SOME_OF = r"(?<!not )\b(?:one|either|some|two|a few) of (?:the|these|those|our|my) "
_SEVERAL = frozenset("them these those all both every each everything".split())
_ONLY_SHOWING = frozenset(
    "frame orbit zoom look_through previous_view go_to_view select deselect".split()
)
_GROUND = ("floor", "ground")
_IMPLIED = {
    "add": ("side", *_GROUND),
    "add_reference": ("library", "asset", "prop", *_GROUND),
    "row": ("line", *_GROUND),
    "grid": _GROUND,
    "circle": ("ring", *_GROUND),
    "drop": _GROUND,
    "group": ("xform",),
    "load": ("payload",),
    "unload": ("payload",),
    "set_arc": ("payload",),
    "add_light": ("lamp", "sun", "sky"),
    "add_material": ("omni", "glass", "surface"),
    "bind_material": ("geom",),
    "previous_view": ("camera",),
    "save_view": ("camera",),
    "set_render": ("setting",),
}


@dataclass(frozen=True)
class Call:
    function: Operation
    arguments: dict[str, Any]

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def only_talks(self) -> bool:
        return self.name in ("ask", "refuse") or self.function.is_query

    @property
    def is_harmless(self) -> bool:
        return self.only_talks or self.name in _ONLY_SHOWING

    @property
    def removes(self) -> bool:
        return self.name in ("delete", "deactivate")

    def values(self, *kinds: Kind) -> Iterator[Any]:
        """Of the given kinds, or all; a tuple gives its items."""
        for name, value in self.arguments.items():
            if not kinds or self.function.parameters[name].kind in kinds:
                yield from value if isinstance(value, tuple | list) else [value]


def plain_calls(code: str, functions: Mapping[str, Operation] = OPERATIONS) -> list[Call] | None:
    """None unless the program is just metafunctions called with literals."""
    calls = []
    try:
        for statement in ast.parse(code).body:
            match statement:
                case ast.Expr(ast.Call(ast.Name(name), args, keywords)) if name in functions:
                    named = {
                        str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords
                    }
                    if len(named) < len(keywords):
                        return None
                    given = functions[name].arguments([*map(ast.literal_eval, args)], named)
                    calls.append(Call(functions[name], given))
                case _:
                    return None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, ScriptError):
        return None
    return calls


def nouns_on_stage(scene: Scene, text: str) -> list[str]:
    """The words of the text that are the name of some thing, and each with its number or letter."""
    text = _FRAMES.sub("", _VERB.sub("", text))
    table = scene.index.by_word
    nouns = [word for word in dict.fromkeys(words.split(text)) if names.is_a_name(scene, word)]
    labelled = [
        f"{noun} {label}"
        for noun, label in re.findall(r"(?=\b([A-Za-z]+) (\d+(?![.,]\d)|[A-Z])\b)", text)
        if noun.lower() in nouns
        and not table[words.singular(noun.lower())].isdisjoint(table.get(words.split(label)[0], ()))
    ]
    with_units = {
        amount.text.split()[0]
        for amount in quantities.mentioned(text)
        if amount.unit is not Unit.NONE
    }
    return nouns + [
        " ".join(words.split(name)) for name in labelled if name.split()[1] not in with_units
    ]


def _amounts(value: object) -> list[Quantity]:
    if isinstance(value, str):
        return quantities.mentioned(value)
    return (
        []
        if isinstance(value, bool) or not isinstance(value, int | float)
        else [Quantity(value, Unit.NONE, str(value))]
    )


def _same(said: Quantity, written: Quantity) -> bool:
    if said.unit is Unit.NONE and re.fullmatch(rf"{re.escape(said.text)} ?[a-z]+", written.text):
        return True  # "70 cm across and 35 high" shares its unit.
    scale = 0.01 if said.unit is Unit.PERCENT and written.unit is not Unit.PERCENT else 1
    units_agree = said.unit is written.unit or (
        written.unit is Unit.NONE and said.unit in (*_BARE_UNITS, Unit.PERCENT)
    )
    units_agree |= said.unit is Unit.NONE and written.unit in _BARE_UNITS
    return units_agree and math.isclose(abs(said.value) * scale, abs(written.value), rel_tol=1e-3)


def _introduces(request: Wording, amount: Quantity, calls: Sequence[Call]) -> bool:
    """The "two" of "two shelves clash, raise the upper shelf" counts what is there already."""
    makes_some = any("count" in call.function.parameters for call in calls)
    return request.is_count(amount) and not makes_some and all(map(_picks_one, calls))


def _is_plural(things: object) -> bool:
    said = words.split(str(things))
    return words.stems(str(things)) != said or not _SEVERAL.isdisjoint(said)


def _picks_one(call: Call) -> bool:
    return not _is_plural(call.arguments.get("things", ""))


def _texts(calls: Sequence[Call]) -> list[str]:
    return [value for call in calls for value in call.values() if isinstance(value, str)]


def _stems(calls: Sequence[Call]) -> set[str]:
    return {stem for text in _texts(calls) for stem in words.stems(text)}


def _amounts_left_out(request: Wording, calls: Sequence[Call]) -> Iterator[str]:
    written = [amount for call in calls for value in call.values() for amount in _amounts(value)]
    has_a_range = any({"start", "low"} & call.function.parameters.keys() for call in calls)
    things = (str(value) for call in calls for value in call.values(Kind.THINGS))
    copied = [found for text in things for found in re.finditer(re.escape(text), request.text)]
    defaults = [(1, Unit.NONE), (360, Unit.DEGREE), (0, Unit.NONE), (len(calls), Unit.NONE)]
    if calls[0].name == "rotate":
        defaults.append((90, Unit.DEGREE))
    for amount in request.amounts:
        if not (
            (amount.value, amount.unit) in defaults
            or any(_same(amount, other) for other in written)
            or (amount.unit is Unit.NONE and quantities.number_text(amount.value) in _stems(calls))
            # The 2 of "raise shelf 2 by 12 cm" is no length.
            or any(found.start() <= amount.start < found.end() for found in copied)
            or asides.is_passed_over(request.text, amount.start)
            or (asides.is_old_value(request.text, amount.start) and not has_a_range)
            or _introduces(request, amount, calls)
        ):
            yield amount.text


def _units_left_out(request: Wording, calls: Sequence[Call]) -> Iterator[str]:
    """Without its unit, "2 rad/s" would be taken for 2 degrees a second."""
    given = {str(value) for call in calls for value in call.values(Kind.VALUE)}
    known = {amount.text for amount in request.amounts}
    for amount in units.mentioned(request.text):
        is_cut = any(re.match(rf"{re.escape(part)}(?![\d.,])", amount) for part in given)
        if is_cut and amount not in known and not any(amount in text for text in _texts(calls)):
            yield amount


def _colours_left_out(request: Wording, calls: Sequence[Call]) -> Iterator[str]:
    texts, said = _texts(calls), request.text.lower()
    in_numbers = any(not isinstance(v, str) for call in calls for v in call.values(Kind.COLOUR))
    if in_numbers or any(map(colours.shift, texts)):  # "Less red" names no colour to paint.
        return
    used = _stems(calls) | {w for text in texts for c in colours.mentioned(text) for w in c.split()}
    for colour in request.colours:
        is_idle = asides.is_passed_over(said, len(said.partition(colour)[0]))
        if colour.split()[-1] not in used and not is_idle:
            yield colour


def _words_left_out(request: Wording, calls: Sequence[Call]) -> Iterator[str]:
    used = _stems(calls)
    for call in calls:
        used |= {*words.stems(" ".join([call.name, *call.arguments])), *_IMPLIED.get(call.name, ())}
    used |= {other for word in used for other in names.synonyms(word)}
    if all(map(_picks_one, calls)):  # Of several things, one could be the bystander.
        used |= asides.bystanders(request.text)
    terms = [*request.nouns, *(word for word in request.words if words.singular(word) in _TERMS)]
    terms += map("".join, _NEW_NAME.findall(request.text))
    yield from (term for term in terms if not used.issuperset(words.stems(term)))
    axes = re.findall(r"(?i)\balong (?:the )?[-+]?([xyz])\b", request.text)
    yield from (f"along {axis}" for axis in axes if axis.lower() not in used)
    if request.has_exception and not re.search("|".join(EXCEPTIONS), "\n".join(_texts(calls))):
        yield "except"
    resizes = [call.arguments for call in calls if call.name == "resize"]
    if any(len(given) == 2 and "size" not in given for given in resizes):
        yield from _ALL_OVER.findall(request.text)
    yield from filter(None, [takes_all_for_one(request, calls)])


def takes_all_for_one(request: Wording, calls: Sequence[Call]) -> str | None:
    """The "one of the lamps" of a request whose program would edit all the lamps."""
    for call in (call for call in calls if not call.is_harmless):
        things = str(call.arguments.get("things", "")).lower().removeprefix("the ")
        found = re.search(rf"{_SOME_OF}{re.escape(things)}\b", request.text, re.IGNORECASE)
        if (
            found
            and _is_plural(things)
            and {"all", "every", "both", "each"}.isdisjoint(request.words)
        ):
            return found[0]
    return None


def _made_up(sources: Sequence[Wording], calls: Sequence[Call]) -> Iterator[str]:
    request = sources[0].text
    said = [amount for source in sources for amount in source.amounts]
    stems = {words.singular(word) for source in sources for word in source.words}
    # "Less dim" is more, though its program could be made of the very word "less".
    # A surface is the exception: "less dull" is less rough.
    rises = any(quantities.way(pair) > 0 for pair in re.findall(r"(?i)\bless \w+", request))
    for call in calls:
        # With no measurements, "add a chair" is not done by a cube of that name.
        if (shape := call.arguments.get("shape")) and not (
            sources[0].amounts and any(call.values(Kind.LENGTH))
        ):
            known = {shape, *names.synonyms(shape), *_SHAPE_WORDS.get(shape, ())}
            if not any(difflib.get_close_matches(stem, known, cutoff=0.75) for stem in stems):
                yield shape
        if call.arguments.get("keep_proportions") and stems.isdisjoint(_IN_PROPORTION):
            yield "keep_proportions"
        if call.arguments.keys() == {"things", "elevation"} and _OFF_A_THING.search(request):
            yield "elevation"
        for name in ("variant", "color", "material"):
            if asides.is_declined(request, str(call.arguments.get(name, ""))):
                yield call.arguments[name]
        for value in call.values(Kind.CHANGE, Kind.SIZE, Kind.MASS):
            if rises and call.name != "paint" and quantities.way(str(value)) < 0:
                yield value
        for value in call.values(Kind.LENGTH, Kind.DISTANCE, Kind.SIZE, Kind.MASS, Kind.COUNT):
            for amount in _amounts(value):
                if amount.value not in (0, 1) and not any(_same(other, amount) for other in said):
                    yield amount.text


def _used_twice(request: Wording, calls: Sequence[Call]) -> Iterator[str]:
    """A length that is said once is a new thing's size or its distance, and not both."""
    sizes = [call.arguments.get("size") for call in calls if call.name == "add"]
    radii = [call.arguments.get("radius") for call in calls if call.name == "circle"]
    for size in (size for size in sizes if size and size in radii):
        if sum(_same(said, one) for one in _amounts(size) for said in request.amounts) == 1:
            yield f"size {size}"


def faults(calls: Sequence[Call], sources: Sequence[Wording]) -> dict[str, list[str]]:
    request = asides.cut_from(sources[0])
    checks = (_amounts_left_out, _units_left_out, _colours_left_out, _words_left_out)
    left_out = (item for check in checks for item in check(request, calls))
    made_up = [*_made_up(sources, calls), *_used_twice(sources[0], calls)]
    found: dict[str, Iterable[str]] = {"leaves out": left_out, "makes up": made_up}
    return {verb: [f'"{item}"' for item in dict.fromkeys(items)] for verb, items in found.items()}


def complaint(
    code: str, sources: Sequence[Wording], functions: Mapping[str, Operation] = OPERATIONS
) -> str | None:
    """What is amiss between a program and its request, `sources[0]`."""
    calls = plain_calls(code, functions)
    if not calls or all(call.only_talks for call in calls):
        return None
    found = faults(calls, sources).items()
    listings = (f"{verb} {words.listed(items)}" for verb, items in found if items)
    return " and ".join(listings) or None
