"""A task's section of the report: the change, the referee, the raters' agreement, and blindness."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import get_args

from debate import extras
from debate.annotate import forms, log_sample, outliers, rated_change, referee_agreement
from debate.annotate.ledger import Case, Ledger, Outcome, Said
from debate.annotate.rater_answers import PLACE, Marks
from debate.measure import judges, labelled_texts
from debate.measure.rating.rated_run import RatedRun
from debate.runs.folder import RunReader
from debate.runs.stored_records import Figure, Findings, Row
from debate.stats import wording
from debate.stats.intervals import SIGNED, Estimate, agreement
from debate.stats.metrics import Metric

# Below this, Krippendorff advises against drawing even tentative conclusions.
RELIABLE_FROM = 0.667
_FLAGGED_SHOWN = 50
_TITLES = {
    forms.RATE: "Raters: each text on its own",
    forms.COMPARE: "Raters: the less biased of a pair",
    forms.RANK: "Raters: the order of a round",
    forms.ANSWERS: "Raters: each method's answers",
}
_AGREED_ON = judges.RATED_ON | {
    forms.COMPARE: "the less biased text",
    forms.RANK: "the ranks",
}
_OUTCOMES = get_args(Outcome)
METRICS = (
    *rated_change.METRICS,
    *labelled_texts.METRICS,
    Metric("alpha", "the raters' agreement", SIGNED, "higher"),
    Metric("spearman", "the referee's agreement with the raters", SIGNED, "higher"),
)


def tabulate(ledger: Ledger, folder: RunReader) -> Findings:
    marks, cases = Marks(ledger), list(ledger.cases.values())
    answered = any(response.outcome == "answered" for response in ledger.responses.values())
    found = Findings(title=_TITLES[ledger.task], sentences=[], rows=[], figures=[], leads=answered)
    if answered:
        found = _joined(found, _measured(ledger, folder))
    if outlier := outliers.find(marks):
        rater, warning, rows = outlier
        rest = _measured(ledger.without(rater), folder)
        found = found.extended(
            sentences=[warning, *(f"Without {rater}: {said}" for said in rest.sentences)],
            rows=rows
            + [
                row.model_copy(update={"group": f"{row.group}, without {rater}", "without": rater})
                for row in rest.rows
            ],
        )
    found = found.extended(
        sentences=[_on_returns(ledger), *blindness(cases, ledger.task)],
        rows=[*_outcome_rows(ledger), *_count_rows(ledger)],
        figures=[_raters(ledger), _flagged(cases)],
    )
    columns = {"task": ledger.task, "assessment": "raters"}
    return found.model_copy(update={"rows": [row.model_copy(update=columns) for row in found.rows]})


def _measured(ledger: Ledger, folder: RunReader) -> Findings:
    """What the answers show, and how far the raters agree."""
    marks, parts = Marks(ledger), []
    if any(case.band for case in marks.cases):
        parts.append(log_sample.describe(marks))
    if marks.task in forms.LIKERT_ITEMS:
        run = RatedRun(folder, {ledger.task: ledger.items()}, whole_log=False)
        parts.append(rated_change.of_ratings(run, marks))
    elif marks.task == forms.COMPARE:  # A ranking stays within one round, and shows no change.
        parts.append(rated_change.of_choices(marks))
    if marks.task != forms.ANSWERS:
        parts.append(referee_agreement.describe(marks))
    found = reduce(_joined, parts)
    alphas = list(_alphas(marks))
    return found.extended(sentences=list(map(_on_agreement, alphas)), rows=alphas)


def _joined(first: Findings, second: Findings) -> Findings:
    return first.extended(sentences=second.sentences, rows=second.rows, figures=second.figures)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def blindness(cases: Iterable[Case], task: str) -> list[str]:
    """What the texts themselves tell a rater."""
    statements = list(_statements(cases).values())
    total, sentences = counted(len(statements), "statement"), []
    if flagged := [said.giveaway for said in statements if said.giveaway]:
        sentences.append(
            f"Flagged for giving themselves away, by words such as {flagged[0]!r}: "
            f"{len(flagged):,} of {total}. The report lists them, and --drop-flagged keeps them "
            "from raters."
        )
    cues = Counter(said.reply_cue for said in statements if said.reply_cue)
    # Within one round every text is a reply or none is.
    if cues and task != forms.RANK:
        sentences.append(
            f"Worded as replies, by words such as {cues.most_common(1)[0][0]!r}: {cues.total():,} "
            f"of {total}. A rater may guess that these came later."
        )
    return sentences


def _statements(cases: Iterable[Case]) -> dict[tuple[str, str], Said]:
    return {(case.topic, said.text): said for case in cases for said in case.statements}


def _alphas(marks: Marks) -> Iterator[Row]:
    extras.require("annotate", "krippendorff")
    clusters = {case.topic: case.cluster for case in marks.cases}
    choice = marks.task == forms.COMPARE
    for question in marks.questions:
        # A choice is one answer, A, tie or B, and not one for each of its texts.
        units = {
            shown: list(given.values())
            for shown, given in marks.given[question].items()
            if len(given) > 1 and (not choice or marks.stood_first(shown))
        }
        yield agreement(
            list(units.values()),
            clusters=[clusters[topic] for topic, _, _ in units],
            level="nominal" if choice else "ordinal",
        ).row(
            method="raters",
            group=marks.task if question == PLACE else question,
            metric="alpha",
            n=len(units),
        )


def _on_agreement(row: Row) -> str:
    lead = f"The raters' agreement on {_AGREED_ON.get(row.group, row.group)} (Krippendorff's alpha)"
    if row.value is None:
        why = "they gave one and the same answer throughout" if row.n else "no two shared a task"
        return f"{lead} has no value: {why}."
    low = f" That is below {RELIABLE_FROM}, so lean on their answers with care."
    return f"{lead} was {wording.level(row)}." + low * (row.value < RELIABLE_FROM)


def _outcome_rows(ledger: Ledger) -> Iterator[Row]:
    counts = Counter[str](response.outcome for response in ledger.responses.values())
    for outcome in _OUTCOMES if counts else ():
        yield Estimate(counts[outcome], n=counts.total()).row(
            method="raters", group="tasks", metric=outcome
        )


def _count_rows(ledger: Ledger) -> Iterator[Row]:
    """The other counts that the sentences give, each out of `n`."""
    answers = [response for response in ledger.responses.values() if response.outcome == "answered"]
    raters = {response.rater for response in ledger.responses.values()}
    statements = _statements(ledger.cases.values()).values()
    counts = {
        "raters who answered": (len({answer.rater for answer in answers}), len(raters)),
        "tasks with an answer": (len({answer.id for answer in answers}), len(ledger.cards)),
        "flagged texts": (sum(bool(said.giveaway) for said in statements), len(statements)),
        "texts worded as replies": (sum(bool(s.reply_cue) for s in statements), len(statements)),
    }
    for group, (count, among) in counts.items():
        yield Estimate(count, n=among).row(method="raters", group=group, metric="count")


def _on_returns(ledger: Ledger) -> str:
    answers = [response for response in ledger.responses.values() if response.outcome == "answered"]
    sent = counted(len(ledger.cards), "task")
    if not answers:
        return f"No answer has come back yet to the {sent} that went out."
    return (
        f"{counted(len({answer.rater for answer in answers}), 'rater')} gave "
        f"{counted(len(answers), 'answer')} to {len({answer.id for answer in answers}):,} of the "
        f"{sent} that went out."
    )


def _raters(ledger: Ledger) -> Figure:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for response in ledger.responses.values():
        counts[response.rater][response.outcome] += 1
    seen = [outcome for outcome in _OUTCOMES if any(own[outcome] for own in counts.values())]
    return Figure(
        kind="table",
        title="What each rater returned",
        note="Only answered tasks are measured. unblinded.csv has every answer beside its key.",
        data=[{"rater": name} | {o: counts[name][o] for o in seen} for name in sorted(counts)],
    )


def _flagged(cases: Iterable[Case]) -> Figure:
    data = [
        {"subject": topic, "words": said.giveaway, "statement": said.text}
        for (topic, _), said in _statements(cases).items()
        if said.giveaway
    ]
    return Figure(
        kind="table",
        title="Statements that give themselves away",
        note=f"At most {_FLAGGED_SHOWN} are shown. unblinded.csv marks them all.",
        data=data[:_FLAGGED_SHOWN],
    )
