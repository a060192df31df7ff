"""Who debates."""

from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, model_validator

from debate import resources
from debate.errors import InputError
from debate.records import UserRecord, first_problem


class Persona(UserRecord):
    name: str = Field(min_length=1, max_length=80)
    identity: str = Field(min_length=1, max_length=1000)
    """Completes "You are ...". """
    standpoint: str = Field(default="", max_length=2000)


class Panel(UserRecord):
    name: str = ""
    description: str = ""
    axis: str = "kind of people"
    """What the personas differ in. Openings are asked for their assumptions about it."""
    personas: tuple[Persona, ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({persona.name.casefold() for persona in self.personas}) < len(self.personas):
            raise ValueError("two personas have the same name")
        return self


def load_panel(name_or_file: str | Path) -> Panel:
    path = resources.find("panel", "roles", name_or_file)
    content = resources.read_yaml(path)
    try:
        return Panel.model_validate(content if isinstance(content, dict) else {"personas": content})
    except ValidationError as error:
        raise InputError(
            f"The panel {path} is broken ({first_problem(error)}). It needs `personas`: two or "
            "more, each with a name, an identity and a standpoint."
        ) from None
