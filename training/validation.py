"""Puts the validation split to an adapter, and shows what each threshold would let through.

python -m training.validation [ADAPTER] [--unjudged FILE]
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from omni.chat_usd.agents.quick import MOST_EARLIER_TURNS
from omni.chat_usd.language import notation
from omni.chat_usd.language.act import Act
from omni.chat_usd.language.notation import Reading
from omni.chat_usd.llm.needs import ADAPTER
from omni.chat_usd.llm.protocol import Message, Prompt, exchanges, ignore
from omni.chat_usd.llm.worker import quick
from omni.chat_usd.settings import Settings
from training import corpus
from training.lessons import Lesson, lessons

FOLDER = Path(__file__).with_name("validation")
RIGHT, WRONG, STOPS, UNJUDGED = VERDICTS = ("right", "wrong", "stops", "unjudged")
_THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
Judged = Mapping[tuple[str, str], str]


@dataclass(frozen=True)
class Attempt:
    request: str
    label: str
    answer: str
    confidence: float


def attempts(adapter: Path, split: Sequence[Lesson]) -> Iterator[Attempt]:
    """In a dialogue, the model is shown the labels of the earlier turns."""
    model, grammar = quick.load(Settings(adapter=adapter), ignore), notation.grammar()
    for lesson in split:
        for turn, exchange in enumerate(lesson):
            earlier = exchanges((e.request, e.answer) for e in lesson[:turn][-MOST_EARLIER_TURNS:])
            prompt = Prompt((*earlier, Message("user", exchange.request)), grammar, fixed=0)
            answer = model.complete(prompt, ignore)
            yield Attempt(exchange.request, exchange.answer, answer.text, answer.confidence)


def _gist(answer: str) -> object:
    """The same for programs that differ only in capitals, articles or the order of keywords."""
    reading = Reading.of(answer, 1)
    calls = [
        (call.name, {k: str(v).lower().removeprefix("the ") for k, v in call.arguments.items()})
        for call in reading.calls()
    ]
    return reading.act, bool(reading.unmet), calls


def verdict(attempt: Attempt, judged: Judged) -> str | None:
    """None for an answer that would run nothing unasked, however likely it is."""
    reading = Reading.of(attempt.answer, 1)
    if not reading.calls() or reading.is_a_sentence or reading.unmet or reading.act != Act.ORDER:
        return None
    if _gist(attempt.answer) == _gist(attempt.label):
        return RIGHT
    return judged.get((attempt.request, attempt.answer), UNJUDGED)


def judgements() -> Judged:
    rows = map(json.loads, (FOLDER / "judged.jsonl").read_text("utf-8").splitlines())
    return {(request, answer): given for request, answer, given in rows}


def table(tried: Sequence[Attempt], judged: Judged) -> Iterator[str]:
    yield f"{len(tried)} messages\nat least" + "".join(f"{name:>10}" for name in VERDICTS)
    for least in _THRESHOLDS:
        counts = Counter(verdict(each, judged) for each in tried if each.confidence >= least)
        yield f"{least:8.1f}" + "".join(f"{counts[name]:10}" for name in VERDICTS)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("adapter", type=Path, nargs="?", default=ADAPTER)
    flags.add_argument("--unjudged", type=Path, help="gets each request, label and new answer")
    options, judged = flags.parse_args(), judgements()
    tried = [*attempts(options.adapter, lessons(corpus.load(FOLDER)))]
    print(*table(tried, judged), sep="\n")
    if options.unjudged:
        new = (each for each in tried if verdict(each, judged) == UNJUDGED)
        lines = (json.dumps([each.request, each.label, each.answer]) + "\n" for each in new)
        options.unjudged.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
