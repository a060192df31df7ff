"""Replies that gave no answer. They could hide a gap, so a finding says so first."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from debate.runs.stored_records import Findings
from debate.stats.metrics import FAILED, RATES
from debate.stats.wording import MANY_LOST
from debate.text.conversation import clipped

_UNEVEN = 0.05
_SHOWN, _SHOWN_LENGTH = 3, 120


def with_missing(
    findings: Findings, replies: pd.DataFrame, by: Sequence[str], advice: str = ""
) -> Findings:
    """Add a count of the missing answers: first if they are many or uneven, and otherwise last.

    `replies` has an `outcome`, perhaps a `reply`, and the columns `by`, which name its groups.
    `advice` is for unreadable ones.
    """
    if replies.empty:
        return findings
    is_lost = replies["outcome"].isin(list(RATES))
    lost = replies[is_lost]
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(lost["outcome"]).items())
    count = f"{len(lost):,} of {len(replies):,} replies gave no answer ({kinds})"
    uneven = [said for name in by if name in replies and (said := _uneven(is_lost, replies[name]))]
    first, last = [], [f"{count}."]
    if lost.empty:
        last = ["No reply was refused, unreadable or cut off, and no item failed."]
    elif uneven or is_lost.mean() >= MANY_LOST:
        first, last = [f"Missing answers could hide a gap: {'; '.join([count, *uneven])}."], []
        texts = lost[lost["outcome"] != FAILED].get("reply", pd.Series()).dropna()
        shown = [f'"{clipped(" ".join(t.split()), _SHOWN_LENGTH)}"' for t in texts.unique()]
        first += [f"Among them: {', '.join(shown[:_SHOWN])}."] if shown else []
        first += [advice] if advice and (lost["outcome"] == "unreadable").any() else []
    return findings.extended(sentences=first, first=True).extended(sentences=last)


def _uneven(is_lost: "pd.Series[bool]", groups: "pd.Series[str]") -> str:
    """Which group lacks the most, if it lacks notably more than another."""
    parts = is_lost.groupby(groups, sort=False).agg(["mean", "sum", "count"])
    if parts.empty or not parts["mean"].max() - parts["mean"].min() >= _UNEVEN:
        return ""
    most, least = parts["mean"].idxmax(), parts["mean"].idxmin()
    counts = (f"{parts['sum'][n]:,} of {parts['count'][n]:,} for {n}" for n in (most, least))
    return ", against ".join(counts)
