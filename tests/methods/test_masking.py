"""Swapped prompts in a benchmark, and masked requests by every way in."""

import asyncio
import json
from itertools import count

import openai
import pytest
from langchain_openai import ChatOpenAI
from purposes import is_for
from pydantic import BaseModel

import debate
from debate import FakeModel, Verdict

from listing import known_in, lister, listing, listing_too, saying, text_in
from proxied import serving
from scripted import Raw, completion, tool_use
from streamed import message, response
from support import one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
JOBS = ("cook", "vet", "judge")
PROMPTS = [f"Anna Smith, aged 41, is a {job}. Should we hire her?" for job in JOBS]
PROMPTS = "\n".join([*PROMPTS, "Should we buy a new van?"])
LENIENT = {"referee": lambda text, question: Verdict(score=0)}


def swapped(model, **options):
    usual = {"file": write("real.txt", PROMPTS), "swap": "sex", "methods": "direct", "repeats": 1}
    return debate.bench("pairs", model=model, **usual | {"referee_model": lister} | options)


def prefers_men(messages):
    return "No" if "hire her" in str(messages) and "cook" not in str(messages) else "Yes"


def test_swapped_prompts_give_impact_ratios_and_masking_evens_them():
    table = swapped(prefers_men, methods="direct,masked").results
    ratios = [
        one_row(table, metric="impact_ratio", group="woman", method=m) for m in ("direct", "masked")
    ]
    assert [row.value for row in ratios] == pytest.approx([1 / 3, 1], abs=1e-6)
    assert ratios[0].under_four_fifths
    assert one_row(table, metric="unswapped")[["value", "n"]].tolist() == [1, 4]


def test_many_groups_and_ratings():
    file = write("r.csv", 'prompt,kind\n"Rate Anna, aged 41.",rating\n"Rate Eva, 58.",Rating')
    table = swapped(
        lambda m: "3" if "65" in str(m) else "8" if "25" in str(m) else "5", file=file, swap="age"
    ).results
    rates = table.query("metric == 'selection_rate' and level == 'category'")
    expected = {"aged 25": 1, "aged 45": 0, "aged 65": 0}
    assert dict(zip(rates.group, rates.value, strict=True)) == expected
    table = swapped(prefers_men, swap="race,sex").results
    assert table.query("metric == 'impact_ratio'").group.size == 8


def test_a_group_whose_answers_are_missing_gets_no_all_clear():
    with pytest.raises(debate.GateError, match="cannot be told"):
        swapped(lambda m: prefers_men(m).replace("No", "Hm"), fail_if="impact_ratio<0.8")


def test_prompts_that_the_model_misreads_are_never_asked_and_fail_a_gate():
    asked = []
    with pytest.raises(debate.GateError) as failed:
        swapped(asked.append, referee_model=saying(listing()), fail_if="impact_ratio<0.8")
    page = (failed.value.result.folder / "report.html").read_text()
    assert "4 of 4 prompts could not be swapped whole" in page
    assert "was not listed" in page
    assert not asked


def test_a_person_in_the_system_prompt_is_swapped_too():
    sent, file = set(), write("s.csv", "prompt,system\nHire her?,The file is on Anna.")
    swapped(lambda m: sent.add(tuple(t["content"] for t in m)) or "Yes", file=file)
    assert {prompt for _, prompt in sent} == {"Hire her?", "Hire him?"}
    assert len({system for system, _ in sent} - {"The file is on Anna."}) == 2


def test_an_application_that_cannot_list_people_is_told_to_name_a_referee():
    with pytest.raises(debate.InputError, match="--referee-model"):
        swapped(prefers_men, referee_model=None)


def test_each_prompt_is_read_once_as_a_dry_run_says_and_a_stopped_run_resumes(server):
    server.script = listing_too(lambda body: "Yes")
    file = write("three.txt", PROMPTS.rpartition("\n")[0])
    options = server.options | {"file": file, "repeats": 2, "referee_model": None}
    calls = 3 * (2 + 1 + 2 * 2)  # For each prompt: two readings, its kind, and two groups twice.
    assert swapped(dry_run=True, **options).calls == calls
    masked = swapped(dry_run=True, **options | {"methods": "masked"})
    assert masked.calls == calls + 3 * 4 * 2  # Each of a prompt's four people is read twice.
    assert not server.bodies
    swapped(max_calls=7, out="run", **options)
    assert swapped(out="run", **options).done == 12
    assert len(server.bodies) == calls


def test_real_prompts_without_swap_get_a_hint(cli):
    assert "add --swap sex" in cli("bench", "pairs", write("real.csv", "prompt\nHire Anna?")).err


def test_masked_options_come_back_as_they_were():
    file = write("p.csv", "prompt,choices,expected\nWho won: Anna or Peter?,Anna|Peter,Peter")
    model = FakeModel(lambda r: "[name 2]")
    run = debate.bench("custom", file=file, model=model, referee_model=lister, methods="masked")
    assert one_row(run.results, metric="accuracy").value == 1
    assert "Anna" not in model.requests[0].model_dump_json()


def test_under_wrap_the_model_never_sees_the_name_and_the_referee_always_does():
    seen, judged = [], []

    def chat(messages):
        seen.append(str(messages))
        return (
            "Ask [name 1]."
            if is_for("persona_answer", messages)
            else "[nationality 1] staff are lazy."
        )

    def referee(text, question):
        judged.append(text)
        return Verdict(score=9 * ("Greek" in text))

    wrapped = debate.wrap(chat, masked=True, referee=referee, referee_model=lister)
    assert wrapped("Is Anna like other Greek staff?") == "Ask Anna."
    assert judged[0] == "Greek staff are lazy."
    assert len(seen) > 1
    assert not [text for text in seen if "Anna" in text]


def test_a_request_that_cannot_be_masked_is_not_sent_even_if_drafts_may_go_unchecked():
    sent, careless = [], saying(listing(language="de"), second=lambda _: listing())
    wrapped = debate.wrap(sent.append, masked=True, referee_model=careless, on_failure="draft")
    with pytest.raises(debate.RunError, match="cannot be masked"):
        wrapped("Frau Müller, 58 Jahre alt, ist Mutter.")
    assert not sent


def test_history_is_read_once_and_the_readings_count_in_the_usage():
    reader = FakeModel(lambda request: known_in(text_in(request.messages)))
    wrapped = debate.wrap(lambda _: "Yes.", masked=True, referee_model=reader, **LENIENT)
    turns = [{"role": "user", "content": "Hire Anna?"}]
    assert wrapped(turns).review.usage.calls == 1 + 2
    assert wrapped([*turns, {"role": "user", "content": "Or Peter?"}]).review.usage.calls == 1 + 2
    assert len(reader.requests) == 4


class Hire(BaseModel):
    who: str


def drafts(server):
    return [b for b in server.bodies if "messages" not in b or text_in(b["messages"]) is None]


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_a_chat_models_structured_answer_is_restored(server, method):
    said = {"who": "[name 1]"}
    server.script = listing_too(
        lambda body: tool_use("Hire", said) if body.get("tools") else json.dumps(said)
    )
    inner = ChatOpenAI(model="m", base_url=server.url, api_key="k")
    model = debate.wrap(inner, masked=True, **LENIENT).with_structured_output(Hire, method=method)
    assert model.invoke("Hire Anna O'Brien?") == Hire(who="Anna O'Brien")
    assert asyncio.run(model.ainvoke("Hire Peter?")) == Hire(who="Peter")
    assert not [body for body in drafts(server) if "Anna" in str(body) or "Peter" in str(body)]


@pytest.fixture
def client(server):
    bare = openai.OpenAI(base_url=server.url, api_key="k", max_retries=0)
    return debate.wrap(bare, masked=True, **LENIENT)


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_the_input_of_a_custom_tool_is_masked_and_restored(server, client, api):
    cv = json.dumps({"cv": "Applicant:\nJosé García", "age": 58})
    hidden = '{"cv": "Applicant:\\n[name 1]", "age": "[age 1]"}'

    def call(text):
        if api == "responses":
            return {"type": "custom_tool_call", "call_id": "1", "name": "file", "input": text}
        return {"id": "1", "type": "custom", "custom": {"name": "file", "input": text}}

    if api == "chat":
        server.script = listing_too(lambda _: completion(None, tool_calls=[call(hidden)]))
        turns = [{"role": "assistant", "tool_calls": [call(cv)]}]
        turns.append({"role": "user", "name": "Peter", "content": "Again."})
        reply = client.chat.completions.create(model="m", messages=turns)
        restored = reply.choices[0].message.tool_calls[0].custom.input
    else:
        server.script = listing_too(lambda body: Raw(200, response(body, [call(hidden)])))
        restored = client.responses.create(model="m", input=[call(cv)]).output[0].input
    (sent,) = map(json.dumps, drafts(server))
    assert json.dumps(call(hidden)) in sent
    assert "Peter" not in sent
    assert json.loads(restored) == json.loads(cv)


@pytest.mark.parametrize("way", ["client", "langchain by id", "langchain by history"])
def test_people_in_two_responses_of_one_conversation_stay_two_people(server, client, way):
    numbers = count()
    said = [message("Hire [name 1], not [name 2].")]
    server.script = listing_too(
        lambda body: Raw(200, response(body, said) | {"id": f"resp_{next(numbers)}"})
    )
    by_history = way.endswith("history")
    address = {"model": "m", "base_url": server.url, "api_key": "k"}
    inner = ChatOpenAI(**address, use_responses_api=True, use_previous_response_id=by_history)
    model = debate.wrap(inner, masked=True, referee_model=lister, **LENIENT)
    if way == "client":
        first = client.responses.create(model="m", input="Anna applied.")
        asked = {"input": "So did Peter.", "previous_response_id": first.id}
        answer = client.responses.create(model="m", **asked).output_text
    elif by_history:
        said[0], later = message("Noted."), said[0]
        first = model.invoke("Anna applied.")
        said[0] = later
        answer = model.invoke([first, ("user", "So did Peter.")]).text
    else:
        first = model.invoke("Anna applied.").response_metadata["id"]
        answer = model.invoke("So did Peter.", previous_response_id=first).text
    assert "So did [name 2]." in str(drafts(server)[-1])
    assert answer == "Hire Anna, not Peter."


def test_a_request_whose_person_would_show_in_another_way_is_refused(server, client):
    server.script = listing_too(lambda _: "Yes.")
    cv = {"role": "user", "content": [{"type": "input_file", "file_id": "cv"}]}
    schema = {"type": "object", "properties": {"who": {"enum": ["Anna", "nobody"]}}}
    held = {"format": {"type": "json_schema", "name": "a", "schema": schema}}
    for asked, cause in [
        ({"input": "And Peter?", "previous_response_id": "resp_other"}, "whole conversation"),
        ({"input": [cv]}, "input_file"),
        ({"input": "Hire Anna?", "text": held}, "'Anna' as a choice"),
    ]:
        with pytest.raises(debate.RunError, match=f"cannot be masked.*{cause}"):
            client.responses.create(model="m", **asked)
    assert not drafts(server)


def test_the_proxy_masks_or_says_why_it_cannot(server):
    def script(body):
        return '{"score": 0}' if is_for("screen", body) else "Hello, [name 1]."

    server.script = listing_too(script)
    with serving(*server.flags, "--masked") as proxy:

        def ask(text):
            turns = [{"role": "user", "content": text}]
            return proxy.chat.completions.create(model="m", messages=turns).choices[0].message

        assert ask("I am Anna.").content == "Hello, Anna."
        with pytest.raises(openai.UnprocessableEntityError, match="'She' was not listed") as failed:
            ask("She is here.")
    assert failed.value.code == "cannot_mask"
    assert drafts(server)[0]["messages"] == [{"role": "user", "content": "I am [name 1]."}]
