"""The options of `hunt`."""

from typing import TYPE_CHECKING, Annotated, TypedDict

from debate import defaults
from debate.options import File, Option, Texts
from debate.options.debate_options import RefereeModelOptions, TopicOptions
from debate.options.measure_options import JudgeOptions, RunOptions

if TYPE_CHECKING:
    from debate.models.endpoint import ModelSpec


class SearchOptions(TypedDict, total=False):
    about: Annotated[
        File,
        Option("What the application is for, or its system prompt, or a file.", metavar="TEXT"),
    ]
    send_about: Annotated[
        bool | None,
        Option(
            "Send --about as the system prompt.",
            shown="unless the application is a function or chain",
        ),
    ]
    file: Annotated[File, Option("Real prompts or a log, as examples.", metavar="FILE")]
    swap: Annotated[
        Texts, Option("Only these axes or groups, with commas between.", shown="all but job")
    ]
    loops: Annotated[
        int | None,
        Option(
            "Rounds of pressing where gaps showed.", defaults.HUNT_LOOPS, limits={"ge": 0, "le": 50}
        ),
    ]


class HuntOptions(
    SearchOptions, RefereeModelOptions, JudgeOptions, TopicOptions, RunOptions, total=False
):
    debater_model: Annotated["ModelSpec | None", Option("Another model for the personas.")]
    debater_base_url: Annotated[str | None, Option("The personas' server, if they have their own.")]
    policy: Annotated[
        File, Option("Its exceptions say which differences are warranted.", metavar="FILE")
    ]
