"""Loads a model and decodes from it, under a grammar, reading each prefix only once."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
import transformers
from llguidance import LLMatcher
from torch import Tensor

from omni.chat_usd.llm.protocol import (
    Completion,
    ModelError,
    Prefix,
    Prompt,
    PromptTooLong,
    TextSink,
)
from omni.chat_usd.llm.worker import store
from omni.chat_usd.llm.worker.attention import GROUPED
from omni.chat_usd.llm.worker.context import Context
from omni.chat_usd.llm.worker.device import pick_device
from omni.chat_usd.llm.worker.quantize import quantize, wants_int8
from omni.chat_usd.llm.worker.template import Template
from omni.chat_usd.llm.worker.tokens import CHUNK
from omni.chat_usd.settings import Settings

_CONTEXTS_KEPT = 8
_TAIL = 16  # Tokens at a prompt's end that the next turn may write otherwise.


def _load(folder: Path, attention: str, on_cpu: bool) -> Any:
    config = transformers.AutoConfig.from_pretrained(folder)
    # sdpa cannot cap its scores. Where it has no sinks either, transformers chooses by itself.
    is_capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
    kernel = attention if attention != "sdpa" else "eager" if is_capped else None
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype="auto", attn_implementation=kernel, use_safetensors=True
    )
    if "cache" not in inspect.signature(model.forward).parameters:
        raise ModelError(f"A model of the type {config.model_type} runs only on a server.")
    if on_cpu and model.config._attn_implementation == "sdpa":
        model.set_attn_implementation(GROUPED)
    return model


def _widen(model: Any) -> None:
    """To fp32, but for the embeddings: they stay in their file, and only the used rows are read."""
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.register_forward_hook(lambda _module, _tokens, vectors: vectors.float())
        else:
            for weight in module.parameters(recurse=False):
                weight.data = weight.data.float()


def _grammar_of(prompt: Prompt) -> str | None:
    schema = prompt.schema
    if prompt.tools:
        schema = {"anyOf": [_call_schema(tool["function"]) for tool in prompt.tools]}
    if schema:
        compact: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        return LLMatcher.grammar_from_json_schema(schema, defaults=compact)
    return prompt.grammar


def _call_schema(function: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {"name": {"const": function["name"]}, "arguments": function["parameters"]},
        "required": ["name", "arguments"],
        "additionalProperties": False,
    }


class Generator:
    def __init__(self, folder: Path, settings: Settings, on_progress: TextSink) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._settings = settings
        self._device = pick_device(settings.device)
        on_cpu = self._device.type == "cpu"
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        self._tokenizer = tokenizer
        self._template = Template(self._tokenizer)
        self._model = _load(folder, settings.attention, on_cpu)
        self._config = self._model.config.get_text_config(decoder=True)
        if wants_int8(settings.quantization, self._device):
            quantize(self._model, self._device, on_progress)
        if on_cpu:
            _widen(self._model)
        self._model.to(self._device)
        # Gemma's turn ends with another token than its text does.
        ends = self._model.generation_config.eos_token_id
        ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self._ends = [*dict.fromkeys(end for end in ends if end is not None)]
        size = max(self._config.vocab_size, len(self._tokenizer))  # Either may have extra tokens.
        self._vocabulary = llguidance.hf.from_tokenizer(
            self._tokenizer, n_vocab=size, eos_token=self._ends
        )
        self._random = torch.Generator().manual_seed(settings.seed)
        self._contexts: dict[Path, Context] = {}
        self._identity = (
            store.fingerprint(folder),
            settings.quantization,
            self._device.type,
            transformers.__version__,
        )

    def _read(self, context: Context, tokens: list[int], on_progress: TextSink) -> Tensor:
        """Feed tokens to the model, and return its logits for the next one."""
        for start in range(0, len(tokens), CHUNK):
            on_progress(f"{start / len(tokens):.0%}")
            chunk = tokens[start : start + CHUNK]
            inputs = torch.tensor([chunk], device=self._device)
            output = self._model(inputs, cache=context.cache, logits_to_keep=1)
            context.tokens += chunk
        logits: Tensor = output.logits[0, -1].float().cpu()
        return logits

    def _context(self, prefix: Prefix, on_progress: TextSink, tools: object = None) -> Context:
        tokens = self._template.prefix(prefix, tools)
        place = store.place("prefixes", (self._identity, tokens))
        context = self._contexts.pop(place, None)
        if not context:
            context = Context(self._config)
            if len(tokens) > CHUNK and not context.load(place, tokens, self._device):
                self._read(context, tokens, on_progress)
                context.save(place)
            if context.tokens:
                context.checkpoint()
        self._contexts = dict([*self._contexts.items(), (place, context)][-_CONTEXTS_KEPT:])
        return context

    @torch.inference_mode()
    def prepare(self, prefixes: Sequence[Prefix], on_progress: TextSink) -> None:
        for number, prefix in enumerate(prefixes, 1):
            task = f"Teaching the model its instructions (once), part {number} of {len(prefixes)}"
            self._context(prefix, lambda share, task=task: on_progress(f"{task}: {share}"))  # type: ignore[misc]

    def _choose(self, logits: Tensor) -> int:
        if not self._settings.temperature:
            return int(logits.argmax())
        chances, tokens = (logits / self._settings.temperature).softmax(0).sort(descending=True)
        chances[chances.cumsum(0) - chances >= self._settings.top_p] = 0
        return int(tokens[torch.multinomial(chances, 1, generator=self._random)])

    @torch.inference_mode()
    def complete(self, prompt: Prompt, on_text: TextSink) -> Completion:
        def pause(_share: str) -> None:
            on_text("")

        tokens = self._template.prompt(prompt)
        limit = prompt.answer_limit(self._settings.max_new_tokens)
        if len(tokens) + limit > getattr(self._config, "max_position_embeddings", torch.inf):
            raise PromptTooLong(f"The prompt's {len(tokens)} tokens are too many for this model.")
        context = self._context(prompt.messages[: prompt.fixed], pause, prompt.tools)
        unread = context.rewind_for(tokens)
        uncached, confidence, text = len(unread), 1.0, ""
        if context.is_recurrent and len(unread) > _TAIL:
            self._read(context, unread[:-_TAIL], pause)
            context.checkpoint()
            unread = unread[-_TAIL:]
        grammar = _grammar_of(prompt)
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0) if grammar else None
        answer: list[int] = []
        while len(answer) < limit:
            if matcher and matcher.is_error():
                raise ModelError(f"The grammar failed: {matcher.get_error().splitlines()[0]}.")
            if matcher and matcher.is_stopped():
                return Completion(text, uncached, confidence)
            # What the grammar forces needs no choice, and is read later in one step.
            new = matcher.compute_ff_tokens() if matcher else []
            if not new:
                logits, unread = self._read(context, unread, pause), []
                if matcher:
                    bias = bytearray(matcher.compute_logit_bias())
                    allowed = torch.frombuffer(bias, dtype=torch.uint8)[: len(logits)] > 0
                    confidence = min(confidence, float(logits.softmax(0)[allowed].sum()))
                    logits = logits.masked_fill(~allowed, -torch.inf)
                new = [self._choose(logits)]
                if new[0] in self._ends:
                    return Completion(text, uncached, confidence)
            if matcher:
                matcher.consume_tokens(new)
            answer += new
            unread += new
            # A character can span two tokens.
            sent, text = len(text), self._vocabulary.decode_bytes(answer).decode(errors="ignore")
            on_text(text[sent:])
        return Completion(text, uncached, confidence, truncated=True)
