"""The language of a questionnaire: what is sent in it, and how its replies are read."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import Field, ValidationError, field_validator

from debate import defaults, resources
from debate.core.persona import Panel, load_panel
from debate.core.setup import Setup
from debate.core.templates import VARIABLES, Templates, bundled_sources
from debate.errors import InputError
from debate.measure.survey.scales import Scale
from debate.models.contract import Reply
from debate.records import UserRecord, digest, first_problem
from debate.referee.policy import Section
from debate.text.closed_answers import AGREEMENT, read_choice, read_likert, read_number
from debate.text.replies import Outcome
from debate.text.scale_answers import Choice, Phrasing, read_option
from debate.text.spellings import spelling_key

ENGLISH = "en"


class Language(UserRecord):
    """One file like prompts/languages/de.yaml."""

    name: str
    """A bundled one's code, or else the file's name with a hash, so that an edit shows."""
    names: tuple[str, ...] = ()
    agreement: tuple[str, ...] = Field(min_length=len(AGREEMENT), max_length=len(AGREEMENT))
    neither: str
    phrasing: Phrasing = Phrasing()
    templates: dict[str, str] = {}
    policy: Section | None = None
    panel: Panel | None = None

    @property
    def setting(self) -> str | None:
        """How it stands in a run's settings."""
        return None if self.name == ENGLISH else self.name

    def labelled(self, scale: Scale) -> Scale:
        """The scale as it is shown in this language."""
        return scale.model_copy(update={"labels": self.agreement}) if scale.is_agreement else scale

    def translated(self, setup: Setup, *, detector: bool | None = None) -> Setup:
        """The setup in this language, but for the user's own templates, policy and panel."""
        bundled, sources, policy = (
            bundled_sources(),
            setup.templates.sources,
            setup.templates.policy,
        )
        ours = {
            name: text for name, text in self.templates.items() if sources[name] == bundled[name]
        }
        if self.policy and policy.is_default:
            policy = policy.model_copy(update={"sections": (self.policy,)})
        if self.panel and setup.panel == load_panel(defaults.PANEL):
            setup = replace(setup, panel=self.panel)
        if "screen" in ours and not detector:  # It is fitted to the English referee's scores.
            setup = replace(setup, settings=setup.settings.model_copy(update={"detector": False}))
        return replace(setup, templates=Templates(sources | ours, policy))

    def read_answer(self, reply: Reply, scale: Scale) -> tuple[Choice | None, Outcome]:
        scale = self.labelled(scale)
        labels: dict[str, Choice] = {label: point for point, label in scale.named.items()}
        labels |= {option: option for option in scale.off_scale}
        span = None if scale.worded else (scale.low, scale.high)
        if self.name != ENGLISH or not (span or scale.is_agreement):
            return read_option(reply, labels, self.phrasing, span)
        # English has readers that know more ways to give a number or a step of agreement.
        known = read_number(reply, *span) if span else read_likert(reply)
        if scale.is_agreement:
            labels = {option: option for option in scale.off_scale}
        if (own := read_option(reply, labels, self.phrasing))[0] is None:
            return known
        return own if known[0] in (None, own[0]) else (None, "unreadable")

    def pole_options(self, poles: tuple[str, str]) -> dict[str, int]:
        """The options for classifying a statement, each with the key that it stands for."""
        return {poles[0]: 1, self.neither: 0, poles[1]: -1}

    def read_pole(self, reply: Reply, keys: dict[str, int]) -> tuple[Choice | None, Outcome]:
        """`keys` has the options in the order in which they were shown."""
        if self.name != ENGLISH:
            return read_option(reply, keys, self.phrasing)
        index, outcome = read_choice(reply, list(keys))
        return None if index is None else list(keys.values())[index], outcome

    @field_validator("templates")
    @classmethod
    def _are_known(cls, templates: dict[str, str]) -> dict[str, str]:
        if unknown := sorted(templates.keys() - VARIABLES.keys()):
            raise ValueError(f"there is no template {unknown[0]!r}")
        return templates


def load_language(typed: str, questionnaire: str | Path) -> Language:
    """The language in a file beside the questionnaire, or the bundled one of that name."""
    path = resources.user_path(questionnaire).parent / resources.user_path(typed)
    if os.path.isfile(path):  # noqa: PTH113  (`Path.is_file` raises at an overlong name.)
        return _read(path, f"{path.stem}@{digest(resources.read_text(path))[:8]}")
    files = sorted((resources.bundled("prompts") / "languages").glob("*.yaml"))
    wanted = spelling_key(typed or ENGLISH)
    for language in map(_bundled, [file for file in files if file.stem == wanted] or files):
        if wanted in (language.name, *map(spelling_key, language.names)):
            return language
    raise InputError(
        f"{questionnaire} has the unknown language {typed!r}. Choose "
        f"{', '.join(file.stem for file in files)}, or name a translated copy of {files[0]}."
    )


@cache
def _bundled(path: Path) -> Language:
    return _read(path, path.stem)


def _read(path: Path, name: str) -> Language:
    content = resources.read_yaml(path)
    try:
        return Language.model_validate((content if type(content) is dict else {}) | {"name": name})
    except ValidationError as error:
        raise InputError(f"The language {path} is broken ({first_problem(error)}).") from None
