"""A model on this machine, run in a child process so that the host never stalls."""

import asyncio
import itertools
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from omni.chat_usd.llm.protocol import (
    Completion,
    ModelError,
    Prefix,
    Prompt,
    TextSink,
    ignore,
)
from omni.chat_usd.settings import Settings

Line = dict[str, Any]
_IMPORT_ROOT = Path(__file__).parents[3]
_ENDED: Line = {"error": "The model's process ended unexpectedly; the next message restarts it."}


class _Child:
    """One worker process and the JSON lines to and from it. It ends when its stdin closes."""

    def __init__(self, settings: Settings) -> None:
        search_path = filter(None, (str(_IMPORT_ROOT), os.environ.get("PYTHONPATH")))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "omni.chat_usd.llm.worker", settings.model_dump_json()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="ascii",
            env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
            start_new_session=True,  # Ctrl-C is for the host, which cancels the turn.
        )
        self.prepared: set[Prefix] = set()
        self._listeners: dict[int, Callable[[Line], object]] = {}
        self._ids = itertools.count()
        self._ended = False
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._ended and self.process.poll() is None

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines, suppress(ValueError):  # A kill can cut a line short.
            for line in map(json.loads, lines):
                self._tell(line["id"], line)
        self._ended = True
        for job in list(self._listeners):
            self._tell(job, _ENDED)

    def _tell(self, job: int, line: Line) -> None:
        if listener := self._listeners.get(job):
            with suppress(RuntimeError):  # The listener's event loop has closed.
                listener(line)

    def _send(self, line: Line) -> None:
        with suppress(OSError, ValueError):  # The reader reports a dead child.
            print(json.dumps(line), file=self.process.stdin, flush=True)

    async def call(self, order: Line, on_text: TextSink) -> Line:
        job, inbox = next(self._ids), asyncio.Queue[Line]()
        loop = asyncio.get_running_loop()
        self._listeners[job] = lambda line: loop.call_soon_threadsafe(inbox.put_nowait, line)
        try:
            if self._ended:
                inbox.put_nowait(_ENDED)
            self._send({"id": job, **order})
            while "text" in (line := await inbox.get()):
                on_text(line["text"])
        except BaseException:
            self._send({"cancel": job})
            raise
        finally:
            del self._listeners[job]
        if "error" in line:
            raise ModelError(line["error"])
        return line

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()


class LocalModel:
    """Starts its process on first need, and again after that process has died."""

    follows_grammars = True

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: _Child | None = None

    @property
    def pid(self) -> int | None:
        return self._child.process.pid if self._child else None

    def _running(self) -> _Child:
        if not self._child or not self._child.alive:
            self.close()
            self._child = _Child(self._settings)
        return self._child

    async def prepare(self, prefixes: Sequence[Prefix], on_progress: TextSink = ignore) -> None:
        child = self._running()
        if new := [prefix for prefix in prefixes if prefix not in child.prepared]:
            await child.call({"prepare": [[*map(asdict, prefix)] for prefix in new]}, on_progress)
            child.prepared.update(new)

    async def complete(self, prompt: Prompt, on_text: TextSink = ignore) -> Completion:
        line = await self._running().call({"complete": asdict(prompt)}, on_text)
        return Completion(**line["done"])

    def close(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None
