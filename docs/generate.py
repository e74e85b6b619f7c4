"""Writes the reference pages from the code: `python docs/generate.py`."""

from pathlib import Path

from omni.chat_usd.agents.prompts import functions
from omni.chat_usd.cli.main import flag
from omni.chat_usd.cli.session import COMMANDS
from omni.chat_usd.settings import Settings
from omni.chat_usd.stage.metafunctions.placing import Where

_NOTICE = "<!-- Written by generate.py. -->"


def _table(*rows: tuple[str, ...]) -> str:
    return "\n".join(
        f"| {' | '.join(row)} |" for row in (rows[0], ("---",) * len(rows[0]), *rows[1:])
    )


def _metafunctions(queries: bool) -> str:
    rows = (
        (f"`{f.signature}`", " ".join(str(f.function.__doc__).split())) for f in functions(queries)
    )
    return _table(("Call", "Effect"), *rows)


def pages() -> dict[str, str]:
    settings = (
        (
            f"`{flag(name)}`",
            f"`{field.default}`" if field.default not in (None, ()) else "",
            str(field.description),
        )
        for name, field in Settings.model_fields.items()
    )
    commands = ((f"`{usage}`", effect) for usage, effect in COMMANDS.items())
    return {
        "settings.md": f"""{_NOTICE}
# Settings and commands

Each flag is a field of `Settings`: `--max-new-tokens` is `Settings(max_new_tokens=...)`.
`--assets` can be given more than once.

{_table(("Flag", "Default", "Meaning"), *settings)}

## Commands

{_table(("Command", "Effect"), *commands)}
""",
        "metafunctions.md": f"""{_NOTICE}
# Metafunctions

The model writes these calls, and scripts can use them too. They are **provisional**: names and
arguments may change with the model. [What you can ask](asking.md) explains things and amounts.

An argument that ends in `=` is optional. `**where` is one of
{", ".join(f"`{key}`" for key in Where.__annotations__ if key != "gap")},
with an optional `gap`.

## Edits

Each returns the prims that "it" means afterwards.

{_metafunctions(queries=False)}

## Look-ups

In a script these return a list of prims, a number (metres or kilograms), a value or a text.

{_metafunctions(queries=True)}
""",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
