"""From the user's words to prims. These English rules are frozen: add none.

Several matches for a singular is a question, and no match is a refusal: nothing is guessed.
`tokens`, `phrases`, `clauses` and `nouns` hold the grammar, from the whole to its parts. `names`
matches a name; `qualities`, `relations`, `conditions`, `modifiers`, `custom_data`, `zones` and
`mentions` narrow that. `exceptions` checks what is left out. `unproven_words` says which words the
stage need not bear out: a word that is not understood never passes.
"""

from omni.chat_usd.language.resolver.answers import choose
from omni.chat_usd.language.resolver.lookup import (
    Things,
    any_of,
    claim,
    claim_to_copy,
    find,
    find_any,
    find_one,
    locate,
    members,
    why_none,
)
from omni.chat_usd.language.resolver.objects import surface_of
from omni.chat_usd.language.resolver.typos import without_slips

__all__ = [
    "Things",
    "any_of",
    "choose",
    "claim",
    "claim_to_copy",
    "find",
    "find_any",
    "find_one",
    "locate",
    "members",
    "surface_of",
    "why_none",
    "without_slips",
]
