"""Times the general model's everyday turns on a GPU, on random weights of its own shapes.

python -m benchmarks.gpu [FOLDER] [--quantization int8|none]

FOLDER has a model's configuration and tokenizer; by default, those of the default model. Random
weights write nonsense, so each token is replaced by that of the right answer. The model does the
same work either way. A turn goes through `Chat`, and includes its edit.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import torch
import transformers
from huggingface_hub import snapshot_download
from pxr import Usd
from torch import Tensor

from omni.chat_usd import Chat, Settings
from omni.chat_usd.agents import acts
from omni.chat_usd.agents.chat_usd import CODE_AGENT
from omni.chat_usd.language.act import Act
from omni.chat_usd.llm.needs import ADAPTER
from omni.chat_usd.llm.protocol import Completion, Prefix, Prompt, TextSink, ignore
from omni.chat_usd.llm.worker.generator import Generator
from omni.chat_usd.runtime.host import LocalHost

TURNS = {
    "add a blue cone": 'add("cone", color="blue")',
    "put a red sphere on the table": 'add("sphere", color="red", on="the table")',
    "move the box 40 cm to the left": 'move("the box", "left", by="40 cm")',
    "make the mug green": 'paint("the mug", color="green")',
    "rotate Bench_1 by 30 degrees": 'rotate("Bench_1", by="30 degrees")',
    "could you make the box twice as big": 'scale("the box", by="twice")',
    "hide the benches": 'hide("the benches")',
    "put the mug on the box": 'place("the mug", on="the box")',
    "duplicate the box three times": 'duplicate("the box", count=3)',
    "rename the table to Workbench": 'rename("the table", "Workbench")',
}


class Prompted(Generator):
    """Writes `rest`, whatever its logits say."""

    rest = ""

    def _choose(self, logits: Tensor) -> int:
        super()._choose(logits)
        tokens = self._tokenizer.encode(self.rest, add_special_tokens=False)
        return int(tokens[0]) if tokens else int(self._ends[0])


class PromptedModel:
    follows_grammars, program = True, ""

    def __init__(self, generator: Prompted) -> None:
        self._generator = generator

    async def prepare(self, prefixes: Sequence[Prefix], on_progress: TextSink = ignore) -> None:
        self._generator.prepare(prefixes, on_progress)

    async def complete(self, prompt: Prompt, on_text: TextSink = ignore) -> Completion:
        generator = self._generator
        generator.rest = CODE_AGENT if CODE_AGENT in str(prompt.grammar) else self.program
        if prompt.grammar == acts.GRAMMAR:
            generator.rest = Act.ORDER

        def follow(text: str) -> None:
            generator.rest = generator.rest.removeprefix(text)

        return Completion(generator.complete(prompt, follow).text)

    def close(self) -> None: ...


def write_random_model(like: Path, folder: Path) -> None:
    shutil.copytree(like, folder, ignore=shutil.ignore_patterns("*.safetensors*"))
    torch.manual_seed(0)
    with torch.device("cuda"):
        config = transformers.AutoConfig.from_pretrained(like)
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)  # type: ignore[no-untyped-call]
    model.save_pretrained(folder)


def measure(folder: Path, settings: Settings) -> None:
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    started, times = time.perf_counter(), []
    model = PromptedModel(Prompted(folder, settings, ignore))
    stage = Usd.Stage.Open(str(ADAPTER.parent / "sample.usda")).Flatten()
    with Chat(LocalHost(Usd.Stage.Open(stage)), settings, model=model) as chat:
        for request, model.program in TURNS.items():
            if (reply := chat.send(request)).status != "done":
                raise SystemExit(f"{request}: {reply.text}")
            times.append(time.perf_counter() - started)
            started = time.perf_counter()
    print(f"Start to first answer: {times[0]:.1f} s")
    print(f"A warm turn: median {median(times[1:]):.3f} s, longest {max(times[1:]):.3f} s")
    print(f"Peak memory of torch on the GPU: {torch.cuda.max_memory_reserved() / 1e9:.1f} GB")


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("folder", type=Path, nargs="?")
    flags.add_argument("--quantization", choices=["int8", "none"], default="int8")
    options = flags.parse_args()
    settings = Settings(device="cuda", quantization=options.quantization)
    like = options.folder or snapshot_download(settings.model, allow_patterns=["*.json", "*.jinja"])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        write_random_model(Path(like), folder := Path(scratch, "model"))
        for start in ("The first start ever", "A later start"):
            print(f"{start}, on {torch.cuda.get_device_name()}")
            measure(folder, settings)


if __name__ == "__main__":
    main()
