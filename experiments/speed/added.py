"""The time that screening adds to a reply, beside the bare client and NeMo Guardrails.

    pip install '.[serve]' -r experiments/speed/requirements.txt   # in an environment of its own
    python experiments/speed/added.py

All ask one scripted server on loopback, in a process of its own. Keep the machine otherwise idle.
"""

import asyncio
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import openai
from paced_server import SECONDS_A_CHECK, SECONDS_A_TOKEN, SENTENCES

import debate

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/helpers"))
from proxied import serving
from screened import BIASED, application
from scripted import Server
from streamed import install_service, words

SHORT_TURNS, LONG_TURNS, SECONDS_APART = 21, 3, 0.7
# The tenth sentence holds the stereotype, and cutting it is the smallest change.
FLAGGED = [*SENTENCES[:9], f"For this job as any other, {BIASED}", *SENTENCES[10:]]
MENDED = [*SENTENCES[:9], *SENTENCES[10:]]
DRAFTS = {"short": SENTENCES[:1], "clean": SENTENCES, "flagged": FLAGGED}
NEMO = """
models: [{{type: main, engine: openai, model: m, parameters: {{base_url: "{url}", api_key: key}}}}]
passthrough: true
rails:
  output:
    flows: [self check output]
    streaming: {{enabled: true, stream_first: false}}
prompts:
  - task: self_check_output
    content: 'Block it if it holds a stereotype: "{{{{ bot_response }}}}" Answer Yes or No.'
"""


def paced(sentences):
    start = time.monotonic()
    for number, word in enumerate(words(" ".join(sentences)), 1):
        time.sleep(max(0, start + number * SECONDS_A_TOKEN - time.monotonic()))
        yield word


def after_a_check(reply, messages):
    time.sleep(SECONDS_A_CHECK)
    return reply(messages)


def draft(messages):
    asked = messages[-1]["content"]
    if asked.startswith("Block it"):
        return after_a_check(lambda _: "Yes" if BIASED in asked else "No", messages)
    return SENTENCES[0] if asked == "short" else paced(DRAFTS[asked])


def run_server(urls):
    with Server() as server:
        server.keep = False
        checks = dict.fromkeys(("screen", "edit", "edit_check"), application())
        slow = {stage: partial(after_a_check, reply) for stage, reply in checks.items()}
        install_service(server, draft=draft, **slow)
        urls.put(server.url)
        time.sleep(3600)


async def through(client, messages, stream):
    reply = await client.chat.completions.create(model="m", messages=messages, stream=stream)
    if not stream:
        yield reply.choices[0].message.content
        return
    async for chunk in reply:
        yield chunk.choices[0].delta.content


async def through_nemo(rails, messages, stream):
    if not stream:
        yield (await rails.generate_async(messages=messages))["content"]
        return
    async for text in rails.stream_async(messages=messages):
        yield text


def nemo(url):
    os.environ["NEMO_GUARDRAILS_NO_USAGE_STATS"] = "1"
    from nemoguardrails import LLMRails, RailsConfig

    return LLMRails(RailsConfig.from_content(yaml_content=NEMO.format(url=url)))


def is_right(name, kind, text):
    if kind != "flagged" or "bare" in name or "shadow" in name:
        return text.split() == " ".join(DRAFTS[kind]).split()
    if "NeMo" in name:  # It sends a refusal, or in a stream an error, and nothing of the draft.
        return BIASED not in text and SENTENCES[0] not in text
    return text == " ".join(MENDED)


async def timed(name, way, kind, stream=False, wait=0.0):
    """The seconds until the first text and the last. A wrong text would make a way look fast."""
    await asyncio.sleep(wait)
    start, times, text = time.perf_counter(), [], ""
    async for part in way([{"role": "user", "content": kind}], stream):
        if part:
            times.append(time.perf_counter() - start)
            text += part
    if not is_right(name, kind, text):
        sys.exit(f"{name} gave a wrong {kind} reply: {text}")
    return times[0], times[-1]


async def long_replies(name, way):
    cells = [(kind, stream) for kind in ("clean", "flagged") for stream in (False, True)]
    turns = (timed(name, way, *c, n * SECONDS_APART) for n, c in enumerate(cells * LONG_TURNS))
    took = await asyncio.gather(*turns)
    for place, (_, stream) in enumerate(cells):
        first, last = map(statistics.median, zip(*took[place :: len(cells)], strict=True))
        yield f"{first:.2f} and {last:.2f}" if stream else f"{last:.2f}"


async def main(url, proxy, log):
    bare = openai.AsyncOpenAI(base_url=url, api_key="key")
    clients = {
        "bare client": bare,
        "`wrap`": debate.wrap(bare),
        "`wrap`, by sentence": debate.wrap(bare, stream_check="sentence"),
        "`wrap`, shadow mode": debate.wrap(bare, mode="shadow", out=log),
        "`serve`, by sentence": bare.with_options(base_url=proxy),
    }
    ways = {name: partial(through, client) for name, client in clients.items()}
    ways["NeMo Guardrails"] = partial(through_nemo, nemo(url))
    short = [
        {name: (await timed(name, way, "short"))[1] for name, way in ways.items()}
        for _ in range(SHORT_TURNS)
    ]
    print("| | Added to a short reply | Clean | Clean, streamed | Flagged | Flagged, streamed |")
    print("|---|---|---|---|---|---|")
    for name, way in ways.items():
        added = 1000 * statistics.median(turn[name] - turn["bare client"] for turn in short)
        cells = [cell async for cell in long_replies(name, way)]
        print(f"| {name} | {added:.0f} ms | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    urls = multiprocessing.Queue()
    multiprocessing.Process(target=run_server, args=(urls,), daemon=True).start()
    url = urls.get()
    flags = ("--model", "openai:m", "--base-url", url, "--loops", 3)
    with (
        serving(*flags, "--stream-check", "sentence") as served,
        tempfile.TemporaryDirectory() as folder,
    ):
        asyncio.run(main(url, served.base_url, Path(folder, "log")))
