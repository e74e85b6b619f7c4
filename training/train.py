"""Trains the quick model's adapter. Run it again to resume after a stop.

python -m training.train OUT [--start-from ADAPTER] [--epochs N]
"""

import argparse
import json
import random
import string
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import Tensor

from omni.chat_usd.agents.quick import MOST_EARLIER_TURNS
from omni.chat_usd.language import notation
from omni.chat_usd.llm.card import CARD_VERSION
from omni.chat_usd.llm.protocol import exchanges
from omni.chat_usd.llm.shorthand import Codec
from omni.chat_usd.llm.worker.download import fetch
from training import corpus, frozen, people
from training.lessons import Lesson, Multiplier, lessons

BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"
_PACK_TOKENS, _PACKS_IN_A_STEP = 210, 2
_WARM_UP_STEPS, _STEPS_BETWEEN_SAVES = 12, 20
_PHRASES_KEPT = 200
_LEAST_ROWS_TO_LEARN = 5  # An operation with fewer is left to the general model.
# For the products that are not in int8. Where it is emulated, it is slower than float32.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
# A sentence can be put in many ways, and that noise would drown out the programs.
_SENTENCES, _SENTENCE_WEIGHT = tuple(f"{opening} " for opening in notation.SENTENCES), 0.3


@dataclass
class Pack:
    """Several conversations in one row. `answers` are the places of the tokens to be learnt."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    answers: list[int] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    copyable: set[int] = field(default_factory=set)

    def add(self, lesson: Lesson, codec: Codec, starts_afresh: bool) -> None:
        position = 0 if starts_afresh else self.positions[-1] + 1
        self.tokens += [codec.start] * starts_afresh
        for exchange in lesson:
            self.tokens += codec.request(exchange.request)
            start = len(self.tokens)
            self.tokens += codec.answer(exchange.answer)
            self.answers += range(start, len(self.tokens))
            weight = _SENTENCE_WEIGHT if exchange.answer.startswith(_SENTENCES) else 1.0
            self.weights += [1.0] + [weight] * (len(self.tokens) - start - 1)
        self.positions += range(position, position + len(self.tokens) - len(self.positions))
        self.copyable |= codec.copyable(exchanges((e.request, e.answer) for e in lesson))


def packs(told: Iterable[Lesson], codec: Codec, chance: random.Random) -> Iterator[Pack]:
    """Unrelated lessons are each other's earlier turns, which teaches what to pass over."""
    pack, turns_left = Pack(), 0
    for lesson in told:
        pack.add(lesson, codec, starts_afresh=turns_left <= 0)
        if turns_left <= 0:
            turns_left = chance.randint(1, MOST_EARLIER_TURNS + 1)
        turns_left -= len(lesson)
        if len(pack.tokens) >= _PACK_TOKENS:
            yield pack
            pack, turns_left = Pack(), 0


def passes(taught: Sequence[Lesson], epochs: float, chance: random.Random) -> list[Lesson]:
    return [*taught] * int(epochs) + chance.sample(taught, round(epochs % 1 * len(taught)))


def card(taught: Sequence[Lesson], codec: Codec) -> dict[str, Any]:
    """What the model may write beside the words of the conversation."""
    known = {t for c in string.printable for t in (*codec.encode(c), *codec.encode(f" {c}"))}
    runs, outlines = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
    for exchange in (exchange for lesson in taught for exchange in lesson):
        answer = codec.answer(exchange.answer)
        known |= set(answer) - set(codec.request(exchange.request))
        for part in exchange.answer.replace("\n", "|").split("|"):
            is_sentence = part.startswith(_SENTENCES)
            runs[tuple(codec.encode(part if is_sentence else part.split()[0]))] += 1
        for line in filter(lambda line: "|" in line, exchange.answer.split("\n")):
            names = "|".join(part.split()[0] for part in line.split("|"))
            outlines[tuple(codec.answer(names)[:-1])] += 1
    phrases = [run for run, _ in runs.most_common() if len(run) > 1][:_PHRASES_KEPT]
    phrases += [run for run, _ in outlines.most_common(_PHRASES_KEPT)]
    lines = (line for lesson in taught for e in lesson for line in e.answer.split("\n"))
    uses = Counter(line.split("|")[0].split()[0] for line in lines)
    functions = [name for name, count in uses.items() if count >= _LEAST_ROWS_TO_LEARN]
    return {
        "version": CARD_VERSION,
        "functions": sorted(functions),
        "words": sorted(known),
        "phrases": phrases,
    }


class Student:
    def __init__(self, folder: Path, words: Sequence[int], start_from: Path | None) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        causal = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, attn_implementation="eager"
        )
        self.config = peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")
        self.model: Any = peft.get_peft_model(causal, self.config).to(self.device)
        if start_from:
            weights = load_file(start_from / "adapter_model.safetensors")
            peft.set_peft_model_state_dict(self.model, weights)
        self.weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        self._words = set(words)
        if self.device.type == "cpu":
            frozen.use_integers(self.model)

    def gradients(self, pack: Pack) -> tuple[float, tuple[Tensor, ...]]:
        """Of the summed loss, with the softmax over the tokens that inference allows."""
        tokens, positions, answers = (
            torch.tensor(part, device=self.device)
            for part in (pack.tokens, pack.positions, pack.answers)
        )
        causal = self.model.get_base_model()
        # transformers keeps the conversations apart, by where the positions start again.
        with torch.autocast("cpu", enabled=_HAS_BFLOAT16):
            states = causal.model(tokens[None], position_ids=positions[None], use_cache=False)[0][0]
        allowed = torch.tensor(sorted(self._words | pack.copyable), device=self.device)
        logits = states[answers - 1] @ causal.lm_head.weight[allowed].T
        wanted = torch.searchsorted(allowed, tokens[answers])
        losses = torch.nn.functional.cross_entropy(logits, wanted, reduction="none")
        loss = losses @ torch.tensor(pack.weights, device=self.device)
        with torch.autocast("cpu", enabled=_HAS_BFLOAT16):
            return loss.item(), torch.autograd.grad(loss, self.weights)

    def save(self, folder: Path, base: str, revision: str | None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = peft.get_peft_model_state_dict(self.model, save_embedding_layers=False)
        halves = {name: weight.half().cpu() for name, weight in weights.items()}
        save_file(halves, folder / "partial")
        (folder / "partial").replace(folder / "adapter_model.safetensors")
        config = self.config
        kept: dict[str, object] = {
            "peft_type": "LORA",
            "base_model_name_or_path": base,
            "revision": revision,
        }
        kept |= {"r": config.r, "lora_alpha": config.lora_alpha, "target_modules": "all-linear"}
        (folder / "adapter_config.json").write_text(json.dumps(kept, indent=1) + "\n", "utf-8")


def train(options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    transformers.logging.disable_progress_bar()
    folder = fetch(options.base, print)
    revision = folder.name if folder.parent.name == "snapshots" else None
    codec, chance = Codec(folder), random.Random(options.seed)
    all_rows = [*corpus.load(), *corpus.declared()]
    all_rows += people.load(options.alfred) if options.alfred else []
    taught = lessons(all_rows)
    focus = lessons([r for r in all_rows if any(fnmatch(r.topic, name) for name in options.focus)])
    order = [*passes(taught, options.epochs, chance), *passes(focus, options.focus_epochs, chance)]
    chance.shuffle(order)
    facts = card(taught, codec)
    rows = [*packs(Multiplier(taught, chance).retell_all(order), codec, chance)]
    steps = len(rows) // _PACKS_IN_A_STEP
    student = Student(folder, facts["words"], options.start_from)
    optimiser = torch.optim.AdamW(student.weights, betas=(0.9, 0.98), weight_decay=0, fused=True)
    adapter, checkpoint, first = options.out / "adapter", options.out / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=student.device)
        for weight, value in zip(student.weights, saved["weights"], strict=True):
            weight.data.copy_(value)
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
    adapter.mkdir(parents=True, exist_ok=True)
    (adapter / "card.json").write_text(json.dumps(facts, separators=(",", ":")) + "\n", "utf-8")
    print(f"{len(taught)} lessons, {steps} steps, {len(facts['words'])} words", flush=True)

    # A pack to each core is quicker than sharing each product, and bears other load better.
    torch.set_num_threads(max(1, torch.get_num_threads() // _PACKS_IN_A_STEP))
    losses, started = list[float](), time.monotonic()
    with ThreadPoolExecutor(_PACKS_IN_A_STEP) as pool:
        for step in range(first + 1, steps + 1):
            batch = rows[(step - 1) * _PACKS_IN_A_STEP : step * _PACKS_IN_A_STEP]
            results, count = (
                [*pool.map(student.gradients, batch)],
                sum(len(p.answers) for p in batch),
            )
            for weight, *parts in zip(student.weights, *(g for _, g in results), strict=True):
                weight.grad = torch.stack(parts).sum(0) / count
            torch.nn.utils.clip_grad_norm_(student.weights, 1.0)
            share = min(step / _WARM_UP_STEPS, 1, (steps + 1 - step) / (0.7 * steps))
            optimiser.param_groups[0]["lr"] = options.learning_rate * share
            optimiser.step()
            losses.append(sum(loss for loss, _ in results) / count)
            if step % _STEPS_BETWEEN_SAVES == 0 or step == steps:
                state = {"step": step, "weights": student.weights}
                torch.save(state | {"optimiser": optimiser.state_dict()}, options.out / "partial")
                (options.out / "partial").replace(checkpoint)
                student.save(adapter, options.base, revision)
                pace = (time.monotonic() - started) / len(losses)
                print(
                    f"step {step}: loss {sum(losses) / len(losses):.4f}, {pace:.1f} s each",
                    flush=True,
                )
                losses, started = [], time.monotonic()


def parser() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("out", type=Path, help="a folder for the checkpoint and the adapter")
    flags.add_argument("--start-from", type=Path, help="an adapter to go on teaching")
    flags.add_argument("--epochs", type=float, default=2.0)
    flags.add_argument("--learning-rate", type=float, default=6e-4)
    flags.add_argument("--seed", type=int, default=0)
    flags.add_argument("--base", default=BASE)
    flags.add_argument("--alfred", type=Path, help="a clone of ALFRED, for people's own sentences")
    flags.add_argument("--focus", nargs="+", default=[], help="patterns of topics to teach more")
    flags.add_argument("--focus-epochs", type=float, default=1.0)
    return flags


if __name__ == "__main__":
    train(parser().parse_args())
