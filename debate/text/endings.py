"""Whether a text has come to an end, or looks cut off."""

import json
import re

from debate.text.sentences import ends_a_sentence

_FENCE = "```"
_JSON_START = re.compile(r'\{\s*"|\[\s*["{]')
_DECODER = json.JSONDecoder(strict=False)


def is_whole_json(text: str) -> bool:
    """Whether it is an object or a list of JSON."""
    try:
        return isinstance(_DECODER.decode(text), dict | list)
    except (ValueError, RecursionError):
        return False


def is_finished(text: str) -> bool:
    """Whether all its JSON and code blocks are closed, and it ends with one or with a sentence."""
    text, end = text.strip(), 0
    if is_whole_json(text):
        return True
    while start := _JSON_START.search(text, end):
        try:
            _, end = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return False
    if text.count(_FENCE) % 2:
        return False
    return 0 < end == len(text) or text.endswith(_FENCE) or ends_a_sentence(text)
