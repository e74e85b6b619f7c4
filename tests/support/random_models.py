"""Small models with random weights, built like each base that the quick model may have."""

import json
import shutil

import peft
import torch
import transformers

from omni.chat_usd.llm.worker.download import fetch
from tests.support.models import SMALL
from training.train import BASE

BASES = {"llama": SMALL, "granite": BASE}


def random_model(kind, base, adapter, rank=4, alpha=8):
    """Saves a base and an adapter in those folders, and returns peft's model of the two."""
    real = fetch(BASES[kind], print)
    config = json.loads((real / "config.json").read_bytes())
    config |= {"hidden_size": 192, "num_attention_heads": 6, "num_key_value_heads": 2}
    config |= {"intermediate_size": 128, "num_hidden_layers": 2, "initializer_range": 0.07}
    if kind == "granite":
        config |= {"shared_intermediate_size": 128, "layer_types": ["attention"] * 2}
        config |= {"attention_multiplier": 0.3, "embedding_multiplier": 2, "mamba_n_heads": 24}
    (base / "config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.from_pretrained(base), dtype=torch.float32
    )
    for name, gain in model.named_parameters():
        if "norm" in name:
            gain.data.uniform_(0.5, 1.5)
    model.save_pretrained(base)
    (base / "config.json").write_text(json.dumps(config))
    shutil.copy(real / "tokenizer.json", base)
    model.name_or_path = str(base)
    lora = peft.LoraConfig(
        r=rank, lora_alpha=alpha, target_modules="all-linear", init_lora_weights=False
    )
    model = peft.get_peft_model(model, lora)
    model.save_pretrained(adapter, save_embedding_layers=False)
    return model
