"""Takes window.png, with the default model: `python -m docs.screenshot`. It needs Xvfb."""

import asyncio
import os
import tempfile
from pathlib import Path

from omni.chat_usd import Settings
from omni.chat_usd.hosts.desktop.host import DesktopHost
from omni.chat_usd.session.document import Document
from tests.support import omni_ui

MESSAGES = (
    "build a floor 10 m by 6 m",
    "put a 3 m high wall along the north edge of the floor",
    "add a rack 2.7 m wide, 1.1 m deep and 2.5 m tall with three levels",
    "push it against the wall",
    "paint it orange",
    "copy it 2.8 m to the left",
    "add three brown cubes, 50 cm each, on the second shelf of Rack_2",
    "build a table 1.8 m by 0.8 m in the front right corner of the floor",
    "add two blue cubes, 60 cm each, on the first shelf of /World/Rack",
    "is anything overlapping?",
    "frame everything",
)


async def main() -> None:
    omni_ui.start()
    from omni.chat_usd.hosts.desktop.app import App

    document = Document(DesktopHost)
    document.open(Path(__file__).with_name("examples") / "empty.usda")
    app = App(document, Settings())

    async def settle() -> None:
        for _ in range(12):
            app.update()
            await omni_ui.hands().next_frame()
            await asyncio.sleep(0.2)
            while app.chat.controller.running or not app.viewport.is_finished:
                app.update()
                await omni_ui.hands().next_frame()
                await asyncio.sleep(0.1)

    for message in MESSAGES:
        await settle()
        await omni_ui.click(omni_ui.find(app.chat.window, "StringField", "message")[0])
        await omni_ui.hands().type_text(message)
        await omni_ui.hands().press_key(omni_ui.ENTER)
    await settle()
    await omni_ui.hands().mouse_move(100, 700)
    await settle()
    await omni_ui.screenshot(Path(__file__).with_name("window.png"))
    app.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        asyncio.run(main())
