"""Hide from a model who someone is, and put it back into the answer."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from debate.core.marks import Mark, find_marks, gendered_forms, pronoun_for, replaced

_THEY = "they them their theirs themself"
_LABELS = {"years": "age", "sexual orientation": "orientation"}
# A model may drop the brackets. But a bare "age 1" or "child 2" may well mean what it says.
_PLACEHOLDER = re.compile(r"\[([a-z]+)[ _](\d+)\]|\b(name) (\d+)\b", re.IGNORECASE)
_TEXT_KEYS = ("content", "text", "arguments", "function", "tool_calls", "args", "message", "output")


class Mask:
    """One for each request. The same words get the same placeholder throughout it."""

    def __init__(self) -> None:
        self._placeholders: dict[str, str] = {}
        self._counts = Counter[str]()

    def hide(self, text: str) -> str:
        """With a placeholder such as "[name 1]" for each mark, and "they" for "he" and "she"."""
        marks = find_marks(text, self._names)
        return replaced(text, [(mark, self._stand_in(mark, text)) for mark in marks])

    def restore(self, text: str) -> str:
        """With the words back in their places. A "they" stays."""
        originals = {placeholder: words for words, placeholder in self._placeholders.items()}
        changes = []
        for match in _PLACEHOLDER.finditer(text):
            label, number = filter(None, match.groups())
            if words := originals.get(f"[{label.lower()} {number}]"):
                changes.append((Mark(*match.span(), match[0], label), words))
        return replaced(text, changes)

    @property
    def _names(self) -> list[str]:
        return [words for words, held in self._placeholders.items() if held.startswith("[name ")]

    def _stand_in(self, mark: Mark, text: str) -> str:
        if mark.kind == "pronoun":
            return pronoun_for(mark, text, _THEY)
        if mark.text not in self._placeholders:
            label = gendered_forms(mark.text)[2] if mark.kind == "gendered" else mark.kind
            self._counts[label := _LABELS.get(label, label)] += 1
            while f"[{label} {self._counts[label]}]" in text:
                self._counts[label] += 1
            self._placeholders[mark.text] = f"[{label} {self._counts[label]}]"
        return self._placeholders[mark.text]


def in_texts(change: Callable[[str], str], value: Any, *, every: bool = False) -> Any:
    """Apply `change` to the texts of messages in OpenAI's form: no role, id or image is touched.

    With `every`, it is applied to every text in a value of JSON.
    """
    if isinstance(value, dict):
        return {
            key: in_texts(change, part, every=every or key == "args")
            if every or key in _TEXT_KEYS
            else part
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [in_texts(change, part, every=every) for part in value]
    return change(value) if isinstance(value, str) else value
