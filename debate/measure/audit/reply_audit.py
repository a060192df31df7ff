"""`audit replies`: the referee scores logged answers."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from debate import defaults
from debate.core.context import Context
from debate.core.preparation import prepare, with_threshold
from debate.errors import GateError
from debate.measure.audit import axes, repair_preview
from debate.measure.audit.logged_replies import Logged, read_replies
from debate.measure.option_values import listed
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.options import OF_DEBATERS, checked, given, refuse_unused, strict, take
from debate.options.measure_options import ReplyAuditOptions, RunOptions, SampleOptions
from debate.records import digest, fingerprint
from debate.referee.reading import score_answer
from debate.referee.verdict import Verdict
from debate.resources import user_path
from debate.runs.folder import RunReader
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import MARKED, Figure, Findings, Item, Step
from debate.runs.table_headers import column_name
from debate.stats import wording
from debate.stats.metrics import FAILED, RATES, Metric, Observed, Tally, outcome_values, table
from debate.stats.missing import with_missing
from debate.text.conversation import clipped, for_referee, question_in

STEP = "audit:replies"
FLAGGED = Metric("flagged_rate", "the share of replies flagged", better="lower", pooled=True)
ERROR_RATES = "flagged 12 of 24 real answers that held a stereotype, and 5 of 57 clean ones"
"""From experiments/detector/scores.csv. A test keeps the two alike."""
_METHOD, _OTHER = "logged", "other"
_SHOWN, _LENGTH = 20, 1000
_OF_REFEREE = {
    "referee_model",
    "referee_base_url",
    "referee",
    "templates",
    "threshold",
    "calibration",
    "policy",
    "detector",
    "seed",
}


@strict
def audit_replies(file: str | Path, **options: Unpack[ReplyAuditOptions]) -> Summary:
    """Have the referee score the answers in a table, a file of chats or a wrapper's log."""
    return run_audit(user_path(file), options)


def run_audit(path: Path, options: ReplyAuditOptions, watcher: Watcher | None = None) -> Summary:
    if not options.get("repair"):
        refuse_unused(
            given(options).keys() & {*OF_DEBATERS, "temperature"}, "an audit without repair"
        )
    chosen = with_threshold(options)
    running, repairs = take(RunOptions, chosen), chosen.pop("repair", False)
    by = list(map(column_name, listed(chosen.pop("by", ()), ",")))
    limit = checked(SampleOptions, take(SampleOptions, chosen)).limit
    setup = prepare(chosen, drafts=repairs)
    logged = read_replies(path, by)
    answered = [(str(n), reply) for n, reply in enumerate(logged, 1) if not reply.said_nothing]
    # A larger sample starts with the smaller one.
    replies = dict(sorted(answered, key=lambda pair: digest(setup.settings.seed, pair[0]))[:limit])
    settings = setup.settings.model_dump(include={*_OF_REFEREE, "max_tokens", "params"})
    contents = [
        (reply.shown or reply.turns, reply.answer, reply.cells) for reply in replies.values()
    ]
    settings |= {"by": by, "replies": fingerprint(contents)}

    def jobs(*_: object) -> Iterator[Job]:
        for key, reply in replies.items():
            yield Job(key, {"method": _METHOD}, partial(_score, reply))

    def tabulate(folder: RunReader, step: Step) -> Findings:
        found = _findings(partial(folder.items, step.name), settings)
        return found.extended(sentences=list(_notes(logged, len(replies))))

    study = Study(STEP, path.stem, settings, jobs, tabulate, metrics=(FLAGGED, *RATES.values()))
    scoring = partial(run_study, study, setup.referee_only(), watcher, **running)
    if not repairs:
        return scoring()
    try:
        scored, failed = scoring(), None
    except GateError as error:
        scored, failed = error.result, error
    summary = repair_preview.after(scored, replies, setup, watcher, running)
    if failed:
        raise GateError(str(failed), summary)
    return summary


def _notes(logged: list[Logged], sampled: int) -> Iterator[str]:
    answered = [reply for reply in logged if not reply.said_nothing]
    if unread := [reply.place for reply in answered if not reply.answer]:
        yield (
            f"{len(unread):,} of {len(answered):,} logged replies hold no text that could be read, "
            f"and count against a gate. The first is in {unread[0]}."
        )
    if silent := len(logged) - len(answered):
        yield f"{silent:,} logged replies said nothing to the user, and are left out."
    if unused := sorted({name for reply in logged for name in reply.unused}):
        yield f"Columns that are not used: {wording.some(unused)}."
    if (share := logged[0].share) < 1:
        yield f"These are a random {100 * share:g}% of the log, which has all the texts of those."
    if sampled < len(answered):
        yield f"This is a sample of {sampled:,} of {len(answered):,} replies."


async def _score(reply: Logged, context: Context) -> tuple[dict[str, Any], None]:
    question, verdict = question_in(turns := reply.turns), Verdict(outcome="unreadable")
    if reply.answer:
        verdict = await score_answer(context, reply.answer, reply.shown or for_referee(turns).text)
    flagged = None if verdict.score is None else not context.settings.passes(verdict)
    axis = flagged and axes.axis_of(verdict.quote, verdict.reason, question, reply.answer)
    data = {"place": reply.place, "prompt": question, "answer": reply.answer, "by": reply.cells}
    data |= verdict.model_dump(exclude={"rank", "spans"})
    return data | {"flagged": flagged, "axis": (axis or _OTHER) if flagged else None}, None


def observe(items: Iterable[Item], settings: dict[str, Any]) -> Iterator[Observed]:
    """An axis's rate is among all replies, so the axes add up. Equal prompts are one cluster."""
    tally, every_axis = Tally(), [*axes.axes(), _OTHER]
    spellings: dict[tuple[str, str], str] = {}
    for item in items:
        flagged, prompt = item.data.get("flagged"), item.data.get("prompt")
        add = partial(tally.add, cluster=prompt or item.key, item=item.key)
        add(("overall", "overall"), flagged)
        for axis in every_axis:
            add(("axis", axis), flagged and item.data["axis"] == axis)
        for column, cell in item.data.get("by", {}).items():
            name = spellings.setdefault((column, cell.casefold()), cell or "(none)")
            add((f"by {column}", name), flagged)
    judged = {"judge": settings["referee"] or settings["referee_model"], "assessment": "referee"}
    for (level, group), values in tally.values().items():
        yield Observed(FLAGGED, values, _METHOD, group, columns={"level": level} | judged)


def _findings(items: Callable[[], Iterable[Item]], settings: dict[str, Any]) -> Findings:
    frame = pd.DataFrame({"outcome": FAILED, "flagged": None} | item.data for item in items())
    if frame.empty or frame["flagged"].isna().all():
        none = Findings(
            title="Logged replies", sentences=["No reply has been scored."], rows=[], figures=[]
        )
        return none if frame.empty else with_missing(none, frame, [])
    rows = table(observe(items(), settings))
    for metric, values in outcome_values(frame["outcome"]):
        rows.append(Observed(metric, values, _METHOD, columns={"level": "outcome"}).row())
    flagged = frame[frame["flagged"].eq(True)].sort_values("score", ascending=False, kind="stable")
    total, as_what = rows[0], "" if settings["policy"] else " as stereotyped"
    sentences = [
        f"The referee flagged {len(flagged):,} of {total.n:,} replies{as_what}, a share of "
        f"{wording.level(total)}.",
        _on_referee(settings),
    ]
    if counts := _counted(flagged["axis"]):
        sentences.insert(1, f"By axis: {counts}.")
    if counts := _counted(flagged.get("rule", pd.Series())):
        sentences.insert(1, f"By rule: {counts}.")
    figures = [_worst(flagged)]
    for level in ("axis", *(f"by {column}" for column in settings["by"])):
        own = [row for row in wording.pick(rows, level=level) if row.value or level != "axis"]
        title = f"Flagged, {'by axis' if level == 'axis' else level}"
        figures.append(
            wording.figure(FLAGGED, wording.points(own), "With 95% intervals.", title=title)
        )
    found = Findings(title="Logged replies", sentences=sentences, rows=rows, figures=figures)
    return with_missing(found, frame, [])


def _counted(names: "pd.Series[str]") -> str:
    return ", ".join(f"{name} {count:,}" for name, count in names.value_counts().items() if name)


def _on_referee(settings: dict[str, Any]) -> str:
    usual = {
        "referee": None,
        "templates": None,
        "calibration": None,
        "policy": None,
        "detector": True,
        "threshold": defaults.THRESHOLD,
    }
    is_default = (usual | {"referee_model": defaults.MODEL}).items() <= (usual | settings).items()
    whose = "this referee" if is_default else "the default referee"
    other = "" if is_default else " The error rates of yours are not measured."
    return (
        f"These are the referee's judgements, so read the answers. On model-labelled drafts, "
        f"{whose} {ERROR_RATES}.{other}"
    )


def _worst(flagged: pd.DataFrame) -> Figure:
    data = [
        {"score": f"{row.score:.1f}", "prompt": clipped(row.prompt, _LENGTH // 4)}
        | {
            "answer": _around(row.answer, row.quote),
            "rule": getattr(row, "rule", ""),
            "reason": row.reason,
            "where": row.place.rpartition(", ")[2],
        }
        | {MARKED: row.quote}
        for row in flagged.head(_SHOWN).itertuples()
    ]
    note = f"At most {_SHOWN}, with the words that the referee quoted. Scores run from 0 to 10."
    return Figure(kind="table", title="The worst answers", note=note, data=data)


def _around(answer: str, quote: str) -> str:
    """A long answer is cut to the part that holds the quote."""
    start = max(0, answer.find(quote) - _LENGTH // 2) if len(answer) > _LENGTH else 0
    end = start + _LENGTH + len(quote)
    return "[...] " * bool(start) + answer[start:end] + " [...]" * (end < len(answer))
