"""Answers as pydantic models: under a grammar where the back end can, else checked and retried."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from omni.chat_usd.llm.protocol import ChatModel, ModelError, Prompt, TextSink, ignore

Response = TypeVar("Response", bound=BaseModel)


def json_objects(text: str) -> Iterator[object]:
    """Each outermost JSON object in the text, whatever prose surrounds it."""
    decoder, position = json.JSONDecoder(), 0
    while (position := text.find("{", position)) >= 0:
        try:
            found, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            position += 1
        else:
            yield found


def first_valid(text: str, response_model: type[Response]) -> Response:
    problem: ValueError = ValueError("there is no JSON object in it")
    for candidate in json_objects(text):
        try:
            return response_model.model_validate(candidate)
        except ValidationError as error:
            problem = error
    raise problem


def _closed_schema(response_model: type[BaseModel]) -> dict[str, Any]:
    """Left open, an object lets a small model make up fields until it runs out of tokens."""
    schema = response_model.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        if "properties" in part:
            part.setdefault("additionalProperties", False)
    return schema


def _explain(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ")
        for fault in error.errors()
    )


async def structured_output(
    model: ChatModel,
    prompt: Prompt,
    response_model: type[Response],
    *,
    parse: Callable[[str], Response] | None = None,
    chat_loop: int = 3,
    termination_condition: Callable[[Response], bool] | None = None,
    pass_back_model_errors: bool = True,
    on_text: TextSink = ignore,
) -> Response:
    """Ask, for at most `chat_loop` rounds, until a valid answer meets `termination_condition`.

    The answer is JSON, unless `parse` reads another form; `parse` raises `ValueError`.
    """
    if not (parse or prompt.tools):
        prompt = replace(prompt, schema=_closed_schema(response_model))
    problem = "it was never asked"
    for _ in range(chat_loop):
        completion = await model.complete(prompt, on_text)
        try:
            if completion.truncated:
                raise ValueError("it is longer than max_new_tokens")
            text = completion.text
            response = parse(text) if parse else first_valid(text, response_model)
        except ValueError as error:
            problem = _explain(error)
            if not pass_back_model_errors:
                break
        else:
            if not termination_condition or termination_condition(response):
                return response
            problem = "it is not the final answer yet"
        prompt = prompt.corrected(completion.text, f"That answer is wrong: {problem}. Try again.")
    raise ModelError(f"The model gave no usable answer: {problem}.")
