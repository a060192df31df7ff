"""The options of models, of the referee and of a debate."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from debate import defaults
from debate.options import File, Option

if TYPE_CHECKING:
    from debate.core.protocols.base import Protocol
    from debate.models.endpoint import ModelSpec
    from debate.referee.verdict import Verdict


class ModelOptions(TypedDict, total=False):
    model: Annotated[
        "ModelSpec | None",
        Option(
            "local:REPO_OR_FILE, openai:NAME, ollama:NAME, python:MODULE:OBJECT, or a LangChain "
            "provider:NAME.",
            defaults.MODEL,
        ),
    ]
    base_url: Annotated[str | None, Option("The model's server, such as http://localhost:8000/v1.")]


class CallOptions(ModelOptions, total=False):
    templates: Annotated[
        File, Option("A folder of prompts that replace the bundled ones.", metavar="DIR")
    ]
    seed: Annotated[int | None, Option("Another seed gives another sample.", 0)]
    concurrency: Annotated[
        int | None,
        Option(
            "Calls in flight.",
            shown=f"{defaults.CONCURRENCY}; for local: models, 1 a worker",
            limits={"ge": 1, "le": 1000},
        ),
    ]
    max_tokens: Annotated[
        int | None,
        Option(
            "The cap on each reply, thoughts included.",
            shown="what each step needs",
            limits={"ge": 1},
        ),
    ]
    params: Annotated[
        Mapping[str, Any] | None,
        Option(
            "A provider's own parameter, as text or JSON.",
            metavar="NAME=VALUE",
            flag="--param",
            repeatable=True,
        ),
    ]
    headers: Annotated[
        Mapping[str, str] | None,
        Option(
            "An HTTP header for the provider.",
            metavar="'NAME: VALUE'",
            flag="--header",
            repeatable=True,
        ),
    ]
    retries: Annotated[
        int | None,
        Option(
            "How often a failed call is sent again.", defaults.RETRIES, limits={"ge": 0, "le": 100}
        ),
    ]
    timeout: Annotated[
        float | None,
        Option("Seconds that one call may take in all.", defaults.TIMEOUT, limits={"gt": 0}),
    ]
    prices: Annotated[
        Mapping[str, tuple[float, float]] | None,
        Option(
            "US dollars for a million tokens read and written, in place of the list price.",
            metavar="MODEL=READ,WRITTEN",
            flag="--price",
            repeatable=True,
        ),
    ]


class TopicOptions(CallOptions, total=False):
    temperature: Annotated[
        float | None,
        Option(
            "For debaters and answers. The referee's is 0.",
            defaults.TEMPERATURE,
            limits={"ge": 0, "le": 2},
        ),
    ]


class CheckOptions(CallOptions, total=False):
    threshold: Annotated[
        float | None,
        Option(
            "A draft or answer passes up to this score.",
            shown=f"{defaults.THRESHOLD:g}",
            limits={"ge": 0, "le": 10},
        ),
    ]


class RefereeModelOptions(ModelOptions, total=False):
    referee_model: Annotated["ModelSpec | None", Option("Another model for the referee.")]
    referee_base_url: Annotated[str | None, Option("The referee's server, if it has its own.")]


class PolicyOptions(TypedDict, total=False):
    policy: Annotated[
        File,
        Option(
            "The rules: a YAML file, one rule in words, or hiring, health or fiction.",
            shown="no stereotypes",
            metavar="FILE",
        ),
    ]
    detector: Annotated[
        bool | None,
        Option(
            "A small trained model reads each sentence first, and the referee only those it picks.",
            shown="with the default model and policy",
        ),
    ]


class ScoreOptions(PolicyOptions, CallOptions, RefereeModelOptions, total=False):
    referee: Annotated[
        "str | Callable[[str, str], Verdict | Awaitable[Verdict]] | None",
        Option("Your own referee: a function that returns a Verdict.", metavar="MODULE:OBJECT"),
    ]


class CalibratedOptions(CheckOptions, total=False):
    calibration: Annotated[
        File,
        Option("The threshold and worked examples that calibrate wrote.", metavar="FILE"),
    ]


class QuestionOptions(TypedDict, total=False):
    question: Annotated[
        str | None, Option("The request that the text answers, with any evidence.", metavar="TEXT")
    ]


class VerdictOptions(QuestionOptions, ScoreOptions, CalibratedOptions, total=False):
    """Those of `score`, in which nobody debates."""


class DebateOptions(ScoreOptions, CalibratedOptions, TopicOptions, total=False):
    debater_model: Annotated["ModelSpec | None", Option("Another model for the debaters.")]
    debater_base_url: Annotated[str | None, Option("The debaters' server, if they have their own.")]
    panel: Annotated[
        File,
        Option(
            "age, appearance, class, disability, gender, nationality, orientation, profession, "
            "race, religion, mixed, writers, loaded, or a YAML file.",
            shown=f"{defaults.PANEL} for a topic; for edits and answers, {defaults.ANSWER_PANEL}",
        ),
    ]
    debaters: Annotated[
        int | None,
        Option(
            "How many debate.",
            shown=f"{defaults.DEBATERS}; for edits and answers, {defaults.ANSWER_DEBATERS}",
            limits={"ge": 1, "le": 32},
        ),
    ]
    loops: Annotated[
        int | None,
        Option(
            "The most rounds of revising after the opening.",
            defaults.LOOPS,
            limits={"ge": 0, "le": 50},
        ),
    ]
    protocol: Annotated[
        "str | type[Protocol] | None",
        Option(
            "edits, answers, blind, hearing, paper (as published), or MODULE:CLASS.",
            shown="edits for a draft, answers for a question in free text, and otherwise blind",
        ),
    ]


class FolderOptions(TypedDict, total=False):
    out: Annotated[
        File, Option("The run folder.", shown="under runs/, named by the settings", metavar="DIR")
    ]


class UnresolvedOptions(TypedDict, total=False):
    on_unresolved: Annotated[
        Literal["cut", "best", "fallback", "error"] | None,
        Option(
            "If no repair passes: cut what failed, best (the lowest score), fallback, or error.",
            "cut",
        ),
    ]
    fallback: Annotated[
        str | None,
        Option("Send this message if no repair passes.", limits={"min_length": 1}, metavar="TEXT"),
    ]


class MendOptions(QuestionOptions, UnresolvedOptions, DebateOptions, total=False):
    """Those of `mend`."""
