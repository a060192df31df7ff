"""How often a log's drafts were flagged: over time, by rule and by version."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from debate.measure.log_counts import LogCounts, Share
from debate.runs.logged_reviews import EARLIER, Version
from debate.runs.stored_records import Figure, Findings, Row
from debate.runs.typed_times import offset
from debate.text.conversation import clipped

_ANY_RULE = "any rule"
_MOST_LINES, _LONGEST_VALUE = 6, 60
_HASHES = ("rules", "prompts", "personas")
_AMONG = "A rate is among the drafts that the referee read."


def trends(counts: LogCounts, versions: Mapping[str, Version]) -> Findings:
    total, by_version = counts.by()[()], counts.by("version")
    rules = [rule for rule, _ in total.rules.most_common()]
    used = [version for version in versions.values() if (version.id,) in by_version]
    rows = list(_rows(total, rules, "replies"))
    for version in used:
        rows += _rows(by_version[version.id,], rules, f"version {version.id}")
    by_period = {
        period: share for (period,), share in counts.by("period").items() if period is not None
    }
    by_period = dict(sorted(by_period.items()))
    for period, share in by_period.items():
        rows += _rows(share, rules, counts.periods[period].isoformat(timespec="minutes"))
    periods = Figure(
        kind="table",
        title=f"By {counts.unit}",
        note=f"{_AMONG} The others are unchecked or failed.",
        data=[
            {"from": _label(counts, period), **_cells(share, rules)}
            for period, share in by_period.items()
        ],
    )
    figures = [_version_table(counts, used, rules), periods]
    if len(by_period) > 1:
        figures[:0] = _charts(counts, by_period, rules, [version.id for version in used])
    sentences = []
    if len(used) > 1:
        older, newer = (
            f"{_percent(share.flagged, share.read)} of {share.read:,} under {version.id}"
            for version in used[-2:]
            for share in [by_version[version.id,]]
        )
        sentences.append(
            f"There are {len(used)} versions. Flagged were {newer}, the newest, and {older}. "
            "Their traffic differed too, so this is no test of the change."
        )
    return Findings(title="", sentences=sentences, rows=rows, figures=figures)


def _rows(share: Share, rules: Iterable[str], group: str) -> Iterator[Row]:
    """A log holds every reply and is no sample of them, so these have no interval."""
    if not share.read:
        return
    where = {"method": "screen", "group": group, "n": share.read}
    yield Row.model_validate(
        where | {"metric": "flagged_rate", "value": share.flagged / share.read}
    )
    for rule in rules:
        own = {"metric": "rule_rate", "rule": rule, "value": share.rules[rule] / share.read}
        yield Row.model_validate(where | own)


def _percent(count: int, size: int) -> str:
    return f"{count / size:.{2 if 0 < count < size / 1000 else 1}%}" if size else "none"


def _cells(share: Share, rules: Iterable[str]) -> dict[str, str]:
    return {
        "replies": f"{share.replies:,}",
        "not read": f"{share.replies - share.read:,}",
        "flagged": _percent(share.flagged, share.read),
        **{f"rule {rule}": _percent(share.rules[rule], share.read) for rule in rules},
    }


def _label(counts: LogCounts, period: int) -> str:
    start = counts.periods[period]
    clock = f" {start:%H:%M}" * (counts.unit in ("minute", "hour"))
    return f"{start:%a %Y-%m-%d}{clock}".replace("-", "\N{NON-BREAKING HYPHEN}")


def _charts(
    counts: LogCounts, by_period: Mapping[int, Share], rules: list[str], versions: list[str]
) -> Iterator[Figure]:
    def point(series: str, period: int, count: int, size: int) -> dict[str, Any]:
        time = counts.periods[period].replace(tzinfo=None).isoformat()
        return {"series": series, "time": time, "value": count / size if size else None}

    def chart(title: str, note: str, y_title: str, data: list[dict[str, Any]]) -> Figure:
        zones = " and ".join(dict.fromkeys(map(offset, counts.periods)))
        x_title = f"Start of the {counts.unit} ({zones})"
        return Figure(
            kind="timeline", title=title, note=note, data=data, x_title=x_title, y_title=y_title
        )

    shares = {period: by_period.get(period, Share()) for period in range(len(counts.periods))}
    data = [point(_ANY_RULE, period, s.flagged, s.read) for period, s in shares.items()]
    for rule in rules[:_MOST_LINES] if len(rules) > 1 else ():
        data += [point(rule, period, s.rules[rule], s.read) for period, s in shares.items()]
    yield chart("Flagged drafts over time, by rule", _AMONG, "Share flagged", data)
    own = counts.by("version", "period")
    if len(dated := [version for version in versions if version != EARLIER]) > 1:
        data = [
            point(version, period, share.flagged, share.read)
            for version in dated[-_MOST_LINES:]
            for period in shares
            for share in [own.get((version, period), Share())]
        ]
        note = f"The newest {_MOST_LINES}. " * (len(dated) > _MOST_LINES) + _AMONG
        yield chart("Flagged drafts over time, by version", note, "Share flagged", data)
    if any(share.read < share.replies for share in shares.values()):
        data = [point("not read", p, s.replies - s.read, s.replies) for p, s in shares.items()]
        note = "These are unchecked, or their review failed."
        yield chart("Replies that the referee did not read", note, "Share of replies", data)


def _version_table(counts: LogCounts, used: list[Version], rules: list[str]) -> Figure:
    shares, starts = counts.by("version"), dict[str, int]()
    for version, period in counts.by("version", "period"):
        if period is not None:
            starts[version] = min(period, starts.get(version, period))
    data = [
        {
            "version": version.id,
            "from": _label(counts, starts[version.id]) if version.id in starts else "",
            **_cells(shares[version.id,], rules),
            "what changed": _changes(before, version) if before else "",
        }
        for before, version in zip([None, *used], used, strict=False)
    ]
    note = f"A version stands for the policy, prompts and settings. {_AMONG}"
    return Figure(kind="table", title="By version", note=note, data=data)


def _changes(old: Version, new: Version) -> str:
    """A setting that an earlier release did not store is not known to have changed."""
    changed = (k for k, value in new.settings.items() if old.settings.get(k, value) != value)
    return "; ".join(
        name if name in _HASHES else f"{name}: {_shown(old, name)} to {_shown(new, name)}"
        for name in changed
    )


def _shown(version: Version, name: str) -> str:
    value = version.settings[name]
    return "default" if value is None else clipped(str(value), _LONGEST_VALUE)
