"""Amounts that are written as several numbers: "4 x 2", "3:1" and "0-5, 9"."""

import re

from omni.chat_usd.usd import quantities
from omni.chat_usd.usd.amount import Amount
from omni.chat_usd.usd.errors import Refusal, ScriptError
from omni.chat_usd.usd.quantities import Unit

_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)")
_RANGE = re.compile(r"(-?\d+)(?:\s*(?:-|–|\.\.|to|through|thru)\s*(\d+))?")


def numbers(written: str) -> list[float]:
    quantities.require_absolute(written)
    found = [float(number) for number in _NUMBER.findall(written)]
    return found or [amount.value for amount in quantities.mentioned(written)]


def pair(written: str, what: str) -> tuple[float, float]:
    """For U and V. One number stands for both."""
    if len(found := numbers(written)) not in (1, 2):
        raise ScriptError(
            f'The {what} must be one number or two, such as "4 x 2", not "{written}".'
        )
    return found[0], found[-1]


def pair_change(written: str, what: str) -> tuple[Amount, Amount]:
    """As `pair`, or one change for both: "double", "2 more" or "half". "3x" is three."""
    found = quantities.mentioned(written)
    is_share = any(n.unit is Unit.PERCENT or (n.unit is Unit.TIMES and n.value < 1) for n in found)
    if is_share or quantities.is_change(written) or quantities.vagueness(written):
        change = quantities.change(written, lambda each: quantities.read(each).value)
        return change, change
    u, v = pair(written, what)
    return Amount(u), Amount(v)


def ratio(written: str) -> float:
    found = numbers(written)
    if len(found) not in (1, 2) or min(found) <= 0:
        raise ScriptError(f'A ratio is written as "4:1", with numbers above zero, not "{written}".')
    return found[0] / found[1] if len(found) == 2 else found[0]


def indices(written: str, count: int, what: str) -> list[int]:
    """Counted from 0, with both ends of each range. All must be below `count`."""
    quantities.require_absolute(written)
    ranges = [(int(low), int(high or low)) for low, high in _RANGE.findall(written)]
    if not ranges or not all(0 <= low <= high < count for low, high in ranges):
        raise Refusal(
            f'The {what} are numbered from 0 to {count - 1}, so "{written}" is no choice.'
        )
    return sorted({index for low, high in ranges for index in range(low, high + 1)})
