"""`chat-usd doctor` and `chat-usd fetch`. Each gives the exit status."""

import sys
from collections.abc import Callable
from contextlib import closing

from omni.chat_usd.hosts.doctor.checks import CHECKS, Level, in_child
from omni.chat_usd.llm.local import LocalModel
from omni.chat_usd.llm.needs import INSTALL_LOCAL, has_torch, needs
from omni.chat_usd.llm.protocol import ModelError, TextSink
from omni.chat_usd.network.records import Event
from omni.chat_usd.processes.child import ChildError
from omni.chat_usd.settings import Settings


async def examine(settings: Settings) -> int:
    levels = set()
    for topic, check in CHECKS.items():
        finding = await check(settings)
        levels.add(finding.level)
        print(f"{finding.level:<6}{topic:<15}{finding.text}", flush=True)
        if finding.cure:
            print(f"{'':<21}{finding.cure}")
    return int(Level.FAULT in levels)


async def _read_ahead(settings: Settings, tell: TextSink) -> None:
    """The minutes that this takes would otherwise fall on a message."""
    from omni.chat_usd.agents import prompts
    from omni.chat_usd.agents.chat_usd import ChatUSDNetworkNode

    with closing(LocalModel(settings)) as model:
        await model.prepare([prompts.act_prefix(), *ChatUSDNetworkNode().prefixes(model)], tell)


async def fetch(settings: Settings, on_event: Callable[[Event], None]) -> int:
    def tell(text: str) -> None:
        on_event(Event("progress", text))

    try:
        if not (wanted := needs(settings)):
            print("These settings use no model on this machine.")
        for need in wanted:
            if not (need.is_in_use or has_torch(settings)):
                print(f"{need.label} is left out, as it needs torch. {INSTALL_LOCAL}", flush=True)
                continue
            order = {"do": "fetch", "name": need.name, "revision": need.revision}
            folder = await in_child(order, settings, tell)
            print(f"The {need.role} model, {need.name}, is in {folder}.", flush=True)
            if need.role == "general" and not settings.uses_agent:
                await _read_ahead(settings, tell)
                print("It has read its instructions.", flush=True)
    except (ModelError, ChildError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
