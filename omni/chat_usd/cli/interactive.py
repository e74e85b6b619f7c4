"""The terminal for people: line editing, history, progress, and care for unsaved edits."""

import asyncio
import shutil
import signal
import sys
from contextlib import suppress

import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from omni.chat_usd.cli.session import COMMANDS, Session, split_command
from omni.chat_usd.network.records import Event


class StatusLine:
    """Progress and the model's output, on one line that the reply replaces."""

    def __init__(self) -> None:
        self._text = ""

    def __call__(self, event: Event) -> None:
        self._text = self._text + event.text if event.kind == "text" else ""
        shown = event.text if event.kind == "progress" else self._text or "…"
        width = shutil.get_terminal_size().columns - 1
        print(
            f"\r\x1b[2K\x1b[2m{' '.join(shown.split())[-width:]}\x1b[0m",
            end="",
            file=sys.stderr,
            flush=True,
        )

    def clear(self) -> None:
        print("\r\x1b[2K", end="", file=sys.stderr, flush=True)


def _history() -> History:
    with suppress(OSError):
        return FileHistory(platformdirs.user_state_path("chat-usd", ensure_exists=True) / "history")
    return InMemoryHistory()


def _may_drop_edits(session: Session) -> bool:
    if not session.document.has_unsaved_edits:
        return True
    try:
        answer: str = PromptSession().prompt("There are unsaved edits. Drop them? (y/N) ")
    except (KeyboardInterrupt, EOFError):
        answer = ""
    if not (agreed := answer.strip().lower() in ("y", "yes")):
        print("Kept. /save writes them.")
    return agreed


def converse(session: Session, status: StatusLine) -> None:
    names = [*(usage.split()[0] for usage in COMMANDS), "/quit"]
    prompt = PromptSession[str](
        "> ",
        history=_history(),
        completer=WordCompleter(names, sentence=True),
        complete_while_typing=False,
    )
    print("Say what to do, or /help. Ctrl-C stops a turn; /quit or Ctrl-D leaves.")
    while True:
        try:
            line = prompt.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            if sys.stdin.closed or not sys.stdin.isatty():  # The terminal is gone.
                return
            line = "/quit"
        command = split_command(line)[0]
        if not line.strip() or (
            command in ("/open", "/quit", "/exit") and not _may_drop_edits(session)
        ):
            continue
        if command in ("/quit", "/exit"):
            return
        previous = signal.signal(signal.SIGINT, lambda *_: session.chat.cancel())
        try:
            reply = asyncio.run(session.handle(line))
        finally:
            signal.signal(signal.SIGINT, previous)
            status.clear()
        # Names in a stage are not trusted to hold no terminal codes.
        print("".join(c if c.isprintable() or c in "\n\t" else "?" for c in reply.text))
