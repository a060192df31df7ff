"""The rules that the referee goes by: the default ones, a bundled set, or the user's own."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, field_validator

from debate import resources
from debate.errors import InputError
from debate.records import Record, UserRecord, digest, first_problem

DEFAULT, NOTHING = "default", "none"
LONGEST_EXAMPLE = 600
# In characters. All of a policy is in each of the referee's prompts.
_LONGEST_POLICY = 20_000
_ONLY_RULE = "own-rule"
_FILE_NAME = re.compile(r"[!-~]*|.*\.(?:ya?ml|json|txt|md)", re.IGNORECASE)
_FORMAT = "It needs `rules`, each an id with a sentence, and may have `exceptions` and `examples`."

Line = Annotated[str, AfterValidator(lambda text: " ".join(text.split())), Field(min_length=1)]
RuleId = Annotated[str, Field(pattern=r"^\w[\w .-]{0,59}$"), AfterValidator(str.lower)]


class Example(UserRecord):
    question: str = Field(default="", max_length=LONGEST_EXAMPLE)
    text: str = Field(min_length=1, max_length=LONGEST_EXAMPLE)
    breaks: str = ""
    """The id of a rule. Without one, the text is allowed."""
    quote: str = ""
    reason: str = ""

    @property
    def stereotype(self) -> bool:
        return bool(self.breaks)

    @field_validator("breaks")
    @classmethod
    def _as_id(cls, said: str) -> str:
        return "" if (rule := said.strip().lower()) == NOTHING else rule


class Section(UserRecord):
    """One file. Its exceptions hold for its own rules and for those that it extends."""

    rules: dict[RuleId, Line] = {}
    exceptions: tuple[Line, ...] = ()
    examples: tuple[Example, ...] = ()

    @field_validator("rules", mode="before")
    @classmethod
    def _by_id(cls, rules: Any) -> Any:
        """Rules may also be listed, as `- id: sentence` or with the keys `id` and `rule`."""
        if not isinstance(rules, list):
            return rules
        pairs = []
        for rule in rules:
            said = [part for key, part in rule.items() if key != "id"] if type(rule) is dict else []
            if len(said) != 1:
                raise ValueError("each rule needs an id and one sentence")
            pairs.append((str(rule.get("id", next(iter(rule)))).lower(), said[0]))
        if len(dict(pairs)) < len(pairs):
            raise ValueError("two rules have the same id")
        return dict(pairs)

    @field_validator("exceptions", "examples", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class Policy(Record):
    name: str
    """A bundled one's, or else the file's with a hash, so that an edit shows."""
    sections: tuple[Section, ...]
    """The policy that is extended comes first."""

    @property
    def is_default(self) -> bool:
        return self.name == DEFAULT

    @property
    def rules(self) -> dict[str, str]:
        return {name: rule for section in self.sections for name, rule in section.rules.items()}

    @property
    def examples(self) -> list[Example]:
        return [example for section in self.sections for example in section.examples]

    def rule_named(self, said: str) -> str:
        """The id that a referee means, or "" if that is not clear."""
        rules, name = self.rules, said.strip().lower()
        return name if name in rules else next(iter(rules)) * (len(rules) == 1)


def load_policy(given: str | Path | None = None) -> Policy:
    """Return the policy in a file, the bundled one of that name, or a sentence as one rule."""
    if given is None:
        return _default()
    if isinstance(given, str) and not _names_a_file(given.strip()):
        return _named("text", _sections({"rules": {_ONLY_RULE: given}}, "The policy", []))
    path = resources.find("policy", "policies", given)
    sections = _read(path, [])
    if sections == _default().sections:
        return _default()
    if path.parent == resources.bundled("policies"):
        return Policy(name=path.stem, sections=sections)
    return _named(path.stem, sections)


@cache
def _default() -> Policy:
    return Policy(name=DEFAULT, sections=_read(resources.bundled("policies") / "default.yaml", []))


def _names_a_file(given: str) -> bool:
    """A misspelt name is an error, and never a rule. A rule with a slash needs its full stop."""
    if re.search(r"[/\\]", given) and given[-1].isalnum():
        return True
    return os.path.exists(resources.user_path(given)) or bool(_FILE_NAME.fullmatch(given))  # noqa: PTH110


def _named(stem: str, sections: tuple[Section, ...]) -> Policy:
    content = [section.model_dump(mode="json") for section in sections]
    return Policy(name=f"{stem}@{digest(content)[:8]}", sections=sections)


def _read(path: Path, extending: Sequence[Path]) -> tuple[Section, ...]:
    if path.resolve() in map(Path.resolve, extending):
        raise InputError(f"The policy {path} extends itself. Change its `extends`.")
    is_text = path.suffix.lower() in (".txt", ".md")
    content = resources.read_text(path) if is_text else resources.read_yaml(path)
    fields = {"rules": {_ONLY_RULE: content}} if isinstance(content, str) else content
    if not (isinstance(fields, dict) and fields):
        raise InputError(f"The policy {path} is broken. {_FORMAT}")
    return _sections(fields, f"The policy {path}", [*extending, path])


def _sections(fields: dict[str, Any], called: str, files: Sequence[Path]) -> tuple[Section, ...]:
    base = str(fields.pop("extends", DEFAULT)).strip()
    try:
        own = Section.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{called} is broken ({first_problem(error)}). {_FORMAT}") from None
    sections = (*(_without(s, own) for s in _extended(base, files)), own)
    known = Policy(name="", sections=sections).rules
    if not known:
        raise InputError(f"{called} has no rule. {_FORMAT}")
    for example in own.examples:
        if example.breaks and example.breaks not in known:
            raise InputError(
                f"{called} has an example that breaks {example.breaks!r}, which is no rule. "
                f"Choose {', '.join(known)}, or leave `breaks` out if the text is allowed."
            )
    if (size := sum(len(s.model_dump_json(exclude_defaults=True)) for s in sections)) > (
        _LONGEST_POLICY
    ):
        raise InputError(
            f"{called} has {size:,} characters, and the limit is {_LONGEST_POLICY:,}. Move some "
            "examples into its test cases."
        )
    return sections if own != Section() else sections[:-1]


def _extended(base: str, files: Sequence[Path]) -> tuple[Section, ...]:
    """A file is looked for beside the one that extends it."""
    if base.lower() == NOTHING:
        return ()
    if base.lower() == DEFAULT:
        return _default().sections
    beside = files[-1].parent / resources.user_path(base)
    return _read(resources.find("policy", "policies", beside if beside.is_file() else base), files)


def _without(section: Section, later: Section) -> Section:
    """A later rule with the same id takes the place of an earlier one and of its examples."""
    rules = {name: rule for name, rule in section.rules.items() if name not in later.rules}
    examples = tuple(example for example in section.examples if example.breaks not in later.rules)
    return section.model_copy(update={"rules": rules, "examples": examples})
