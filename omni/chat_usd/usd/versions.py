"""Other versions of a file, told by a number such as the `v012` in its name or its folders.

A bare number is none: `rock_02.usd` is another rock than `rock_01.usd`.
"""

import glob
import os
import re
from typing import Literal, TypeAlias

from omni.chat_usd.usd import addresses, words
from omni.chat_usd.usd.errors import NoMatch, Refusal
from omni.chat_usd.usd.quantities import require_absolute

Step: TypeAlias = Literal["latest", "next", "previous"]
_MARK = re.compile(r"(?:(?<![a-zA-Z])[vV]|(?<=[a-z])V)(?:er(?:sion)?_?)?(\d+)")
_MOST_FOLDERS = 3  # Farther up, a number is the project's and not the asset's.


def _marks(address: str) -> list[re.Match[str]]:
    start = len(address.rsplit(os.sep, _MOST_FOLDERS + 1)[0])
    return list(_MARK.finditer(address, start))


def _split(address: str) -> tuple[list[str], str]:
    """The text around each mention of its version, and that version's digits."""
    if not (marks := _marks(address)):
        name = addresses.file_name(address)
        raise Refusal(f"The path of {name} holds no version, such as v003. Name the other file.")
    spans = [mark.span(1) for mark in marks if int(mark[1]) == int(marks[-1][1])]
    ends = [0, *(place for span in spans for place in span), len(address)]
    return [address[a:b] for a, b in zip(ends[::2], ends[1::2], strict=True)], marks[-1][1]


def _on_disk(parts: list[str]) -> dict[int, str]:
    pattern = re.compile(r"(\d+)".join(map(re.escape, parts)))
    found = {}
    for file in sorted(glob.glob("[0-9]*".join(map(glob.escape, parts)))):
        if (match := pattern.fullmatch(file)) and len(set(map(int, match.groups()))) == 1:
            found[int(match[1])] = file
    return found


def has_one(address: str) -> bool:
    return bool(_marks(address))


def unnumbered(text: str) -> str:
    """What all versions of an address have in common."""
    return _MARK.sub("v", text)


def published(address: str) -> tuple[int, list[int]]:
    """Its own version, and all those on disk."""
    parts, digits = _split(address)
    return int(digits), [] if addresses.server_of(address) else sorted(_on_disk(parts))


def other(address: str, version: object = None, step: Step | None = None) -> str:
    """The address of a numbered version, or of the latest, next or previous one on disk."""
    parts, digits = _split(address)
    require_absolute(version)
    numbers = re.findall(r"\d+", str(version))
    if not step and len(numbers) != 1:
        raise Refusal(f'"{version}" is no version. Give its number, or latest, next or previous.')
    if addresses.server_of(address):
        if step:
            raise Refusal("I cannot list a server's versions. Give the version's number.")
        return str(int(numbers[0])).zfill(len(digits)).join(parts)
    known, now = _on_disk(parts), int(digits)
    wanted = {
        None: int(numbers[0]) if numbers else None,
        "latest": max(known, default=None),
        "next": min((number for number in known if number > now), default=None),
        "previous": max((number for number in known if number < now), default=None),
    }[step]
    if wanted is None or wanted not in known:
        which = f"{step} version" if step else f"version {wanted}"
        raise NoMatch(
            f"{addresses.file_name(address)} has no {which}. "
            f"On disk: {words.listed(sorted(known), limit=20) or 'none'}."
        )
    return known[wanted]
