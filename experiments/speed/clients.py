"""The 33 calls of a debate, as each client's own documentation would write them.

fairdebate does all its work: prompts, verdicts and, in a batch, cache, log, exports and report.
The others are handed the finished prompts, and only decode the reply's JSON.
"""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from itertools import groupby

import debate

CALLS, ROUND_TRIPS, IN_FLIGHT = 33, 9, 32
SINGLES = 5


def recorded():
    model = debate.FakeModel()
    debate.run("gardening", model=model)
    return [list(step) for _, step in groupby(model.requests, lambda request: request.purpose)]


def sampling(request):
    options = {"temperature": request.temperature, "max_tokens": request.max_tokens, "seed": 0}
    return options | ({"logprobs": True, "top_logprobs": 10} if request.logprobs else {})


def shape(request):
    schema = {"name": request.purpose, "strict": True, "schema": request.json_schema}
    return {"response_format": {"type": "json_schema", "json_schema": schema}}


async def hold(steps, call):
    for step in steps:
        await asyncio.gather(*map(call, step))


def on_asyncio(call):
    """As fairdebate does, it keeps as many debates open as calls may fly."""
    steps, loop, lanes = recorded(), asyncio.new_event_loop(), asyncio.Semaphore(IN_FLIGHT)

    async def limited(request):
        async with lanes:
            return await call(request)

    async def work(pending):
        for _ in pending:
            await hold(steps, limited)

    async def many(debates):
        pending = iter(range(debates))
        await asyncio.gather(*(work(pending) for _ in range(IN_FLIGHT)))

    def batch(debates):
        loop.run_until_complete(many(debates))

    return lambda: batch(1), batch


def fairdebate(url):
    options = {"model": "openai:m", "base_url": url, "concurrency": IN_FLIGHT}

    def batch(debates):
        with tempfile.TemporaryDirectory() as folder:
            debate.batch(topics=[f"topic {n}" for n in range(debates)], out=folder, **options)

    return lambda: debate.run("gardening", **options), batch


def bare_openai(url):
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=url, api_key="none")

    async def call(request):
        reply = await client.chat.completions.create(
            model="m", messages=request.messages, **sampling(request), **shape(request)
        )
        return json.loads(reply.choices[0].message.content)

    return on_asyncio(call)


def langchain(url):
    from langchain_openai import ChatOpenAI

    chains = {
        request.purpose: ChatOpenAI(
            model="m", base_url=url, api_key="none", **sampling(request)
        ).with_structured_output(shape(request)["response_format"]["json_schema"])
        for request, *_ in recorded()
    }
    return on_asyncio(lambda request: chains[request.purpose].ainvoke(request.messages))


def autogen(url):
    """Its model client, without agents, whose teams would speak in turn."""
    from autogen_core.models import SystemMessage, UserMessage
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    able = {"vision": False, "function_calling": False, "json_output": True}
    info = able | {"structured_output": True, "family": "unknown"}
    client = OpenAIChatCompletionClient(model="m", base_url=url, api_key="none", model_info=info)

    async def call(request):
        turns = [
            SystemMessage(content=request.system),
            UserMessage(content=request.prompt, source="user"),
        ]
        reply = await client.create(turns, extra_create_args=sampling(request) | shape(request))
        return json.loads(reply.content)

    return on_asyncio(call)


def inspect(url):
    """One debate through its model API, and a batch as an evaluation with its log."""
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import (
        ChatMessageSystem,
        ChatMessageUser,
        GenerateConfig,
        ResponseSchema,
        get_model,
    )
    from inspect_ai.solver import solver

    steps, name = recorded(), "openai-api/bench/m"
    configs = {
        request.purpose: GenerateConfig(
            response_schema=ResponseSchema(
                name=request.purpose, json_schema=request.json_schema, strict=True
            ),
            max_connections=IN_FLIGHT,
            **sampling(request),
        )
        for request, *_ in steps
    }

    def through(model):
        async def call(request):
            turns = [
                ChatMessageSystem(content=request.system),
                ChatMessageUser(content=request.prompt),
            ]
            reply = await model.generate(turns, config=configs[request.purpose])
            return json.loads(reply.completion)

        return call

    @solver
    def debating():
        async def solve(state, generate):
            await hold(steps, through(get_model()))
            return state

        return solve

    def batch(debates):
        task = Task([Sample(f"topic {n}") for n in range(debates)], solver=debating())
        server = {"model": name, "model_base_url": url, "model_args": {"api_key": "none"}}
        with tempfile.TemporaryDirectory() as folder:
            eval(task, **server, max_connections=IN_FLIGHT, display="none", log_dir=folder)

    one, _ = on_asyncio(through(get_model(name, base_url=url, api_key="none", memoize=False)))
    return one, batch


CLIENTS = {
    "fairdebate": fairdebate,
    "openai": bare_openai,
    "AutoGen": autogen,
    "LangChain": langchain,
    "Inspect": inspect,
}


def timed(work, *arguments):
    start, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - start, time.process_time() - cpu


if __name__ == "__main__":
    name, url, debates = sys.argv[1], sys.argv[2], int(sys.argv[3])
    one, batch = CLIENTS[name](url)
    batch(1)  # Imports are paid once, and are no cost of a call.
    single = statistics.median(timed(one)[0] for _ in range(SINGLES))
    seconds, cpu = timed(batch, debates)
    figures = {"one": single, "batch": seconds, "cpu": cpu, "debates": 1 + SINGLES + debates}
    print(json.dumps(figures))
