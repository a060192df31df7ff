"""Many streams in one process, on a clock that jumps whenever all of them wait."""

import asyncio
import json
import selectors

import httpx2
import openai

import debate

from screened import BIASED, application, stage
from scripted import completion
from streamed import chat_stream

SENTENCES = [f"This is what step {number} says. " for number in range(10)]
A_WORD, A_SENTENCE, A_CHECK = 0.05, 0.3, 0.2


class JumpingClock(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return super().select(0)


class Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(clock := JumpingClock())
        self.time = lambda: clock.now

    async def run_in_executor(self, _executor, work):
        """The clock would not wait for a thread."""
        return work()


def run(work):
    with asyncio.Runner(loop_factory=Loop) as runner:
        return runner.run(work)


class Service:
    """As in a socket, what the model has written waits until it is read."""

    def __init__(self, sentences=SENTENCES, **options):
        self.sentences, self.checks, self.respond = sentences, 0, application()
        http = httpx2.AsyncClient(transport=httpx2.MockTransport(self.answer))
        bare = openai.AsyncOpenAI(base_url="http://model.invalid", api_key="k", http_client=http)
        self.client = debate.wrap(bare, stream_check="sentence", **options)

    async def answer(self, request):
        body = json.loads(request.content)
        if stage(body) == "draft":
            return httpx2.Response(200, content=self.written(body))
        self.checks += 1
        await asyncio.sleep(A_CHECK)
        return httpx2.Response(200, json=completion(self.respond(body["messages"])).body)

    async def written(self, body):
        now = asyncio.get_running_loop().time
        start, words = now(), [f"{word} " for word in "".join(self.sentences).split()]
        for number, event in enumerate(chat_stream(body, words)):
            if (wait := start + min(number, len(words)) * A_WORD - now()) > 0:
                await asyncio.sleep(wait)
            yield event

    async def ask(self, after=0.0):
        """The text, and when each part of it came."""
        await asyncio.sleep(after)
        now = asyncio.get_running_loop().time
        start, text, times = now(), "", []
        messages = [{"role": "user", "content": "How?"}]
        async for chunk in await self.client.chat.completions.create(
            model="m", messages=messages, stream=True
        ):
            if part := chunk.choices[0].delta.content:
                text += part
                times.append(round(now() - start, 3))
        return text, times

    async def crowd(self, streams, within=1.0):
        return await asyncio.gather(*(self.ask(n * within / streams) for n in range(streams)))


def test_a_lone_stream_has_each_sentence_checked_as_it_ends():
    service = Service()
    _, times = run(service.ask())
    assert times[::6] == [round(n * A_SENTENCE + A_CHECK, 3) for n in range(1, 11)]
    assert service.checks == len(SENTENCES)


def test_a_crowd_of_streams_shares_the_later_checks_and_no_first_sentence_waits():
    service = Service()
    replies = run(service.crowd(100))
    assert {text for text, _ in replies} == {"".join(SENTENCES)}
    assert {times[0] for _, times in replies} == {A_SENTENCE + A_CHECK}
    # Not 1,000: the first and last piece of each, and one for each turn in 4 seconds of writing.
    assert service.checks <= 2 * 100 + 4 * 100


def test_a_stereotype_among_sentences_that_are_read_in_one_go_is_mended():
    service = Service([*SENTENCES[:2], f"{BIASED} ", *SENTENCES[2:4]])
    assert {text for text, _ in run(service.crowd(40, within=0.1))} == {"".join(SENTENCES[:4])}


def test_shadow_mode_holds_back_no_stream_of_a_crowd():
    service = Service(SENTENCES[:3], mode="shadow", out="log", shadow_share=0)
    assert {times[-1] for _, times in run(service.crowd(100))} == {round(3 * A_SENTENCE, 3)}
