"""What a user expects of "add a ..." where no asset is that thing: a shape, a light or a copy."""

import re

from pxr import Usd

from omni.chat_usd.assets.naming import Query
from omni.chat_usd.language import resolver
from omni.chat_usd.language.verifier import Call
from omni.chat_usd.ops import OPERATIONS
from omni.chat_usd.usd import colours, words
from omni.chat_usd.usd.errors import Ambiguity, StageError
from omni.chat_usd.usd.scene import Scene, is_shading

_SHAPES = {"box": "cube", "block": "cube", "ball": "sphere", "orb": "sphere", "tube": "cylinder"}
_LIGHTS = {"spotlight": "spot", "sun": "distant", "sunlight": "distant", "area light": "rect"}


def colour_and_noun(phrase: str) -> tuple[str, str]:
    """Of "a dark red chair"; the colour may be empty."""
    said = re.sub(r"(?i)^(?:an?|another|the|some|one more) ", "", phrase).split()
    starts = (n for n in (2, 1) if said[n:] and said[n - 1].lower() in colours.NAMED)
    start = next((n for n in starts if colours.parse(" ".join(said[:n]))), 0)
    return " ".join(said[:start]), " ".join(said[start:])


def _as(name: str, call: Call, **first: str) -> Call | None:
    function = OPERATIONS[name]
    arguments = first | {key: value for key, value in call.arguments.items() if key != "file"}
    return Call(function, arguments) if arguments.keys() <= function.parameters.keys() else None


def built_in(call: Call) -> Call | None:
    """The shape, light or camera that an import's words name."""
    colour, noun = colour_and_noun(call.arguments["file"])
    noun, paint = " ".join(words.stems(noun)), {"color": colour} if colour else {}
    shape, kind = _SHAPES.get(noun, noun), _LIGHTS.get(noun, noun.removesuffix(" light"))
    if shape in OPERATIONS["add"].parameters["shape"].choices:
        return _as("add", call, shape=shape, **paint)
    if kind in OPERATIONS["add_light"].parameters["kind"].choices and (
        kind != noun or noun == "light"
    ):
        return _as("add_light", call, kind=kind, **paint)
    return _as("add_camera", call, **paint) if noun == "camera" else None


def asks_for_more(call: Call, request: str) -> bool:
    """ "Another chair" is one like those that are there."""
    noun = re.escape(colour_and_noun(call.arguments["file"])[1])
    return bool(re.search(rf"(?i)\b(?:another|more|extra|a second) (?:\w+ )?{noun}", request))


def is_definite(call: Call, request: str) -> bool:
    """ "The chair as well" is about the one that is there, and asks for no copy of it."""
    return bool(
        re.search(rf"(?i)\bthe {re.escape(colour_and_noun(call.arguments['file'])[1])}\b", request)
    )


def _one_such(call: Call) -> str:
    colour, noun = colour_and_noun(call.arguments["file"])
    *before, last = [colour, *noun.split()]
    return " ".join([*before, words.singular(last.lower())]).strip()


def namesakes(scene: Scene, call: Call) -> list[Usd.Prim]:
    """What an import's words name on the stage."""
    phrase = _one_such(call)
    try:
        found = resolver.locate(scene, phrase)
    except Ambiguity as doubt:
        # In "a soap from the sink", the doubt may be about the sink.
        is_own = Query(phrase).head in words.stems(doubt.phrase)
        found = scene.prims(doubt.candidates) if is_own and not doubt.yes_means_all else []
    except StageError:
        return []
    return [] if found and is_shading(found[0]) else found


def copy_of(scene: Scene, call: Call) -> Call | None:
    """Of a namesake that can be seen. Where those are of several sorts, it will ask which."""
    if not (found := [*filter(scene.is_visible, namesakes(scene, call))]):
        return None
    names = {re.sub(r"\d|_[A-Z]$|_", "", prim.GetName()) for prim in found[:100]}
    things = str(found[-1].GetPath()) if len(names) == 1 else _one_such(call)
    return _as("duplicate", call, things=things)
