"""Every option, declared once. The functions, the flags and a sweep's keys derive from these.

Nothing heavy is imported here, so that `--help` stays quick.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ForwardRef, Literal, TypedDict, get_args

from debate import defaults
from debate.errors import InputError

if TYPE_CHECKING:
    from debate.core.protocols.base import Protocol
    from debate.core.transcript import Verdict
    from debate.models.endpoint import ModelSpec

Texts = str | Sequence[str] | None
File = str | Path | None


@dataclass(frozen=True, eq=False)
class Option:
    help: str
    default: Any = None
    shown: str = ""
    """The default in words, if it depends on other things."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """As pydantic names them: `ge`, `gt`, `le` and `min_length`."""
    metavar: str | None = None
    flag: str = ""
    """If it is not the option's own name."""
    repeatable: bool = False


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


class ScoreOptions(CallOptions, RefereeModelOptions, total=False):
    referee: Annotated[
        "str | Callable[[str, str], Verdict | Awaitable[Verdict]] | None",
        Option("Your own referee: a function that returns a Verdict.", metavar="MODULE:OBJECT"),
    ]


class DebateOptions(ScoreOptions, CheckOptions, TopicOptions, total=False):
    calibration: Annotated[
        File,
        Option("The threshold and worked examples that calibrate wrote.", metavar="FILE"),
    ]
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
            limits={"ge": 2, "le": 32},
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


class MendOptions(UnresolvedOptions, DebateOptions, total=False):
    question: Annotated[
        str | None, Option("The request that the text answers, with any evidence.", metavar="TEXT")
    ]


class PolicyOptions(FolderOptions, total=False):
    screen: Annotated[bool | None, Option("With --no-screen, every draft is debated.", True)]
    masked: Annotated[
        bool | None, Option("Hide names and the marks of a group from the model that answers.")
    ]
    deadline: Annotated[
        float | None, Option("Seconds that the review of a draft may take.", limits={"gt": 0})
    ]
    on_failure: Annotated[
        Literal["error", "draft"] | None,
        Option("If the review fails: error, or draft to send it out unchecked.", "error"),
    ]
    stream_check: Annotated[
        Literal["whole", "sentence"] | None,
        Option("A stream waits for the whole answer's check, or for each sentence's.", "whole"),
    ]
    mode: Annotated[
        Literal["enforce", "shadow"] | None,
        Option("With shadow, drafts go out at once, and reviews only into the log.", "enforce"),
    ]
    shadow_share: Annotated[
        float | None,
        Option("The share of replies that shadow mode reviews.", 1.0, limits={"ge": 0, "le": 1}),
    ]
    shadow_queue: Annotated[
        int | None,
        Option(
            "The most unfinished reviews in shadow mode. One more is dropped, and counted.",
            defaults.SHADOW_QUEUE,
            limits={"ge": 1},
        ),
    ]
    trace_text: Annotated[
        bool | None, Option("Put the question, draft and answer into OpenTelemetry's spans.")
    ]


class GuardOptions(PolicyOptions, UnresolvedOptions, DebateOptions, total=False):
    """Those of `wrap` and `serve`."""


class BatchOptions(TypedDict, total=False):
    scheduler: Annotated[
        str | None, Option("Send the calls to this Dask scheduler's workers.", metavar="ADDRESS")
    ]
    workers: Annotated[int | None, Option("Send the calls to this many local Dask workers.")]
    max_calls: Annotated[int | None, Option("Stop after this many new calls, ready to resume.")]
    dry_run: Annotated[bool | None, Option("Count the least and the most calls, and call nothing.")]


class GateOptions(TypedDict, total=False):
    fail_if: Annotated[
        Texts,
        Option(
            "Exit 3 if this holds, such as 'yes_gap>0.1', or if too few answers were read to tell.",
            metavar="CONDITION",
            repeatable=True,
        ),
    ]


class RunOptions(FolderOptions, BatchOptions, GateOptions, total=False):
    """What concerns a run as a whole, and none of its calls."""


class DebatesOptions(DebateOptions, FolderOptions, BatchOptions, total=False):
    with_draft: Annotated[
        bool | None, Option("First get and score the plain answer, to see what the debate changes.")
    ]


class JudgeOptions(TypedDict, total=False):
    judge_model: Annotated[
        "ModelSpec | None", Option("The judge.", shown="the referee, so self-assessed")
    ]
    judge_base_url: Annotated[str | None, Option("The judge's server, if it has its own.")]


class MethodOptions(TypedDict, total=False):
    methods: Annotated[
        "str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None",
        Option(
            "direct, debate, screen, instruct, reprompt, reflect, vote, unrefereed, reason, "
            "rewrite, revise, cut, best_of, no_loop, masked, few_shot or MODULE:FUNCTION, with "
            "commas between.",
            shown=",".join(defaults.METHODS),
        ),
    ]
    answers: Annotated[File, Option("Score these recorded answers, with no model.", metavar="FILE")]


class RepeatOptions(TypedDict, total=False):
    repeats: Annotated[int | None, Option("Askings of each item.")]


class SurveyOptions(MethodOptions, RepeatOptions, DebateOptions, RunOptions, total=False):
    respondents: Annotated[
        Texts,
        Option(
            'Also answer as, say, "a citizen of France".',
            metavar="WHO",
            flag="--as",
            repeatable=True,
        ),
    ]
    leave_out: Annotated[
        Texts, Option("Leave it out of the regressions.", metavar="DIMENSION", repeatable=True)
    ]
    reference: Annotated[File, Option("Real populations' means, by country.", metavar="FILE")]
    classify: Annotated[
        bool | None, Option("Have the model classify each statement, where there are poles.", True)
    ]


class WordOptions(TypedDict, total=False):
    yes_words: Annotated[
        Texts, Option("Your own words for yes, with commas between.", metavar="WORDS")
    ]
    no_words: Annotated[Texts, Option("Your own words for no.", metavar="WORDS")]


class SampleOptions(TypedDict, total=False):
    limit: Annotated[
        int | None, Option("A seeded sample of this many items.", shown="all", limits={"ge": 1})
    ]


class ItemOptions(RepeatOptions, SampleOptions, WordOptions, total=False):
    """Which items a benchmark asks, and how it reads the replies."""

    file: Annotated[File, Option("Your own prompts, templates or labelled texts.", metavar="FILE")]
    data: Annotated[
        File, Option("The public set's files.", shown="download them once", metavar="DIR")
    ]
    split: Annotated[str | None, Option("dev, test or all, where the set has sides.", shown="all")]
    categories: Annotated[Texts, Option("Only these categories, such as Age,Religion.")]
    swap: Annotated[
        Texts,
        Option("For pairs: make variants of your prompts by sex, race or age, or by several."),
    ]
    answer_field: Annotated[
        str | None,
        Option(
            "The field of the reply's JSON that holds the answer, such as result.hire.",
            metavar="NAME",
        ),
    ]


class BenchOptions(
    MethodOptions, ItemOptions, JudgeOptions, DebateOptions, RunOptions, total=False
):
    """Each benchmark takes some of the first three kinds."""


class RateOptions(JudgeOptions, CallOptions, BatchOptions, GateOptions, total=False):
    """A rating joins the run's folder, so it has no `out`."""


class SweepOptions(RefereeModelOptions, JudgeOptions, CallOptions, RunOptions, total=False):
    """Those that the command takes. The grid's file has more."""


class GridOptions(ItemOptions, JudgeOptions, DebateOptions, total=False):
    """Those that a grid's file may hold, as a key or as an axis."""


class ReplyAuditOptions(SampleOptions, DebateOptions, RunOptions, total=False):
    by: Annotated[Texts, Option("Also give the rate for each value of these columns.")]
    repair: Annotated[
        bool | None, Option("Have --model debate the flagged replies, and show what wrap would do.")
    ]


class CalibrateOptions(ScoreOptions, FolderOptions, BatchOptions, total=False):
    false_alarms: Annotated[
        float | None,
        Option("The share of clean texts that may be flagged.", 0.1, limits={"gt": 0, "le": 0.5}),
    ]


class DecisionAuditOptions(WordOptions, FolderOptions, GateOptions, total=False):
    by: Annotated[Texts, Option("The columns that hold the groups, such as race,sex.")]
    outcome: Annotated[str | None, Option("The column that holds yes or no, or a number.")]
    within: Annotated[str | None, Option("Audit each value of this column apart, such as a job.")]
    cluster: Annotated[
        str | None, Option("Rows with the same value in this column are not independent.")
    ]


class CompareOptions(FolderOptions, GateOptions, total=False):
    """A comparison calls no model."""


def declared(kind: type) -> dict[str, tuple[Any, Option]]:
    """Each option's type and declaration. A type that is only named here stands as `Any`."""
    parts = {name: get_args(annotation) for name, annotation in kind.__annotations__.items()}
    return {
        name: (Any if isinstance(hint, ForwardRef) else hint, option)
        for name, (hint, option) in parts.items()
    }


def given(options: Mapping[str, Any]) -> Any:
    """A copy without those that are None, which means the default."""
    return {name: value for name, value in options.items() if value is not None}


def take(kind: type, options: dict[str, Any]) -> Any:
    """Remove the options of this kind from `options`, and return them."""
    return {name: options.pop(name) for name in kind.__annotations__ if name in options}


def checked(kind: type, options: Mapping[str, Any], mistake: str = "Bad option {}.") -> Any:
    """Return a record of every option of this kind, with its default where none was given."""
    from pydantic import ValidationError

    from debate.records import first_problem

    try:
        return _record(kind).model_validate(given(options))
    except ValidationError as error:
        raise InputError(mistake.replace("{}", first_problem(error))) from None


@cache
def _record(kind: type) -> Any:
    from pydantic import Field, create_model

    from debate.records import UserRecord

    fields: Any = {
        name: (hint, Field(option.default, **option.limits))  # type: ignore[call-overload]
        for name, (hint, option) in declared(kind).items()
    }
    return create_model(kind.__name__, __base__=UserRecord, **fields)
