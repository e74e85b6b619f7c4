"""Narrows prims by what their attributes record: "with the highest temperature", "with stout"."""

from pxr import Usd

from omni.chat_usd.language.resolver.qualities import Prims, best
from omni.chat_usd.usd import paths, words
from omni.chat_usd.usd.quantities import number_text
from omni.chat_usd.usd.scene import Scene, paths_of

_MOST_READ = 2000  # Prims.
_MOST_SEARCHED = 20_000
_ENDS = dict.fromkeys("highest largest biggest greatest longest most".split(), 1)
_ENDS |= dict.fromkeys("lowest smallest shortest least fewest".split(), -1)


def _number(scene: Scene, prim: Usd.Prim, said: list[str]) -> float | None:
    """That of the one attribute with these words, which its name may cut short: `tempC`."""

    def has(name: list[str], word: str) -> bool:
        return any(part == word or (len(part) > 3 and word.startswith(part)) for part in name)

    def fits(name: list[str]) -> bool:
        is_spelt = len(said) > 1 and "".join(name).endswith("".join(said))  # "kW" splits, `KW` not.
        return is_spelt or all(has(name, word) for word in said)

    # The warmest light has the lowest colour temperature, so that is not its temperature.
    own = (a for a in prim.GetAuthoredAttributes() if a.GetBaseName() != "colorTemperature")
    named = ((words.stems(a.GetName()), a) for a in own)
    values = [a.Get(scene.time) for name, a in named if fits(name)]
    return float(values[0]) if len(values) == 1 and type(values[0]) in (int, float) else None


def ranked(scene: Scene, prims: Prims, said: list[str]) -> Prims:
    """Empty where the words are no ranking by an attribute that these have."""
    end, *name = said
    if name in (["lens"], ["angle"], ["view"]):
        end, name = {"widest": "shortest", "narrowest": "longest"}.get(end, end), ["focal"]
    if end not in _ENDS or not name or len(prims) > _MOST_READ:
        return []
    numbers = {p: n for p in prims if (n := _number(scene, p, name)) is not None}
    found = best(list(numbers), lambda prim: _ENDS[end] * numbers[prim])
    for prim in found[:1]:  # Whoever asks which has the most wants to know how much.
        note = f"The {end} {' '.join(name)} is {number_text(numbers[prim])}."
        scene.notes += [note] * (note not in scene.notes)
    return found


def _texts(scene: Scene, prim: Usd.Prim) -> list[list[str]]:
    values = (a.Get(scene.time) for a in prim.GetAuthoredAttributes() if a.IsCustom())
    return [words.stems(value) for value in values if isinstance(value, str)]


def in_state(scene: Scene, prims: Prims, said: list[str]) -> Prims:
    """Those with just these words as a value of the user's own, such as `ops:status`."""
    state = [*map(words.singular, said)]
    return [p for p in prims if state in _texts(scene, p)] if len(prims) <= _MOST_READ else []


def noting(scene: Scene, prims: Prims, said: list[str]) -> Prims:
    """Those with the words in a text of the user's own, such as `batch:beer`."""

    def notes(prim: Usd.Prim) -> bool:
        return any(set(said) <= set(text) for text in _texts(scene, prim))

    return list(filter(notes, prims)) if len(prims) <= _MOST_READ else []


def tagged(scene: Scene, said: list[str], pool: Prims | None) -> list[str]:
    """The paths of those with a tag or a serial number, such as "PS-7", as a value of their own."""
    is_a_tag = any(map(str.isdigit, said)) and not all(map(str.isdigit, said))
    if not is_a_tag or len(scene.index.families if pool is None else pool) > _MOST_SEARCHED:
        return []

    def has_it(prim: Usd.Prim) -> bool:
        own = [a.Get(scene.time) for a in prim.GetAuthoredAttributes() if a.IsCustom()]
        own += prim.GetCustomData().values()
        return any(isinstance(value, str) and words.split(value) == said for value in own)

    prims = scene.prims(paths.ordered(scene.index.families)) if pool is None else pool
    return paths_of(filter(has_it, prims))
