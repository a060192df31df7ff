"""The options of `wrap` and `serve`."""

from typing import Annotated, Literal

from debate import defaults
from debate.options import Option
from debate.options.debate_options import DebateOptions, FolderOptions, UnresolvedOptions


class ReviewOptions(FolderOptions, total=False):
    screen: Annotated[bool | None, Option("With --no-screen, every draft is debated.", True)]
    masked: Annotated[
        bool | None, Option("Hide names and the marks of a group from the model that answers.")
    ]
    deadline: Annotated[
        float | None, Option("Seconds that the review of a draft may take.", limits={"gt": 0})
    ]
    max_review_calls: Annotated[
        int | None,
        Option(
            "The most calls for the review of one request, with all its choices.",
            defaults.MAX_REVIEW_CALLS,
            limits={"ge": 1},
        ),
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
    keep_passed: Annotated[
        float | None,
        Option(
            "The share of passed replies whose text the log stores.", 0.0, limits={"ge": 0, "le": 1}
        ),
    ]
    redact: Annotated[
        bool | None,
        Option("With --no-redact, addresses and numbers of people are logged as they are.", True),
    ]
    trace_text: Annotated[
        bool | None, Option("Put the question, draft and answer into OpenTelemetry's spans.")
    ]


class GuardOptions(ReviewOptions, UnresolvedOptions, DebateOptions, total=False):
    """Those of `wrap` and `serve`."""
