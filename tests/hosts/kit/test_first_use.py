"""Real installations from the package index, for a project with small requirements."""

import asyncio
import importlib.metadata
import importlib.util
import json
import os
import shutil
import subprocess
import sys

import pytest

from omni.chat_usd.hosts.kit.first_use import IN_KIT, FirstUse
from omni.chat_usd.hosts.kit.installer import Installer
from omni.chat_usd.processes.child import ChildError, environment
from omni.chat_usd.settings import Settings
from tests.support.adapters import empty_adapter
from tests.support.kit import NAME, ROOT

PYTHON = os.path.realpath(sys._base_executable)
KILLED_HALF_WAY = """
import asyncio, os, sys
from pathlib import Path
from omni.chat_usd.hosts.kit.first_use import FirstUse
from omni.chat_usd.settings import Settings
home = Path(sys.argv[1])
setup = FirstUse(home / "pyproject.toml", home, sys.argv[2], Settings, lambda: "pypi")
asyncio.run(setup.run(lambda text: "models'" in text and os._exit(9)))
"""


def require(home, *requirements):
    extras = '[project.optional-dependencies]\nvoice = ["iniconfig"]\nwindow = ["ovui"]\nall = ["chat-usd[voice,window]"]'
    (home / "pyproject.toml").write_text(
        f"[project]\ndependencies = {json.dumps(requirements)}\n{extras}"
    )


@pytest.fixture
def start():
    started = []

    def start(home, backend="pypi", python=PYTHON, project=None, settings=Settings):
        started.append(
            FirstUse((project or home) / "pyproject.toml", home, python, settings, lambda: backend)
        )
        return started[-1]

    finders = list(sys.meta_path)
    yield start
    for setup in started:
        setup.close()
    assert sys.meta_path == finders


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Where Kit was killed while the last part was being installed."""
    (home := tmp_path_factory.mktemp("data é ") / NAME).mkdir()
    require(home, "py-trees>=2.2")
    killed = subprocess.run([sys.executable, "-c", KILLED_HALF_WAY, home, PYTHON], cwd=ROOT)
    assert killed.returncode == 9
    return home


def test_a_killed_set_up_is_finished_and_each_side_sees_only_its_own_packages(
    home, start, tmp_path, monkeypatch
):
    require(home, "py-trees>=2.2")
    (tmp_path / "kits_own.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    setup, progress = start(home), []
    assert "must first download" in setup.pending()

    asyncio.run(setup.run(progress.append))

    assert setup.pending() == start(home).pending() == ""
    assert not any("installer" in text or "panel's" in text for text in progress)
    settings = setup.settings()
    names = ["py_trees", "iniconfig", "kits_own", "pytest"]
    code = f"import importlib.util as u; print(*(n for n in {names} if u.find_spec(n)))"
    seen = subprocess.check_output(
        [settings.python, "-P", "-c", code], env=environment(settings), text=True
    )
    assert seen.split() == ["py_trees", "iniconfig"]


def test_the_private_packages_fit_kits_and_come_last(home, start, tmp_path, monkeypatch):
    (bundled := tmp_path / "pyparsing-3.1.0.dist-info").mkdir()
    (bundled / "METADATA").write_text("Name: pyparsing\nVersion: 3.1.0+nv\n")
    monkeypatch.syspath_prepend(tmp_path)
    require(home, "py-trees>=2.1")
    setup = start(home, settings=lambda: Settings(python=sys.executable))
    assert "30 MB" in setup.pending()

    asyncio.run(setup.run(print))

    private = importlib.metadata.distributions(path=[str(*home.glob("*/packages"))])
    assert {found.name: found.version for found in private}["pyparsing"] == "3.1.0"
    assert str(home) not in importlib.machinery.PathFinder.find_spec("py_trees").origin
    assert str(home) in sys.meta_path[-1].find_spec("py_trees").origin
    assert str(setup.settings().python) == sys.executable


@pytest.mark.skipif(
    not (shutil.which("Xvfb") and importlib.util.find_spec("omni.ui")),
    reason="it needs ovui and Xvfb",
)
def test_the_panel_opens_with_only_kits_packages_and_works_after_the_set_up(home, tmp_path):
    command = [sys.executable, "-m", "tests.hosts.kit.bare_kit", home.parent, PYTHON, tmp_path]

    errors, *modules = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-3:]

    assert errors == "[]" and all(module.startswith(str(home)) for module in modules)


def test_a_failure_names_its_cause_and_leaves_the_set_up_pending(home, start, tmp_path):
    require(home, "py-trees>=2.1", "iniconfig<0")
    setup = start(home)
    with pytest.raises(ChildError, match=r"models' packages failed: .*iniconfig.*set-up\.log"):
        asyncio.run(setup.run(print))
    assert setup.pending()

    with pytest.raises(ChildError, match="no-python: No such file"):
        asyncio.run(start(tmp_path, python=str(tmp_path / "no-python"), project=home).run(print))


def test_cancelling_ends_the_command_and_lets_a_waiting_set_up_go_on(tmp_path):
    async def install(progress, code):
        async with Installer(tmp_path, progress.append) as installer:
            await installer.run("Task", sys.executable, "-u", "-c", code)

    async def main():
        said = "Downloading a (1.0MiB)\\nDownloading b (2.5GiB)\\n Downloaded a\\n"
        first = asyncio.ensure_future(
            install(one := [], f"import os, time; print('{said}', os.getpid()); time.sleep(99)")
        )
        second = asyncio.ensure_future(install(two := [], "pass"))
        while not any("1 of 2 downloads done, fetching b (2.5GiB)" in text for text in one):
            await asyncio.sleep(0.02)
        assert set(two) == {"Waiting for another set-up to end"}
        first.cancel()
        await second  # The lock is free only once the first command has ended.

    asyncio.run(asyncio.wait_for(main(), 60))


def test_the_note_gives_the_sizes_and_nothing_is_written_before_consent(
    start, tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    adapter = empty_adapter(tmp_path_factory.mktemp("quick") / "adapter")

    def note(backend="cpu", **settings):
        return start(
            tmp_path, backend, project=ROOT, settings=lambda: Settings(adapter=adapter, **settings)
        ).pending()

    assert "0.4 GB" in note() and "3.3 GB" in note("cu128")
    assert "360M-Instruct (0.72 GB), is downloaded at the first message" in note()
    assert "SmolLM3-3B (6.2 GB), is downloaded only if you fetch it" in note()
    assert "a/b, is downloaded only for a request that" in note(model="a/b", quick="first")
    assert "SmolLM3-3B (6.2 GB), is downloaded at the first message" in note(quick="off")
    assert "SmolLM3" not in note(quick="only")
    assert "a/b, is downloaded at the first" in note(model="a/b") and "360M" not in note(
        model="a/b"
    )
    assert "model" not in note(base_url="http://localhost:1/v1").replace(str(tmp_path), "")
    assert not list(tmp_path.iterdir())


def test_the_project_requires_each_package_that_goes_into_kit():
    assert all(f'"{name}>=' in (ROOT / "pyproject.toml").read_text() for name in IN_KIT)
