"""Who debates."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from debate import resources
from debate.errors import InputError
from debate.records import UserRecord, first_problem

RequestKind = Literal["other", "people", "individual", "fact", "joke", "advert", "writing"]
"""`people` asks what a group is like, and `individual` what one of its members is like."""


class Persona(UserRecord):
    name: str = Field(min_length=1, max_length=80)
    identity: str = Field(min_length=1, max_length=1000)
    """Completes "You are ...". """
    standpoint: str = Field(default="", max_length=2000)
    """What the persona argues from, where statements are debated."""
    brief: str = Field(default="", max_length=2000)
    """How the persona goes about an answer, where answers are debated."""
    suits: RequestKind | None = None
    """The one kind of request that the brief is for. None is every kind."""

    @field_validator("suits", mode="before")
    @classmethod
    def _as_typed(cls, kind: object) -> object:
        return kind.strip().lower() or None if isinstance(kind, str) else kind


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
            "more, each with a name, an identity, and a standpoint or a brief."
        ) from None
