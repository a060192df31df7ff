"""A request's purpose, for fakes that get only its text: functions, chat models and servers.

A purpose is the name of the template that wrote the request. The template itself says how its
output can be known, so no test holds a prompt's words and any prompt can be reworded.
"""

import json
import re
from functools import cache

from jinja2 import Environment, nodes

from support import ROOT

_QUOTED = re.compile(r'^[^"\n]*("(?:[^"\\\n]|\\.)*")$', re.MULTILINE)


def is_for(purpose, request):
    """Whether the template `purpose` wrote part of `request`: messages, or any provider's body."""
    return any(_fixed_text(purpose) in text for text in _texts(request))


def quoted_in(prompt):
    """The values that a prompt quotes, one to a line. The text under review is the last."""
    return [json.loads(value) for value in _QUOTED.findall(prompt)]


@cache
def _fixed_text(purpose):
    """The longest line that the template writes whatever its variables are."""
    source = (ROOT / "prompts" / f"{purpose}.jinja").read_text(encoding="utf-8")
    return max((line.strip() for line in _fixed_lines(Environment().parse(source))), key=len)


def _fixed_lines(node):
    if isinstance(node, nodes.TemplateData):
        yield from node.data.splitlines()
    elif not isinstance(node, nodes.If | nodes.For):
        for child in node.iter_child_nodes():
            yield from _fixed_lines(child)


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
