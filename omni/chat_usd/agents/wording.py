"""What a request offers to a program: its phrases, amounts and colours.

The grammar lets the model write only these, and the check sees that none is left out.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from omni.chat_usd.stage import colours, quantities, words
from omni.chat_usd.stage.quantities import Quantity, Unit
from omni.chat_usd.stage.resolver import qualities
from omni.chat_usd.stage.resolver.phrases import EXCEPTIONS, PRONOUNS

_LONGEST_PHRASE = 12
_LONGEST_REQUEST = 120  # Words; past that, only the shorter phrases are offered.
_TOKEN = re.compile(r"[\w~./\\:#-]*\w(?:\.\d+)?|['’]s\b|\S")
_GLUE = frozenset(
    """the a an and or to of on in at by for from with is are so but then as into onto please
    my its it's that which all both every each""".split()
)


@dataclass(frozen=True)
class Wording:
    """`nouns` are the words of the text that name things on the stage."""

    text: str
    nouns: Collection[str] = ()

    @cached_property
    def tokens(self) -> list[re.Match[str]]:
        return list(_TOKEN.finditer(self.text))

    @cached_property
    def words(self) -> list[str]:
        return words.split(self.text)

    @cached_property
    def amounts(self) -> list[Quantity]:
        """Without the "one" of "the red one", and the "once" of "at once"."""
        return [
            amount
            for amount in quantities.mentioned(self.text)
            if amount.text.lower() != "once"
            and not (amount.text.lower() == "one" and self._is_described(amount.start))
        ]

    @cached_property
    def colours(self) -> list[str]:
        return colours.mentioned(self.text)

    def _word_before(self, position: int) -> str:
        return "".join(words.split(self.text[:position])[-1:])

    def _is_described(self, position: int) -> bool:
        before = self._word_before(position)
        return qualities.is_quality(before) or before in (
            "this",
            "that",
            "the",
            "another",
            "each",
            "new",
            "which",
        )

    def is_relative(self, amount: Quantity) -> bool:
        """Whether the sentence makes a change of it: "by 20%", "5 cm taller"."""
        after = words.split(self.text[amount.start + len(amount.text) :])[:1]
        return self._word_before(amount.start) == "by" or bool(
            {*quantities.MORE, *quantities.LESS}.intersection(after)
        )

    def is_count(self, amount: Quantity) -> bool:
        """Whether it stands before a plural: "6 small boxes"."""
        rest = re.match(r"(?: [A-Za-z]+){1,3}", self.text[amount.start + len(amount.text) :])
        for word in words.split(rest[0]) if rest and amount.unit is Unit.NONE else ():
            if words.singular(word) != word:
                return True
            if not (qualities.is_quality(word) or word in ("more", "new")):
                break
        return False

    @property
    def starts_with_a_name(self) -> bool:
        """Whether a later "it" refers to something that the request itself names."""
        marks = (
            word in PRONOUNS - {"that"}
            for word in self.words
            if word in PRONOUNS - {"that"} or word in self.nouns
        )
        return not next(marks, True)

    def phrases(self, whole: bool = False) -> Iterator[str]:
        """Runs of words. A `whole` one leaves no quality or number before it, and no "except" after."""
        tokens = self.tokens
        longest = _LONGEST_PHRASE if len(tokens) < _LONGEST_REQUEST else 4
        counts = {amount.start for amount in self.amounts if self.is_count(amount)}
        for first, opening in enumerate(tokens):
            before = tokens[first - 1] if first else None
            narrowed = before and (
                qualities.is_quality(before[0].lower()) or before.start() in counts
            )
            if (
                not re.search(r"\w", opening[0])
                or opening[0][0] in "'’"
                or (
                    whole
                    and narrowed
                    and words.singular(opening[0].lower())
                    in {words.singular(n) for n in self.nouns}
                )
            ):
                continue
            for closing in tokens[first : first + longest]:
                if closing[0] in (".", "!", "?", ";", ":", '"', "(", ")"):
                    break
                rest = self.text[closing.end() :].lower().lstrip(", ")
                excepted = whole and rest.startswith(
                    tuple(f"{word} " for word in EXCEPTIONS if word != "but") + ("but the ",)
                )
                if re.fullmatch(r"[^'’]*\w", closing[0]) and not excepted:
                    last = closing[0].lower()
                    if (
                        last not in _GLUE
                        or closing[0] == "A"
                        or (last == "that" and closing is opening)
                    ):
                        yield self.text[opening.start() : closing.end()]
