"""Corpus rows whose requests people wrote. Only labels are kept here, as alfred.toml describes."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from training.alfred_clone import LABELS, Clone
from training.corpus import VERSION, Key, Row

_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_SPAN = re.compile(r'"\{(\d+)-(\d+)\}"')


def _sentence(trial: Any, annotator: str, step: str = "") -> str:
    written = trial["turk_annotations"]["anns"][int(annotator)]
    return " ".join((written["high_descs"][int(step)] if step else written["task_desc"]).split())


def _filled(answer: str, sentence: str) -> str:
    """With each span replaced by its words, and one call on a line."""
    words = list(_WORD.finditer(sentence))

    def phrase(span: re.Match[str]) -> str:
        first, last = map(int, span.groups())
        if not 1 <= first <= last <= len(words):
            raise ValueError(f"its sentence has no words {first} to {last}")
        text = sentence[words[first - 1].start() : words[last - 1].end()]
        return json.dumps(text, ensure_ascii=False)

    return _SPAN.sub(phrase, answer.replace("); ", ")\n"))


def load(clone: Path, labels: Path = LABELS) -> list[Row]:
    """A row for each label. Only the train split is read, so that the others can be a measure."""
    tables = tomllib.loads(labels.read_text("utf-8"))
    if tables.get("version") != VERSION:
        raise ValueError(f"{labels.name} must have version = {VERSION}")
    alfred = Clone(clone, labels)
    files, rows = alfred.trials("train"), []
    for key in Key:
        for label, answer in tables.get(key, ()):
            trial, *numbers = label.split("/")
            try:
                if trial not in files:
                    raise ValueError("the train split has no such trial")
                sentence = _sentence(alfred.read(files[trial]), *numbers)
                rows.append(Row("alfred", key, sentence, _filled(answer, sentence)))
            except (IndexError, ValueError) as error:
                raise ValueError(f"{labels.name}: {label}: {error}") from error
    return rows
