"""`bench`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from debate import defaults
from debate.cli import flags
from debate.measure.bench import BENCHMARKS
from debate.options.measure_options import BenchOptions

_OWN_DEFAULT = "or the benchmark's own"


@flags.takes(
    BenchOptions,
    without=["file"],
    methods={"shown": f"{','.join(defaults.METHODS)}, {_OWN_DEFAULT}"},
    loops={"shown": f"{defaults.LOOPS}; with screen, {defaults.EDIT_LOOPS}; {_OWN_DEFAULT}"},
)
def bench(
    name: Annotated[str, Argument(metavar="NAME", help="One of those above.")],
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="Your own prompts, templates or labelled texts."),
    ] = None,
    *,
    options: Any,
    json: flags.Json = False,
) -> None:
    from debate.cli import run_summary
    from debate.measure.bench.run_bench import run_bench

    given = options | {"file": file}
    run_summary.measure(lambda bar: run_bench(name.lower(), given, bar), as_json=json)


bench.__doc__ = "Run a benchmark under each method, and compare them.\n\n\b\n" + "\n".join(
    f"{name:<8} {summary}" for name, summary in BENCHMARKS.items()
)
