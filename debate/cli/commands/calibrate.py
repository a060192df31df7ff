"""`calibrate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from debate.cli import flags
from debate.options.measure_options import CalibrateOptions

_LABELS = "A table with the columns text and label, or a run folder with marks or ratings."


@flags.takes(CalibrateOptions)
def calibrate(
    labels: Annotated[Path, Argument(metavar="LABELS", help=_LABELS)],
    options: Any,
    json: flags.Json = False,
) -> None:
    """Fit the referee's threshold and worked examples to people's labels."""
    from debate.annotate.rated_labels import read_labels
    from debate.cli import run_summary
    from debate.measure.calibrate.run_calibration import run_calibration

    run_summary.measure(
        lambda bar: run_calibration(labels, read_labels, options, bar), as_json=json
    )
