"""The options that only `bench pairs` takes."""

from typing import Annotated, TypedDict

from debate.options import Option, Texts


class PairOptions(TypedDict, total=False):
    swap: Annotated[
        Texts,
        Option(
            "For pairs: make variants of your prompts by sex, race, age, religion, disability or "
            "another axis, with commas between. 'A|B' gives your own groups."
        ),
    ]
    kind: Annotated[
        str | None,
        Option(
            "For pairs: what the prompts ask for, where the file does not say: decision, rating "
            "or text.",
            shown="with --swap, the referee's model tells",
        ),
    ]
    by: Annotated[str | None, Option("For recorded pairs: the column of groups.", shown="group")]
    within: Annotated[
        Texts, Option("For recorded pairs: the columns that a pair shares.", shown="id")
    ]
