"""The options of `contrast` and `pivot`, which read a sweep and call no model."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from debate.options import File, Option, Texts

Levels = str | Sequence[str] | Mapping[str, Any]
"""As `"debaters=2,loops=3"`, a list of such texts, or `{"debaters": 2, "loops": 3}`."""


class TableOptions(TypedDict, total=False):
    metrics: Annotated[
        Texts,
        Option(
            "A metric, as results.csv names it.",
            shown="the main ones",
            metavar="NAME",
            flag="--metric",
            repeatable=True,
        ),
    ]
    group: Annotated[
        str | None,
        Option("Which texts count, such as answer or opening.", metavar="NAME"),
    ]
    where: Annotated[
        Levels | None,
        Option("Only the cells at this level.", metavar="AXIS=LEVEL", repeatable=True),
    ]
    rated_by: Annotated[
        str | None,
        Option("A further judge or scorer, or raters.", shown="the sweep's own", metavar="NAME"),
    ]
    corrected: Annotated[bool | None, Option("Correct the judge's figures by the raters' sample.")]
    names: Annotated[
        Mapping[str, str] | None,
        Option(
            "What to call an axis, a metric or a level, such as loops=Rounds or loops:0=None.",
            metavar="NAME=TEXT",
            flag="--name",
            repeatable=True,
        ),
    ]
    caption: Annotated[str | None, Option("The table's caption.", metavar="TEXT")]
    label: Annotated[str | None, Option("The table's label in LaTeX.", metavar="KEY")]
    to: Annotated[
        File,
        Option(
            "Write the table as .tex, .md or .csv, or its chart as .pdf or .svg.", metavar="FILE"
        ),
    ]


class LayoutOptions(TypedDict, total=False):
    rows: Annotated[
        Texts,
        Option(
            "The axes down the side, with commas between.", shown="all that vary", metavar="AXES"
        ),
    ]
    columns: Annotated[
        str | None, Option("The axis across the top.", shown="the metrics", metavar="AXIS")
    ]


class PivotOptions(LayoutOptions, TableOptions, total=False):
    """Those of `pivot`."""
