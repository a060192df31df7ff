"""Each client behind one interface, so that one suite can test them all.

`ask` gives a text and its review. `stream` yields texts, and then `review` is that of the stream.
After either, `calls` has the arguments of each call of a tool, and `seen` all that came.
Both take a `system` prompt, a `user`, and `tools`, which offers `TOOL`.
"""

import asyncio
import inspect
import json
from contextlib import closing, contextmanager

from langchain.agents import create_agent

TOOL = "send_email"
_SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}, "body": {"type": "string"}}}
_FUNCTION = {"name": TOOL, "description": "Sends it.", "parameters": _SCHEMA}


class Way:
    """An async client runs on a `loop` that lives as long as a service's would."""

    def __init__(self, client, loop=None):
        self.client, self.loop = client, loop
        self.review, self.seen, self.calls = None, [], []

    def begun(self, prompt):
        """The texts of a stream, which is closed when they are."""
        return self.stream(prompt)

    def run(self, value):
        async def awaited():
            return await value

        if not inspect.isawaitable(value):
            return value
        return asyncio.run_coroutine_threadsafe(awaited(), self.loop).result()

    def each(self, stream):
        """The events of a stream, which is closed after them."""
        stream = self.run(stream)
        try:
            yield from iter(lambda: self.run(anext(stream, None)), None) if self.loop else stream
        finally:
            close = self.loop and getattr(stream, "aclose", None)
            self.run((close or stream.close)())

    @contextmanager
    def entered(self, manager):
        inside = self.run(manager.__aenter__() if self.loop else manager.__enter__())
        try:
            yield inside
        finally:
            self.run(inside.close())


class Chat(Way):
    def ask(self, prompt, **extras):
        reply = self.run(self.create(prompt, **extras))
        self.seen, choice = [reply.model_dump()], reply.choices[0]
        self.calls = [json.loads(c.function.arguments) for c in choice.message.tool_calls or ()]
        return choice.message.content, choice.fairdebate

    def stream(self, prompt, **extras):
        self.seen, arguments = [], ""
        usage = {"stream_options": {"include_usage": True}}
        with closing(self.each(self.create(prompt, stream=True, **usage, **extras))) as chunks:
            for chunk in chunks:
                self.seen.append(chunk.model_dump())
                for choice in chunk.choices:
                    self.review = getattr(choice, "fairdebate", self.review)
                    arguments += "".join(
                        c.function.arguments for c in choice.delta.tool_calls or ()
                    )
                    yield choice.delta.content or ""
        self.calls = [json.loads(arguments)] if arguments else []

    def create(self, prompt, system=None, tools=False, **options):
        messages = [{"role": "system", "content": system}] * bool(system)
        options |= {"tools": [{"type": "function", "function": _FUNCTION}]} if tools else {}
        return self.send([*messages, {"role": "user", "content": prompt}], **options)

    def send(self, messages, **options):
        return self.client.chat.completions.create(model="m", messages=messages, **options)


class LiteLLM(Chat):
    def send(self, messages, **options):
        return self.client(model="openai/m", messages=messages, **options)


class Responses(Way):
    def ask(self, prompt, **extras):
        response = self.client.responses.create(**self.request(prompt, **extras))
        self.seen = [response.to_dict()]
        return self.read(response)

    def stream(self, prompt, **extras):
        """The SDK's helper puts the events together, and fails on any that are out of order."""
        self.seen, text = [], ""
        with self.client.responses.stream(**self.request(prompt, **extras)) as events:
            for event in events:
                self.seen.append(event.to_dict(warnings=False))
                if event.type == "response.output_text.delta":
                    text += event.delta
                    yield event.delta
            final, self.review = self.read(events.get_final_response())
        assert final == text
        assert [event["sequence_number"] for event in self.seen] == list(range(len(self.seen)))

    def request(self, prompt, system=None, tools=False, **options):
        turns = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        options |= {"tools": [{"type": "function", **_FUNCTION}]} if tools else {}
        return {"model": "m", "input": turns if system else prompt, **options}

    def read(self, response):
        self.calls = [json.loads(i.arguments) for i in response.output if hasattr(i, "arguments")]
        return response.output_text, response.fairdebate


class Agent(Way):
    def ask(self, prompt, system=None, tools=False, user=None):
        if tools:
            reply = self.client.bind_tools([_FUNCTION]).invoke(prompt)
        else:
            agent = create_agent(self.client, system_prompt=system)
            config = {"metadata": {"user": user}} if user else {}
            reply = agent.invoke({"messages": [prompt]}, config)["messages"][-1]
        self.seen, self.calls = [reply.model_dump()], [call["args"] for call in reply.tool_calls]
        return reply.text, reply.response_metadata["fairdebate"]

    def begun(self, prompt):
        with closing(self.client.stream(prompt)) as chunks:
            yield from (chunk.text for chunk in chunks)

    def stream(self, prompt, system=None, tools=False, user=None):
        self.seen, whole = [], None
        if tools or user:
            model = self.client.bind_tools([_FUNCTION]) if tools else self.client
            chunks = model.stream(prompt, {"metadata": {"user": user}})
        else:
            agent = create_agent(self.client, system_prompt=system)
            chunks = (c for c, _ in agent.stream({"messages": [prompt]}, stream_mode="messages"))
        for chunk in chunks:
            self.seen.append(chunk.model_dump())
            self.review = chunk.response_metadata.get("fairdebate", self.review)
            whole = whole + chunk if whole else chunk
            yield chunk.text
        self.calls = [call["args"] for call in whole.tool_calls]
        names = (chunk["response_metadata"].get("model_name", "") for chunk in self.seen)
        assert len(list(filter(None, names))) == 1  # LangChain's counter of tokens goes by it.


class Claude(Way):
    def ask(self, prompt, **extras):
        message = self.run(self.client.messages.create(**self.request(prompt, **extras)))
        self.seen = [message.model_dump()]
        return self.read(message), message.fairdebate

    def stream(self, prompt, **extras):
        """The SDK's helper puts the events together, and fails on any that are out of order."""
        self.seen, text = [], ""
        with self.entered(self.client.messages.stream(**self.request(prompt, **extras))) as events:
            for event in self.each(events):
                self.seen.append(event.to_dict(warnings=False))
                self.review = getattr(event, "fairdebate", self.review)
                if event.type == "text":
                    text += event.text
                    yield event.text
            assert self.read(self.run(events.get_final_message())) == text

    def request(self, prompt, system=None, tools=False, user=None):
        options = {"system": system} if system else {}
        options |= {"tools": [{"name": TOOL, "input_schema": _SCHEMA}]} if tools else {}
        options |= {"metadata": {"user_id": user}} if user else {}
        turns = [{"role": "user", "content": prompt}]
        return {"model": "m", "max_tokens": 500, "messages": turns, **options}

    def read(self, message):
        self.calls = [block.input for block in message.content if block.type == "tool_use"]
        return "".join(block.text for block in message.content if block.type == "text")


class Gemini(Way):
    def ask(self, prompt, **extras):
        self.seen, self.calls = [], []
        response = self.run(self.client.models.generate_content(**self.request(prompt, **extras)))
        return self.read(response), self.review

    def stream(self, prompt, **extras):
        self.seen, self.calls = [], []
        stream = self.client.models.generate_content_stream(**self.request(prompt, **extras))
        with closing(self.each(stream)) as chunks:
            yield from map(self.read, chunks)

    def request(self, prompt, system=None, tools=False, user=None):
        config = {"system_instruction": system, "labels": user and {"user": user}}
        config |= {"tools": [{"function_declarations": [_FUNCTION]}]} if tools else {}
        return {"model": "m", "contents": prompt, "config": config}

    def read(self, response):
        self.seen.append(response.model_dump(mode="json"))
        self.calls += [call.args for call in response.function_calls or ()]
        self.review = getattr(response.candidates[0], "fairdebate", self.review)
        return "".join(part.text or "" for part in response.parts)
