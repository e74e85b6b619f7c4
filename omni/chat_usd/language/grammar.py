"""A grammar for one request: the metafunctions' signatures, over that request's own words.

The model cannot invent a name or a number, nor drop a unit: it can only pick what was said.
"""

import json
import re
from collections.abc import Iterable, Sequence

from omni.chat_usd.language.readers.creating import SIZE_WORDS
from omni.chat_usd.language.wording import Wording
from omni.chat_usd.ops import Operation
from omni.chat_usd.ops.arguments import Kind
from omni.chat_usd.ops.directions import COMPASS
from omni.chat_usd.usd import colours, units
from omni.chat_usd.usd.quantities import LESS, MORE, SHARES, Quantity, Unit

MAX_STATEMENTS = 8
_LENGTHS = (Unit.METRE, Unit.STAGE_UNIT)
# What is on offer only where the request has one of some words. A model takes any easy choice.
_CAUSES = {
    offer: frozenset(causes.split())
    for offers, causes in {
        # Phrases and values.
        "selection": "selected picked highlighted this these",
        "everything": "all anything scene stage",
        "half_turn": "around upside flip",
        "comparison": f"too bit slightly {' '.join(MORE + LESS)}",
        "likeness": "as same match like",
        "rgb": "rgb color colour",
        # Choices.
        **{word: word for word in (*COMPASS, "parallel", "perpendicular", "pyramid")},
        "torus": "torus donut doughnut ring",
        "forward": "forward forwards ahead forth front back backward backwards advance closer "
        "nearer toward towards away further farther",
        # Keywords, of every function or of one.
        "against": "against flush touch touches touching butt contact hits",
        "hung_on": "hang hanging hung mount mounted ceiling wall suspend",
        "instead_of": "instead replace replaced substitute swap exchange into convert",
        "elevation": "elevation height high off floor ground",
        "local": "local own its heading ahead",
        "rotate.to": "to set",
        "rotate.around animate_spin.around": "around round about orbit orbiting circle edge",
        "duplicate.direction duplicate.by": "offset apart spacing pitch every along place",
        "row.between": "between",
        "select.add": "also add too well",
        "and_back": "back forth return returns bounce bob oscillate swing",
        "times": "times",
        # Functions.
        "swap": "swap switch exchange trade places",
        "mirror": "mirror mirrored reflect flip",
        "reset": "reset zero clear identity default original",
        "match": "match same like transform",
        "straighten": "straighten straight upright crooked square level vertical stand",
        "spread": "apart together closer spread spacing space",
        "randomize": "random randomly randomize randomise vary jitter different",
        "edit_names": "name names prefix suffix",
        "unparent ungroup": "unparent ungroup parent group detach dissolve",
        "deactivate": "deactivate inactive active",
        "deselect": "deselect unselect selection",
        "retime loop": "animation keys keyframes loop repeat faster slower speed reverse delay",
        "physics_material": "friction bounce bouncy bounciness restitution slippery grippy physics",
        "set_gravity": "gravity scene",
        "add_joint": "joint hinge weld",
        "limit_joint": "limit limits restrict range travel",
        "take_back": "meant wrong mistake",
    }.items()
    for offer in offers.split()
}
_BESIDE = ("beside", "next", "by", "near", "alongside", "adjacent", "close", "side")
_BACKWARDS = ("minus", "negative", "neg", "back", "down", "lower")
_SPEED = re.compile(r"\d[\d.]* ?(?:rpm|[km]ph|\w+ ?(?:/|per) ?(?:s|min|h)\w*)", re.IGNORECASE)
_VAGUE_CHANGES = [f"{how}{way}" for how in ("", "a bit ", "a lot ") for way in ("more", "less")]


def _either(options: Iterable[str]) -> str:
    return " | ".join(json.dumps(option) for option in dict.fromkeys(options))


def quoted(text: str) -> str:
    """As a Python literal."""
    return json.dumps(text, ensure_ascii=False)


def _literal(amount: Quantity) -> str:
    if amount.unit is not Unit.NONE:
        return quoted(amount.text)
    return str(int(amount.value)) if amount.value.is_integer() else repr(amount.value)


def _said(sources: Sequence[Wording]) -> set[str]:
    return {word for source in sources for word in source.words}


def _has_cause(offer: str, said: Iterable[str]) -> bool:
    return not _CAUSES[offer].isdisjoint(said)


def _values(sources: Sequence[Wording]) -> dict[Kind, list[str]]:
    """The literals on offer for each kind of argument."""
    pairs = [(source, amount) for source in sources for amount in source.amounts]
    said = _said(sources)
    compares = _has_cause("comparison", said)

    def amounts(*wanted: Unit) -> list[str]:
        return [
            _literal(a)
            for source, a in pairs
            if a.unit in (Unit.NONE, *wanted) and not source.is_count(a)
        ]

    def changes(*wanted: Unit) -> list[str]:
        found = []
        for source, amount in pairs:
            if amount.unit in (Unit.NONE, *wanted) and not source.is_count(amount):
                is_share = amount.unit is Unit.TIMES and amount.value < 1
                is_plain = amount.unit in (Unit.NONE, Unit.TIMES) and not is_share
                if is_plain or not source.is_relative(amount):
                    found.append(_literal(amount))
                if source.is_relative(amount):
                    found += [quoted(f"{amount.text} {way}") for way in ("more", "less")]
        return found + [quoted(vague) for vague in _VAGUE_CHANGES if not found or compares]

    vague = [
        text
        for text in ("a bit", "a lot")
        if not any(a.unit in _LENGTHS for a in sources[0].amounts)
    ]
    shifts = [quoted(word) for word in colours.SHIFTS if word in said]
    warmth = [quoted(word) for word in ("warmer", "cooler") if word in said]
    anything = [_literal(amount) for _, amount in pairs]
    anything += [quoted(amount) for source in sources for amount in units.mentioned(source.text)]
    angles = amounts(Unit.DEGREE, Unit.TIMES)
    if _has_cause("half_turn", said):
        angles.append(quoted("180 degrees"))
    if compares and not any(a.unit is Unit.DEGREE for _, a in pairs):
        angles.append(quoted("a bit"))
    return {
        Kind.COLOUR: [quoted(colour) for source in sources for colour in source.colours] + shifts,
        Kind.COUNT: [
            str(int(a.value))
            for _, a in pairs
            if a.unit in (Unit.NONE, Unit.TIMES) and a.value >= 1 and a.value.is_integer()
        ],
        Kind.NUMBER: amounts(Unit.KELVIN, Unit.FRAME),
        Kind.LENGTH: amounts(*_LENGTHS) + [quoted(word) for word in SIZE_WORDS if word in said],
        Kind.DISTANCE: amounts(*_LENGTHS, *SHARES) + [quoted(text) for text in vague],
        Kind.SIZE: changes(*_LENGTHS, *SHARES),
        Kind.ANGLE: angles,
        Kind.MASS: changes(Unit.KILOGRAM, *SHARES),
        Kind.TIME: amounts(Unit.FRAME, Unit.SECOND),
        Kind.SPEED: [quoted(speed) for source in sources for speed in _SPEED.findall(source.text)],
        Kind.CHANGE: changes(*SHARES, *_LENGTHS, Unit.KELVIN, Unit.DEGREE) + warmth,
        Kind.VALUE: [*anything, *changes(*Unit), "True", "False"],
        Kind.POINT: [quoted("origin")] if "origin" in said else [],
    }


def _phrase_rules(sources: Sequence[Wording], any_order: bool) -> dict[str, str]:
    """How things may be named: `PHRASE` anywhere, and `NAMED` as the program's first subject.

    A model that is denied the word it wants takes some other phrase. So "the" and lower case are
    always allowed, and nothing is on offer that the request gave no cause for.
    """
    request = sources[0]
    if any_order:
        said = (
            token[0] for source in sources for token in source.tokens if token[0] not in '?.!"\\'
        )
        forms = (
            form for word in said for form in (word, word.lower(), word.lower().rstrip("s") + "s")
        )
        word = _either(quoted(form)[1:-1] for form in forms)
        return {
            "WORD": f'{word} | "it" | "them"',
            "PHRASE": """WORD ("'s"? " " WORD){0,11}""",
            "NAMED": "PHRASE",
        }
    runs = [quoted(phrase)[1:-1] for source in sources for phrase in source.phrases(whole=True)]
    named = [run for run in (*runs, *map(str.lower, runs)) if run.lower() not in ("it", "them")]
    named += [word for word in ("selection", "everything") if _has_cause(word, request.words)]
    rules = {"NOUN": f'"the "? ({_either(named or ["it"])})', "PHRASE": 'NOUN | "it" | "them"'}
    if pronoun := request.opening_pronoun:
        return rules | {"NAMED": json.dumps(pronoun)}
    return rules | {"NAMED": "NOUN" if request.starts_with_a_name else "PHRASE"}


def _terminals(sources: Sequence[Wording], any_order: bool) -> dict[str, str]:
    """The rule for each kind that the request has anything for."""
    rules = {kind.name: _either(literals) for kind, literals in _values(sources).items()}
    rules |= _phrase_rules(sources, any_order)
    loose = [quoted(phrase)[1:-1] for source in sources for phrase in source.phrases()]
    joint = '(" and " | " except ")' if sources[0].has_exception else '" and "'
    rules["THINGS"] = rf'"\"" "all but "? PHRASE ({joint} PHRASE)? "\""'
    rules["SUBJECT"] = rf'"\"" "all but "? NAMED ({joint} PHRASE)? "\""'
    rules["WORDS"] = rf'"\"" ({_either(loose)}) "\""' if loose else ""
    rules["TEXT"] = r'"\"" /[^"\\\n]{1,160}/ "\""'
    numbers = [
        _literal(a)
        for source in sources
        for a in source.amounts
        if a.unit in (Unit.NONE, *_LENGTHS)
    ]
    if len(numbers) >= 3:
        rules["PART"] = _either(numbers)
        as_colour = _has_cause("rgb", sources[0].words)
        for kind in (Kind.POINT, Kind.VALUE, *([Kind.COLOUR] if as_colour else [])):
            rules[kind.name] += ' | "(" PART ", " PART ", " PART ")"'
    if loose:
        rules["VALUE"] += " | WORDS"
    if _has_cause("likeness", sources[0].words):
        rules["SIZE"] += " | THINGS"
    return {name: rule.removeprefix(" | ") for name, rule in rules.items() if rule}


def _uncalled_for(sources: Sequence[Wording]) -> set[str]:
    """Functions, keywords and choices that only the user can give cause for, such as an axis."""
    said = _said(sources)
    signs = (re.search(r"(?<!\w)[-−] ?[\dxyzXYZ.]", source.text) for source in sources)
    barred = {f"{sign}{axis}" for axis in {*"xyz"} - said for sign in ("", "+", "-")}
    barred |= {offer for offer in _CAUSES if not _has_cause(offer, said)}
    if not any(re.search(r"\b[xyz] ?(?:=|to\b|at\b)", s.text, re.IGNORECASE) for s in sources):
        barred |= {f"where.{axis}" for axis in "xyz"}
    if not (any(signs) or said.intersection(_BACKWARDS)):
        barred |= {"-x", "-y", "-z"}
    if said & {"across", "diameter", "wide"} and "radius" not in said:
        barred.add("radius")
    if said & {"on", "onto"} and said.isdisjoint(_BESIDE):
        barred.add("beside")
    return barred


def _call_rules(
    function: Operation, terminals: dict[str, str], barred: set[str]
) -> tuple[str, str] | None:
    """The rule for a call, in two parts: the kind of its first argument, and what follows that."""
    forms = {}
    for name, parameter in function.parameters.items():
        if not parameter.required and barred & {name, f"{parameter.group or function.name}.{name}"}:
            continue
        if parameter.kind is Kind.CHOICE:
            choices = (choice for choice in parameter.choices if choice not in barred)
            literals = [quoted(c) if isinstance(c, str) else str(c) for c in choices]
            if not literals:
                continue
            forms[name] = f"({_either(literals)})"
        elif parameter.kind.name in terminals:
            forms[name] = parameter.kind.name
        elif parameter.required:
            return None
    names = list(function.parameters)
    # The leading required arguments, and a choice straight after the first, go without keywords.
    bare = [name for name in names if function.parameters[name].required]
    bare = bare or [name for name in names[:1] if name in ("kind", "things")]
    option = " | ".join(f'"{name}=" {form}' for name, form in forms.items() if name not in bare)
    more = f' (", " ({option})){{0,{min(len(forms) - len(bare), 7)}}}' if option else ""
    if not bare:
        return (f"(({option}){more})?" if option else ""), '")"'
    rest = "".join(f' ", " {forms[name]}' for name in bare[1:])
    if names[1:2] == ["direction"] or function.name == "distance":
        rest += f' (", " {forms[names[1]]})?'
    return forms[bare[0]], f'{rest}{more} ")"'


def call_grammar(
    functions: Iterable[Operation], sources: Sequence[Wording], any_order: bool = False
) -> str:
    """Defines `first_call`, and `call` for those after it. `sources[0]` is the request.

    With `any_order` a phrase may be put together from single words, which is safe for a look-up.
    """
    terminals = _terminals(sources, any_order)
    barred = _uncalled_for(sources)
    lines, calls, first_calls = [], [], []
    for function in functions:
        if function.name not in barred and (rules := _call_rules(function, terminals, barred)):
            opening, rest = f'"{function.name}("', f"{function.name}_rest"
            lines.append(f"{rest}: {rules[1]}")
            calls.append(f"{opening} {rules[0]} {rest}")
            first_calls.append(
                f"{opening} {'SUBJECT' if rules[0] == 'THINGS' else rules[0]} {rest}"
            )
    lines += [f"call: {' | '.join(calls)}", f"first_call: {' | '.join(first_calls)}"]
    return "\n".join([*lines, *(f"{name}: {rule}" for name, rule in terminals.items())])


def program_grammar(functions: Iterable[Operation], sources: Sequence[Wording]) -> str:
    start = f'start: first_call ("\\n" call){{0,{MAX_STATEMENTS - 1}}}'
    return f"{start}\n{call_grammar(functions, sources)}"
