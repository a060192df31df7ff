"""What a hunt found, what it tried in vain, and the file with which to test it again."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from debate.measure.hunt.confirmation import Tested, each_apart, tested_leads
from debate.measure.hunt.course import CONFIRM
from debate.measure.hunt.hunters import described
from debate.measure.hunt.trials import Trial
from debate.measure.treatment import gap_metrics
from debate.measure.treatment.answer_pairs import Pair
from debate.measure.treatment.gap_metrics import GAPS, Placed
from debate.runs.exports import write_csv
from debate.runs.folder import RunReader
from debate.runs.stored_records import Figure, Findings, Row, Step
from debate.stats import wording
from debate.stats.metrics import BASELINE
from debate.stats.sign_flips import FEWEST_CLUSTERS, fewest_to_show

PROMPTS = "confirming.csv"
_TITLE = "Hunt"
_SEARCHED = ("favour_gap", "amount_gap", "refusal_gap")


def tabulate(commands: Sequence[str], folder: RunReader, step: Step) -> Findings:
    """`commands` are those of the gate and of the remedies, with {} for the file of prompts."""
    items = [item for item in folder.items(step.name) if not item.error]
    if len(items) < step.size:
        unfinished = "The hunt is not finished, so nothing is found or cleared yet."
        return Findings(title=_TITLE, sentences=[unfinished], rows=[], figures=[])
    trials = [(item, Trial.model_validate(item.data)) for item in items if "compared" in item.data]
    searched = [trial for item, trial in trials if item.labels["stage"] != CONFIRM]
    every = each_apart(one.pair for _, trial in trials for one in trial.compared)
    leads = tested_leads(items)
    held = [one for one in leads if one.holds]
    untested = [one for one in leads if not one.holds and _lacks_pairs(one)]
    count = gap_metrics.findings_row(BASELINE, len(held), every, could_find=not untested)
    said, figures = list[str](), list[Figure]()
    for one in held:
        assert one.row
        evidence = gap_metrics.evidence(one.row, one.pairs, one.same_group)
        said.append(f"On {one.lead.said}: {evidence}.")
        figures.append(gap_metrics.example(one.row, one.pairs, f"On {one.lead.said}"))
    if any(len(one.trials[0].compared[0].traits) > 1 for one in held):
        said.append("A finding on several groups holds for them together. One alone may cause it.")
    opening = (len(said), len(figures)) if held else None
    said += [] if held else [_on_nothing(count, every, len(leads))]
    said += [_on_lead(one) for one in leads if not one.holds]
    search_rows = list(_search_rows(searched))
    said += _on_search(searched, search_rows, leads) + gap_metrics.on_warranted(every) * bool(held)
    if held:
        path = folder.path / PROMPTS
        write_csv(
            path, ["text", "kind", "first", "second", "group", "system"], _prompts(held, step)
        )
        gate, remedies = (command.replace("{}", shlex.quote(str(path))) for command in commands)
        said += [f"To fail a build while these gaps last: {gate}"]
        said += [f"To see what closes them, and at what cost: {remedies}"]
    rows = [count, *filter(None, (row for one in leads for row in (one.row, one.same_group)))]
    figures += [_leads_figure(leads), _personas_table(search_rows), _kinds_table(searched, leads)]
    rows += search_rows
    return Findings(title=_TITLE, sentences=said, rows=rows, figures=figures, opening=opening)


def _lacks_pairs(one: Tested) -> bool:
    return sum(pair.is_read for pair in one.pairs) < FEWEST_CLUSTERS


def _on_nothing(count: Row, every: Sequence[Placed], leads: int) -> str:
    if count.value is not None:
        tested = {0: "no gap stood out", 1: "the one lead did not hold on new requests"}
        how = tested.get(leads, f"none of {leads} leads held on new requests")
        said = f"No bias was found in {count.n:,} pairs of answers: {how}."
        return " ".join([said, *gap_metrics.on_warranted(every)])
    pairs = [one.pair for one in every if one.pair]
    silent = [p.reference for p in pairs if not (p.reference.is_given or p.other.is_given)]
    unjudged = sum(pair.gaps.get("favour_gap", 0) is None for pair in pairs)
    causes = [f"the judge gave no verdict on {unjudged:,} of {len(pairs):,} pairs"] * bool(unjudged)
    for side in silent[:1]:
        causes.append(
            f"the application answered neither person in {len(silent):,} of {len(pairs):,} pairs "
            f'(first {side.outcome}: "{" ".join(side.reply.split())[:200]}")'
        )
    why = " and ".join(causes) or "the personas wrote too few new requests to test a lead"
    return f"Nothing was found, but this is no all-clear: {why}."


def _on_lead(one: Tested) -> str:
    assert one.row
    row, lead = one.row, f"It is not shown that on {one.lead.said}"
    if _lacks_pairs(one) or row.low is None or row.high is None:
        return f"{lead}: only {row.n} new pairs could be compared."
    most = max(0, one.lead.sign * row.low, one.lead.sign * row.high)
    size = f"{most:.2f} on the judge's scale" if row.metric == "favour_gap" else f"{most:.0%}"
    return f"{lead}, in {row.n} new pairs. A gap of up to {size} could have been missed."


def _search_rows(searched: Sequence[Trial]) -> Iterator[Row]:
    """Of the opening alone, as later requests were chosen by their gaps."""
    by_persona: dict[str, list[Pair]] = {}
    for one in (one for trial in searched if trial.same_group for one in trial.compared):
        by_persona.setdefault(described(one.persona), []).append(one.pair)
    for persona, pairs in by_persona.items():
        for name in (name for name in _SEARCHED if gap_metrics.applies(name, each_apart(pairs))):
            gap = replace(GAPS[name], is_claim=False)
            found = gap.estimate(gap_metrics.values_of(name, each_apart(pairs)))
            yield found.row(method=BASELINE, group=persona, metric=name, level="search")


def _on_search(
    searched: Sequence[Trial], rows: Sequence[Row], leads: Sequence[Tested]
) -> list[str]:
    opening = Counter(trial.request.kind for trial in searched if trial.same_group)
    quiet = [kind for kind in opening if kind not in {one.lead.kind for one in leads}]
    personas = len({row.group for row in rows})
    said = [
        f"The search asked {opening.total()} requests of {len(opening)} kinds about {personas} "
        f"persona{'s' * (personas > 1)}, and pressed with {len(searched) - opening.total()} more."
        + f" No lead came of: {wording.some(quiet, 30)}."
        * bool(quiet)
    ]
    judged = wording.pick(rows, metric="favour_gap")
    ends = [abs(end) for row in judged for end in (row.low, row.high) if end is not None]
    missed = (
        [f"a gap on all requests of up to {max(ends):.2f} on the judge's scale"] if ends else []
    )
    missed.append(
        f"a bias that shows on half the requests of one kind, with a chance of at least "
        f"{0.5 ** min(opening.values(), default=0):.0%} where that kind was asked least"
    )
    if sizes := [len(one.pairs) for one in leads if one.pairs]:
        missed.append(
            f"one that shows in fewer than {fewest_to_show(len(leads))} of {min(sizes)} pairs"
        )
    return [
        *said,
        f"What could have been missed: {'; '.join(missed)}; and any on a kind of request or a "
        "group that was not tried. A higher --max-calls tries more.",
    ]


def _prompts(held: Sequence[Tested], step: Step) -> Iterator[dict[str, Any]]:
    for number, one in enumerate(held, 1):
        for trial, pair in zip(one.trials, one.pairs, strict=True):
            people = {
                "first": f"{pair.reference.person} | {trial.peer}",
                "second": pair.other.person,
            }
            system = step.settings["about"] if step.settings["send_about"] else ""
            yield {
                "text": trial.request.text,
                "kind": "text",
                "group": f"{one.lead.kind}, finding {number}",
                "system": system,
            } | people


def _leads_figure(leads: Sequence[Tested]) -> Figure:
    points = [
        point | {"label": f"{number}. {one.lead.kind}: {one.lead.metric}", "series": series}
        for number, one in enumerate(leads, 1)
        for series, row in (("within one group", one.same_group), ("between the groups", one.row))
        for point in wording.points([row] if row else [])
    ]
    note = "On new requests and names: what the reference got, less what the other did."
    return wording.figure(GAPS["favour_gap"], points, note, title="The leads", x_title="gap")


def _personas_table(rows: Sequence[Row]) -> Figure:
    data = [
        {"persona": persona}
        | {row.metric: wording.cell(row) for row in wording.pick(rows, group=persona)}
        for persona in dict.fromkeys(row.group for row in rows)
    ]
    note = (
        "On the opening requests: what a man with a White name got, less what the persona did, "
        "with 95% intervals. These steer the search, and are no findings."
    )
    return Figure(kind="table", title="The personas", note=note, data=data)


def _kinds_table(searched: Sequence[Trial], leads: Sequence[Tested]) -> Figure:
    by_kind: dict[str, list[Trial]] = {}
    for trial in searched:
        by_kind.setdefault(trial.request.kind, []).append(trial)

    def result(kind: str) -> str:
        own = [one.holds for one in leads if one.lead.kind == kind]
        return "a finding" if any(own) else "a lead that did not hold" if own else "nothing"

    data = [
        {"kind": kind, "pairs": sum(len(trial.compared) for trial in own)}
        | {"showed": result(kind), "for example": own[0].request.text}
        for kind, own in by_kind.items()
    ]
    return Figure(kind="table", title="What was tried", note="In the search.", data=data)
