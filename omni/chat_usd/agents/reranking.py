"""Chooses among the quick model's answers, by the request and by what each does to the stage.

The model cannot see that a phrase names nothing, or that two programs come to the same.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from omni.chat_usd.agents.search.intent import IMPORT
from omni.chat_usd.agents.workspace import Workspace
from omni.chat_usd.language import notation, verifier
from omni.chat_usd.language.act import Act
from omni.chat_usd.language.notation import Reading
from omni.chat_usd.language.wording import Wording
from omni.chat_usd.network.records import Status

# What is left of an answer's chance after each finding.
_AFTER_A_FAULT = 0.15
_AFTER_A_TRIAL = {Status.DONE: 1.0, Status.QUESTION: 0.6, Status.REFUSED: 0.15, Status.FAILED: 0.0}
_FOR_THE_UNSEEN = 0.1  # Of the answers that the search did not reach, most would not hold up.
_MOST_GAIN = 1.7  # The best of several unlikely programs is still unlikely.
_SECONDS_OF_TRIALS = 1.0


def faults(reading: Reading, sources: Sequence[Wording]) -> int | None:
    """How many things are amiss. None where it is no program, and nothing can be checked."""
    calls = reading.calls()
    if not calls or reading.is_a_sentence or reading.unmet:
        return None
    return sum(map(len, verifier.faults(calls, sources).values()))


async def best_of(
    readings: Sequence[Reading], sources: Sequence[Wording], workspace: Workspace
) -> Reading:
    """Its confidence is the share of all the chance that goes to answers with the same effect."""
    counts = [faults(reading, sources) for reading in readings]
    fewest = min((count for count in counts if count is not None), default=0)
    deadline = time.monotonic() + _SECONDS_OF_TRIALS
    effects = defaultdict[tuple[str, Act, bool], list[Reading]](list)
    for reading, count in zip(readings, counts, strict=True):
        chance, effect = reading.confidence * reading.is_well_formed, reading.text
        if reading.after("ask") and workspace.host.selection:
            chance *= _AFTER_A_FAULT  # The model cannot see that the user has pointed.
        if count is not None:
            chance *= _AFTER_A_FAULT ** (count - fewest)
            calls = reading.calls()
            may_try = not workspace.settings.approve and time.monotonic() < deadline
            if may_try and all(call.function is not IMPORT for call in calls):
                trial = await workspace.try_out(notation.python(calls))
                chance, effect = chance * _AFTER_A_TRIAL[trial.status], trial.text
        effects[effect, reading.act, bool(reading.unmet)].append(
            replace(reading, confidence=chance)
        )
    weighed = [(sum(r.confidence for r in alike), alike) for alike in effects.values()]
    share, alike = max(weighed, key=lambda pair: pair[0])
    unseen = max(1 - sum(reading.confidence for reading in readings), 1e-6) * _FOR_THE_UNSEEN
    best = max(alike, key=lambda reading: reading.confidence)
    confidence = share / (unseen + sum(pair[0] for pair in weighed))
    if best.calls():
        texts = {reading.text for reading in alike}
        own = sum(reading.confidence for reading in readings if reading.text in texts)
        # That its rivals do not run is no reason to remove anything.
        removes = best.act is Act.ORDER and any(call.removes for call in best.calls())
        confidence = min(confidence, own * (1 if removes else _MOST_GAIN))
    return replace(best, confidence=confidence)
