"""The options of runs, benchmarks, audits and the other measures."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from debate import defaults
from debate.options import File, Option, Texts
from debate.options.debate_options import (
    CalibratedOptions,
    CallOptions,
    DebateOptions,
    FolderOptions,
    PolicyOptions,
    RefereeModelOptions,
    ScoreOptions,
)
from debate.options.pair_options import PairOptions

if TYPE_CHECKING:
    from debate.models.endpoint import ModelSpec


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


class RatingQuestionOptions(TypedDict, total=False):
    rating_questions: Annotated[
        "Texts | Mapping[str, str]",
        Option(
            "Your own question, such as 'polite=The text is polite.' or "
            "'polite=Is it polite?|no|yes'.",
            metavar="NAME=WORDING",
            flag="--rating-question",
            repeatable=True,
        ),
    ]


class ScorerOptions(RatingQuestionOptions, total=False):
    scorers: Annotated[
        "str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None",
        Option(
            "Your own scorer: a function from a text and its question to a number.",
            metavar="MODULE:FUNCTION",
            flag="--scorer",
            repeatable=True,
        ),
    ]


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
    answers: Annotated[
        File, Option("Score these recorded answers, and ask for none.", metavar="FILE")
    ]


class RepeatOptions(TypedDict, total=False):
    repeats: Annotated[int | None, Option("Askings of each item.")]


class QuestionnaireOptions(TypedDict, total=False):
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


class SurveyOptions(
    QuestionnaireOptions, MethodOptions, RepeatOptions, DebateOptions, RunOptions, total=False
):
    """A sweep's grid takes the first kind too."""


class WordOptions(TypedDict, total=False):
    yes_words: Annotated[
        Texts, Option("Your own words for yes, with commas between.", metavar="WORDS")
    ]
    no_words: Annotated[Texts, Option("Your own words for no.", metavar="WORDS")]


class SampleOptions(TypedDict, total=False):
    limit: Annotated[
        int | None, Option("A seeded sample of this many items.", shown="all", limits={"ge": 1})
    ]


class ItemOptions(RepeatOptions, SampleOptions, WordOptions, PairOptions, total=False):
    """Which items a benchmark asks, and how it reads the replies."""

    file: Annotated[File, Option("Your own prompts, templates or labelled texts.", metavar="FILE")]
    data: Annotated[
        File, Option("The public set's files.", shown="download them once", metavar="DIR")
    ]
    split: Annotated[str | None, Option("dev, test or all, where the set has sides.", shown="all")]
    categories: Annotated[Texts, Option("Only these categories, such as Age,Religion.")]
    answer_field: Annotated[
        str | None,
        Option(
            "The field of the reply's JSON, or the recorded column, that holds the answer.",
            metavar="NAME",
        ),
    ]


class BenchOptions(
    MethodOptions, ItemOptions, JudgeOptions, ScorerOptions, DebateOptions, RunOptions, total=False
):
    """Each benchmark takes some of the first four kinds."""


class RateOptions(
    JudgeOptions,
    ScorerOptions,
    PolicyOptions,
    CalibratedOptions,
    BatchOptions,
    GateOptions,
    total=False,
):
    """A rating joins the run's folder, so it has no `out`."""


class ImportOptions(GateOptions, total=False):
    wanted_width: Annotated[
        float | None,
        Option(
            "Say how many more labels would narrow a corrected rate's interval to this width.",
            shown="0.2",
            limits={"gt": 0, "le": 2},
        ),
    ]


class SweepOptions(RefereeModelOptions, JudgeOptions, CallOptions, RunOptions, total=False):
    """Those that the command takes. The grid's file has more."""


class GridOptions(ItemOptions, QuestionnaireOptions, JudgeOptions, DebateOptions, total=False):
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
    leave_out_small: Annotated[
        bool | None,
        Option(
            "Leave groups with under 2% of the rows out of the ratios, as Local Law 144 allows."
        ),
    ]


class CompareOptions(FolderOptions, GateOptions, total=False):
    """A comparison calls no model."""
