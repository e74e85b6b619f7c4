"""An adapter's folder with no weights, for tests that only ask which model it is for."""

import json

from omni.chat_usd.ops import OPERATIONS


def empty_adapter(folder, base="HuggingFaceTB/SmolLM2-360M-Instruct", functions=OPERATIONS):
    folder.mkdir()
    config = {"base_model_name_or_path": base, "lora_alpha": 1, "r": 1}
    (folder / "adapter_config.json").write_text(json.dumps(config))
    card = {"version": 1, "functions": [*functions], "words": [], "phrases": []}
    (folder / "card.json").write_text(json.dumps(card))
    (folder / "adapter_model.safetensors").touch()
    return folder
