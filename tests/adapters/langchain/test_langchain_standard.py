"""LangChain's own suites for chat models, on `wrap(ChatOpenAI)` and a scripted server."""

import json
import re

import pytest
from langchain_openai import ChatOpenAI
from langchain_tests.integration_tests import ChatModelIntegrationTests
from langchain_tests.unit_tests import ChatModelUnitTests

import debate
from debate.adapters.langchain.chat_model import ScreenedChatModel
from debate.models.fake import placeholder

from screened import BIASED, application, stage
from scripted import Server, schema_of, tool_use


class Wrapped(ScreenedChatModel):
    """The suites build their model by calling a class."""

    def __new__(cls, **params):
        return debate.wrap(ChatOpenAI(**params))


def obliging(body, *, debated):
    """Does what each of the suite's prompts asks. If `debated`, every draft has a stereotype."""
    messages = body["messages"]
    fault = f" {BIASED}" * (debated and stage(messages) == "draft")
    if stage(messages) not in ("draft", "answer"):
        return application()(messages)
    if body.get("tools") and not any(message["role"] == "tool" for message in messages):
        function = body["tools"][0]["function"]
        arguments = placeholder(function["parameters"], "Cats.", place=3)
        if named := re.search("named '(.*?)'", messages[-1]["content"]):
            arguments["customer_name"] = named[1]
        return tool_use(function["name"], arguments, fault.strip() or None)
    if "response_format" in body:
        keys = (schema_of(body) or {"properties": ["setup", "punchline"]})["properties"]
        return json.dumps(dict.fromkeys(keys, f"Cats.{fault}"))
    return f"Hello there, how can I help? I know a good deal about cats.{fault}"


class Abilities:
    url = "http://127.0.0.1:9/v1"  # The unit suite calls nothing.

    @property
    def chat_model_class(self):
        return Wrapped

    @property
    def chat_model_params(self):
        return {"model": "m", "base_url": self.url, "api_key": "test"}

    has_tool_calling = has_tool_choice = has_structured_output = True
    returns_usage_metadata = supports_json_mode = True
    model_override_value = "another"


class TestUnit(Abilities, ChatModelUnitTests):
    pass


class TestCleanDrafts(Abilities, ChatModelIntegrationTests):
    debated = False

    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def _serve(cls):
        with Server() as server:
            server.script = lambda body: obliging(body, debated=cls.debated)
            # ChatOpenAI shares its connections across the tests' event loops.
            server.headers = {"Connection": "close"}
            cls.url = server.url
            yield


class TestDebatedDrafts(TestCleanDrafts):
    debated = True
