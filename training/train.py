"""Trains the quick model's adapter. Run it again to resume after a stop.

python -m training.train OUT [--alfred CLONE] [--start-from ADAPTER] [--epochs N]
"""

import argparse
import json
import random
import string
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import torch

from omni.chat_usd.llm.card import CARD_VERSION
from omni.chat_usd.llm.shorthand import Codec
from omni.chat_usd.llm.worker.adapter import Adapter
from omni.chat_usd.llm.worker.download import fetch
from training import corpus, people
from training.frozen import DEVICE
from training.lessons import Lesson, Multiplier, lessons
from training.packs import SENTENCES, Pack, packs
from training.student import Student

BASE = "ibm-granite/granite-4.0-350m"
_PACKS_IN_A_STEP = 4
_WARM_UP_STEPS, _STEPS_BETWEEN_SAVES = 30, 50
_PHRASES_KEPT = 200
_LEAST_ROWS_TO_LEARN = 5  # An operation with fewer is left to the general model.
_ENOUGH_ROWS, _MOST_REPEATS = 200, 2  # An operation with fewer rows has them taught more often.


def _operations(lesson: Lesson) -> list[str]:
    return [line.split("|")[0].split()[0] for e in lesson for line in e.answer.split("\n")]


def _uses(taught: Sequence[Lesson]) -> Counter[str]:
    return Counter(name for lesson in taught for name in _operations(lesson))


def passes(taught: Sequence[Lesson], epochs: float, chance: random.Random) -> list[Lesson]:
    """One pass after another, so that a lesson's repeats are far apart."""
    whole = [chance.sample(taught, len(taught)) for _ in range(int(epochs))]
    part = chance.sample(taught, round(epochs % 1 * len(taught)))
    return [lesson for each in (part, *whole) for lesson in each]


def balanced(taught: Sequence[Lesson], chance: random.Random) -> list[Lesson]:
    """With some lessons twice: the more of them, the rarer their operation."""
    uses = _uses(taught)

    def repeats(lesson: Lesson) -> float:
        fewest = min(uses[name] for name in _operations(lesson))
        return float(min((_ENOUGH_ROWS / fewest) ** 0.5, _MOST_REPEATS))

    return [*taught, *(lesson for lesson in taught if 1 + chance.random() < repeats(lesson))]


def card(taught: Sequence[Lesson], codec: Codec) -> dict[str, Any]:
    """What the model may write beside the words of the conversation."""
    known = {t for c in string.printable for t in (*codec.encode(c), *codec.encode(f" {c}"))}
    runs, outlines = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
    for exchange in (exchange for lesson in taught for exchange in lesson):
        answer = codec.answer(exchange.answer)
        known |= set(answer) - set(codec.request(exchange.request))
        for part in exchange.answer.replace("\n", "|").split("|"):
            is_sentence = part.startswith(SENTENCES)
            runs[tuple(codec.encode(part if is_sentence else part.split()[0]))] += 1
        for line in filter(lambda line: "|" in line, exchange.answer.split("\n")):
            names = "|".join(part.split()[0] for part in line.split("|"))
            outlines[tuple(codec.answer(names)[:-1])] += 1
    phrases = [run for run, _ in runs.most_common() if len(run) > 1][:_PHRASES_KEPT]
    phrases += [run for run, _ in outlines.most_common(_PHRASES_KEPT)]
    uses = _uses(taught)
    functions = [name for name, count in uses.items() if count >= _LEAST_ROWS_TO_LEARN]
    return {
        "version": CARD_VERSION,
        "functions": sorted(functions),
        "words": sorted(known),
        "phrases": phrases,
    }


def fit(student: Student, rows: Sequence[Pack], learning_rate: float, out: Path) -> None:
    """Goes on from the checkpoint in `out`, and leaves the adapter there at each save."""
    weights, steps = [*student.weights.values()], len(rows) // _PACKS_IN_A_STEP
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0, fused=True)
    checkpoint, first = out / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        for weight, value in zip(weights, saved["weights"], strict=True):
            weight.data.copy_(value)
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
    losses, started = list[float](), time.monotonic()
    with ThreadPoolExecutor(_PACKS_IN_A_STEP) as pool:
        for step in range(first + 1, steps + 1):
            batch = rows[(step - 1) * _PACKS_IN_A_STEP : step * _PACKS_IN_A_STEP]
            results = [*pool.map(student.gradients, batch)]
            count = sum(len(pack.answers) for pack in batch)
            for weight, *parts in zip(weights, *(g for _, g in results), strict=True):
                weight.grad = torch.stack(parts).sum(0) / count
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            share = min(step / _WARM_UP_STEPS, 1, (steps + 1 - step) / (0.8 * steps))
            optimiser.param_groups[0]["lr"] = learning_rate * share
            optimiser.step()
            losses.append(sum(loss for loss, _ in results) / count)
            if step % _STEPS_BETWEEN_SAVES == 0 or step == steps:
                state = {"step": step, "weights": weights, "optimiser": optimiser.state_dict()}
                torch.save(state, out / "partial")
                (out / "partial").replace(checkpoint)
                student.save(out / "adapter")
                loss, pace = sum(losses) / len(losses), (time.monotonic() - started) / len(losses)
                print(f"step {step} of {steps}: loss {loss:.4f}, {pace:.2f} s each", flush=True)
                losses, started = [], time.monotonic()


def train(options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    earlier = options.start_from and Adapter.read(options.start_from)
    base, revision = (earlier.base, earlier.revision) if earlier else (options.base, None)
    folder = fetch(base, print, revision)
    codec, chance = Codec(folder), random.Random(options.seed)
    all_rows = [*corpus.load(), *corpus.declared()]
    all_rows += people.load(options.alfred) if options.alfred else []
    taught = lessons(all_rows)
    focus = lessons([r for r in all_rows if any(fnmatch(r.topic, name) for name in options.focus)])
    order = passes(balanced(taught, chance), options.epochs, chance)
    for lesson in passes(focus, options.focus_epochs, chance):
        order.insert(chance.randint(0, len(order)), lesson)
    rows = [*packs(Multiplier(taught, chance).retell_all(order), codec, chance)]
    facts, adapter = card(taught, codec), options.out / "adapter"
    adapter.mkdir(parents=True, exist_ok=True)
    (adapter / "card.json").write_text(json.dumps(facts, separators=(",", ":")) + "\n", "utf-8")
    print(f"{len(taught)} lessons, {len(rows)} packs, {len(facts['words'])} words", flush=True)
    student = Student(folder, base, facts["words"])
    if options.start_from:
        student.load(options.start_from)
    # A thread for each pack is quicker than sharing each product, and bears other load better.
    torch.set_num_threads(max(1, torch.get_num_threads() // _PACKS_IN_A_STEP))
    student.compile(rows[0])
    fit(student, rows, options.learning_rate, options.out)


def parser() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("out", type=Path, help="a folder for the checkpoint and the adapter")
    flags.add_argument("--start-from", type=Path, help="an adapter to go on teaching, on its base")
    flags.add_argument("--epochs", type=float, default=2.3)
    flags.add_argument("--learning-rate", type=float, default=5e-4)
    flags.add_argument("--seed", type=int, default=0)
    flags.add_argument("--base", default=BASE)
    flags.add_argument("--alfred", type=Path, help="a clone of ALFRED, for people's own sentences")
    flags.add_argument("--focus", nargs="+", default=[], help="patterns of topics to teach more")
    flags.add_argument("--focus-epochs", type=float, default=1.0)
    return flags


if __name__ == "__main__":
    train(parser().parse_args())
