import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from omni.chat_usd import Chat, Settings
from omni.chat_usd.hosts.doctor import checks, report
from omni.chat_usd.llm import needs, pool
from tests.support.adapters import empty_adapter
from tests.support.models import SMALL
from tests.support.scripted import CODE, ScriptedModel

COMMAND = str(Path(sys.executable).with_name("chat-usd"))


@pytest.fixture
def adapter(tmp_path):
    return empty_adapter(tmp_path / "adapter")


def check(function, **settings):
    finding = asyncio.run(function(Settings(**settings)))
    return f"{finding.level} {finding.text} {finding.cure}"


@pytest.fixture
def empty_hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status = 200 if self.headers["Authorization"] == "Bearer right" else 401
            self.send_response(status if self.path == "/v1/models" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"data": [{"id": "studio"}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        yield listener
        listener.shutdown()


def test_on_a_new_machine_it_reports_each_part_and_downloads_nothing(empty_hub, adapter, tmp_path):
    (file := tmp_path / "mine.toml").write_text("devise = 'cpu'")
    environment = os.environ | {"CHAT_USD_SETTINGS": str(file)}
    command = [COMMAND, "doctor", "--adapter", adapter]

    done = subprocess.run(command, capture_output=True, text=True, env=environment)

    rows = {line[6:21].strip(): line for line in done.stdout.splitlines()}
    assert rows.keys() - {""} == checks.CHECKS.keys() and not empty_hub.exists()
    assert done.returncode == 1 and done.stdout.count("FAULT") == 1
    assert "Did you mean device?" in rows["Settings"] and "runs on" in rows["Device"]
    assert "(0.72 GB) is not downloaded" in rows["Quick model"] and "chat-usd fetch" in done.stdout
    assert "None is set up" in rows["General model"] and "--base-url" in done.stdout


def test_fetch_gets_the_model_that_the_doctor_then_finds():
    def fetch(model):
        return subprocess.run([COMMAND, "fetch", "--model", model], capture_output=True, text=True)

    assert f"{SMALL}, is in" in fetch(SMALL).stdout
    assert check(checks.check_general_model, model=SMALL).startswith("ok")
    assert (failed := fetch("no model")).returncode == 1 and "not be fetched" in failed.stderr
    assert check(checks.check_general_model, model="no model").startswith("FAULT")


def test_a_missing_adapter_or_interpreter_is_a_fault(tmp_path):
    assert "adapter, or leave it out" in check(checks.check_quick_model, adapter=tmp_path)
    assert check(checks.check_device, python=tmp_path / "python").startswith("FAULT")


@pytest.mark.parametrize(
    ("has_gpu", "built_for_cuda", "device", "level", "cure"),
    [
        (False, True, "auto", "ok", ""),
        (True, False, "auto", "note", "--torch-backend auto"),
        (True, True, "cuda", "FAULT", "driver"),
        (False, False, "cuda", "FAULT", "Set device to auto"),
    ],
)
def test_a_gpu_that_torch_cannot_use(monkeypatch, has_gpu, built_for_cuda, device, level, cure):
    async def probe(*_):
        return {"version": "2", "is_built_for_cuda": built_for_cuda, "cuda": "", "mps": ""}

    monkeypatch.setattr(checks, "_probe", probe)
    monkeypatch.setattr(shutil, "which", lambda _: has_gpu)
    said = check(checks.check_device, device=device, quick="off")
    assert said.startswith(level) and cure in said


@pytest.mark.parametrize(("free", "level"), [(9, "FAULT"), (10, "ok")])
def test_the_disk_must_hold_what_is_still_to_come(empty_hub, adapter, monkeypatch, free, level):
    monkeypatch.setenv("XDG_CACHE_HOME", str(adapter.parent))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free * 1e9))
    said = check(checks.check_disk, adapter=adapter, model="HuggingFaceTB/SmolLM3-3B", quick="off")
    assert said.startswith(level) and (level == "ok" or "9.6 GB is needed" in said)


@pytest.mark.parametrize(
    ("listing", "advice"),
    [
        ("RTX A, 8192\nRTX B, 24564", "RTX B has room for qwen3.5:27b"),
        ("RTX A, 12288", "ollama pull qwen3.5:9b"),
        ("RTX A, 8192", "--model qwen3.5:4b"),
        ("GTX, 4096", "too little memory"),
        ("GB10, [N/A]", "no NVIDIA GPU"),
    ],
)
def test_the_advised_model_fits_the_gpu(tmp_path, monkeypatch, listing, advice):
    (program := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert advice in check(checks.check_agent)
    assert check(checks.check_agent, base_url="http://127.0.0.1:1/v1").startswith("ok")


def test_only_a_local_general_model_needs_torch(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None"
    )
    (python := tmp_path / "python").write_text(
        f'#!/bin/sh\nPYTHONPATH={tmp_path}:$PYTHONPATH exec {sys.executable} "$@"'
    )
    python.chmod(0o755)

    def say(*flags):
        command = [COMMAND, "--python", python, "--json", *flags, "-m", "hide the mug"]
        return json.loads(subprocess.run(command, capture_output=True, text=True).stdout)

    assert say("--quick", "only")["status"] == "done"
    assert ".[local]" in say("--model", SMALL)["reply"]
    assert check(checks.check_device, python=python, quick="only").startswith("ok")
    assert ".[local]" in check(checks.check_device, python=python, model=SMALL)


def test_a_server_is_asked_for_its_models(server, monkeypatch):
    def ask(path="/v1", model="studio"):
        url = f"http://127.0.0.1:{server.server_port}{path}"
        return check(checks.check_general_model, base_url=url, model=model)

    monkeypatch.setenv("CHAT_USD_API_KEY", "wrong")
    assert "Set CHAT_USD_API_KEY" in ask()
    monkeypatch.setenv("CHAT_USD_API_KEY", "right")
    assert ask().startswith("ok") and "Set model to studio" in ask(model="other")
    assert "most end in /v1" in ask("")
    server.shutdown()
    server.server_close()
    assert "cannot be reached" in ask()


def test_fetch_has_the_model_read_what_a_first_message_needs(monkeypatch, stage):
    def recording(model, prefixes):
        async def prepare(wanted, _progress):
            prefixes.update(wanted)

        model.prepare = prepare
        return model

    ahead, needed = set(), set()
    monkeypatch.setattr(report, "LocalModel", lambda _: recording(ScriptedModel(), ahead))
    settings = Settings(model=SMALL, agent="off")
    assert asyncio.run(report.fetch(settings, lambda _: None)) == 0
    model = recording(ScriptedModel(CODE, 'hide("the gate")'), needed)
    assert Chat(stage, model=model).send("hide the gate").changed
    assert len(needed) == 3 and needed < ahead


def test_without_torch_the_default_general_model_is_neither_fetched_nor_used(monkeypatch, capsys):
    monkeypatch.setattr(pool, "is_on_disk", lambda _: True)
    assert pool.ModelPool(Settings()).has_general
    monkeypatch.setattr(needs, "find_spec", lambda _: None)
    assert not pool.ModelPool(Settings()).has_general

    monkeypatch.setattr(needs, "is_on_disk", lambda *_: False)
    assert asyncio.run(report.fetch(Settings(), lambda _: None)) == 0
    told = capsys.readouterr().out
    assert "The quick model" in told and "is left out, as it needs torch" in told
