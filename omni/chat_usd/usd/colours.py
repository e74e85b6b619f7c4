"""Colour words to linear RGB, and back."""

import colorsys
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from omni.chat_usd.usd import quantities, words
from omni.chat_usd.usd.errors import Question

Rgb = tuple[float, float, float]

NAMED: dict[str, Rgb] = {
    "red": (0.8, 0.02, 0.02),
    "crimson": (0.6, 0.01, 0.05),
    "scarlet": (0.9, 0.03, 0.0),
    "maroon": (0.22, 0.0, 0.0),
    "burgundy": (0.22, 0.0, 0.02),
    "orange": (0.95, 0.33, 0.01),
    "amber": (1.0, 0.52, 0.0),
    "coral": (1.0, 0.21, 0.08),
    "peach": (1.0, 0.6, 0.38),
    "brown": (0.25, 0.1, 0.03),
    "tan": (0.64, 0.46, 0.26),
    "beige": (0.8, 0.72, 0.55),
    "cream": (0.98, 0.93, 0.75),
    "ivory": (1.0, 1.0, 0.87),
    "yellow": (0.95, 0.82, 0.02),
    "gold": (1.0, 0.71, 0.1),
    "olive": (0.22, 0.22, 0.0),
    "lime": (0.35, 0.95, 0.02),
    "green": (0.03, 0.55, 0.06),
    "mint": (0.4, 0.9, 0.55),
    "teal": (0.0, 0.3, 0.3),
    "turquoise": (0.05, 0.75, 0.63),
    "cyan": (0.0, 0.85, 0.9),
    "blue": (0.02, 0.1, 0.8),
    "navy": (0.0, 0.01, 0.2),
    "indigo": (0.07, 0.0, 0.25),
    "purple": (0.33, 0.03, 0.55),
    "violet": (0.42, 0.1, 0.85),
    "lavender": (0.6, 0.45, 0.9),
    "magenta": (0.9, 0.02, 0.8),
    "pink": (1.0, 0.35, 0.55),
    "white": (0.95, 0.95, 0.95),
    "silver": (0.7, 0.7, 0.72),
    "grey": (0.35, 0.35, 0.35),
    "gray": (0.35, 0.35, 0.35),
    "charcoal": (0.05, 0.05, 0.055),
    "black": (0.01, 0.01, 0.01),
}
# These name things as often as colours, so they count only where a colour is asked for.
_BORROWED: dict[str, Rgb] = {
    "aqua": (0.0, 0.85, 0.9),
    "azure": (0.0, 0.3, 1.0),
    "bronze": (0.5, 0.22, 0.05),
    "chocolate": (0.13, 0.04, 0.01),
    "cobalt": (0.0, 0.06, 0.45),
    "copper": (0.6, 0.2, 0.07),
    "emerald": (0.02, 0.5, 0.17),
    "fuchsia": (0.9, 0.02, 0.6),
    "golden": (1.0, 0.71, 0.1),
    "khaki": (0.5, 0.42, 0.2),
    "lemon": (1.0, 0.93, 0.1),
    "lilac": (0.58, 0.37, 0.7),
    "mauve": (0.45, 0.25, 0.42),
    "mustard": (0.7, 0.47, 0.02),
    "ochre": (0.6, 0.27, 0.02),
    "plum": (0.22, 0.03, 0.16),
    "rose": (0.9, 0.2, 0.32),
    "ruby": (0.6, 0.01, 0.07),
    "rust": (0.42, 0.07, 0.01),
    "sage": (0.3, 0.42, 0.25),
    "salmon": (0.95, 0.3, 0.22),
    "sand": (0.66, 0.53, 0.3),
    "slate": (0.13, 0.17, 0.21),
    "taupe": (0.27, 0.22, 0.17),
    "terracotta": (0.6, 0.16, 0.07),
}
# Paints with a name of two words.
_PAINTS: dict[tuple[str, ...], Rgb] = {
    **{
        (use, name): NAMED[name]
        for use in ("safety", "signal", "traffic", "pure")
        for name in NAMED
    },
    ("bottle", "green"): (0.0, 0.14, 0.06),
    ("brick", "red"): (0.4, 0.05, 0.03),
    ("burnt", "orange"): (0.6, 0.1, 0.0),
    ("electric", "blue"): (0.0, 0.2, 1.0),
    ("hot", "pink"): (1.0, 0.14, 0.45),
    ("ice", "blue"): (0.6, 0.82, 0.95),
    ("jet", "black"): NAMED["black"],
    ("medium", "grey"): NAMED["grey"],
    ("mid", "grey"): NAMED["grey"],
    ("midnight", "blue"): (0.01, 0.01, 0.16),
    ("moss", "green"): (0.14, 0.25, 0.05),
    ("neon", "green"): (0.04, 1.0, 0.01),
    ("neutral", "grey"): NAMED["grey"],
    ("off", "white"): (0.9, 0.88, 0.82),
    ("racing", "green"): (0.0, 0.08, 0.02),
    ("royal", "blue"): (0.03, 0.1, 0.7),
    ("steel", "blue"): (0.06, 0.22, 0.46),
    ("wine", "red"): NAMED["burgundy"],
}
_PALE, _DARK = ("light", "pale", "pastel", "sky", "baby"), ("dark", "deep", "forest")
_WHITES: dict[str, Rgb] = {"warm": (1.0, 0.87, 0.76), "cool": (0.8, 0.89, 1.0)}
SHADES = (*_PALE, *_DARK, *_WHITES, "bright")
SHIFTS: dict[str, Rgb | None] = {
    "darker": (0, 0, 0),
    **dict.fromkeys(("lighter", "brighter", "paler"), (1, 1, 1)),
    "warmer": (1.25, 0.9, 0.4),
    "cooler": (0.45, 0.85, 1.25),
    **dict.fromkeys(("saturated", "desaturated")),
}
_HUES = ((14, "red"), (43, "orange"), (72, "yellow"), (165, "green"), (190, "cyan"), (255, "blue"))
_MORE_HUES = ((290, "purple"), (340, "pink"), (361, "red"))
_NO_SLIPS = "back cram sliver corral choral gravy violent preach starlet".split()
# A verb that paints nothing, or a part of a thing's name. "Brown the toast" does paint.
_NO_COLOUR = re.compile(
    r"(?:^|(?<=[.,;!?] )|(?<=please )|(?<=you )|(?<=now )|(?<=then ))"
    r"(?:mint(?= (?:an?|the|me|some|another|two|three|\d+)\b)|black(?= (?:\w+ )?out\b))"
    r"|\b(?:ice|sun|hand|sour|whipped|shaving)[ -]cream\b"
    r"|\b(?:orange|olive|lime|peach|mint|lavender|coral|cream)"
    r"(?= (?:oil|juice|tree|bush|grove|reef|cheese|sauce)(?:e?s)?\b)"
)
_DARKEST_GREY = 0.04  # Linear, which a screen shows as #383838.
_HEX = r"#(?:[0-9a-f]{6}|[0-9a-f]{3})\b"


def _from_srgb(channel: float) -> float:
    return channel / 12.92 if channel <= 0.04045 else float(((channel + 0.055) / 1.055) ** 2.4)


def _name(word: str) -> str | None:
    return None if word in _NO_SLIPS else words.respelt(word, NAMED)


def parse(colour: object) -> Rgb | None:
    """Words, `#rrggbb`, or three numbers: linear up to 1, else sRGB up to 255."""
    if isinstance(colour, str):
        return _from_text(colour.strip().lower())
    if isinstance(colour, int | float):
        return None
    channels = [float(channel) for channel in colour]  # type: ignore[attr-defined]
    if len(channels) != 3 or not all(0 <= channel <= 255 for channel in channels):
        return None
    if max(channels) > 1:
        channels = [_from_srgb(channel / 255) for channel in channels]
    return channels[0], channels[1], channels[2]


def _from_text(text: str) -> Rgb | None:
    if re.fullmatch(_HEX, text):
        digits = text[1:] if len(text) == 7 else "".join(digit * 2 for digit in text[1:])
        return parse([_from_srgb(channel / 255) for channel in bytes.fromhex(digits)])
    parts = words.split(text)
    names = [_name(part) for part in parts if part not in SHADES]
    if not names or not all(names):
        return None
    if names == ["white"] and parts[0] in _WHITES:
        return _WHITES[parts[0]]
    return _shaded(NAMED[str(names[0])], parts[0])


def _shaded(rgb: Rgb, shade: str) -> Rgb | None:
    if shade in _PALE:
        return parse([channel + (1 - channel) * 0.4 for channel in rgb])
    return parse([channel * 0.35 for channel in rgb]) if shade in _DARK else rgb


def _read(text: str) -> tuple[Rgb | None, list[str]]:
    """The colour, and the words that had no part in it."""
    text = re.split(r",? (?:not|instead of|rather than) ", text.strip().lower())[0]
    if found := _from_text(text):
        return found, []
    if len(text) > 5 and (found := _from_text(f"#{text.removeprefix('0x')}")):
        return found, []
    parts = words.split(text.replace("gray", "grey"))
    if len(numbers := re.findall(r"\d*\.?\d+", text)) == 3:
        return parse(numbers) if not set(parts) & {"hsv", "hsl"} else None, []
    if not parts or {"not", "less", "more", "too"} & set(parts):
        return None, []
    if parts[0] in ("a", "an") and parts[1:]:
        parts = parts[1:]
    unread = [part for part in parts if not (part in (*SHADES, *_BORROWED) or _name(part))]
    if paint := _PAINTS.get(tuple(parts[-2:])):
        return _shaded(paint, parts[0]), [word for word in unread if word != parts[-2]]
    if borrowed := next((_BORROWED[part] for part in parts if part in _BORROWED), None):
        return _shaded(borrowed, parts[0]), unread
    return _from_text(" ".join([*(part for part in parts if part in SHADES), parts[-1]])), unread


def guess(text: str) -> Rgb | None:
    """Roughly what a name such as `Corporate_Blue` looks like."""
    return _read(text)[0]


def required(colour: str | Sequence[float]) -> Rgb:
    """For what is known to be a colour: "salmon", "racing green", "rgb(9, 9, 9)", "ff8800"."""
    found, unread = _read(colour) if isinstance(colour, str) else (parse(colour), [])
    if not found:
        raise Question(
            f'I do not know the colour "{colour}". Can you name another, or give its hex code?'
        )
    if unread:
        raise Question(
            f'I do not know what "{" ".join(unread)}" does to a colour. '
            f"Will {describe(found)} do, or can you give its hex code?"
        )
    return found


@dataclass(frozen=True)
class Shift:
    """A change to a colour. `effect` is a key of `SHIFTS`, and `share` is how far it goes.

    With a `start`, it changes that colour in place of the present one.
    """

    effect: str
    share: float = 0.4
    start: Rgb | None = None

    def __call__(self, present: Rgb) -> Rgb:
        now, towards, share = self.start or present, SHIFTS[self.effect], self.share
        if towards is None:  # Away from grey, or to it.
            grey = (max(now) + min(now)) / 2
            away = -share if self.effect == "desaturated" else share
            channels = [channel + (channel - grey) * away for channel in now]
        elif self.effect in ("warmer", "cooler"):
            channels = [channel * part**share for channel, part in zip(now, towards, strict=True)]
        else:
            channels = [a + (b - a) * min(share, 1) for a, b in zip(now, towards, strict=True)]
        red, green, blue = (min(max(channel, 0.0), 1.0) for channel in channels)
        return red, green, blue


def shift(text: str) -> Shift | None:
    """Reads "darker", "a bit less saturated" or "20% lighter"."""
    said = words.split(text)
    if not (effect := next((word for word in said if word in SHIFTS), None)):
        return None
    if effect == "saturated" and "less" in said:
        effect = "desaturated"
    amounts = quantities.mentioned(text)
    share = (quantities.vagueness(text) or 0.5) * 0.6 + 0.1
    if amounts:
        share = amounts[0].value / 100 if amounts[0].unit is quantities.Unit.PERCENT else 0.5
    return Shift(effect, share, parse(" ".join(part for part in said if _name(part))))


def mentioned(text: str) -> list[str]:
    """Each colour in a sentence, with its shade, spelt rightly."""
    found = re.findall(_HEX, text.lower())
    parts = re.findall(r"\b[a-z]+\b|[^\w\s-]", _NO_COLOUR.sub(";", re.sub(_HEX, "", text.lower())))
    previous = ""
    for part in parts:
        name = _name(part)
        if name and previous in NAMED:
            found[-1] += f" {name}"
        elif name:
            # "Make the light red" has no shade, and "make it light red" has.
            if previous in SHADES:
                found.append(f"{previous} {name}")
            found.append(name)
        previous = name or part
    return found


def family(rgb: Sequence[float]) -> str:
    """The everyday word for a colour."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(max(channel, 0) for channel in rgb))
    if value < 0.03 or (value < 0.12 and saturation < 0.5):
        return "black"
    if saturation < 0.25:
        return "white" if value >= 0.8 else "grey"
    name = next(name for limit, name in _HUES + _MORE_HUES if hue * 360 < limit)
    if name == "red" and value > 0.6 and saturation < (0.7 if rgb[2] > rgb[1] + 0.1 else 0.5):
        return "pink"  # By its hue alone, it is red.
    return "brown" if name == "orange" and value < 0.75 else name


@cache
def _exact_names() -> dict[str, Rgb]:
    names = (shade + name for shade in ("", "light ", "dark ", "warm ", "cool ") for name in NAMED)
    return {name: rgb for name in names if (rgb := _from_text(name))}


def describe(rgb: Sequence[float]) -> str:
    for name, known in _exact_names().items():
        if all(abs(a - b) < 1e-4 for a, b in zip(known, rgb, strict=True)):
            return name
    is_grey = min(rgb) > _DARKEST_GREY and max(rgb) < 1.3 * min(rgb)
    return "dark grey" if is_grey and family(rgb) == "black" else family(rgb)


def compare(new: Rgb, old: Rgb | None) -> str:
    """As `describe`, and with the difference where both go by one name."""
    name = describe(new)
    if not old or name != family(new) or name != family(old) or new == _from_text(name):
        return name
    (_, vivid, bright), (_, was_vivid, was_bright) = (colorsys.rgb_to_hsv(*c) for c in (new, old))
    if abs(sum(new) / max(sum(old), 1e-6) - 1) > 0.1 and (bright > was_bright) == (
        sum(new) > sum(old)
    ):
        return f"a {'lighter' if bright > was_bright else 'darker'} {name}"
    return f"a {'more' if vivid > was_vivid else 'less'} saturated {name}"
