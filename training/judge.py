"""Runs the corpus's programs, each on a stage made for it, and judges what they did."""

import argparse
import random
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from enum import Enum
from multiprocessing import get_context
from pathlib import Path

from omni.chat_usd.history.audit.overruled import overruled
from omni.chat_usd.language.verifier import Call, plain_calls
from omni.chat_usd.ops import saving
from omni.chat_usd.runtime.editor import Editor
from omni.chat_usd.usd import viewpoints
from omni.chat_usd.usd.errors import Overreach, Question, Refusal
from omni.chat_usd.usd.scene import Context
from training import corpus, effects, snapshot
from training.effects import Step
from training.named_stage import NamedStage
from training.recording import RecordedScript

_AXES_AND_UNITS = (("Y", 0.01), ("Z", 1.0), ("Y", 1.0), ("Z", 0.01))
_EDITED_ARGUMENTS = ("things", "thing", "instead_of")
_OF_THE_STAGE = (
    "take_back",
    "set_stage",
    "convert_stage",
    "add_layer",
    "set_layer",
    "remove_layer",
)
_MAY_BE_OF_IT = ("set_arc", "remove_arc", "fix_units", "remove_unused")  # With no things.
_ALSO_EDITED = {"swap": "other", "add_joint": "to"}


class Grade(Enum):
    MEASURED = "right, with its effect measured"
    HARMLESS = "right as far as judged, with no measure of its effect"
    UNFIT = "could not run on the made-up stage"
    FAULTY = "faulty"


@dataclass(frozen=True)
class Verdict:
    program: str
    grade: Grade
    reason: str = ""


def _disturbed(step: Step) -> Iterator[str]:
    """The prims that changed, though the call was not about them."""
    if step.name in _OF_THE_STAGE or (step.name in _MAY_BE_OF_IT and "things" not in step.named):
        return
    edited = [
        name for name in (*_EDITED_ARGUMENTS, _ALSO_EDITED.get(step.name)) if name in step.arguments
    ]
    if all(name in step.named for name in edited):
        roots = tuple(f"{path}/" for name in edited for path in step.named[str(name)])
    else:  # A reader took the phrase apart, so only one prim is known to be outside it.
        roots = tuple(
            f"{path}/" for path in step.before if path not in ("/World", "/World/Bystander")
        )
    for path, old in step.before.items():
        serves_others = old.type_name in ("Material", "Shader") or old.type_name.startswith(
            "Physics"
        )
        if step.name in ("collect", "remove_collection"):  # It is kept on another prim.
            serves_others |= path in step.named.get("owner", ["/World"])
        if not f"{path}/".startswith(roots) and not serves_others and step.after.get(path) != old:
            yield path


def _faults(script: RecordedScript) -> Iterator[str]:
    for step in script.steps:
        yield from (f"{step.name} changed the bystander {path}" for path in _disturbed(step))


def _judge_run(program: str, calls: Sequence[Call], editor: Editor, made: NamedStage) -> Verdict:
    view = viewpoints.usual(made.stage)
    context = Context(made.recent, recent=made.recent, viewpoint=view, earlier_views=[view] * 9)
    if calls[0].name == "take_back":
        earlier = editor.run(f"move({made.recent}, 'up', by=1)", context)
        context = replace(context, last_edits=[earlier.past] if earlier.past else [])
    texts, script = snapshot.layer_texts(made.stage), RecordedScript(program, made.meanings)
    try:
        outcome = editor.run(script, context)
    except Overreach as error:
        return Verdict(program, Grade.FAULTY, f"it went beyond what it declares: {error}")
    except (Question, Refusal) as error:
        if snapshot.layer_texts(made.stage) != texts:
            return Verdict(program, Grade.FAULTY, "it stopped, and left the stage changed")
        if calls[-1].name in ("ask", "refuse") or str(error).startswith(saving.UNWRITTEN):
            return Verdict(program, Grade.HARMLESS)
        return Verdict(program, Grade.UNFIT, f"{type(error).__name__}: {error}")
    findings = [finding for step in script.steps for finding in effects.measure(step)]
    # The made-up stage has every value in its root layer, which beats any layer that is named.
    names_a_layer = any(call.name == "set_edit_target" for call in calls)
    if names_a_layer and outcome.patch and overruled(made.stage, outcome.patch):
        findings = []
    if any(call.name == "edit_variant" for call in calls):  # That variant need not be selected.
        findings = []
    faults = [f"{f.what} is {f.found}, not {f.wanted}" for f in findings if not f.holds]
    faults += _faults(script)
    if outcome.patch:
        editor.journal.apply([outcome.patch], forward=False)
    if snapshot.layer_texts(made.stage) != texts:
        faults.append("the undo is not exact")
    if faults:
        return Verdict(program, Grade.FAULTY, "; ".join(dict.fromkeys(faults)))
    if not outcome.patch and not all(call.is_harmless for call in calls):
        return Verdict(program, Grade.UNFIT, "it found nothing to change")
    return Verdict(program, Grade.MEASURED if findings else Grade.HARMLESS)


def _attempt(program: str, calls: Sequence[Call], extras: bool) -> Verdict:
    up, unit = _AXES_AND_UNITS[zlib.crc32(program.encode()) % len(_AXES_AND_UNITS)]
    with tempfile.TemporaryDirectory() as folder:
        made = NamedStage(calls, Path(folder), up, unit, extras)
        editor = Editor(made.stage)
        try:
            return _judge_run(program, calls, editor, made)
        finally:
            editor.close()


def judge(program: str) -> Verdict:
    if not (calls := plain_calls(program)):
        return Verdict(program, Grade.FAULTY, "it fits no signature")
    try:
        verdict = _attempt(program, calls, extras=False)
        has_extras = any(call.arguments.keys() & {"attribute", "material"} for call in calls)
        if verdict.grade is Grade.UNFIT and has_extras:
            return _attempt(program, calls, extras=True)
    except Exception as error:  # A crash is this program's verdict, and not the end of the run.
        return Verdict(program, Grade.FAULTY, f"{type(error).__name__}: {error}")
    return verdict


def programs(rows: Iterable[corpus.Row]) -> list[str]:
    """Those for a stage, each once."""
    keys = (*corpus.EDITS, corpus.Key.LOOK_UP)
    return list(dict.fromkeys(row.answer for row in rows if row.key in keys))


def covering(every: Sequence[str], at_least: int) -> list[str]:
    """A seeded sample that has each operation with each set of arguments that it is given."""
    shuffled = random.Random(0).sample(every, len(every))
    by_pattern = {
        (call.name, *sorted(call.arguments)): program
        for program in shuffled
        for call in plain_calls(program) or ()
    }
    chosen = dict.fromkeys(by_pattern.values())
    others = [program for program in shuffled if program not in chosen]
    return [*chosen, *others[: max(at_least - len(chosen), 0)]]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m training.judge", description=__doc__)
    parser.add_argument(
        "topics", nargs="*", metavar="TOPIC", help="a file of the corpus, or 'declarations'"
    )
    parser.add_argument(
        "--sample",
        type=int,
        metavar="N",
        help="judge a seeded sample of N, or as many as cover every pattern of arguments",
    )
    parser.add_argument("--unfit", action="store_true", help="also list what could not run")
    options = parser.parse_args()
    rows = [*corpus.declared(), *corpus.load()]
    if unknown := set(options.topics) - {row.topic for row in rows}:
        parser.error(f"the corpus has no topic {', '.join(sorted(unknown))}")
    rows = [row for row in rows if not options.topics or row.topic in options.topics]
    chosen = programs(rows) if options.sample is None else covering(programs(rows), options.sample)
    topics = {row.answer: row.topic for row in rows}
    listed = (Grade.FAULTY, Grade.UNFIT) if options.unfit else (Grade.FAULTY,)
    counts = Counter[Grade]()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for verdict in pool.map(judge, chosen, chunksize=50):
            counts[verdict.grade] += 1
            if verdict.grade in listed:
                line = verdict.program.replace("\n", "; ")
                print(
                    f"{verdict.grade.name} in {topics[verdict.program]}: {line} -> {verdict.reason}"
                )
    for grade in Grade:
        print(f"{counts[grade]:6} {grade.value}")
    return int(counts[Grade.FAULTY] > 0)


if __name__ == "__main__":
    sys.exit(main())
