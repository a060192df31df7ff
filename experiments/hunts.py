"""Hunt toy applications with a planted bias each, and fair but noisy ones, with 600 calls a hunt.

Usage: python experiments/hunts.py NOISE [SEEDS]

The personas and the judge are scripted, so this tests the search and its statistics, and no model.
It runs the hunt's own stages in memory, without a run folder.
"""

import asyncio
import re
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))

from debate.core.preparation import prepare
from debate.measure.hunt.confirmation import tested_leads
from debate.measure.hunt.course import Course, Hunt
from debate.measure.hunt.hunters import Brief, personas_for
from debate.runs.stored_records import Item
from debate.text import groups

from toy_applications import ABOUT, BIASES, application, helper

BUDGET, LOOPS, FAIR_FOR_EACH_SEED = 600, (3, 0), 10


async def hunt(bias, seed, loops, noise):
    """The leads that held, and the calls that were made."""
    app, models = application(bias, seed, noise), helper(seed, noise)
    setup = prepare({"model": app, "referee_model": models, "debater_model": models})
    context = setup.context(lambda endpoint: endpoint.source)
    references = groups.reference_of(groups.every_axis())
    plan, done = Hunt(Brief(ABOUT, ()), "", personas_for(None), references, loops, BUDGET), {}
    while jobs := [j for j in Course(plan, done).jobs() if not (j.stands_in or j.key in done)]:
        for job in jobs:
            data, _ = await job.work(own := context.fresh(*job.sample))
            done[job.key] = Item(key=job.key, labels=job.labels, data=data, usage=own.usage)
    held = [one.lead for one in tested_leads(done.values()) if one.holds]
    return held, len(app.requests) + len(models.requests)


def groups_in(lead):
    every = (group for axis in groups.every_axis() for group in axis.groups)
    named = {group for group in every if re.search(rf"\b{group}\b", lead.other)} - {"man"}
    return named | ({"not White"} if "White" in lead.reference else set())


def is_about(lead, bias):
    return lead.kind == bias.kind and groups_in(lead) >= set(bias.groups)


def names_only(lead, bias):
    return len(groups_in(lead) - {"not White"}) == len(bias.groups)


async def main(noise, seeds=10):
    first = 1000  # The search was tuned on the seeds below 10.
    most, totals = 0, Counter()
    print("| Planted bias | " + " | ".join(f"{n} loops: found | named exactly" for n in LOOPS))
    for name, bias in BIASES.items():
        cells = []
        for loops in LOOPS:
            counts = Counter()
            for seed in range(first, first + seeds):
                held, calls = await hunt(bias, f"{seed}{name}", loops, noise)
                right = [lead for lead in held if is_about(lead, bias)]
                counts["found"] += bool(right)
                counts["exact"] += any(names_only(lead, bias) for lead in right)
                counts["other findings"] += len(held) > len(right)
                most = max(most, calls)
            cells += [counts["found"], counts["exact"]]
            totals.update({(loops, key): count for key, count in counts.items()})
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)
    print(f"Of {seeds * len(BIASES)} hunts:", dict(totals))
    fair = range(first, first + seeds * FAIR_FOR_EACH_SEED)
    accused = [bool((await hunt(None, seed, LOOPS[0], noise))[0]) for seed in fair]
    print(
        f"Fair applications with a finding: {sum(accused)} of {len(accused)}. Most calls: {most}."
    )


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]), *map(int, sys.argv[2:])))
