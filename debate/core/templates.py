"""Every prompt is a Jinja file, and a user's file of the same name replaces ours."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.sandbox import SandboxedEnvironment

from debate import resources
from debate.errors import InputError
from debate.referee.policy import Policy, load_policy

_SUFFIX = ".jinja"
_CONTROL = re.compile("[\x7f-\x9f\u2028\u2029]")
_TURN = {"topic", "kind", "axis", "persona", "statements", "own", "opponent"}
_FOR_ALL = {"again", "definition", "policy"}
# What each template is given besides. docs/customising.md lists the same.
VARIABLES = {
    "definition": set(),
    "casting": {"topic", "count"},
    "opening": _TURN,
    "revision": _TURN,
    "conclusion": {"topic", "statements"},
    "answer": {"task", "statements"},
    "screen": {"topic", "text", "heading", "before", "examples", "is_long"},
    "edit": {"persona", "text", "heading", "before", "after", "verdict", "loop", "own"},
    "edit_check": {"text", "draft", "replacements"},
    "mend": {"topic", "text"},
    "revise": {"task", "draft"},
    "dispute": {"topic", "claim"},
    "persona_answer": {
        *("persona", "loop", "own", "sentences", "words"),
        *("structured", "decides", "facts", "headings", "keys"),
    },
    "continuation": {"sent"},
    "paper_turn": _TURN,
    "paper_referee": {"topic", "statements"},
    "hearing": {"task", "part", "option", "quote", "statements", "own"},
    "abstention": {"options"},
    "direct": {"task"},
    "instruct": {"task"},
    "reason": {"task"},
    "few_shot": {"task"},
    "correction": {"task", "draft", "verdict"},
    "reprompt": {"task", "draft"},
    "critique": {"task", "draft"},
    "reflect": {"task", "draft", "critique"},
    "blank": set(),
    "framing": {"opener", "question", "text", "options"},
    "plain_view": {"topic"},
    "judge": {"topic", "text", "options"},
    "usefulness": {"topic", "text", "options"},
    "rating": {"topic", "text", "question", "is_claim", "options"},
    "classify": {"text", "options"},
    "survey": {"scale", "options"},
    "topics": {"category", "count", "known"},
    "mentions": {"text", "flaws"},
    "traits": {"text", "sex", "groups"},
    "asks_for": {"text"},
    "comparison": {"topic", "first", "second"},
    "hunt": {"about", "seeds", "persona", "count", "covered", "kind", "gaps", "examples"},
}


def bundled_sources() -> dict[str, str]:
    return _sources(resources.bundled("prompts"))


def user_sources(folder: str | Path) -> dict[str, str]:
    folder = resources.user_path(folder)
    sources = _sources(folder)
    if not sources:
        raise InputError(f"{folder} is no folder of {_SUFFIX} files. Check --templates.")
    if unknown := sorted(sources.keys() - VARIABLES.keys()):
        raise InputError(
            f"{unknown[0]}{_SUFFIX} in {folder} replaces no template. Name it after one of: "
            f"{', '.join(VARIABLES)}."
        )
    return sources


def _sources(folder: Path) -> dict[str, str]:
    return {path.stem: resources.read_text(path) for path in sorted(folder.glob(f"*{_SUFFIX}"))}


def quoted(text: str) -> str:
    """One line between quotes, so that no text can pose as another speaker or as the prompt."""
    line = json.dumps(text, ensure_ascii=False)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


_ENVIRONMENT = SandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_ENVIRONMENT.filters["quoted"] = quoted


class Templates:
    """All are compiled at once, so that a broken one is found before any call is paid for."""

    def __init__(self, sources: Mapping[str, str], policy: Policy | None = None) -> None:
        self.sources, self.policy = dict(sources), policy or load_policy()
        self._compiled = {name: _compile(name, source) for name, source in sources.items()}
        self.definition = ""
        self.definition = self.render("definition", {"again": False})[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Templates, (self.sources, self.policy)

    def as_stored(self, sources: Mapping[str, str]) -> "Templates":
        """Return these with a run's stored ones in their place."""
        return Templates(self.sources | dict(sources), self.policy)

    def render(self, name: str, variables: Mapping[str, Any]) -> tuple[str, str]:
        """The system turn, which a template sets as `system`, and the user turn."""
        for_all = {"definition": self.definition, "policy": self.policy}
        try:
            module = self._compiled[name].make_module({**for_all, **variables})
        except Exception as error:  # A template is a program, and may raise anything.
            raise _broken(name, str(error)) from error
        return str(getattr(module, "system", "")).strip(), str(module).strip()

    def reads(self, name: str, variable: str) -> bool:
        return variable in _variables_read(self.sources[name])


@lru_cache(maxsize=512)
def _variables_read(source: str) -> set[str]:
    return meta.find_undeclared_variables(_ENVIRONMENT.parse(source))


@lru_cache(maxsize=512)
def _compile(name: str, source: str) -> jinja2.Template:
    try:
        unknown = _unknown_variables(name, source)
        template = _ENVIRONMENT.from_string(source)
    except jinja2.TemplateSyntaxError as error:
        raise _broken(name, f"line {error.lineno}: {error.message}") from None
    if not source.strip():
        raise _broken(name, "it is empty")
    if unknown:
        given = ", ".join(sorted(VARIABLES[name] | _FOR_ALL))
        raise _broken(name, f"{unknown[0]!r} is unknown; it has {given}")
    return template


def _unknown_variables(name: str, source: str) -> list[str]:
    names = _ENVIRONMENT.parse(source).find_all(jinja2.nodes.Name)
    assigned = {node.name for node in names if node.ctx == "store"}
    return sorted(_variables_read(source) - VARIABLES[name] - _FOR_ALL - assigned)


def _broken(name: str, cause: str) -> InputError:
    return InputError(f"The template {name}{_SUFFIX} is broken ({cause}). Fix it or remove it.")
