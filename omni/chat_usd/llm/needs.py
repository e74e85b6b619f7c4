"""Which language models some settings would download, and when. It runs inside Kit too."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from omni.chat_usd.llm.disk import is_on_disk
from omni.chat_usd.llm.protocol import ModelError
from omni.chat_usd.settings import Settings

ADAPTER = Path(__file__).parents[1] / "data" / "adapter"
_GIGABYTES = {"HuggingFaceTB/SmolLM2-360M-Instruct": 0.72, "HuggingFaceTB/SmolLM3-3B": 6.2}
INSTALL_LOCAL = 'In a clone, run: uv tool install ".[local]" --reinstall --torch-backend auto'
_AT_ONCE = "at the first message"
_ON_NEED = "only for a request that the quick model hands over"
_ON_REQUEST = "only if you fetch it, or for an agent or a metafunction that you add"


@dataclass(frozen=True)
class Need:
    """`occasion` says when it is downloaded."""

    role: Literal["quick", "general"]
    name: str
    revision: str | None = None
    occasion: str = _AT_ONCE

    @property
    def is_met(self) -> bool:
        return is_on_disk(self.name, self.revision)

    @property
    def gigabytes(self) -> float | None:
        return _GIGABYTES.get(self.name)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.gigabytes} GB)" if self.gigabytes else self.name

    @property
    def at_once(self) -> bool:
        return self.occasion == _AT_ONCE

    @property
    def is_in_use(self) -> bool:
        return self.occasion != _ON_REQUEST or self.is_met


def quick_need(settings: Settings) -> Need | None:
    """Raises `ModelError` where the adapter, which names the model, cannot be read."""
    if not settings.uses_quick_model:
        return None
    file = (settings.adapter or ADAPTER) / "adapter_config.json"
    try:
        config = json.loads(file.read_bytes())
        return Need("quick", config["base_model_name_or_path"], config.get("revision"))
    except (OSError, ValueError, LookupError):
        raise ModelError(f"{file} is missing, or does not name the adapter's model.") from None


def has_torch(settings: Settings) -> bool:
    """An interpreter that the settings name is taken to have it."""
    return bool(settings.python or find_spec("torch"))


def general_need(settings: Settings) -> Need | None:
    if settings.quick == "only" or settings.base_url:
        return None
    later = _ON_NEED if settings.names_a_model else _ON_REQUEST
    return Need("general", settings.model, None, later if settings.uses_quick_model else _AT_ONCE)


def needs(settings: Settings) -> list[Need]:
    return [need for need in (quick_need(settings), general_need(settings)) if need]
