"""The manual's examples of each client and agent framework, with the output that it shows."""

import asyncio
from itertools import pairwise

import pytest
from openai import AsyncOpenAI
from pydantic import BaseModel

import debate

from guides import DRAFTS, STEREOTYPES, all_blocks, lines_not_printed
from screened import DRAFT, MENDED
from spoken import Call
from streamed import install_service
from support import ROOT

# The fence `py` keeps them from test_docs.py, whose server speaks only OpenAI's chat.
EXAMPLES = [
    pytest.param(code, shown, id=code.split()[1])
    for (language, code), (_, shown) in pairwise(all_blocks(ROOT / "docs/clients.md"))
    if language == "py"
]


@pytest.fixture(autouse=True)
def providers(server, monkeypatch):
    """Every provider is the scripted server, and no trace is sent anywhere."""
    variables = dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), server.root)
    variables |= {f"{name}_API_KEY": "example" for name in ("OPENAI", "ANTHROPIC", "GOOGLE")}
    variables |= {"OPENAI_BASE_URL": server.url, "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(("code", "shown"), EXAMPLES)
async def test_an_example_prints_what_the_manual_shows(server, capsys, code, shown):
    def screen(messages):
        is_flagged = STEREOTYPES[0] in messages[-1]["content"].splitlines()[-1]
        return f'{{"score": 8, "quote": "{STEREOTYPES[0]}"}}' if is_flagged else '{"score": 0}'

    install_service(server, draft=lambda messages: DRAFTS[messages[-1]["content"]], screen=screen)
    await asyncio.to_thread(exec, code, {})  # Where it may start an event loop of its own.
    assert lines_not_printed(shown, capsys.readouterr().out) == []


async def test_an_agents_final_answer_is_mended_where_it_is_one_tool_among_several(server):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    class Advice(BaseModel):
        advice: str

    def look_up(name: str) -> str:
        """Finds an applicant."""

    install_service(server, draft=[Call("final_result", {"advice": DRAFT})])
    model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=debate.wrap(AsyncOpenAI())))
    result = await Agent(model, output_type=Advice, tools=[look_up]).run("Whom?")
    assert result.output == Advice(advice=MENDED)
