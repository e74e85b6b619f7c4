import re
import runpy
from pathlib import Path

import omni.chat_usd
from tests.support.scripted import ScriptedModel

DOCS = Path(__file__).parents[1] / "docs"


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(DOCS / "generate.py")["pages"]().items():
        assert (DOCS / name).read_text("utf-8") == text, "run docs/generate.py"


def test_every_public_name_loads_and_is_in_the_manual():
    page = (DOCS / "api.md").read_text("utf-8")
    for name in omni.chat_usd.__all__:
        assert getattr(omni.chat_usd, name).__name__ == name
        assert re.search(rf"`{name}\b", page), name


def test_the_examples_in_the_api_page_run(stage, tmp_path, monkeypatch, capsys):
    model = ScriptedModel("ChatUSD_USDCodeInteractive", 'add("sphere", color="red")', "Tidy")
    monkeypatch.setattr("omni.chat_usd.llm.pool._connect", lambda _: model)
    monkeypatch.chdir(tmp_path)
    scope = {}
    for example in re.findall(
        r"```python\n(.*?)```", (DOCS / "api.md").read_text("utf-8"), re.DOTALL
    ):
        exec(example, scope)
    omni.chat_usd.get_node_factory().unregister("Tidy")
    assert re.match(r"done Added /World/Sphere.*\nMoved /World/Keg_2", capsys.readouterr().out)
