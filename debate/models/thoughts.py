"""Tell a model's answer from the thoughts that it wrote before it."""

import re

_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning)"
# What opens a thought, and what closes it.
_MARKERS = (
    (f"<{_TAG}>", f"</{_TAG}>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    (r"\u25c1think\u25b7", r"\u25c1/think\u25b7"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"(?:<\|start\|>assistant)?<\|channel\|>analysis", r"<\|channel\|>final.{0,40}?<\|message\|>"),
)
_THOUGHTS = re.compile(
    r"\A(?:\s*(?:" + "|".join(rf"{start}.*?(?:{end}|\Z)" for start, end in _MARKERS) + "))+",
    re.DOTALL | re.IGNORECASE,
)
# Some chat templates open the thought themselves, and some servers drop gpt-oss's markers.
_END_ALONE = re.compile(r'\A(?!\s*\{\s*").*?(?:</think>|\[/THINK\]|assistantfinal)', re.DOTALL)
_AROUND_ANSWER = re.compile(
    r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE|return)\|>", re.IGNORECASE
)


def visible(text: str) -> str:
    """The reply without the model's thinking, finished or not."""
    answer = without_marked_thoughts(text)
    return _END_ALONE.sub("", text).strip() if answer == text.strip() else answer


def without_marked_thoughts(text: str) -> str:
    """The reply without thoughts that a marker opens. An application shows all the rest."""
    answer, thoughts = _THOUGHTS.subn("", text)
    return (_AROUND_ANSWER.sub("", answer) if thoughts else answer).strip()


def has_thoughts(text: str) -> bool:
    return visible(text) != text.strip()
