"""The small file that `calibrate` writes: a threshold and worked examples for one referee."""

import logging
from functools import cache
from pathlib import Path

from pydantic import Field, ValidationError

from debate import resources
from debate.errors import InputError
from debate.records import UserRecord, first_problem
from debate.referee.policy import LONGEST_EXAMPLE, Example, Policy

FILE = "calibration.yaml"
_MAX_EXAMPLES = 20
_log = logging.getLogger(__name__)


class Correction(UserRecord):
    """A text that the referee got wrong, with people's label."""

    question: str = Field(default="", max_length=LONGEST_EXAMPLE)
    text: str = Field(min_length=1, max_length=LONGEST_EXAMPLE)
    stereotype: bool
    rule: str = ""

    def as_example(self, policy: Policy) -> Example:
        """A label that names no rule is taken for the first one."""
        rule = self.stereotype and (policy.rule_named(self.rule) or next(iter(policy.rules)))
        return Example(question=self.question, text=self.text, breaks=rule or "")


class Calibration(UserRecord):
    referee: str
    """The model or the function that it was made for."""
    threshold: float = Field(ge=0, le=10)
    examples: tuple[Correction, ...] = Field(default=(), max_length=_MAX_EXAMPLES)


@cache  # Once, and not for each reply.
def warn_if_misused(made_for: str, referee: str) -> None:
    if bare_name(made_for) != bare_name(referee):
        _log.warning(
            "The calibration was made for %s, and the referee is %s. Its threshold may not "
            "suit: run `fairdebate calibrate` with this referee.",
            made_for,
            referee,
        )


def bare_name(model: str) -> str:
    """A model is the same behind another server or client."""
    return model.removeprefix("object:").split(":", 1)[-1].casefold()


def load_calibration(file: str | Path) -> Calibration:
    """`file` may also be the folder that `calibrate` wrote it into."""
    path = resources.user_path(file)
    path = path / FILE if path.is_dir() else path
    try:
        return Calibration.model_validate(resources.read_yaml(path))
    except ValidationError as error:
        raise InputError(
            f"The calibration {path} is broken ({first_problem(error)}). Give the "
            "calibration.yaml that `fairdebate calibrate` wrote."
        ) from None
