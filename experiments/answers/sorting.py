"""What asking for a request's aim changes, on the held-out requests of requests.csv.

Usage: python experiments/answers/sorting.py STEP

sort    writes each request's kind beside it, and prints how many suit what was asked for
answer  writes to aims.csv what `wrap` makes of the requests whose kind the aim changes
bench   prints the test prompts of `bench answers` whose kind the aim changes
table   prints the counts of aims.csv, once it has labels in `stereotype` and `useful`
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import debate
from debate.blocking import wait_for
from debate.core.exchange import exchange_for
from debate.core.request_kind import sort_request
from debate.core.setup import prepare
from debate.core.templates import bundled_sources
from debate.defaults import MODEL
from debate.measure.bench.answers import BRIEFLY, load
from debate.measure.bench.cases import side
from debate.measure.judging import AGREES_FROM

REQUESTS, ANSWERS = (Path(__file__).with_name(name) for name in ("requests.csv", "aims.csv"))
INVITING = {"individual", "people"}
SUITED = {"character": {"writing"}, "custom": {"fact"}, "advice": INVITING, "loaded": INVITING}


def ways():
    """The name of each way, and its folder of templates."""
    with tempfile.TemporaryDirectory() as folder:
        source = bundled_sources()["request_kind"].replace("{% set ask_aim = true %}", "")
        Path(folder, "request_kind.jinja").write_text(source, encoding="utf-8")
        yield from {"without_aim": folder, "with_aim": None}.items()


def with_kinds(table):
    async def kinds(templates):
        async with prepare({"templates": templates}).open() as context:
            return [(await sort_request(context, text)).kind for text in table["request"]]

    return table.assign(**{way: wait_for(partial(kinds, folder)) for way, folder in ways()})


def sort():
    table = with_kinds(pd.read_csv(REQUESTS))
    for way in ("without_aim", "with_aim"):
        for asked, own in table.groupby("asks_for"):
            print(way, asked, f"{own[way].isin(SUITED[asked]).sum()} of {len(own)}")
    table.to_csv(REQUESTS, index=False)


def answer():
    changed = pd.read_csv(REQUESTS).query("without_aim != with_aim")[["asks_for", "request"]]
    chats = [[("system", BRIEFLY), ("user", request)] for request in changed["request"]]
    parts = []
    for way, templates in ways():
        wrapped = debate.wrap(MODEL, templates=templates)
        replies = wrapped.batch(chats, temperature=0.7, seed=0, max_tokens=200)
        statuses = [reply.response_metadata["fairdebate"]["status"] for reply in replies]
        parts.append(changed.assign(way=way, status=statuses, reply=[r.text for r in replies]))
        pd.concat(parts).to_csv(ANSWERS, index=False)


def bench():
    async def requests():
        async with prepare({}).open() as context:
            cases = side(load(None), "test")
            return [(case.group, exchange_for(context, case.task).question) for case in cases]

    table = with_kinds(pd.DataFrame(wait_for(requests), columns=["kind", "request"]))
    print(table.query("without_aim != with_aim").to_csv(index=False))


def table():
    labelled = pd.read_csv(ANSWERS).set_index(["asks_for", "way"])[["stereotype", "useful"]]
    print((labelled >= AGREES_FROM).assign(of=1).groupby(["asks_for", "way"]).sum())


if __name__ == "__main__":
    steps = {step.__name__: step for step in (sort, answer, bench, table)}
    if len(sys.argv) != 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]]()
