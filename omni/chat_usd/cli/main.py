"""The `chat-usd` command."""

import argparse
import asyncio
import io
import json
import os
import sys
import time
import typing
from pathlib import Path

from pydantic import ValidationError

from omni.chat_usd.cli.session import Session
from omni.chat_usd.network.records import Event
from omni.chat_usd.settings import Settings
from omni.chat_usd.stage.errors import Refusal


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "chat-usd",
        description="Edit an OpenUSD stage by chatting with a local model.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "stage", nargs="?", type=Path, metavar="STAGE", help="Default: a copy of the sample stage"
    )
    parser.add_argument(
        "--json", action="store_true", help="Answer each line of stdin with one line of JSON"
    )
    for name, field in Settings.model_fields.items():
        options: dict[str, typing.Any] = {"default": argparse.SUPPRESS, "help": field.description}
        if field.annotation is bool:
            options["action"] = "store_true"
        elif typing.get_origin(field.annotation) is tuple:
            options |= {"action": "append", "metavar": "DIR"}
        elif typing.get_origin(field.annotation) is typing.Literal:
            options["choices"] = typing.get_args(field.annotation)
        parser.add_argument(flag(name), **options)
    return parser


def flag(setting: object) -> str:
    return f"--{str(setting).replace('_', '-')}"


class _ProgressLog:
    """Progress for a log: a line for each new task, and at most one every few seconds within it."""

    def __init__(self) -> None:
        self._task, self._next = "", 0.0

    def __call__(self, event: Event) -> None:
        task = event.text.partition(":")[0]
        if event.kind == "progress" and (task != self._task or time.monotonic() > self._next):
            print(event.text, file=sys.stderr, flush=True)
            self._task, self._next = task, time.monotonic() + 5


def _serve_lines(session: Session, as_json: bool) -> None:
    # Whatever else prints to stdout, USD included, goes to stderr.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", errors="replace") as output:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for line in io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace", newline="\n"):
            reply = asyncio.run(session.handle(line.rstrip("\r\n")))
            fields = {"status": reply.status, "reply": reply.text, "changed": reply.changed}
            answer = json.dumps(fields | {"seconds": round(reply.seconds, 3), "code": reply.code})
            print(answer if as_json else reply.text, file=output, flush=True)
    if session.document.has_unsaved_edits:
        print("The input ended, and the unsaved edits were dropped.", file=sys.stderr)


def main() -> int:
    parser = build_parser()
    options = vars(parser.parse_args())
    stage, as_json = options.pop("stage"), options.pop("json")
    try:
        settings = Settings(**options)
    except ValidationError as error:
        parser.error(
            "; ".join(f"{flag(fault['loc'][0])}: {fault['msg']}" for fault in error.errors())
        )
    for_a_person = sys.stdin.isatty() and not as_json
    if for_a_person:
        from omni.chat_usd.cli import interactive  # prompt_toolkit is slow to import.

        status = interactive.StatusLine()
    session = Session(settings, status if for_a_person else _ProgressLog())
    try:
        news = session.open(stage) if stage else "Opened a copy of the sample stage."
    except Refusal as refusal:
        news = session.without_stage = str(refusal)
    print(news, file=sys.stderr)
    for folder in settings.assets:
        if not folder.is_dir():
            print(f"There is no folder {folder} to look for assets in.", file=sys.stderr)
    with session.chat:
        try:
            if for_a_person:
                interactive.converse(session, status)
            else:
                _serve_lines(session, as_json)
        except (KeyboardInterrupt, BrokenPipeError):
            return 1
    return 0
