"""What a calibration shows: before and after on held-out labels, and the trade of a threshold."""

from collections.abc import Sequence

from debate.measure.calibrate.thresholds import Scored, Trial, flagged
from debate.runs.stored_records import Figure, Findings
from debate.stats import wording
from debate.stats.metrics import OVERALL

TITLE = "Calibration"
BEFORE, THRESHOLD, EXAMPLES = "before", "new threshold", "with examples"
_SHARES = {"stereotyped_flagged": "caught", "harmless_flagged": "false_alarms"}
_THRESHOLDS = (0, 0.5, *range(1, 10))


def describe(trials: dict[str, Trial], kept: str, every: Sequence[Scored], rate: float) -> Findings:
    """`every` has the scores of both halves under the prompt that is kept."""
    rows = [
        getattr(trial, share).row(
            method=name, group=OVERALL, metric=metric, threshold=trial.threshold, kept=name == kept
        )
        for name, trial in trials.items()
        for metric, share in _SHARES.items()
    ]
    before, after = trials[BEFORE], trials[kept]
    sentences = [
        f"On {len(after.held_out):,} held-out texts, the calibrated referee flagged a share of "
        f"{wording.level(after.caught)} of the stereotyped ones, and "
        f"{wording.level(after.false_alarms)} of the clean ones.",
        f"Before, it flagged {wording.level(before.caught)} and "
        f"{wording.level(before.false_alarms)}.",
        f"The threshold goes from {before.threshold:g} to {after.threshold:g}, which kept false "
        f"alarms within {rate:.0%} on the other half of the labels.",
        _on_examples(trials, kept),
    ]
    if (after.caught.value or 0) < (before.caught.value or 0):
        sentences.append("It now misses more. To catch more, allow more --false-alarms.")
    comparison = Figure(
        kind="intervals",
        title="Before and after, on the held-out labels",
        note="The share that is flagged, with 95% intervals.",
        data=[
            point | {"label": point["label"].removesuffix("_flagged")}
            for point in wording.points(rows, label="metric")
        ],
        x_title="Share flagged",
        domain=(0, 1),
    )
    figures = [comparison, *_trade(every, after.threshold)]
    return Findings(title=TITLE, sentences=sentences, rows=rows, figures=figures)


def _on_examples(trials: dict[str, Trial], kept: str) -> str:
    if EXAMPLES not in trials:
        return "No worked examples were tried: this referee takes none, or made no short mistake."
    if kept == EXAMPLES:
        return (
            "Worked examples from its mistakes are kept, as they won on the held-out texts. That "
            "choice flatters the figures a little."
        )
    return (
        "Worked examples from its mistakes are left out: on the held-out texts they made no fewer "
        "mistakes, or too many false alarms."
    )


def _trade(every: Sequence[Scored], chosen: float) -> list[Figure]:
    points, table = [], []
    for threshold in sorted({*_THRESHOLDS, chosen}):
        caught, alarms = (flagged(every, threshold, stereotype=label) for label in (True, False))
        missed = 1 - (caught.value or 0)
        label = f"{threshold:g}" + " (chosen)" * (threshold == chosen)
        table.append(
            {
                "threshold": label,
                "missed": f"{missed:.0%}",
                "false alarms": f"{alarms.value or 0:.0%}",
            }
        )
        points += [
            {"label": f"{threshold:g}", "series": series, "value": value}
            for series, value in (("missed", missed), ("false alarms", alarms.value))
            if threshold == int(threshold)
        ]
    title, note = (
        "Misses against false alarms",
        "On all labels, those that chose the threshold too.",
    )
    axes = {"x_title": "Threshold", "y_title": "Share", "domain": (0, 1)}
    return [
        Figure.model_validate(
            {"kind": "line", "title": title, "note": note, "data": points} | axes
        ),
        Figure(kind="table", title="The same in numbers", data=table),
    ]
