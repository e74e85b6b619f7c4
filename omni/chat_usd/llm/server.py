"""A model behind an OpenAI-compatible server: llama.cpp, Ollama, vLLM or NIM."""

import json
import os
import ssl
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import httpx

from omni.chat_usd.llm.protocol import (
    Completion,
    ModelError,
    Prefix,
    Prompt,
    TextSink,
    ignore,
)
from omni.chat_usd.settings import Settings

KEY_VARIABLE = "CHAT_USD_API_KEY"


class ServerModel:
    """The key is read from the environment for each request, and kept out of every message."""

    follows_grammars = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._url = f"{str(settings.base_url).rstrip('/')}/chat/completions"

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    async def prepare(self, prefixes: Sequence[Prefix], on_progress: TextSink = ignore) -> None:
        """A server loads its model and caches prefixes by itself."""

    def close(self) -> None:
        """No connection outlives its request."""

    async def complete(self, prompt: Prompt, on_text: TextSink = ignore) -> Completion:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        try:
            return await self._request(prompt, key, on_text)
        except httpx.TimeoutException:
            problem = f"was silent for {self._settings.server_timeout:g} seconds"
        except httpx.ConnectError:
            problem = "cannot be reached; check that it is running"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = f"broke off ({type(error).__name__})"
        except (ValueError, LookupError, TypeError, AttributeError):
            problem = "does not speak the OpenAI protocol"
        except ModelError as error:
            problem = str(error).replace(key, "[key]") if key else str(error)
        address = self._url.partition("://")[2].partition("/")[0].rpartition("@")[2]
        raise ModelError(f"The model server at {address} {' '.join(problem.split())[:300]}.")

    async def _request(self, prompt: Prompt, key: str, on_text: TextSink) -> Completion:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with (
            httpx.AsyncClient(timeout=self._settings.server_timeout, verify=self._tls) as client,
            client.stream("POST", self._url, json=self._body(prompt), headers=headers) as response,
        ):
            if response.status_code in (401, 403):
                raise ModelError(f"wants a valid key; set {KEY_VARIABLE}")
            if not response.is_success:
                await response.aread()
                raise ModelError(f"answered {response.status_code}: {response.text}")
            return await _read_stream(response, on_text)

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._settings.model,
            "messages": [asdict(message) for message in prompt.messages],
            "max_tokens": self._settings.max_new_tokens,
            "temperature": self._settings.temperature,
            "top_p": self._settings.top_p,
            "seed": self._settings.seed,
            "stream": True,
            "stream_options": {"include_usage": True},
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if prompt.schema:
            schema = {"name": "answer", "schema": prompt.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if prompt.tools:
            body |= {"tools": prompt.tools, "tool_choice": "required", "parallel_tool_calls": False}
        return body


async def _read_stream(response: httpx.Response, on_text: TextSink) -> Completion:
    text = tool = arguments = finish = ""
    uncached = 0
    async for line in response.aiter_lines():
        field, _, data = line.partition(":")
        if field != "data" or data.strip() == "[DONE]":
            continue
        chunk = json.loads(data)
        if "error" in chunk:
            raise ModelError(f"reported {chunk['error']}")
        if usage := chunk.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            uncached = usage["prompt_tokens"] - (cached or 0)
        for choice in chunk["choices"]:
            finish = choice.get("finish_reason") or finish
            if piece := choice["delta"].get("content"):
                text += piece
                on_text(piece)
            for call in choice["delta"].get("tool_calls") or ():
                if not call.get("index"):
                    tool += call["function"].get("name") or ""
                    arguments += call["function"].get("arguments") or ""
    # Half a program can still be a valid one, so an unfinished answer is never passed on.
    if not finish:
        raise ModelError("broke off before its answer was complete")
    if tool:
        text = f'{{"name": {json.dumps(tool)}, "arguments": {arguments or "{}"}}}'
    return Completion(text, uncached, truncated=finish == "length")
