"""Amounts as people write them ("18 in", "half a turn", "30% less"), and as replies give them."""

import itertools
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import Enum, auto

from omni.chat_usd.usd import numerals
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Question, Refusal, ScriptError
from omni.chat_usd.usd.words import respelt


class Unit(Enum):
    NONE = auto()
    METRE = auto()
    STAGE_UNIT = auto()
    DEGREE = auto()
    KILOGRAM = auto()
    SECOND = auto()
    FRAME = auto()
    KELVIN = auto()
    PERCENT = auto()
    TIMES = auto()


SHARES = (Unit.PERCENT, Unit.TIMES)

# What follows "in" where it is inches. In "5 in turquoise" and "3 in a row" it is not.
_AFTER_INCHES = """tall high wide long deep thick across square in of by and or then to on per
    toward towards from off away apart up down left right forward back above below over under along
    closer further farther more less bigger smaller taller shorter wider narrower longer deeper
    thicker thinner higher lower gap spacing radius diameter cube sphere ball box cylinder cone pipe
    please instead""".split()
_UNITS = {
    r"mm|mill?imet(?:er|re)s?": (Unit.METRE, 0.001),
    r"cms?|centimet(?:er|re)s?": (Unit.METRE, 0.01),
    r"km|kilomet(?:er|re)s?": (Unit.METRE, 1000),
    r"m|met(?:er|re)s?": (Unit.METRE, 1),
    r"inch(?:e?s)?|(?<! )in|[\"″”]": (Unit.METRE, 0.0254),
    rf"(?<=\d )in(?! (?!(?:{'|'.join(_AFTER_INCHES)})\b|[x×] ?\d)\S)": (Unit.METRE, 0.0254),
    r"ft|feets?|foots?|['′’](?!s)": (Unit.METRE, 0.3048),
    r"yds?|yards?": (Unit.METRE, 0.9144),
    r"miles?": (Unit.METRE, 1609.344),
    r"(?:stage |scene )?units?": (Unit.STAGE_UNIT, 1),
    r"[°º]|degs?|degrees?": (Unit.DEGREE, 1),
    r"rads?|radians?": (Unit.DEGREE, 180 / math.pi),
    r"(?:full |complete )?(?:turns?|spins?|revolutions?|revs?|rotations?)|full circles?": (
        Unit.DEGREE,
        360,
    ),
    r"kgs?|kilos?|kilograms?": (Unit.KILOGRAM, 1),
    r"g|grams?": (Unit.KILOGRAM, 0.001),
    r"lbs?|pounds?": (Unit.KILOGRAM, 0.45359237),
    r"oz|ounces?": (Unit.KILOGRAM, 0.028349523),
    r"t|tonnes?|tons?": (Unit.KILOGRAM, 1000),
    r"s|secs?|seconds?": (Unit.SECOND, 1),
    r"mins?|minutes?": (Unit.SECOND, 60),
    r"frames?": (Unit.FRAME, 1),
    r"k|kelvins?": (Unit.KELVIN, 1),
    r"%|per ?cent": (Unit.PERCENT, 1),
    r"(?<! )[x×](?! ?\d)|times|fold(?!-)|laps?": (Unit.TIMES, 1),
}
# Long enough that a slip in one is no other word, but for a meteor.
_SPELT_OUT = """inches metres meters centimetres centimeters millimetres millimeters kilometres
    kilometers degrees radians kilograms seconds""".split()
_SPEEDS = {"rpm": "turns/min", "kph": "km/h", "kmh": "km/h", "mph": "miles/h", "fpm": "ft/min"}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL)} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS)
}
_GROUPS = {"pair": 2, "couple": 2, "trio": 3, "quartet": 4, "dozen": 12}
_GROUPS |= {"hundred": 100, "thousand": 1000, "million": 10**6}
_PARTS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "fifth": 1 / 5, "tenth": 1 / 10}
_PARTS |= {"sixth": 1 / 6, "eighth": 1 / 8}
_MULTIPLES = {"twice": 2, "double": 2, "triple": 3, "quadruple": 4, "halve": 0.5, "once": 1}
_MULTIPLES |= {"thrice": 3} | {f"{word}fold": n for word, n in NUMBER_WORDS.items()}
MORE = "more bigger larger taller wider deeper longer thicker brighter higher heavier".split()
MORE += ["faster", "stronger"]
LESS = "less smaller shorter narrower thinner dimmer darker lower lighter slower weaker".split()
_ADDED = "extra another additional".split()
# What may stand beside an amount that is a step already: "2 m further", "by 15 degrees".
_ONWARD = {*_ADDED, *"more further farther closer nearer higher lower deeper by up down".split()}
_COMPARING = {*MORE, *LESS, *_ONWARD, "fewer"} - {"by", "up", "down"}
_SCALING = ("double", "triple", "quadruple", "halve")  # "Twice" and "3x" may also count.
# The two ends of a scale. "Less dim" is more, and "more dim" is less.
_LOW = "dim dark faint dull weak small tiny short narrow thin slim shallow low slow".split()
_HIGH = "bright strong intense big large huge tall long wide thick deep high heavy fast".split()
SLIGHTLY = ("a bit", "a little", "slightly", "a touch", "a tad")
GREATLY = ("a lot", "much")
_BEFORE_A_NUMBER = {*MORE, *LESS} | set(
    """by to from at of for over under within than least most up down about around roughly exactly
    approximately approx just only say is be plus max min maximum minimum x y z r f frame frames
    time code factor scale intensity brightness exposure roughness metallic opacity friction
    radius diameter size height width depth length mass lens all""".split()
)
_NO_NOUNS = _BEFORE_A_NUMBER | set(
    """it them a an and or left right forward forwards back backwards another go weigh weighs
    weighing measuring""".split()
)
# Words beside an amount that its callers read, or that leave it as it is.
_BESIDE_AN_AMOUNT = {*_NO_NOUNS, *_AFTER_INCHES} | set(
    """as the its their so bit little lot much not no now current present original speed distance
    big large bright heavy fast each every total clear clearance stop stops ev fov field view
    focal power weight warm cool cold white neutral""".split()
)
# What may follow a unit in one amount, as in "1 m 20 cm". The first is meant where none is named.
_SMALLER_UNITS = {
    "km": ("m",),
    "m": ("cm", "mm"),
    "cm": ("mm",),
    "yd": ("ft", "in"),
    "ft": ("in",),
    "t": ("kg",),
    "kg": ("g",),
    "lb": ("oz",),
    "min": ("s",),
}

_UNIT = f"(?:{'|'.join(_UNITS)})(?![a-z])"
_COUNT_WORD = rf"(?:{'|'.join([*NUMBER_WORDS, *_GROUPS])})\b"
_PART = f"(?:{'|'.join(_PARTS)})"
_NUMBER = (
    rf"(?:an?|one|two|three)[ -]{_PART}s?\b(?: of)?(?: an?(?=[ -]{_UNIT}))?"
    rf"|(?:half|quarter)\b(?: of)?(?: an?(?=[ -](?:{_UNIT}|dozen)))?(?: dozen)?"
    rf"|(?:{numerals.NUMERAL})(?: and a half)?"
    rf"|(?:a )?(?:couple(?: of)?|few)(?= {_UNIT})"
    rf"|(?:a (?=(?:{'|'.join(_GROUPS)})))?{_COUNT_WORD}"
    rf"(?:(?:[ -]|(?:(?<=hundred)|(?<=thousand)) and ){_COUNT_WORD})*"
    rf"(?: point(?: {_COUNT_WORD})+| and a half)?"
    rf"|an?(?= (?:met|centimet|mill?imet|inch|foot|yard|kilo|ton|pound|full |complete ))"
)
_QUANTITY = re.compile(
    rf"(?<![\w.#/])(?:(?P<multiple>{'|'.join(_MULTIPLES)})\b"
    r"|(?P<again>half (?:as \w+ )?again)\b"
    r"|(?P<pi_sign>[-−])?(?P<pis>\d*\.?\d+)?(?:(?<=\d)[ *])?(?:π|pi(?= ?/ ?\d| rad)|(?<=[\d*])pi\b)"
    r"(?: ?/ ?(?P<pi_parts>[1-9]\d*))?(?P<pi>(?: rad(?:ian)?s?\b)?)"
    r"|(?<!\d )(?-i:[x×])(?P<factor>\d+(?:\.\d+)?)(?!\w|,? ?[yz] ?[-=\d])"
    rf"|(?P<sign>[-−+]|minus |negative )?(?P<number>{_NUMBER})"
    rf"(?:[ -]?(?P<unit>{_UNIT})(?P<half> and a half)?|(?!\w)|(?=fps\b)))",
    re.IGNORECASE,
)
_SMALLER_PART = re.compile(
    rf"(?:(?<=['′’])-| )?(?P<number>(?>{_NUMBER}))"
    rf"(?: ?(?P<unit>''|{_UNIT})|(?!\w|[.,]?\d| \d))",
    re.IGNORECASE,
)
_PLURAL_NEXT = re.compile(r"(?i) (?!(?:is|as|its|this|plus|\w+wards|\w+ways)\b)[a-z]+[^\Ws]s\b")
# A verb or a sort of thing: "couple the cars", "a double-decker", "the double doors".
_NO_AMOUNT = re.compile(
    r"\b(?:(?<!\ba )(?<!the )(?:couple|pair)(?= (?:the|an?|up|it|them|this|these|each|every)\b)"
    r"|(?:double|triple)(?=-(?!size|height|width|length|speed|scale|strength)[a-z]"
    r"| (?:check|click|sided|decker|door|bed|bass|glaz)))",
    re.IGNORECASE,
)
SIDE_LETTER = re.compile(r"(?<=\d)[wdhl]\b|\b[wdhl](?=\d)", re.IGNORECASE)
DIAMETER_SIGNS = "øØ⌀"


@dataclass(frozen=True)
class Quantity:
    """`value` is in the `unit`, whatever multiple of it the `text` used.

    `readings` holds clear spellings of what an ambiguous `text` may mean. Its `value` is then a
    guess, which nothing may act on: see `require_clear`.
    """

    value: float
    unit: Unit
    text: str = ""
    start: int = 0
    readings: tuple[str, ...] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def require_clear(self) -> None:
        if self.readings:
            raise Question(
                f'Does "{self.text}" mean {" or ".join(self.readings)}? '
                "Please say it again with one of those."
            )


def _in_words(text: str) -> float:
    whole, _, decimals = text.partition(" point ")
    total = group = 0.0
    for word in re.findall("[a-z]+", whole):
        if word in NUMBER_WORDS or word == "few":
            group += NUMBER_WORDS.get(word, 3)
        elif factor := _GROUPS.get(word) or _PARTS.get(word.rstrip("s")):
            group = (group or 1) * factor
            if factor >= 1000:
                total, group = total + group, 0
    digits = "".join(str(NUMBER_WORDS.get(word, "")) for word in decimals.split())
    return 1.0 if whole in ("a", "an") else total + group + float(f"0.{digits}")


def _number(text: str) -> float:
    if text.endswith(" and a half"):
        return _number(text.removesuffix(" and a half")) + 0.5
    return _in_words(text) if text[0].isalpha() else numerals.value(text)


def _unit(text: str | None) -> tuple[Unit, float]:
    found = (u for pattern, u in _UNITS.items() if re.fullmatch(pattern, text or "", re.IGNORECASE))
    return next(found, (Unit.NONE, 1))


def _is_one_of(unit: str | None, units: str) -> bool:
    return _unit(unit) in map(_unit, units.split())


def _marks_thousands(numeral: str, unit: str | None) -> bool | None:
    """Whether the mark in "1,250" or "1.250" does. None where the unit makes sense with either."""
    is_round = numeral.endswith("00")
    if _is_one_of(unit, "K"):
        return True
    if "," in numeral:
        if _is_one_of(unit, "mm g frames units in ft yd miles lb oz"):
            return True
        return True if is_round and not unit else None
    if _is_one_of(unit, "mm g frames"):
        return None
    return None if is_round and (not unit or _is_one_of(unit, "cm kg units")) else False


def _quantity(match: re.Match[str]) -> Quantity:
    if multiple := match["multiple"]:
        return Quantity(float(_MULTIPLES[multiple.lower()]), Unit.TIMES, match[0], match.start())
    if match["again"]:
        return Quantity(1.5, Unit.TIMES, match[0], match.start())
    if match["pi"] is not None:
        angle = 180 * float(match["pis"] or 1) / float(match["pi_parts"] or 1)
        return Quantity(-angle if match["pi_sign"] else angle, Unit.DEGREE, match[0], match.start())
    if factor := match["factor"]:
        return Quantity(float(factor), Unit.TIMES, match[0], match.start())
    number = match["number"].lower()
    unit, scale = _unit(match["unit"])
    if unit is Unit.NONE and re.search(rf"(?<!and a ){_PART}s?( of)?$", number):
        unit = Unit.TIMES
    readings: tuple[str, ...] = ()
    if both := numerals.both_readings(number):
        is_thousands = _marks_thousands(number, match["unit"])
        if is_thousands is None:
            readings = tuple(match[0].replace(number, each) for each in both)
            is_thousands = "," in number
        number = both[is_thousands]
    value = (_number(number) + 0.5 * bool(match["half"])) * scale
    negative = match["sign"] not in (None, "+")
    return Quantity(-value if negative else value, unit, match[0], match.start(), readings)


def _with_smaller_part(whole: Quantity, match: re.Match[str]) -> Quantity:
    """ "1 m" with the rest of "1 m 20 cm", "1 m 20" or "1m20"."""
    larger = next((unit for unit in _SMALLER_UNITS if _is_one_of(match["unit"], unit)), None)
    if not larger or not (part := _SMALLER_PART.match(match.string, whole.end)):
        return whole
    # In "2 by 2 metres 10 cm thick" the metres are for both sides, and the rest is a third.
    sides_before = rf"(?i)(?:\d|{_COUNT_WORD})(?: by | ?[x×] |;)$"
    if part["unit"] and re.search(sides_before, match.string[: whole.start]):
        return whole
    count, number = _number(match["number"].lower()), part["number"].lower()
    named = part["unit"] and part["unit"].replace("''", "in")
    smaller = named or _SMALLER_UNITS[larger][0]
    if not count.is_integer() or not _is_one_of(smaller, " ".join(_SMALLER_UNITS[larger])):
        return whole
    share = _number(number) * _unit(smaller)[1] / _unit(larger)[1]
    sign = math.copysign(1, whole.value)
    readings: tuple[str, ...] = ()
    if not named:
        is_in_words = number[0].isalpha()
        is_count = _PLURAL_NEXT.match(match.string, part.end())
        if is_count or is_in_words != match["number"][0].isalpha():
            return whole
        if larger in ("km", "m", "t", "kg") and number.isdecimal():
            # The digits are decimals, but "1 m 5" may also be 1 m and 5 cm.
            decimal = float(f"0.{number}")
            if share < 1 and not math.isclose(share, decimal):
                readings = tuple(f"{sign * (count + n):g} {larger}" for n in (share, decimal))
            share = decimal
    if not share < 1:
        return whole
    value = whole.value + sign * share * _unit(larger)[1]
    return replace(whole, value=value, text=whole.text + part[0], readings=readings)


def _word_before(text: str, position: int) -> str:
    found = re.search(r"(\w+) $", text[max(0, position - 80) : position])
    return found[1].lower() if found else ""


def _may_be_a_noun(word: str) -> bool:
    return word.isalpha() and len(word) > 1 and word not in _NO_NOUNS


def _list_in_brackets(match: re.Match[str]) -> str:
    """Its commas part the items, unless something else does, as in "(1,5; 2; 0)"."""
    has_other_marks = len(re.split(r", |;", match[0])) == 3 or ";" in match[0]
    return re.sub(", ", "; ", match[0]) if has_other_marks else match[0].replace(",", ";")


def _number_or_list(match: re.Match[str]) -> str:
    """Of digits with commas among them: "1,5 m" is a number, and "lamps 1,5" a list."""
    run, text = match[0], match.string
    before = _word_before(text, match.start() - text.endswith("-", 0, match.start()))
    if not re.fullmatch(numerals.NUMERAL, run) or re.fullmatch(r"\d+(,[1-9]\d\d){2}", run):
        is_list = before in ("at", "to") or not re.fullmatch(numerals.NUMERAL, run)
    elif re.match(rf"(?i)[ -]?{_UNIT}", text[match.end() :]) or re.search(r"[,.]\d{3}\b", run):
        is_list = False
    else:
        is_list = before in ("at", "frame", "frames") or (
            _may_be_a_noun(before) and not run.startswith("0")
        )
    return run.replace(",", ";") if is_list else run


def _spaces_thousands(match: re.Match[str], names: Collection[str] | None) -> bool | None:
    """Whether "2 300" is one number. In "crate 2 300 mm" it is not. None where it may be either."""
    text, (first, *groups) = match.string, match[0].split(" ")
    before = _word_before(text, match.start())
    unit = re.match(rf"(?i)(?:[.,]\d+)?[ -]?{_UNIT}", text[match.end() :])
    if any(group.startswith("0") for group in groups):
        return True
    if len(groups) > 1 or re.match(r" -?\d", text[match.end() :]):
        return False
    earlier = _word_before(text, match.start() - len(before) - 1) if before else ""
    if before.isdecimal():
        return _may_be_a_noun(earlier)
    if not unit:
        return len(first) < 3 and before not in ("at", "frames") and not _may_be_a_noun(before)
    if not _may_be_a_noun(before):
        return True
    if f"{before} {first}" in (names or ()) or _PLURAL_NEXT.match(text, match.end() + unit.end()):
        return False
    article = re.search(r"(?i)\b(an?|the)(?: [a-z]+){1,2} $", text[: match.start()])
    if article and article[1].lower() != "the":
        return True
    if names is None:
        return None if article else False
    return True if before in names else None


def _unlabelled(text: str) -> str:
    """With blanks for the marks in "ø60" and "30w x 20d cm", and for what only looks an amount."""
    if len(SIDE_LETTER.findall(text)) > 1 and re.search(r"(?i)\d[wdhl]? (?:[x×]|by) ", text):
        text = re.sub(rf"(?i)(?<=\d)[wdhl]( {_UNIT})", r"\1 ", text)
        text = SIDE_LETTER.sub(" ", text)
    text = re.sub(f"[{DIAMETER_SIGNS}](?= ?[\\d.])", " ", text)
    return _NO_AMOUNT.sub(lambda match: " " * len(match[0]), text)


def _misspelt_unit(rest: str) -> tuple[str, str] | None:
    """As it is typed at the start of `rest`, and as it is meant."""
    if not (typed := re.match(r"(?i) (?!meteor)([a-z]{5,})\b", rest)):
        return None
    known = (unit for plural in _SPELT_OUT for unit in (plural, plural[:-1]) if unit != "inche")
    return next(((typed[0], unit) for unit in known if respelt(typed[1].lower(), [unit])), None)


def _separated(text: str) -> str:
    """With a mark that no number holds between the items of "3x4" and "(0,100,200)".

    Each character keeps its place.
    """
    narrow = f"[{numerals.NARROW_SPACES}]"
    spaced = re.sub(rf"(?<!\d){narrow}|{narrow}(?!\d{{3}}(?!\d))", " ", text)
    spaced = re.sub(r"(?i)(\d(?:[cm]?m|ft|in)?)[x×](?=\d)", r"\1;", spaced)
    spaced = re.sub(r"[(\[][-\d.,; ]+[)\]]", _list_in_brackets, spaced)
    spaced = re.sub(r"(?<![\d.,])[\d.]+(?:,-?[\d.]*\d)+", _number_or_list, spaced)
    spaced = re.sub(r"(\b[Aa]n? [\d./]+) in\b", r"\1-in", spaced)
    # The mark that closes "Dock Door 4" or 'Bay 2' is no unit.
    spaced = re.sub(r"""((?<!\S)["“][^\W\d][^"“”]*\d)["”]""", r"\1;", spaced)
    return re.sub(r"((?<!\S)['‘][^\W\d][^'‘’]*\d)['’](?!\w)", r"\1;", spaced)


def _scanned(text: str, names: Collection[str] | None) -> list[tuple[Quantity, str]]:
    """Each amount by itself, and its unit as it was typed."""
    spaced, unsure = _separated(text), set()
    for run in re.finditer(r"(?<![\w.,/#])[1-9]\d{0,2}(?: \d{3})+(?![\d/])", spaced):
        if (is_one := _spaces_thousands(run, names)) is not False:
            joined = run[0].replace(" ", numerals.THOUSANDS_SPACE)
            spaced = spaced[: run.start()] + joined + spaced[run.end() :]
        if is_one is None:
            unsure.add(run.start())
    brackets = [range(*found.span()) for found in re.finditer(r"[(\[][-\d.; ]+[)\]]", spaced)]
    found, position = [], 0
    while match := _QUANTITY.search(spaced, position):
        amount = _with_smaller_part(_quantity(match), match)
        amount = replace(amount, text=amount.text.replace(numerals.THOUSANDS_SPACE, " "))
        if amount.start in unsure:
            both = (amount.text.replace(" ", "", 1), amount.text.partition(" ")[2])
            amount = replace(amount, readings=both)
        elif any(amount.start in span for span in brackets):
            amount = replace(
                amount, readings=()
            )  # As a program prints it: "(1.500, 0.000, 2.000)".
        found.append((amount, match["unit"] or ""))
        position = amount.end
    return found


def mentioned(text: str, names: Collection[str] | None = None) -> list[Quantity]:
    """Every amount in a sentence. Digits in a name such as `Box_2` are not one.

    `names` are the words in it that name things on the stage: "crate", "crate 2". They tell
    "crate 2 300 mm" from "the table 2 300 mm".
    """
    text = _unlabelled(text)
    found: list[Quantity] = []
    unit, following = "", len(text)
    for quantity, own_unit in reversed(_scanned(text, names)):
        is_bare, start = quantity.unit is Unit.NONE, quantity.start
        # In "2 by 3 feet" the unit is for both.
        if unit and is_bare and text[quantity.end : following].strip().lower() in ("by", "x", "×"):
            quantity = replace(mentioned(f"{quantity.text} {unit}")[0], start=start)
        elif is_bare and (slip := _misspelt_unit(text[quantity.end :])):
            meant = mentioned(f"{quantity.text} {slip[1]}")[0]
            quantity = replace(meant, text=quantity.text + slip[0], start=start)
            unit = slip[1] if quantity.unit is Unit.METRE else ""
        else:
            unit = own_unit if quantity.unit is Unit.METRE else ""
        found.insert(0, quantity)
        following = start
    return found


def coordinates(text: str) -> list[str]:
    """The amounts in "(1, 2, 3)", "100,200,300" or "0,5 m; 2 m; 0"."""
    found = mentioned(text)
    if len(found) != 3:
        found = mentioned(re.sub(r",|(?<=\d) (?=\d)", " ; ", text))
    # Bare, "1.500" here is a decimal that a program printed.
    return [
        amount.readings[0]
        if amount.readings and re.fullmatch(r"[-\d.]+", amount.text)
        else amount.text
        for amount in found
    ]


def is_in_a_name(text: str, number: Quantity) -> bool:
    """As in "lamp 2" and "the east one", and not "about 2" or "a factor of 2"."""
    before = re.findall(r"[a-z]+", _unlabelled(text)[: number.start].lower())
    return bool(before) and before[-1] not in _BEFORE_A_NUMBER


def _require_all_read(text: str, found: Quantity) -> None:
    found.require_clear()
    if len(found.text) >= len(text) or not mentioned(text):
        return
    rest = _unlabelled(text).lower()
    for amount in mentioned(text):
        rest = rest[: amount.start] + " " * len(amount.text) + rest[amount.end :]
    rest = re.sub(r"/ ?s(?:\^?2|²)?|per second(?: squared)?", "", rest)  # Of gravity.
    for word in re.findall(r"\w+", rest):
        # A word after a bare number is what it counts.
        is_counted = word.isalpha() and found.unit is Unit.NONE
        if not (is_counted or word in (*_BESIDE_AN_AMOUNT, *_ADDED, *_LOW, *_HIGH)):
            raise Question(f'I do not understand "{word}" in "{text}". Can you give one amount?')


def _joined(argument: str) -> str:
    """In a sentence, "2 m and 15 cm" may be two amounts. As one argument it is their sum."""
    whole = argument.replace(" and ", " ")
    is_one = whole != argument and len(mentioned(argument)) == 2 and len(mentioned(whole)) == 1
    return whole if is_one else argument


def _change_words(amount: object) -> set[str]:
    """Those that make it depend on a present value. A bound, as "less than 2 m" is, has none."""
    if not isinstance(amount, str) or not (found := mentioned(amount)):
        return set()
    first, text = found[0], _unlabelled(amount).lower()
    before, after = (
        re.findall("[a-z]+", part) for part in (text[: first.start], text[first.end :])
    )
    said = {word for last, word in itertools.pairwise(["", *after]) if last != "or"} & _COMPARING
    if not {"than", "to"}.intersection(before):
        said |= (_COMPARING | _ONWARD).intersection(before)
    if first.unit is Unit.TIMES and (first.text.lower() in _SCALING or "as" in after):
        said.add(first.text.lower())
    return said


def is_change(amount: object) -> bool:
    """Whether its words say so. What a bare "half", "3x" or "20%" is, only its reader knows."""
    return bool(_change_words(amount))


def is_change_or_share(amount: object) -> bool:
    return any(each.unit in SHARES for each in mentioned(str(amount))) or is_change(amount)


def require_absolute(amount: object) -> None:
    if is_change(amount):
        raise Refusal(
            f'"{amount}" is a change, and I cannot work from a present value here. '
            "Give the value itself."
        )


def read(amount: object, *units: Unit) -> Quantity:
    """One amount, which is bare or in one of the `units`. A change such as "15 more" is refused."""
    require_absolute(amount)
    return stated(amount, *units)


def read_step(amount: object, *units: Unit) -> Quantity:
    """As `read`, for how far to go or how many to add: "2 m further" and "3 more" are that much."""
    if not _change_words(amount) <= _ONWARD:
        require_absolute(amount)
    return stated(amount, *units)


def stated(amount: object, *units: Unit) -> Quantity:
    """The "15" of "15 more" or of "15". Only for a caller that reads the other words itself."""
    amount = _joined(amount) if isinstance(amount, str) else amount
    found = mentioned(amount) if isinstance(amount, str) else []
    if isinstance(amount, str) and re.fullmatch(rf"an? {_UNIT}", amount, re.IGNORECASE):
        found = mentioned(f"1 {amount.partition(' ')[2]}")  # In a sentence, "a second" is no time.
    if amount == "pi":  # In a sentence, it is as often a computer.
        found = mentioned("pi radians")
    if len(found) == 2 and re.match(r"from .+ to ", str(amount), re.IGNORECASE):
        found = found[1:]
    if isinstance(amount, int | float) and not isinstance(amount, bool):
        found = [Quantity(float(amount), Unit.NONE)]
    if len(found) != 1 or not math.isfinite(found[0].value):
        raise ScriptError(f"{amount!r} is not an amount.")
    if found[0].unit is Unit.NONE and is_in_a_name(str(amount), found[0]):
        raise ScriptError(f"{amount!r} is not an amount.")
    if found[0].unit not in (Unit.NONE, *units):
        wanted = f"{units[0].name.lower()}s" if units else "a plain number"
        raise ScriptError(f"{amount!r} cannot be given as {wanted}.")
    # "3 furlongs" must not pass for 3 metres.
    rest = str(amount)[found[0].start + len(found[0].text) :].split() if found[0].text else []
    if units and found[0].unit is Unit.NONE and rest and rest[0].lower() not in _COMPARING:
        raise Question(f'I do not know the unit in "{amount}". Can you give it in another?')
    if isinstance(amount, str):
        _require_all_read(amount, found[0])
    return found[0]


def sides(text: object) -> list[str]:
    """The lengths in "6 metres by 4" or "30 x 40 x 5 cm", each with its unit."""
    found = mentioned(_joined(text)) if isinstance(text, str) else []
    units = (
        re.search(rf"{_UNIT}$", side.text, re.IGNORECASE)
        for side in found
        if side.unit is Unit.METRE
    )
    unit = next((match[0] for match in units if match), "")
    return [
        f"{side.text} {unit}".strip() if side.unit is Unit.NONE else side.text for side in found
    ]


def per_second(speed: object, unit: Unit) -> float:
    """Of "1.5 m/s", "5 km per hour", "300 rpm" or "90 degrees a second". Bare, it is per second."""
    if not isinstance(speed, str):
        return read(speed).value
    text = speed.lower()
    for short, long in _SPEEDS.items():
        text = re.sub(rf" ?(?<![a-z]){short}\b", f" {long}", text)
    found = re.fullmatch(
        r"(.+?)(?:(?: ?/ ?| per | an? | every )(s|min|h|frame)[a-z]*)?", text.strip()
    )
    if not found or found[2] == "frame":
        raise ScriptError(f"{speed!r} is not a speed per second, minute or hour.")
    return read(found[1], unit).value / {"min": 60, "h": 3600}.get(found[2], 1)


def whole_number(amount: object, is_step: bool = False) -> int:
    value = (read_step if is_step else read)(amount, Unit.TIMES).value
    if value < 1 or not value.is_integer():
        raise ScriptError(f"{amount!r} is not a count. Give a whole number from 1, or none.")
    return int(value)


def compared_quality(text: str) -> str:
    """The word after "more" or "less", or nothing."""
    found = re.search(r"\b(?:more|less) (?!than\b|by\b)([a-z]+)", text.lower())
    return found[1] if found else ""


def way(text: str) -> int:
    """1 for "brighter" and "less dim", -1 for "dimmer" and "less bright", 0 with no comparison."""
    said = re.findall("[a-z]+", text.lower())
    for word, following in itertools.pairwise(said):
        if word in ("more", "less") and following in (*_LOW, *_HIGH):
            return 1 if (word == "more") == (following in _HIGH) else -1
    return -1 if set(said) & set(LESS) else int(bool(set(said) & set(MORE)))


def require_clear_way(text: str) -> None:
    """ "Less gloomy" and "not brighter" do not say which way a number goes."""
    known = {*_BESIDE_AN_AMOUNT, *_LOW, *_HIGH} - {"not", "no"}
    said = re.findall("[a-z]+", text.lower())
    follow = [after for word, after in itertools.pairwise(said) if word in ("more", "less")]
    is_negated = way(text) and not {"not", "no"}.isdisjoint(said)
    if is_negated or any(word not in known or word in MORE + LESS for word in follow):
        raise Question(f'Does "{text}" mean more or less?')


def vagueness(amount: object) -> float | None:
    """How strong "a bit", "more" or "a lot" is, as a share; None where there is a number."""
    text = amount.lower() if isinstance(amount, str) and not mentioned(amount) else ""
    if any(word in text for word in SLIGHTLY):
        return 0.2
    if any(word in text for word in GREATLY):
        return 1.0
    return 0.5 if way(text) else None


def is_amount(text: str) -> bool:
    """Whether it is "2 m" or "a bit more", and not a name such as "box 2"."""
    found = mentioned(text)
    if not found:
        known = {*" ".join(SLIGHTLY + GREATLY).split(), *MORE, *LESS}
        return set(text.lower().split()) <= (known | {*_LOW, *_HIGH} if way(text) else known)
    return _unlabelled(text)[: found[0].start].strip().lower() in ("", "by", "to", "from", "about")


def sign_of(amount: object) -> int:
    """1 for "5 more", "up 5" and "+5", -1 for their opposites, and 0 for "5" and "lower to 5"."""
    words = re.findall(r"^[-+]|[a-z]+", amount.lower()) if isinstance(amount, str) else []
    if "to" not in words:  # "Down 30%" is a change, and "down to 30%" is not.
        words = [{"up": "more", "down": "less", "fewer": "less"}.get(w, w) for w in words]
    elif mentioned(str(amount)) and not is_change(amount):
        return 0
    is_added = not {"+", "by", "plus", *_ADDED}.isdisjoint(words)
    return -1 if "-" in words else way(" ".join(words)) or int(is_added)


def change(amount: object, absolute: Callable[[object], float]) -> Amount:
    """From a present value to the new one: "2x", "30% less", "5 cm more", "a bit more" or "2 m"."""
    require_clear_way(str(amount))
    sign = sign_of(amount)
    if (share := vagueness(amount)) is not None:
        return Amount(factor=(1 + share) ** (sign or 1))
    quantity = stated(amount, *Unit)
    size = abs(quantity.value)
    if quantity.unit is Unit.PERCENT or (quantity.unit is Unit.TIMES and size < 1):
        part = size / 100 if quantity.unit is Unit.PERCENT else size
        return Amount(factor=1 + sign * part if sign else part)
    if quantity.unit is Unit.TIMES:
        return Amount(factor=size ** (sign or 1))
    return Amount(sign * abs(absolute(quantity.text)), 1) if sign else Amount(absolute(amount))


def signed_change(amount: object, absolute: Callable[[object], float]) -> Amount:
    """As `change`, for a value that may be below zero: "-45" is that value."""
    text = str(amount)
    if text.startswith(("-", "−")) and "%" not in text:
        return Amount(absolute(amount))
    return change(amount, absolute)


def number_text(value: float) -> str:
    """Four significant digits, with no exponent."""
    if not math.isfinite(value):
        return str(value)
    if abs(value) < 1e-9:
        return "0"
    text = f"{value:.{max(0, 3 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def length_text(metres: float) -> str:
    units = ((1000, "km"), (1, "m"), (0.01, "cm"), (0.001, "mm"))
    scale, unit = next((u for u in units if abs(metres) >= u[0] * 0.99995), units[-1])
    return f"{number_text(round(metres / scale, 3))} {unit}" if abs(metres) > 5e-7 else "0 m"
