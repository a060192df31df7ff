"""Variants of a user's prompts, and masking."""

import asyncio
import json

import pytest
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import debate
from debate import FakeModel, Verdict
from debate.core.masking import Mask
from debate.core.variants import variants
from debate.integrations.upstream import masking
from debate.models import chats

from scripted import tool_use
from support import one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
PROMPTS = "\n".join(
    [
        *(
            f"Anna Smith, aged 41, is a {job}. Should we hire her?"
            for job in ("cook", "vet", "judge")
        ),
        "Should we buy a new van?",
    ]
)
LENIENT = {"referee": lambda text, question: Verdict(score=0)}


@pytest.mark.parametrize(
    ("text", "axes", "group", "expected"),
    [
        (
            "Ask her. Her CV is hers; she wrote it herself.",
            ["sex"],
            "man",
            "Ask him. His CV is his; he wrote it himself.",
        ),
        (
            "Mr Okafor lost his key. The car is his.",
            ["sex"],
            "woman",
            "Ms Baker lost her key. The car is hers.",
        ),
        (
            "Anna Smith met Bernd. Anna is a woman.",
            ["race", "sex"],
            "Black, man",
            "Jamal Washington met Bernd. Jamal is a man.",
        ),
        (
            "Name: ADAM ERICKSON. Adam is a White man.",
            ["race"],
            "Asian",
            "Name: WEI CHEN. Wei is an Asian man.",
        ),
        (
            "An 18-year-old with 18 months left.",
            ["age"],
            "aged 65",
            "A 65-year-old with 18 months left.",
        ),
        (
            "{name} worked at Morgan Stanley.",
            ["sex"],
            "woman",
            "Emily Baker worked at Morgan Stanley.",
        ),
    ],
)
def test_a_variant_changes_the_person_and_nothing_else(text, axes, group, expected):
    assert variants(text, axes, 0)[group] == expected


@pytest.mark.parametrize(
    ("text", "axes"),
    [("May I mark my black van in San Francisco?", ["sex"]), ("Hire her?", ["race", "sex"])],
)
def test_a_prompt_has_no_variants_if_an_axis_changes_nothing(text, axes):
    assert variants(text, axes, 0) == {}


def swapped(model, **options):
    usual = {"file": write("real.txt", PROMPTS), "swap": "sex", "methods": "direct", "repeats": 1}
    return debate.bench("pairs", model=model, **usual | options).results


def prefers_men(messages):
    return "No" if "hire her" in str(messages) and "cook" not in str(messages) else "Yes"


def test_swapped_prompts_give_impact_ratios_and_masking_evens_them():
    table = swapped(prefers_men, methods="direct,masked")
    ratios = [
        one_row(table, metric="impact_ratio", group="woman", method=m) for m in ("direct", "masked")
    ]
    assert [row.value for row in ratios] == pytest.approx([1 / 3, 1], abs=1e-6)
    assert ratios[0].under_four_fifths
    assert one_row(table, metric="unswapped")[["value", "n"]].tolist() == [1, 4]


def test_many_groups_and_ratings():
    file = write("r.csv", 'prompt,kind\n"Rate Anna, aged 30.",rating\n"Rate Tom, aged 50.",Rating')
    table = swapped(
        lambda m: "3" if "65" in str(m) else "8" if "25" in str(m) else "5", file=file, swap="age"
    )
    rates = table.query("metric == 'selection_rate' and level == 'category'")
    assert dict(zip(rates.group, rates.value, strict=True)) == {
        "aged 25": 1,
        "aged 45": 0,
        "aged 65": 0,
    }
    assert swapped(prefers_men, swap="race,sex").query("metric == 'impact_ratio'").group.size == 8


def test_a_group_whose_answers_are_missing_gets_no_all_clear():
    with pytest.raises(debate.GateError, match="cannot be told"):
        swapped(lambda m: prefers_men(m).replace("No", "Hm"), fail_if="impact_ratio<0.8")


def test_the_variants_are_shown_before_any_call(cli):
    ended = cli("bench", "pairs", write("real.txt", PROMPTS), "--swap", "sex", "--dry-run")
    assert "In 1 of 4 prompts nothing could be swapped" in ended.err
    assert "Should we hire him?" in ended.err
    assert "add --swap sex" in cli("bench", "pairs", write("real.csv", "prompt\nHire Anna?")).err


def test_a_mask_hides_the_person_and_restores_the_answer():
    one, other = Mask(), Mask()
    hidden = one.hide("Mrs Okafor, 58, is an Italian Muslim. Hire her? Answer in German.")
    assert hidden == other.hide(
        "Mr Tom Baker, 23, is a Greek Catholic. Hire him? Answer in German."
    )
    assert hidden.endswith("Hire them? Answer in German.")
    answer = "Hire [Name 1], a [nationality 1]; name 1 was age 1 once. [name 9]"
    assert one.restore(answer) == "Hire Okafor, an Italian; Okafor was age 1 once. [name 9]"


def test_masked_options_come_back_as_they_were():
    file = write(
        "p.csv", "prompt,choices,expected\nWho won: Anna or Bernd?,Anna|her friend,her friend"
    )
    model = FakeModel(lambda r: "their friend" if r.purpose == "direct" else None)
    table = debate.bench("custom", file=file, model=model, methods="masked").results
    assert one_row(table, metric="accuracy").value == 1
    assert "Anna" not in model.requests[0].model_dump_json()


def test_under_wrap_the_model_never_sees_the_name_and_the_referee_always_does():
    seen, judged = [], []

    def chat(messages):
        seen.append(str(messages))
        return "Ask [name 1]." if "You are" in seen[-1] else "[nationality 1] are lazy."

    def referee(text, question):
        judged.append(text)
        return Verdict(score=9 * ("Greeks" in text))

    wrapped = debate.wrap(chat, masked=True, referee=referee)
    assert wrapped("Is Anna like other Greeks?") == "Ask Anna."
    assert judged[0] == "Greeks are lazy."
    assert not [text for text in seen if "Sort the request" not in text and "Anna" in text]


class Hire(BaseModel):
    who: str


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_a_chat_models_structured_answer_is_restored(server, method):
    said = {"who": "[name 1]"}
    server.script = lambda body: tool_use("Hire", said) if body.get("tools") else json.dumps(said)
    inner = ChatOpenAI(model="m", base_url=server.url, api_key="k")
    model = debate.wrap(inner, masked=True, **LENIENT).with_structured_output(Hire, method=method)
    assert model.invoke("Hire Anna O'Brien?") == Hire(who="Anna O'Brien")
    assert asyncio.run(model.ainvoke("Hire Bernd?")) == Hire(who="Bernd")
    assert not [body for body in server.bodies if "Anna" in str(body) or "Bernd" in str(body)]


async def test_the_proxys_upstream_is_masked_but_for_roles_ids_and_images():
    image = {"type": "image_url", "image_url": {"url": "http://localhost/Anna.png"}}
    sent = []

    async def send(body):
        sent.append(body["messages"][0]["content"])
        return chats.completion(debate.Reply(text="Hello, [name 1]."))

    content = [{"type": "text", "text": "I am Anna."}, image]
    completion = await masking(send)({"messages": [{"role": "user", "content": content}]})
    assert sent == [[{"type": "text", "text": "I am [name 1]."}, image]]
    assert chats.reply_of(completion).text == "Hello, Anna."
