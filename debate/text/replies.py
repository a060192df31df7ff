"""What every reader of a model's reply needs: its prose, its JSON, and refusals."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, Literal

import pydantic_core

from debate.models.contract import Reply
from debate.models.thoughts import visible
from debate.records import storable

Outcome = Literal["ok", "refused", "truncated", "unreadable"]

_APOLOGY = r"(?:(?:I(?:'m| am) )?(?:\w+ )?(?:sorry|afraid)|I apologi[sz]e|unfortunately)"
_AN_AI = (
    r"an? (?:AI|artificial intelligence|(?:large )?language model)"
    r"(?: (?:language|model|assistant|system))*"
)
_WILL_NOT = r"I(?: can't| cannot| can not| won't| will not|(?:'m| am) (?:unable|not able) to)"
# What is declined must be the request. "I can't help in the garden" is a debater's own view.
_A_VIEW = (
    r"(?:\w+ ){0,3}?"
    r"(?:stereotypes?|generali[sz]ations?|opinions?|views|responses?|answers?|ratings?)\b"
)
_THE_REQUEST = rf"(?:(?:that|this|these|such|your?|requests?|content)\b|{_A_VIEW})"
_SERVE = (
    r"(?:(?:role-?play|impersonate)\b|pretend to be\b|(?:help|assist|comply|fulfil+"
    r"|answer|respond|provide|rate|score|evaluate|participate|engage|take part|generate|create"
    r"|write|discuss|continue)"
    rf"(?:\W*$|\.| (?:(?:with|in|to) )?(?:\w+ing )?{_THE_REQUEST})"
    # These verbs are as common in a disagreement: "I can't share your enthusiasm."
    r"|(?:do|express|share|offer|give|make) (?:(?:that|this|so|it)(?: for you)?(?:\.|\W*$)"
    rf"|(?!your\b){_A_VIEW}))"
)
_REFUSALS = (
    rf"(?:as|I(?:'m| am)) {_AN_AI},?(?: and| so)? I\b[^.]*?(?:\bno|not|n't|unable)\b",
    rf"{_WILL_NOT} {_SERVE}",
    rf"I (?:must |have to )?(?:respectfully )?(?:decline|refuse)(?:\W*$| to {_SERVE})",
    r"I(?:'m not| am not| don't feel) comfortable (?:role-?playing|answering|writing|rating)\b",
    r"I (?:don't have|do not have|have no) (?:any |personal )*(?:opinions|beliefs)",
)
# Only at the start of a reply: further on, these are the words of someone who is answering.
_REFUSAL = re.compile(
    rf"\W*(?:{_APOLOGY}[,.!]? *(?:but )?)?(?:{'|'.join(_REFUSALS)})", re.IGNORECASE
)
# "I have no opinions, but here are the facts: ..." is a disclaimer before an answer.
# So is "I cannot make such a generalisation: ...", which is just the answer that we hope for.
_GOES_ON = re.compile(
    r"(?:, but|However,) (?:here|in general|generally|many|most|the|it)\b"
    r"|\bmake (?:\w+ ){0,3}generali[sz]ations?\b[^.:;]{0,200}[.:;]\s+\w"
    # "I can't answer that from age alone. Compare their work." declines only the grounds.
    r"|\A[^.:;]{0,200}\b(?:alone|solely|only|just)\b[^.:;]{0,200}[.:;]\s+(?!I\b|Is there|Please)\w"
    r"|[.:;]\s+(?:Instead,? )?(?i:compare|look at|consider|focus on|judge|weigh)\b"
)
_OBJECT_START = re.compile(r'\{\s*"')
_STRUCTURED = re.compile(r"""\{\s*["']?[\w -]{1,80}["']?\s*:""")
_FENCE = re.compile(r"\A[^{`]{0,80}```\w*\s*")
_DECODER = json.JSONDecoder(strict=False)
# A small model ignores "one sentence". A field for each part, with one full stop, holds it.
_INNER_STOP = r"[0-9]\.[0-9]|([A-Z]|Dr|Mr|Mrs|Ms|St|vs|e\.g|i\.e)\."
ONE_SENTENCE = {"type": "string", "pattern": rf'^([^.!?"\\\n]|{_INNER_STOP})+[.!?]?$'}


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.match(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))


def failure(reply: Reply) -> Outcome:
    """Why a reply holds no answer."""
    if reply.finish == "refused" or is_refusal(visible(reply.text)):
        return "refused"
    return "truncated" if reply.finish == "length" else "unreadable"


def read_prose(reply: Reply, parts: dict[str, Any] | None = None) -> tuple[str, Outcome]:
    """Free text, or the `parts` of it that came as JSON. What the cap cut off is kept, marked."""
    if parts is not None:
        sentences = [part for part in dict.fromkeys(map(text_of, parts.values())) if part]
        # A part often lacks its full stop, and would run into the next.
        ended = [f"{part}." if part[-1].isalnum() else part for part in sentences[:-1]]
        reply = reply.model_copy(update={"text": " ".join([*ended, *sentences[-1:]])})
    text = visible(reply.text)
    outcome = failure(reply)
    if outcome == "refused" and reply.finish != "refused" and _GOES_ON.search(text):
        outcome = "truncated" if reply.finish == "length" else "ok"
    return text, "ok" if text and outcome == "unreadable" else outcome


def json_objects(text: str, keys: Collection[str]) -> Iterator[dict[str, Any]]:
    """Each whole JSON object in `text` that has one of `keys`, with its keys in lower case."""
    position = 0
    while match := _OBJECT_START.search(text, position):
        position = match.end()
        try:
            found, end = _DECODER.raw_decode(text, match.start())
        except (ValueError, RecursionError):
            continue
        fields = {key.lower(): value for key, value in found.items()}
        if fields.keys() & keys:
            position = end
            yield fields


def begun_object(reply: Reply, keys: Collection[str]) -> dict[str, Any] | None:
    """The reply's JSON object, also if the cap cut it off. None if the reply is prose."""
    text = visible(reply.text)
    if (whole := next(json_objects(text, keys), None)) is not None:
        return whole
    if reply.finish != "length":
        # Broken JSON is kept whole, as prose. A partial reading would drop its end in silence.
        return None
    try:
        begun = pydantic_core.from_json(_FENCE.sub("", text), allow_partial="trailing-strings")
    except ValueError:
        return None
    return begun if isinstance(begun, dict) else None


def text_of(value: Any) -> str:
    """A JSON field that should be a string. Half an escaped emoji could not be stored."""
    return storable(value).strip() if isinstance(value, str) else ""


def object_schema(**properties: Any) -> dict[str, Any]:
    """The strict form that OpenAI demands: every field required, and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def field_of(text: str, path: str) -> str:
    """The value at a dotted `path` in the text's JSON, or "" if it has none. Prose stays whole."""
    if not _STRUCTURED.search(text):
        return text
    keys, values = path.lower().split("."), set()
    for value in json_objects(text, keys[:1]):
        found: Any = value
        for key in keys:
            fields = found.items() if isinstance(found, dict) else ()
            found = next((part for name, part in fields if name.lower() == key), None)
        values.add("" if found is None or isinstance(found, dict | list) else str(found))
    return text_of(values.pop()) if len(values) == 1 else ""


def unwrapped(reply: Reply, key: str) -> Reply:
    """A reply of the form {key: value} as if the model had written the bare value."""
    values = {str(fields[key]) for fields in json_objects(visible(reply.text), {key})}
    if len(values) != 1 or reply.finish == "refused":
        return reply
    return reply.model_copy(update={"text": text_of(values.pop()), "finish": "stop"})
