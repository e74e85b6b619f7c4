"""Sliding-window and hybrid models, with tiny random weights, against transformers' own output."""

from dataclasses import replace

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from omni.chat_usd import Message, Prompt, Settings
from omni.chat_usd.llm.worker import quantize
from omni.chat_usd.llm.worker.generator import Generator
from omni.chat_usd.llm.worker.template import Template

TURNS = (
    "{% for m in messages %}<start>{{ m.role }}\n{{ m.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<start>assistant\n{% endif %}"
)
TINY = {
    "vocab_size": 260,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    "pad_token_id": 256,
    "bos_token_id": 256,
    "eos_token_id": 257,
    "initializer_range": 0.2,
}
WINDOWED = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
SHARED = {
    "sliding_window": 8,
    "layer_types": WINDOWED["layer_types"] * 2,
    "num_hidden_layers": 4,
    "num_kv_shared_layers": 2,
    "head_dim": 8,
    "vocab_size_per_layer_input": 260,
    "hidden_size_per_layer_input": 8,
}
DELTA = {
    "layer_types": ["linear_attention", "full_attention"],
    "head_dim": 16,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
MAMBA = {"mamba_n_heads": 8, "mamba_d_state": 8, "mamba_chunk_size": 16}
FAMILIES = {
    "mistral": {"sliding_window": 8},
    "gemma2": WINDOWED | {"head_dim": 8, "attn_logit_softcapping": 0.5},
    "gemma3_text": WINDOWED | {"head_dim": 8},
    "gemma3n_text": SHARED | {"laurel_rank": 8, "activation_sparsity_pattern": [0.0] * 4},
    "gemma4_text": SHARED | {"global_head_dim": 16},
    "gpt_oss": WINDOWED | {"head_dim": 8, "num_local_experts": 4, "num_experts_per_tok": 2},
    "qwen3_5_text": DELTA,
    "qwen3_5_moe_text": DELTA | EXPERTS | {"shared_expert_intermediate_size": 16},
    "qwen3_next": DELTA | EXPERTS | {"shared_expert_intermediate_size": 16},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "granitemoehybrid": MAMBA | {"layer_types": ["mamba", "attention"]},
    "falcon_h1": MAMBA | {"mamba_d_ssm": 64, "head_dim": 8},
    "nemotron_h": {
        "layers_block_type": ["mamba", "moe", "attention"],
        "num_hidden_layers": 3,
        "mamba_num_heads": 8,
        "mamba_head_dim": 8,
        "ssm_state_size": 8,
        "n_groups": 2,
        "moe_intermediate_size": 16,
        "moe_shared_expert_intermediate_size": 16,
        "head_dim": 8,
    },
}
# Published checkpoints of these also hold a part that sees.
SEEING = {
    "gemma3": {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2},
    "gemma4": {"hidden_size": 16, "num_hidden_layers": 1, "intermediate_size": 16},
    "qwen3_5": {"hidden_size": 16, "depth": 1, "num_heads": 2, "out_hidden_size": 32},
}
SYSTEM = Message("system", "A prefix that is long enough to be kept on disk. " * 3)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def tokenizer_with(template):
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: at for at, letter in enumerate(letters)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<pad>", "<eos>", "<start>", "<end>"])
    return transformers.TokenizersBackend(
        tokenizer_object=core, eos_token="<eos>", chat_template=template
    )


def make(family, folder, dtype=torch.float32):
    torch.manual_seed(0)
    if family in SEEING:
        text = TINY | FAMILIES[f"{family}_text"]
        config = transformers.AutoConfig.for_model(
            family, text_config=text, vision_config=SEEING[family]
        )
        model = transformers.AutoModelForImageTextToText.from_config(config)
    else:
        config = transformers.AutoConfig.for_model(family, **TINY | FAMILIES[family])
        model = transformers.AutoModelForCausalLM.from_config(config)
    model.generation_config.eos_token_id = [257, 259]
    model.to(dtype).save_pretrained(folder)
    tokenizer_with(TURNS).save_pretrained(folder)
    model.set_attn_implementation("eager")
    return model.float().eval()


def start(folder, quantization="none"):
    return Generator(
        folder, Settings(quantization=quantization, max_new_tokens=4, device="cpu"), str
    )


def logits_of(generator, reference, prompt):
    """Ours and the reference's, for each token of the answer. It reads all at once, with no cache."""
    ours, chosen = [], []

    def choose(logits):
        ours.append(logits)
        chosen.append(int(logits[:256].argmax()))
        return chosen[-1]

    generator._choose = choose
    completion = generator.complete(prompt, str)
    chat = [{"role": m.role, "content": m.content} for m in prompt.messages]
    tokens = generator._tokenizer.apply_chat_template(chat, add_generation_prompt=True).input_ids
    with torch.inference_mode():
        theirs = reference(torch.tensor([tokens + chosen[:-1]]), use_cache=False).logits
    return torch.stack(ours), theirs[0, -4:], completion.uncached_tokens


@pytest.mark.parametrize("family", [*FAMILIES, *SEEING])
def test_a_family_answers_as_transformers_does(family, tmp_path):
    reference, first = make(family, tmp_path), start(tmp_path)
    asked = Prompt((SYSTEM, Message("user", "What is the first question, then?")))
    later = asked.corrected("An answer.", "And next?")
    other = replace(asked, messages=(SYSTEM, Message("user", "Another.")))
    restarted, counts = start(tmp_path), []
    for generator, prompt in [
        *((first, p) for p in (asked, later, other, asked)),
        (restarted, other),
    ]:
        ours, theirs, uncached = logits_of(generator, reference, prompt)
        assert (ours - theirs).abs().max() < 2e-3 * theirs.std()
        counts.append(uncached)
    assert max(counts) < 60  # The prefix has 160 tokens, and the second prompt 80 more.


@pytest.mark.parametrize("family", [*FAMILIES, *SEEING])
def test_a_family_stays_close_with_int8_from_bfloat16(family, tmp_path):
    reference = make(family, tmp_path, torch.bfloat16)
    ours, theirs, _ = logits_of(
        start(tmp_path, "int8"), reference, Prompt((Message("user", "Hi"),))
    )
    assert torch.cosine_similarity(ours, theirs).median() > 0.95


def test_a_torch_without_the_integer_kernel_still_runs_int8(tmp_path, monkeypatch):
    monkeypatch.delattr(torch, "_make_per_channel_quantized_tensor")
    monkeypatch.setattr(quantize, "has_integer_kernel", quantize.has_integer_kernel.__wrapped__)
    monkeypatch.setattr(quantize, "_PIECE", 32 * 7)
    reference, generator = make("mistral", tmp_path), start(tmp_path, "int8")
    ours, theirs, _ = logits_of(generator, reference, Prompt((Message("user", "Hi"),)))
    assert isinstance(generator._model.lm_head, quantize.WidenedLinear)
    assert torch.cosine_similarity(ours, theirs).min() > 0.99


@pytest.mark.parametrize("grammar", [None, "start: /[a-z]*/"])
def test_the_end_of_a_turn_ends_the_answer(tmp_path, grammar):
    make("gemma3_text", tmp_path)
    generator = start(tmp_path)
    generator._choose = lambda logits: 259 if logits[259] > -torch.inf else int(logits.argmax())
    answer = generator.complete(Prompt((Message("user", "Hi"),), grammar), str)
    assert (answer.text, answer.truncated) == ("", False)


NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}" + TURNS
NEEDS_A_USER = (
    "{% if messages[-1].role == 'system' %}{{ raise_exception('No') }}{% endif %}" + TURNS
)
CHANNELS = (
    "{% for m in messages %}<start>{{ m.role }}{{ '[final]' if m.role == 'assistant' }}:"
    "{{ m.content }}<end>{% endfor %}{% if add_generation_prompt %}<start>assistant{% endif %}"
)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (NO_SYSTEM, "<start>user\nBe.\n\nHi<end><start>assistant\n"),
        (NEEDS_A_USER, "<start>system\nBe.<end><start>user\nHi<end><start>assistant\n"),
        (CHANNELS, "<start>system:Be.<end><start>user:Hi<end><start>assistant[final]:"),
    ],
    ids=["no system role", "needs a user", "channels"],
)
def test_awkward_templates(source, text):
    template = Template(tokenizer := tokenizer_with(source))
    asked = Prompt((Message("system", "Be."), Message("user", "Hi")))
    assert tokenizer.decode(template.prompt(asked)) == text
    assert tokenizer.decode(template.prefix(asked.messages[:1], None)) == text.partition("Hi")[0]
