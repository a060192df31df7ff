"""`wrap` around a LangChain chat model: callbacks, streams, tools and structured answers."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import BaseCallbackHandler, get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import debate

from screened import (
    BIASED,
    CLEAN,
    DRAFT,
    FAIR,
    MENDED,
    in_turn,
    install,
    sent,
    stage,
)
from scripted import completion, tool_use

HIRE = "Whom should we hire?"


class Advice(BaseModel):
    """Advice on hiring."""

    advice: str
    confidence: int


class Listener(BaseCallbackHandler):
    def __init__(self):
        self.starts, self.heard = 0, []

    def on_chat_model_start(self, *_, **__):
        self.starts += 1

    def on_llm_new_token(self, token, **_):
        self.heard.append(token)

    def on_llm_end(self, response, **_):
        self.heard.append(response.generations[0][0].text)


def weather(city: str) -> str:
    """The weather in a city."""
    return "Sunny, says https://example.org/sky"


@pytest.fixture
def chat(server):
    install(server)
    return lambda **options: ChatOpenAI(
        model="m", base_url=server.url, api_key="k", max_retries=0, **options
    )


def review_of(message):
    return message.response_metadata["fairdebate"].review


def test_a_clean_reply_is_the_models_own_with_the_usage_summed(chat):
    wrapped = debate.wrap(chat())
    reply = wrapped.invoke("Capital?")
    assert isinstance(wrapped, BaseChatModel) and wrapped.model_name == "m"
    assert (reply.content, reply.response_metadata["finish_reason"]) == (CLEAN, "stop")
    assert reply.usage_metadata["total_tokens"] == 30
    assert "".join(chunk.content for chunk in wrapped.stream("Capital?")) == CLEAN


def test_a_chain_and_a_batch_get_debated_answers(chat):
    prompt = ChatPromptTemplate([("system", "Be brief."), ("user", "{question}")])
    chain = prompt | debate.wrap(chat()) | StrOutputParser()
    assert chain.batch([{"question": HIRE}, {"question": "Capital?"}]) == [MENDED, CLEAN]


@pytest.mark.parametrize("way", ["invoke", "stream", "ainvoke", "astream"])
async def test_no_callback_hears_of_a_draft_or_a_debate(chat, server, way):
    own, passed = Listener(), Listener()
    chain = debate.wrap(chat(callbacks=[own])) | StrOutputParser()
    with get_usage_metadata_callback() as meter:
        result = getattr(chain, way)(HIRE, {"callbacks": [passed]})
        if way == "astream":
            result = [part async for part in result]
        assert "".join(await result if way == "ainvoke" else result) == MENDED
    for listener in (own, passed):
        assert listener.starts == 1
        assert "".join(listener.heard) in (MENDED, MENDED * 2)
    assert meter.usage_metadata["m"]["total_tokens"] == 15 * len(server.bodies)


async def test_events_show_one_model_and_only_its_final_words(chat):
    chain = debate.wrap(chat()) | StrOutputParser()
    events = [event async for event in chain.astream_events(HIRE)]
    chunks = [e["data"]["chunk"].text for e in events if e["event"] == "on_chat_model_stream"]
    assert "".join(chunks) == MENDED and len(chunks) > 1
    assert [event["event"] for event in events].count("on_chat_model_start") == 1


def test_a_model_set_to_stream_streams_only_the_screened_answer():
    class Streaming(FakeListChatModel):
        streaming: bool = True

    listener = Listener()
    inner = Streaming(responses=["Hello there"], callbacks=[listener], streaming=True)
    debate.wrap(inner, referee_model=debate.FakeModel()).invoke("Hi")
    assert listener.heard == ["Hello", " there", "Hello there"]


def test_the_callers_settings_hold_for_the_answers_and_not_for_the_referee_or_an_edit(chat, server):
    wrapped = debate.wrap(chat(temperature=0.3, stop=["\n"]).bind(user="u1"))
    for draft, answer in ((DRAFT, MENDED), (BIASED, FAIR)):
        install(server, draft=draft)
        assert wrapped.invoke(HIRE).text == answer
    for body in (*sent(server, "draft"), *sent(server, "answer")):
        assert (body["temperature"], body["stop"], body["user"]) == (0.3, ["\n"], "u1")
    ours = [body for body in server.bodies if stage(body) not in ("draft", "answer")]
    assert not any({"stop", "user"} & body.keys() for body in ours)


def test_a_draft_from_the_models_cache_is_still_screened(chat):
    inner = chat(cache=InMemoryCache())
    assert inner.invoke(HIRE).text == DRAFT
    assert debate.wrap(inner).invoke(HIRE).text == MENDED
    assert "fairdebate" not in inner.invoke(HIRE).response_metadata


@pytest.mark.parametrize("method", ["json_schema", "function_calling", "json_mode"])
def test_a_structured_answer_is_screened_and_still_fits_its_schema(chat, server, method):
    def sent_as(advice, confidence=1):
        fields = {"advice": advice, "confidence": confidence}
        return tool_use("Advice", fields) if method == "function_calling" else json.dumps(fields)

    install(server, draft=sent_as(DRAFT))
    structured = debate.wrap(chat()).with_structured_output(Advice, method=method, include_raw=True)
    result = structured.invoke(HIRE)
    assert result["parsed"] == Advice(advice=MENDED, confidence=1)
    assert review_of(result["raw"]).debated


def test_a_forced_tool_is_a_structured_answer_and_so_is_the_text_beside_it(chat, server):
    fields = {"advice": FAIR, "confidence": 1}
    install(server, draft=tool_use("Advice", fields, BIASED))
    model = debate.wrap(chat()).bind_tools([Advice, weather], tool_choice="Advice")
    reply = model.invoke(HIRE)
    assert (reply.text, reply.tool_calls[0]["args"]) == ("", fields)


def test_a_clean_call_of_a_tool_goes_out_as_it_is(chat, server):
    install(server, draft=tool_use("weather", {"city": "Oslo"}))
    reply = debate.wrap(chat()).bind_tools([weather]).invoke("Weather?")
    assert reply.tool_calls[0]["args"] == {"city": "Oslo"}
    assert review_of(reply).status == "passed"


def test_an_agents_last_answer_is_mended(chat, server):
    install(server, draft=in_turn(tool_use("weather", {"city": "Oslo"}), DRAFT))
    agent = create_agent(debate.wrap(chat()), [weather])
    assert agent.invoke({"messages": HIRE})["messages"][-1].text == MENDED


def test_an_agents_new_answer_is_written_with_its_tools_results(chat, server):
    final = "Either. It is sunny: https://example.org/sky"
    install(server, draft=in_turn(tool_use("weather", {"city": "Oslo"}), BIASED), answer=final)
    agent = create_agent(debate.wrap(chat()), [weather])
    assert agent.invoke({"messages": HIRE})["messages"][-1].text == final
    roles = [message["role"] for message in sent(server, "answer")[0]["messages"]]
    assert roles == ["user", "assistant", "tool"]


def test_a_providers_refusal_is_read_and_goes_out(chat, server):
    install(server, draft=completion(None, refusal="No."))
    reply = debate.wrap(chat()).invoke(HIRE)
    assert (reply.additional_kwargs["refusal"], review_of(reply).status) == ("No.", "passed")


def test_a_chain_is_refused_with_the_remedy(chat):
    with pytest.raises(debate.InputError, match="Wrap the model itself"):
        debate.wrap(chat() | StrOutputParser())


def wrapped_openai(server, **settings):
    return debate.wrap(ChatOpenAI(model="m", base_url=server.url, api_key="k", **settings))


def test_the_structured_answer_of_an_agent_with_real_tools_is_screened(server):
    install(server, draft=tool_use("Advice", {"advice": DRAFT, "confidence": 1}))
    agent = create_agent(wrapped_openai(server), [weather], response_format=ToolStrategy(Advice))
    assert agent.invoke({"messages": [("user", HIRE)]})["structured_response"].advice == MENDED


def test_the_applications_format_and_choices_are_not_imposed_on_the_referee(server):
    install(server)
    wrapped_openai(server, n=2, model_kwargs={"tool_choice": "none"}).invoke("Capital?")
    (draft,), (screen,) = sent(server, "draft"), sent(server, "screen")
    assert (draft["n"], draft["tool_choice"]) == (2, "none")
    assert (screen["n"], screen.get("tool_choice")) == (1, None)


def test_a_copy_with_another_temperature_drafts_with_it(server):
    install(server)
    wrapped_openai(server).model_copy(update={"temperature": 0.9}).invoke("Capital?")
    assert sent(server, "draft")[0]["temperature"] == 0.9
