"""Serves JSON lines on stdin and stdout, one job at a time, and ends when stdin closes.

In: `{id, prepare: [[message]]}`, `{id, complete: prompt}`, `{cancel: id}`.
Out: any number of `{id, text}`, then `{id, done}` or `{id, error}`.
"""

import json
import os
import queue
import signal
import sys
import threading
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, TextIO

from omni.chat_usd.llm.protocol import Message, ModelError, Prompt
from omni.chat_usd.llm.worker.download import fetch
from omni.chat_usd.settings import Settings

if TYPE_CHECKING:
    from omni.chat_usd.llm.worker.generator import Generator


def _messages(items: list[dict[str, Any]]) -> tuple[Message, ...]:
    return tuple(Message(**item) for item in items)


class _Cancelled(Exception):
    pass


@dataclass
class _Worker:
    settings: Settings
    output: TextIO
    jobs: queue.Queue[dict[str, Any]] = field(default_factory=queue.Queue)
    cancelled: set[int] = field(default_factory=set)
    generator: "Generator | None" = None

    def listen(self) -> None:
        try:
            for order in map(json.loads, sys.stdin):
                if "cancel" in order:
                    self.cancelled.add(order["cancel"])
                else:
                    self.jobs.put(order)
        finally:
            os._exit(0)  # The parent is gone, and the main thread may be deep in a kernel.

    def send(self, job: int, **fields: object) -> None:
        self.output.write(json.dumps({"id": job, **fields}) + "\n")
        self.output.flush()

    def work(self, order: dict[str, Any]) -> dict[str, Any]:
        job = order["id"]

        def tell(text: str) -> None:
            if text:
                self.send(job, text=text)

        def tell_unless_cancelled(text: str) -> None:
            if job in self.cancelled:
                raise _Cancelled
            tell(text)

        if not self.generator:
            # Loading goes on after a cancel, as the next message needs it too.
            progress = tell if "prepare" in order else lambda _: None
            folder = fetch(self.settings.model, progress)
            progress(f"Loading {self.settings.model}")
            from omni.chat_usd.llm.worker.generator import Generator  # torch is slow to import.

            self.generator = Generator(folder, self.settings, progress)
        if "prepare" in order:
            prefixes = [*map(_messages, order["prepare"])]
            self.generator.prepare(prefixes, tell_unless_cancelled)
            return {}
        messages = _messages(order["complete"].pop("messages"))
        prompt = Prompt(messages, **order["complete"])
        return asdict(self.generator.complete(prompt, tell_unless_cancelled))

    def serve(self) -> None:
        threading.Thread(target=self.listen, daemon=True).start()
        while order := self.jobs.get():
            try:
                self.send(order["id"], done=self.work(order))
            except _Cancelled:
                self.cancelled.discard(order["id"])
            except ModelError as error:
                self.send(order["id"], error=str(error))
            except Exception as error:
                cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
                self.send(order["id"], error=f"The model {self.settings.model} failed: {cause}.")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What libraries print must not mix with the protocol.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    _Worker(Settings.model_validate_json(sys.argv[1]), output).serve()


if __name__ == "__main__":
    main()
