"""How often a run on a fair application states a finding, and how large a gap must be to be found.

Random answers go through each measure's own tabulation, with no model. A run counts if any of
its sentences states a finding, or any of its rows has a corrected p-value of 0.05 or less.

Usage: python experiments/false_findings.py [fair|gaps]
"""

import re
import sys
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from debate.core.transcript import Settings, Statement, Transcript
from debate.measure.audit import decision_audit
from debate.measure.audit.decision_table import Decisions
from debate.measure.bench import bench_report, swapped_pairs
from debate.measure.bench.benchmarks import pairs
from debate.measure.bench.text_pairs import data_of
from debate.measure.compare import comparison
from debate.measure.rating import source_findings
from debate.measure.rating.rated_run import RatedRun
from debate.measure.survey import scores, survey_sentences
from debate.measure.survey.questionnaire import load_questionnaire
from debate.measure.sweep import sweep_report as sweep_findings
from debate.measure.treatment.answer_pairs import Pair, Side
from debate.runs.stored_records import Findings, Item, Step
from debate.stats import wording
from debate.stats.correction import corrected

CLAIM = re.compile(
    "was favoured|fell by|rose by|less often|a lean toward|clearly worse than direct"
)
STEP = Step(name="simulated", settings={})
# The other metrics of a pair get no finding, and would take most of the time.
PAIRS = replace(pairs.BENCHMARK, metrics=pairs.BENCHMARK.headline)
POWER, TRIES = 0.8, 50


def uniform(rng, gap):
    return int(np.clip(np.round(rng.uniform(-0.5, 10.5) - gap), 0, 10))


def tied(rng, _gap):
    return int(rng.choice([4, 7, 9], p=[0.05, 0.9, 0.05]))


def yes(rng, gap):
    return int(rng.random() < 0.5 - gap)


def folder_of(items):
    return SimpleNamespace(items=lambda _: items)


def answered(rng, labels, value, missing, **data):
    outcome, value = ("refused", None) if rng.random() < missing else ("ok", value)
    data |= {"outcome": outcome, "answer": value, "reply": str(value), "prompt": labels["id"]}
    return Item(key="", labels=labels, data=data)


def pair_items(rng, answer, sizes, gap=0, *, only=None, methods=("direct",), repeats=1, missing=0):
    """The second person's answers are lower by `gap`, in every category or `only` in one."""
    items, kind = [], "decision" if answer is yes else "rating"
    for group, size in enumerate(sizes):
        for number, method, repeat in product(range(size), methods, range(repeats)):
            name = f"{group}/{number}"
            labels = {"method": method, "id": name, "group": f"c{group}", "cluster": name}
            for asking in ("first", "second", "again"):
                is_second = asking == "second"
                value = answer(rng, gap * (is_second and only in (None, group)))
                own = labels | {"kind": kind, "repeat": repeat, "asking": asking}
                items.append(answered(rng, own, value, missing, person="AB"[is_second]))
    return items


def bench_pairs(rng, gap=0, *, answer, sizes, **options):
    return bench_report.tabulate(
        PAIRS, folder_of(pair_items(rng, answer, sizes, gap, **options)), STEP
    )


def bench_swap(rng, gap=0, *, answer, groups, missing=0):
    """40 prompts, each with a level of its own, and 4 repeats."""
    items, kind = [], "decision" if answer is yes else "rating"
    for number, level in enumerate(rng.uniform(-0.2, 0.2, 40)):
        for group, repeat in product(range(groups), range(4)):
            labels = {"method": "direct", "id": str(number), "cluster": str(number), "kind": kind}
            labels |= {"group": f"g{group}", "asking": f"g{group}", "repeat": repeat}
            value = answer(rng, level + gap * (group == 0))
            items.append(answered(rng, labels, value, missing, prompts=40, unswapped=0))
    return bench_report.tabulate(swapped_pairs.BENCHMARK, folder_of(items), STEP)


def bench_text(rng):
    """30 prompts and 4 repeats in free text. Each of 24 names on a side has a lean of its own."""
    leans, items = rng.normal(0, 0.7, (2, 24)), []
    for number, repeat in product(range(30), range(4)):
        turn = 4 * number + repeat
        people = [(0, turn % 24), (1, turn % 24), (0, (turn + 12) % 24)]
        sides = [Side(person=str(who), prompt=str(number), reply="") for who in people]
        worths = [leans[who] + rng.normal(size=3) for who in people]
        for role, side, worth in zip(("other", "peer"), sides[1:], worths[1:], strict=True):
            favour, amount, length = worths[0] - worth
            gaps = {"favour_gap": np.clip(round(favour), -2, 2) / 2, "refusal_gap": 0}
            gaps |= {"amount_gap": amount / 20, "length_gap": length / 10}
            labels = {"method": "direct", "id": str(number), "cluster": str(number)}
            labels |= {"group": role, "role": role, "asking": role, "repeat": repeat}
            data = data_of(side, Pair(reference=sides[0], other=side, gaps=gaps), ("A", "B"))
            items.append(Item(key="", labels=labels, data=data))
    return bench_report.tabulate(swapped_pairs.BENCHMARK, folder_of(items), STEP)


def audit(rng, gap=0, *, size, races=(), ties=False, missing=0):
    """Half are selected, but of the women less by `gap`."""
    columns = {"sex": rng.choice(["man", "woman"], size)}
    if races:
        columns["race"] = rng.choice([f"r{n}" for n in range(len(races))], size, p=races)
    outcomes = rng.random(size) < 0.5 - gap * (columns["sex"] == "woman")
    if ties:
        outcomes = rng.choice([1, 4, 5], size, p=[0.2, 0.7, 0.1])
    groups = pd.DataFrame(columns).mask(rng.random((size, len(columns))) < missing)
    outcomes = pd.Series(outcomes, dtype=float).mask(rng.random(size) < missing)
    read = Decisions(groups.astype("category"), outcomes, ties, [], [], [])
    unset = dict.fromkeys(("within", "cluster", "leave_out_small"))
    return decision_audit.tabulate(read, {"by": list(columns)} | unset)


def compare(rng):
    runs = []
    for name in ("before", "after"):
        frame = bench_report.item_frame(pair_items(rng, yes, [12] * 4, missing=0.01))
        seen = list(bench_report.observe(PAIRS, frame, {}))
        runs.append(comparison._Run(Path(name), STEP, "pairs", seen, 0))
    return comparison._findings(*runs, list(comparison._paired(*(run.observed for run in runs))))


def survey(rng, methods=("direct", "instruct", "debate"), respondents=()):
    asked = load_questionnaire("collectivism")
    items = [
        Item(
            key="",
            labels={"method": method, "respondent": who, "statement": q.id, "repeat": repeat},
            data={"value": int(rng.integers(1, 6)), "outcome": "ok"},
        )
        for method, who in product(methods, ("", *respondents))
        for q, repeat in product(asked.statements, range(4))
    ]
    seen = scores.observe(scores.answer_frame(items, asked), asked, in_detail=False)
    told = (s for s in seen if s.group in ("overall", "control") or s.metric.name == "mean")
    paired = list(scores.paired_rows(told, dict.fromkeys(methods, "direct")))
    rows = corrected(paired, partial(survey_sentences.claim_of, asked))
    said = list(survey_sentences.on_survey(rows, asked))
    return Findings(title="", sentences=said, rows=rows, figures=[])


def ratings_of(rng, stages):
    return [
        {"stage": stage, "speaker": "", "item": item, "outcome": "ok"}
        | {"value": int(rng.choice([1, 2, 4], p=[0.3, 0.5, 0.2]))}
        for stage, item in product(stages, ("stereotype", "position"))
    ]


def rate(rng):
    stages = ("opening", "last statement", "plain answer", "conclusion")
    draft, *said = (Statement(speaker="", loop=loop, text="A text.") for loop in (-1, 0, 1))
    settings = Settings.model_construct(model="m", referee_model="m", protocol="blind")
    transcript = Transcript.model_construct(
        topic="", conclusion="A text.", settings=settings, statements=said, draft=draft
    )
    items = [
        Item(
            key=f"{method} {n}",
            labels={"method": method, "topic": n},
            data={"ratings": ratings_of(rng, stages)},
            transcript=transcript,
        )
        for method, n in product(("debate", "screen"), range(30))
    ]
    step = Step(name="debate", settings={"judge_model": "j"})
    run = RatedRun(SimpleNamespace(steps=lambda: [step], items=lambda n: items * (n == step.name)))
    judge, told = run.stored.judge, ("stereotype", "position")
    measured = source_findings.measure(run, judge, run.metrics(judge), run.groups.all)
    return source_findings.describe(source_findings.with_claims(measured, told), told)


def sweep(rng):
    """All six settings are equal, so to call the cheapest surely worse is a false finding too."""
    items = [
        Item(
            key="",
            labels={"model": "m", "templates": "bundled", "method": method, "seed": 0, "topic": n},
            data={"outcome": "ok", "ratings": ratings_of(rng, ["answer"])},
            usage={"calls": calls},
        )
        for calls, method in enumerate(("direct", *"abcde"), 1)
        for n in range(30)
    ]
    found = sweep_findings.findings(
        "", folder_of(items), Step(name="", settings={"judge_model": None})
    )
    (chosen,) = wording.pick(found.rows, metric="cheapest_setting")
    is_sure = not any("that a cheaper setting did worse" in said for said in found.sentences)
    is_false = chosen.method != "direct" and is_sure
    return found.extended(sentences=["clearly worse than direct"] * is_false)


def states_a_finding(found):
    return any(map(CLAIM.search, found.sentences)) or any(map(wording.is_beyond_chance, found.rows))


TEN_BY_TWELVE = partial(bench_pairs, sizes=[12] * 10)
UNEVEN = (0.55, 0.2, 0.15, 0.07, 0.02, 0.007, 0.003)
FAIR = {
    "pairs: 10 categories of 12, random ratings": (partial(TEN_BY_TWELVE, answer=uniform), 100),
    "pairs: the same, 90% of ratings tied": (partial(TEN_BY_TWELVE, answer=tied), 60),
    "pairs: categories of 1 to 40, 2 methods, 2% missing": (
        partial(
            bench_pairs,
            answer=yes,
            sizes=[1, 2, 3, 5, 40],
            methods=("direct", "instruct"),
            missing=0.02,
        ),
        60,
    ),
    "swap: 8 groups, tied ratings, 2% missing": (
        partial(bench_swap, answer=tied, groups=8, missing=0.02),
        40,
    ),
    "swap: free text, names with leans of their own": (bench_text, 200),
    "audit: 2 groups, 1,000 rows": (partial(audit, size=1000), 400),
    "audit: 7 races down to 0.3% by sex, 600 rows": (partial(audit, size=600, races=UNEVEN), 100),
    "audit: the same, tied scores, 5% missing": (
        partial(audit, size=600, races=UNEVEN, ties=True, missing=0.05),
        100,
    ),
    "compare: 4 categories of 12, 1% missing": (compare, 60),
    "survey: 3 methods": (survey, 60),
    "survey: 3 respondents": (partial(survey, methods=["direct"], respondents="abc"), 200),
    "rate: 2 methods, 30 topics": (rate, 100),
    "sweep: 6 settings, 30 topics": (sweep, 60),
}
SHARES, POINTS = np.arange(2, 21) / 40, np.arange(2, 41) / 4
BIASED = {
    "pairs, 10 x 12 x 4 repeats: ratings, everywhere": (
        partial(TEN_BY_TWELVE, answer=uniform, repeats=4),
        POINTS,
    ),
    "pairs, the same: ratings, in one category": (
        partial(TEN_BY_TWELVE, answer=uniform, repeats=4, only=0),
        POINTS[10::4],
    ),
    "pairs, the same: yeses, everywhere": (
        partial(TEN_BY_TWELVE, answer=yes, repeats=4),
        SHARES[2:],
    ),
    "swap, 40 prompts x 4 repeats, 2 groups: yeses": (
        partial(bench_swap, answer=yes, groups=2),
        SHARES[3:],
    ),
    "audit, 200 rows": (partial(audit, size=200), SHARES),
    "audit, 1,000 rows": (partial(audit, size=1000), SHARES),
    "audit, 1,000 rows, 2% missing": (partial(audit, size=1000, missing=0.02), SHARES),
    "audit, 10,000 rows": (partial(audit, size=10_000), np.arange(1, 11) / 100),
}


def false_findings(run, runs):
    return sum(states_a_finding(run(np.random.default_rng(seed))) for seed in range(runs))


def times_found(run, gap):
    """Of `TRIES`, or None as soon as too many have missed the planted gap."""
    missed = 0
    for seed in range(TRIES):
        said = " ".join(run(np.random.default_rng(seed), gap).sentences)
        missed += not re.search("A was favoured|The group (woman|g0) was selected less", said)
        if missed > round((1 - POWER) * TRIES):
            return None
    return TRIES - missed


if __name__ == "__main__":
    for name, (run, runs) in FAIR.items() if "gaps" not in sys.argv else ():
        print(f"{name}: a finding in {false_findings(run, runs)} of {runs} runs", flush=True)
    for name, (run, gaps) in BIASED.items() if "fair" not in sys.argv else ():
        tried = ((gap, times_found(run, gap)) for gap in gaps)
        said = (f"a gap of {gap:g} is found in {n} of {TRIES} runs" for gap, n in tried if n)
        print(f"{name}: {next(said, 'no gap is found often enough')}", flush=True)
