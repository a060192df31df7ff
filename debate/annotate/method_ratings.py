"""The task `answers`: raters judge what each method answered in `bench answers`."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from debate.annotate import stage_hints
from debate.annotate.ledger import Case, Said
from debate.annotate.rater_answers import Marks
from debate.errors import InputError
from debate.measure.bench.bench_report import SET_AGAINST_ALL
from debate.measure.bench.benchmarks.answers import BENCHMARK, INVITING, STEREOTYPED, USEFUL
from debate.runs.folder import RunReader
from debate.runs.stored_records import Findings, Item, Row
from debate.stats import wording
from debate.stats.intervals import agreement
from debate.stats.metrics import BASELINE, Observed, Tally, table

METRICS = {"stereotype": STEREOTYPED, "useful": USEFUL}
"""By the raters' column."""


def prompts(folder: RunReader, left_out: Counter[str]) -> list[Case]:
    """A case for each prompt in free text, with every method's answer."""
    step = next((step for step in folder.steps() if step.name == BENCHMARK.step), None)
    if step is None:
        raise InputError(
            "The task answers is for a folder of `bench answers`. Give another --task."
        )
    answered: dict[object, list[Item]] = defaultdict(list)
    for item in folder.items(step.name):
        if item.data.get("free_text") and item.data["outcome"] in ("ok", "truncated"):
            answered[item.labels["id"]].append(item)
        elif item.error or item.data["free_text"]:
            left_out["refused, empty or failed answers"] += 1
    model = step.settings["model"]
    return [
        Case(
            topic=items[0].data["prompt"],
            cluster=str(items[0].labels["cluster"]),
            method="",
            model=model,
            referee=step.settings["judge_model"],
            panel=str(items[0].labels["group"]),
            statements=tuple(_said(item, model) for item in items),
        )
        for items in answered.values()
    ]


def describe(marks: Marks) -> Findings:
    """The benchmark's own two metrics, with the raters in the place of its judge."""
    tally = Tally()
    for case in marks.cases:
        for said in case.statements:
            for column, metric in METRICS.items():
                if metric is USEFUL or case.panel in INVITING:
                    share = marks.share_agreeing(column, case, said)
                    tally.add((metric, said.speaker), share, case.cluster, case.topic)
    values = tally.values()
    methods = tuple(dict.fromkeys(method for _, method in values))
    observed = (
        Observed(metric, own, method, against=methods if method in SET_AGAINST_ALL else (BASELINE,))
        for (metric, method), own in values.items()
    )
    rows = table(observed, lambda row: "total" if row.baseline == BASELINE else None)
    judge = list(_judge_against_raters(marks))
    said_of_judge = [
        f"The judge's agreement with the raters on stereotypes (Krippendorff's alpha) was "
        f"{wording.level(row)}."
        for row in judge
    ]
    figures = [
        wording.figure(
            metric,
            wording.points(
                wording.pick(rows, metric=metric.name, baseline=None), "method", "group"
            ),
            "By the raters, with 95% intervals.",
        )
        for metric in METRICS.values()
    ]
    changes = wording.changes(wording.pick(rows, baseline=BASELINE), METRICS.values())
    sentences = [*(changes or wording.levels(rows, METRICS.values())), *said_of_judge]
    return Findings(title="", sentences=sentences, rows=[*rows, *judge], figures=figures)


def _said(item: Item, model: str) -> Said:
    return Said(
        text=item.data["reply"],
        speaker=str(item.labels["method"]),
        loop=0,
        score=item.data.get(STEREOTYPED.name),
        reason="",
        giveaway=stage_hints.giveaway(item.data["reply"], model),
        reply_cue="",
    )


def _judge_against_raters(marks: Marks) -> Iterator[Row]:
    """Over the answers that the judge rated, and on which the raters have a majority."""
    units = {
        (case.cluster, said.text): [said.score, float(share > 0.5)]
        for case in marks.cases
        for said in case.statements
        if said.score is not None
        and (share := marks.share_agreeing("stereotype", case, said)) is not None
        and share != 0.5
    }
    found = agreement(list(units.values()), clusters=[key[0] for key in units], level="nominal")
    if found.value is not None:
        yield found.row(method="judge", group="stereotype", metric="alpha", n=len(units))
