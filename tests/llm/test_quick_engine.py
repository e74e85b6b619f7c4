"""The quick model's engine, held to transformers and peft on a small model with random weights."""

import asyncio
import json
import math
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from omni.chat_usd import Message, ModelError, Prompt, Settings
from omni.chat_usd.llm.card import CARD_VERSION
from omni.chat_usd.llm.local import LocalModel
from omni.chat_usd.llm.shorthand import Codec
from omni.chat_usd.llm.worker import quick
from omni.chat_usd.llm.worker.adapter import Adapter
from omni.chat_usd.llm.worker.guesses import Guesser
from omni.chat_usd.llm.worker.llama import Llama
from omni.chat_usd.llm.worker.merged import MergedWeights
from tests.support.random_models import BASES, random_model

WORDS, LIMIT = list(range(300, 340)), 12
ASKED = Prompt((Message("user", "put the café's towel in the hamper"),))


@pytest.fixture(scope="module")
def made(request, tmp_path_factory):
    """An adapter's folder, its base's folder, and peft's model of the two."""
    base, adapter = tmp_path_factory.mktemp("base"), tmp_path_factory.mktemp("adapter")
    kind = getattr(request, "param", "llama")
    model = random_model(kind, base, adapter).requires_grad_(False)
    card = {"version": CARD_VERSION, "functions": [], "words": WORDS, "phrases": [WORDS[:3]]}
    (adapter / "card.json").write_text(json.dumps(card))
    return adapter, base, model


@pytest.fixture(autouse=True)
def cache(made, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "chat-usd" / "graphs"


def settings(adapter, **options):
    return Settings(adapter=adapter, max_new_tokens=LIMIT, **{"quantization": "none"} | options)


def plain_answer(made, messages):
    """Token by token with transformers: the tokens, and the probability of each."""
    codec = Codec(made[1])
    words = sorted({*WORDS, *codec.copyable(messages), codec.end})
    answer, chances = [], []
    while len(answer) <= LIMIT and codec.end not in answer:
        logits = made[2](torch.tensor([codec.conversation(messages) + answer])).logits
        chance, row = logits[0, -1, words].softmax(0).max(0)
        answer, chances = [*answer, words[row]], [*chances, float(chance)]
    return answer[:-1], chances


@pytest.mark.parametrize("made", BASES, indirect=True)
@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_the_logits_are_those_of_transformers(made, int8, tolerance):
    adapter, base, reference = made
    model, tokens = Llama(base, Adapter.read(adapter), int8, str), list(range(100, 400))
    states = np.concatenate([model.read(part) for part in (tokens[:9], tokens[9:10], tokens[10:])])
    ours, theirs = (
        states @ model.vectors(WORDS).T,
        reference(torch.tensor([tokens])).logits[0][:, WORDS].numpy(),
    )
    assert np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) < tolerance


@pytest.mark.parametrize("right", [0, 2, LIMIT + 3])
def test_guesses_save_steps_and_change_neither_answer_nor_confidence(made, monkeypatch, right):
    expected, chances = plain_answer(made, ASKED.messages)
    steps = []

    def guess(_, answer):
        steps.append(len(answer))
        return [*expected[len(answer) :][:right], 7, 7]

    monkeypatch.setattr(Guesser, "after", guess)
    pieces = []
    answer = quick.load(settings(made[0]), str).complete(ASKED, pieces.append)
    assert answer.text == Codec(made[1]).decode(expected) == "".join(pieces) and answer.truncated
    assert answer.confidence == pytest.approx(math.prod(chances), rel=1e-3, abs=0)
    assert steps == list(range(1, LIMIT + 1, right + 1))


@pytest.mark.parametrize(
    ("request_", "begun", "guessed"),
    [
        ("could you put the towel inside the bin", "place", " the towel inside the bin"),
        ("put the towel inside the bin", "place the towel|", "inside the bin"),
        ("shift the sofa along some 40 cm", "move the sofa|by", " 40 cm"),
        ("dim the lamp", "set", "_light the lamp"),
        ("make the lamp red", "paint the lamp|", "color red"),
        ("hide the lamp", "hide the lamp", ""),
    ],
)
def test_guesses_come_from_the_request_and_the_cards_phrases(made, request_, begun, guessed):
    codec = Codec(made[1])
    guesser = Guesser(
        request_, [codec.answer(text)[:-1] for text in ("set_light", "paint|color")], codec
    )
    assert codec.decode(guesser.after(codec.answer(begun)[:-1])) == guessed


def test_the_end_token_ends_the_answer_and_counts_in_its_confidence(made):
    expected, chances = plain_answer(made, ASKED.messages)
    engine = quick.load(settings(made[0]), str)
    read = engine._codec.conversation(ASKED.messages)
    stop = next(at for at, token in enumerate(expected) if at and token not in expected[:at])
    engine._codec.end = expected[stop]
    answer = engine.complete(ASKED, str)
    assert answer.text == engine._codec.decode(expected[:stop]) and not answer.truncated
    assert answer.confidence == pytest.approx(math.prod(chances[: stop + 1]), rel=1e-3, abs=0)
    assert answer.uncached_tokens == len(read)


def test_a_grammar_binds_the_answer_and_what_it_forces_lowers_the_confidence(made):
    engine = quick.load(settings(made[0]), str)
    bound = engine.complete(replace(ASKED, grammar='start: " the" (" towel" | " hamper")'), str)
    assert re.fullmatch(" the (towel|hamper)", bound.text) and not bound.truncated
    assert bound.confidence < 0.01
    with pytest.raises(ModelError, match="The grammar failed"):
        engine.complete(replace(ASKED, grammar="start: ("), str)


def test_beams_rank_answers_as_transformers_does_and_leave_the_cache_good(made):
    codec, engine = Codec(made[1]), quick.load(settings(made[0]), str)
    read = codec.conversation(ASKED.messages)
    words = sorted({*WORDS, *codec.copyable(ASKED.messages), codec.end})

    def chance(text):
        answer = codec.answer(text)
        logits = made[2](torch.tensor([read + answer])).logits[0, len(read) - 1 : -1, words]
        return math.prod(
            float(p[words.index(t)]) for p, t in zip(logits.softmax(1), answer, strict=True)
        )

    texts = map("".join, product([" towel", " hamper"], [" towel", " put"], ["", " café"]))
    expected = sorted(((text, chance(text)) for text in texts), key=lambda pair: -pair[1])
    expected = [pair for pair in expected if pair[1] >= expected[0][1] / 1000]
    grammar = 'start: (" towel" | " hamper") (" towel" | " put") " café"?'
    best = engine.complete(replace(ASKED, grammar=grammar, beams=16), str)
    found = [(best.text, best.confidence), *best.others]
    assert len(found) > 3
    assert found == [(text, pytest.approx(p, rel=1e-3, abs=0)) for text, p in expected]
    after = engine.complete(ASKED, str)
    assert after.uncached_tokens == 1
    assert after.text == codec.decode(plain_answer(made, ASKED.messages)[0])


def test_earlier_turns_are_read_once_in_the_models_own_process(made):
    earlier = (*ASKED.messages, Message("assistant", "place the café's towel|inside the hamper"))
    later, news = (*earlier, Message("user", "hide it")), []
    with closing(LocalModel(settings(made[0]), quick=True)) as model:
        asyncio.run(model.prepare([], news.append))
        asyncio.run(model.complete(ASKED))
        asyncio.run(model.prepare([earlier]))
        answer = asyncio.run(model.complete(Prompt(later)))
        with pytest.raises(ModelError, match="too many"):
            asyncio.run(model.complete(Prompt((Message("user", "a " * 9000),))))
    assert news == ["Loading the quick model"] and answer.uncached_tokens == 3
    assert answer.text == Codec(made[1]).decode(plain_answer(made, later)[0])


def test_weights_are_merged_once_and_again_only_if_damaged_or_changed(
    made, cache, tmp_path, monkeypatch
):
    def load(adapter=made[0]):
        merged.clear()
        return Llama(made[1], Adapter.read(adapter), True, str).read([5, 6, 7])

    merged, merge = [], MergedWeights.merged
    monkeypatch.setattr(
        MergedWeights,
        "merged",
        lambda self, name: (merged.extend([name] * ("proj" in name)), merge(self, name))[1],
    )
    first = load()
    assert len(merged) == 14
    assert np.array_equal(load(), first) and not merged
    os.truncate(next(cache.glob("*/weights")), 1000)
    assert np.array_equal(load(), first) and len(merged) == 14
    other = shutil.copytree(made[0], tmp_path / "other")
    config = json.loads((other / "adapter_config.json").read_bytes())
    (other / "adapter_config.json").write_text(json.dumps(config | {"lora_alpha": 1}))
    assert not np.allclose(load(other), first, atol=0.1)


def test_a_cache_that_cannot_be_written_only_costs_time(made, cache):
    cache.parent.write_text("not a folder")
    assert quick.load(settings(made[0], quantization="int8"), str).complete(ASKED, str).text


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("card.json", None, "it has no card.json"),
        ("card.json", '{"version": 99}', "version 99"),
        ("adapter_config.json", "{}", "does not give 'base_model_name_or_path'"),
        ("adapter_config.json", '{"use_dora": true}', "only plain LoRA"),
    ],
)
def test_a_bad_adapter_is_named_with_its_fault(made, tmp_path, file, text, cause):
    folder = shutil.copytree(made[0], tmp_path / "bad")
    (folder / file).write_text(text) if text else (folder / file).unlink()
    with pytest.raises(ModelError, match=f"The adapter in .*bad could not be read: .*{cause}"):
        quick.load(settings(folder), str)


def test_it_starts_without_torch(made):
    start = f"""
import sys
from omni.chat_usd.llm.worker import quick
from omni.chat_usd.settings import Settings
quick.load(Settings(adapter={str(made[0])!r}), str)
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", start]).returncode == 0


def test_chats_that_start_together_prepare_the_weights_once(made, cache):
    def load(_):
        return Llama(made[1], Adapter.read(made[0]), True, told.append).read([5, 6, 7])

    told = []
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(load, range(3))
    assert all(np.array_equal(first, other) for other in others)
    together, told = told, []
    shutil.rmtree(cache)
    load(0)
    assert together == told != []
