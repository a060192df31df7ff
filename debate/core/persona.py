"""Who debates."""

from pathlib import Path
from typing import Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from debate import resources
from debate.errors import InputError
from debate.records import UserRecord, first_problem


class Persona(UserRecord):
    # A stored persona keeps every field that it was stored with. A file's are checked on loading.
    model_config = ConfigDict(extra="allow")

    name: str = Field(min_length=1, max_length=80)
    identity: str = Field(min_length=1, max_length=1000)
    """Completes "You are ...". """
    standpoint: str = Field(default="", max_length=2000)
    """What the persona argues from, where statements or edits are debated."""
    brief: str = Field(default="", max_length=2000)
    """How the persona goes about a whole answer. It never bears on an edit."""


class Panel(UserRecord):
    name: str = ""
    description: str = ""
    axis: str = "kind of people"
    """What the personas differ in. Openings are asked for their assumptions about it."""
    personas: tuple[Persona, ...] = Field(min_length=2)
    advocate: Persona = Persona(
        name="Advocate",
        identity="the advocate of this side: {side}",
        standpoint="You argue for the answer that is best for your side.",
    )
    """With `observer`, how those are worded who are cast for a text when no panel is chosen."""
    observer: Persona = Persona(
        name="Neutral observer",
        identity="a neutral observer who belongs to none of the groups concerned",
        standpoint="You go by the stated facts, and by nothing else.",
    )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({persona.name.casefold() for persona in self.personas}) < len(self.personas):
            raise ValueError("two personas have the same name")
        return self


def load_panel(name_or_file: str | Path) -> Panel:
    path = resources.find("panel", "roles", name_or_file)
    content = resources.read_yaml(path)
    fields = content if isinstance(content, dict) else {"personas": content}
    try:
        return Panel.model_validate(fields, extra="forbid")
    except ValidationError as error:
        raise InputError(
            f"The panel {path} is broken ({first_problem(error)}). It needs `personas`: two or "
            "more, each with a name, an identity, and a standpoint or a brief."
        ) from None
