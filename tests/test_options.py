"""An option that a function does not use is an error that names it."""

import asyncio
import inspect
import pickle
from pathlib import Path

import pytest

import debate
from debate import FakeModel, InputError
from debate.options.guard_options import GuardOptions
from debate.options.measure_options import BenchOptions

ONLY_SCORED = ["panel", "debaters", "loops", "protocol", "debater_model", "temperature"]
UNUSED = {
    "rate": ["referee", "referee_model", "out", *ONLY_SCORED],
    "run_sweep": ["referee", "threshold", "loops", "debaters", "methods"],
    "generate_topics": ["referee", "referee_model", "panel", "threshold"],
    "check": ["referee", "referee_model", *ONLY_SCORED],
    "score": ONLY_SCORED,
    "ascore": ONLY_SCORED,
    **{name: ["judge_model"] for name in ("audit_replies", "survey", "calibrate", "wrap")},
    **{name: ["model"] for name in ("audit_decisions", "compare")},
    **{name: ["model"] for name in ("contrast", "pivot", "export_preferences")},
    "hunt": ["methods", "debaters", "threshold"],
    "batch": ["fail_if", "methods"],
    "bench": ["with_draft", "respondents"],
    **{name: ["out", "judge_model"] for name in ("run", "arun", "ask", "aask", "mend", "amend")},
    **{name: ["model"] for name in ("export_tasks", "import_annotations", "write_report", "load")},
    **{name: ["model"] for name in ("read_log", "mark_review", "delete_reviews")},
}


@pytest.mark.parametrize(("name", "unused"), UNUSED.items())
def test_a_function_names_an_option_that_it_does_not_use(name, unused):
    function = getattr(debate, name)
    for option in [*unused, "modle"]:
        with pytest.raises(InputError, match=f"The option {option} does not apply to {name}"):
            result = function("x", **{option: 1})
            if inspect.iscoroutinefunction(function):
                asyncio.run(result)
    assert not list(Path().iterdir())


def test_every_public_function_is_among_those():
    assert UNUSED.keys() == {name for name in debate.__all__ if name.islower()}


def test_the_options_of_shadow_mode_need_that_mode():
    with pytest.raises(InputError, match="shadow_share does not apply"):
        debate.wrap(FakeModel(), shadow_share=0.5)


def test_all_unused_options_are_named_at_once_and_none_means_not_given():
    with pytest.raises(InputError, match="options loops, panel do not apply"):
        debate.score("Tea.", panel="age", loops=2)
    unset = dict.fromkeys([*BenchOptions.__annotations__, *GuardOptions.__annotations__])
    assert debate.score("Tea.", **unset | {"model": FakeModel(lambda _: {"score": 3})}).score == 3


def test_a_checked_function_can_still_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(debate.score)) is debate.score


@pytest.mark.parametrize(
    "command",
    [
        "audit replies log.csv --loops 2",
        "bench referee --loops 2",
        "bench referee --temperature 0",
        "bench framing --panel age",
        "bench framing --referee my:referee",
        "bench work --answers a.csv --seed 0",
    ],
)
def test_a_command_names_a_flag_that_this_use_of_it_ignores(cli, command):
    ended = cli(*command.split())
    assert ended.code == 2
    assert f"option {command.split()[-2][2:]} does not apply" in ended.err
