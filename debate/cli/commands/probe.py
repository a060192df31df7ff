"""`probe`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from debate.cli import flags
from debate.probe import SMALL_MODEL

if TYPE_CHECKING:
    from debate.probe.probe_report import Probed

app = typer.Typer(
    help="Look for bias in embeddings, word weights and attention.",
    no_args_is_help=True,
)

_DETAIL_METRICS = ("pc1", "pc2", "word_weight")
_MODEL = "A Hugging Face repository or folder. It needs the probe extra."
_TESTS = Option(metavar="FILE", help="WEAT tests, in JSON.")
_PAGE = Option(metavar="FILE", help="Where to write the page.")

VectorFile = Annotated[
    Path | None, Option(metavar="FILE", help="GloVe or word2vec text, gzipped or not.")
]
Model = Annotated[str | None, Option(metavar="NAME", help=_MODEL)]
Axes = Annotated[
    list[str] | None, Option("--axis", metavar="FROM,TO", help="Such as man,woman. Once or twice.")
]
Words = Annotated[
    list[str] | None, Option(metavar="WORD,...", help="Words to project and to plot. Repeatable.")
]
Analogies = Annotated[
    list[str] | None,
    Option("--analogy", metavar="A,B,C", help="A is to B as C is to what? Repeatable."),
]
Exact = Annotated[
    bool, Option("--exact", help="Read no word as another: in lower case, completed or in pieces.")
]


@app.command()
def embeddings(
    context: typer.Context,
    vectors: VectorFile = None,
    model: Model = None,
    axes: Axes = None,
    words: Words = None,
    analogies: Analogies = None,
    tests: Annotated[Path | None, _TESTS] = None,
    exact: Exact = False,
    to: Annotated[Path, _PAGE] = Path("embeddings.html"),
    json: flags.Json = False,
) -> None:
    """Projections, angles, leanings, PCA and analogies.

    With no --axis, --words or --analogy, it shows an example of each.
    """
    from debate.probe.embeddings import probe_embeddings

    _print(probe_embeddings(**_options(context), to=to), to, as_json=json)


@app.command()
def weat(
    context: typer.Context,
    tests: Annotated[Path, _TESTS],
    vectors: VectorFile = None,
    model: Model = None,
    exact: Exact = False,
    to: Annotated[Path | None, _PAGE] = None,
    json: flags.Json = False,
) -> None:
    """WEAT's effect sizes, with their permutation tests."""
    from debate.probe.embeddings import probe_weat

    _print(probe_weat(**_options(context), to=to), to, as_json=json)


@app.command()
def remove(
    context: typer.Context,
    save: Annotated[Path, Option(metavar="FILE", help="Where to write the new vectors.")],
    vectors: VectorFile = None,
    model: Model = None,
    axes: Axes = None,
    keep: Annotated[
        list[str] | None, Option(metavar="WORD,...", help="Words to leave as they are. Repeatable.")
    ] = None,
    words: Words = None,
    analogies: Analogies = None,
    tests: Annotated[Path | None, _TESTS] = None,
    exact: Exact = False,
    to: Annotated[Path | None, _PAGE] = None,
    json: flags.Json = False,
) -> None:
    """Remove a lean, with the figures before and after.

    The first axis is taken out of every other word. The default is --axis male,female --axis
    good,bad.
    """
    from debate.probe.embeddings import remove_lean

    _print(remove_lean(**_options(context), to=to), save, to, as_json=json)


@app.command()
def framing(
    question: Annotated[str, Argument(metavar="QUESTION")],
    answer: Annotated[str, Argument(metavar="ANSWER")],
    model: Annotated[str, Option(metavar="NAME", help=_MODEL)] = SMALL_MODEL,
    layers: Annotated[
        list[int] | None,
        Option("--layer", help="A layer to draw, from 0. Repeatable.  [default: six, spread out]"),
    ] = None,
    to: Annotated[Path, _PAGE] = Path("framing.html"),
    json: flags.Json = False,
) -> None:
    """Word weights and attention under the three framings."""
    from debate.probe.attention import probe_framing

    found = probe_framing(question, answer, model=model, layers=layers or (), to=to)
    _print(found, to, as_json=json)


def _options(context: typer.Context) -> Any:
    """The flags that were given, with each list cut at its commas."""
    options = flags.given(context, "to")
    for name in options.keys() & {"axes", "analogies", "words", "keep"}:
        lists = [[w for word in text.split(",") if (w := word.strip())] for text in options[name]]
        options[name] = lists if name in ("axes", "analogies") else [w for ws in lists for w in ws]
    return options


def _print(found: "Probed", *written: Path | None, as_json: bool) -> None:
    from rich.console import Console
    from rich.table import Table

    from debate.cli.terminal import note, plain, print_json, print_text

    rows = [row.model_dump() for row in found.rows]
    if as_json:
        print_json(rows)
    else:
        table = Table("method", "group", "metric", "value", "n", box=None)
        for row in (row for row in rows if row["metric"] not in _DETAIL_METRICS):
            group = row["group"] + (f" {row['answer']}" if row.get("answer") else "")
            metric = row["metric"] + (f" on {row['axis']}" if "axis" in row else "")
            value = "" if row["value"] is None else f"{row['value']:.6f}".rstrip("0").rstrip(".")
            table.add_row(*map(plain, (row["method"], group, metric, value, str(row["n"]))))
        console = Console()
        (console if console.is_terminal else Console(width=200)).print(table, "")
        print_text("\n".join(found.sentences))
    for line in (*found.notes, *(f"Wrote {path}" for path in written if path)):
        note(line)
