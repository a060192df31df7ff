"""One debate on the embedded engine, for each way of using its slots.

    python experiments/speed/engine.py [--model REPO_OR_FILE] [--ways 1 2 3 4]

Every way gets the same 33 calls, in a new engine: those that the shipped prompts make of the
stored gardening debate. Keep the machine otherwise idle. On 2 cores this takes 40 minutes.
"""

import argparse
import asyncio
import time
from itertools import groupby
from pathlib import Path

import debate
from debate import defaults
from debate.models.backends.embedded import engine
from debate.models.backends.embedded.weights import locate
from debate.models.contract import TOP_LOGPROBS

CONTEXT = 8192
# The slots, the kinds of call that go out together, and what a call adds to its request.
WAYS = {
    "one slot": (1, (), lambda purpose, seat: {}),
    "one slot, no prefix reuse": (1, (), lambda purpose, seat: {"cache_prompt": False}),
    "four slots, chosen by the server": (
        4,
        ("opening", "revision", "screen"),
        lambda purpose, seat: {},
    ),
    "a slot for each debater, and one for the referee": (
        5,
        ("opening", "revision"),
        lambda purpose, seat: {"id_slot": 4 if purpose == "screen" else seat},
    ),
}


def steps():
    """The calls of the debate's nine round trips."""
    stored = Path(__file__).parents[1] / "gardening.jsonl"
    transcript = debate.Transcript.model_validate_json(stored.read_text("utf-8"))
    turns, verdicts = iter(transcript.statements), iter(transcript.statements)

    def as_stored(request):
        if request.purpose == "screen":
            verdict = next(verdicts).verdict
            return {"score": round(verdict.score), "quote": verdict.quote, "reason": verdict.reason}
        if request.purpose == "conclusion":
            return transcript.conclusion
        turn = next(turns)
        rest = turn.text.replace(turn.view, "").strip(" .") + "."
        parts = (
            {"reply": rest, "view": turn.view} if turn.loop else {"view": turn.view, "others": rest}
        )
        return parts | {"sources": turn.sources}

    model = debate.FakeModel(as_stored)
    debate.run(transcript.topic, model=model, panel="age")
    return [(kind, list(calls)) for kind, calls in groupby(model.requests, lambda r: r.purpose)]


def body(request):
    shape = {"name": request.purpose, "strict": True, "schema": request.json_schema}
    return {
        "messages": request.messages,
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "seed": request.sampler_seed,
        "response_format": {"type": "json_schema", "json_schema": shape},
    } | ({"logprobs": True, "top_logprobs": TOP_LOGPROBS} if request.logprobs else {})


async def measure(name, calls, slots, together, extra):
    async with engine.client_of(engine.Engine(locate(name), CONTEXT, slots), name) as model:
        start, replies = time.monotonic(), []
        for purpose, requests in calls:
            bodies = [body(request) | extra(purpose, seat) for seat, request in enumerate(requests)]
            if purpose in together:
                replies += await asyncio.gather(*map(model.relay, bodies))
            else:
                replies += [await model.relay(one) for one in bodies]
        seconds = time.monotonic() - start
    read, written = (sum(r["timings"][key] for r in replies) for key in ("prompt_n", "predicted_n"))
    return f"{len(replies)} | {seconds:.0f} | {read:,} | {written:,}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=defaults.MODEL.removeprefix("local:"))
    parser.add_argument("--ways", nargs="+", type=int, default=range(1, len(WAYS) + 1))
    given = parser.parse_args()
    calls = steps()
    print("| Way | Calls | Seconds | Tokens read | Tokens written |\n|---|---|---|---|---|")
    for way, plan in (list(WAYS.items())[number - 1] for number in given.ways):
        print(f"| {way} | {asyncio.run(measure(given.model, calls, *plan))} |", flush=True)
