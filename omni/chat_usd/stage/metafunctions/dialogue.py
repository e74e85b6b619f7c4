"""What a program says in place of an edit."""

from typing import NoReturn

from omni.chat_usd.stage.errors import Question, Refusal
from omni.chat_usd.stage.metafunctions.registry import Text, metafunction
from omni.chat_usd.stage.scene import Scene


@metafunction
def ask(scene: Scene, question: Text) -> NoReturn:
    """Ask the user, when the request does not say what to do."""
    raise Question(question)


@metafunction
def refuse(scene: Scene, reason: Text) -> NoReturn:
    """Decline what these functions cannot do, such as anything with files on disk."""
    raise Refusal(reason)
