"""From the user's words to prims.

Several matches for a singular is a question, and no match is a refusal: nothing is guessed.
`names` matches nouns, `qualities` narrows them, and `phrases` holds the grammar around both.
"""

from omni.chat_usd.stage.resolver.phrases import Things, choose, find, find_any, find_one

__all__ = ["Things", "choose", "find", "find_any", "find_one"]
