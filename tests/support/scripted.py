"""A model that plays back a list of answers, for tests of control flow."""

import asyncio

from omni.chat_usd.llm.protocol import Completion, ignore

CODE, INFO = "ChatUSD_USDCodeInteractive", "ChatUSD_SceneInfo"


class ScriptedModel:
    """An answer may be a text, a `Completion`, an exception, or a function to await."""

    def __init__(self, *answers, follows_grammars=True):
        self.answers = list(answers)
        self.follows_grammars = follows_grammars
        self.prompts = []

    async def prepare(self, prefixes, on_progress=ignore):
        self.prefixes = prefixes

    async def complete(self, prompt, on_text=ignore):
        self.prompts.append(prompt)
        await asyncio.sleep(0)
        answer = self.answers.pop(0)
        if isinstance(answer, Exception):
            raise answer
        answer = await answer() if callable(answer) else answer
        return answer if isinstance(answer, Completion) else Completion(answer)

    def close(self):
        pass

    def shown(self, index=-1):
        return "\n".join(message.content for message in self.prompts[index].messages)
