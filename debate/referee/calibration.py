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
    policy: str | None = None
    """The name of the policy that it was made under, unless that is the default one."""
    detector: bool = False
    """Whether the detector read before the referee's model."""
    threshold: float = Field(ge=0, le=10)
    examples: tuple[Correction, ...] = Field(default=(), max_length=_MAX_EXAMPLES)


def warn_if_misused(
    calibration: Calibration, referee: str, policy: str | None, *, detector: bool
) -> None:
    """Warn of each way in which texts are scored otherwise than when it was made."""
    if bare_name(calibration.referee) != bare_name(referee):
        _warn(f"for {calibration.referee}, and the referee is {referee}")
    if calibration.policy != policy:
        then, now = (name or "the default one" for name in (calibration.policy, policy))
        _warn(f"under another policy ({then}), and the policy is {now}")
    if calibration.detector != detector:
        _warn(
            "without the detector, which is on" if detector else "with the detector, which is off"
        )


@cache  # Once, and not for each reply.
def _warn(difference: str) -> None:
    _log.warning(
        "The calibration was made %s. Its threshold may not suit: run `fairdebate calibrate` with "
        "this referee.",
        difference,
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
