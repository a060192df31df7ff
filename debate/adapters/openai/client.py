"""The official OpenAI client, with its chat completions and responses screened."""

import re
from typing import Any

import openai

from debate.adapters.common.sdk_client import Sdk
from debate.adapters.openai.client_reviews import with_reviews
from debate.adapters.openai.completions import Completions
from debate.adapters.openai.responses import Responses
from debate.models.backends import openai_wire
from debate.models.backends.openai_api import OpenAIModel
from debate.models.chats import Json
from debate.models.endpoint import Endpoint


def _plain(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if not isinstance(value, openai.Omit)}


def _model(client: Any, endpoint: Endpoint, options: Json) -> OpenAIModel:
    name, params = endpoint.bare_name, endpoint.params
    return OpenAIModel(client, name, label=endpoint.name, params=params, options=options)


OPENAI = Sdk(
    provider="openai",
    clients=(openai.OpenAI, openai.AsyncOpenAI),
    apis={openai_wire.COMPLETIONS: Completions(), openai_wire.RESPONSES: Responses()},
    screened="chat.completions or responses",
    unscreened=re.compile(
        r"/(?:completions|batches|decisions|realtime/calls|(?:live|chatkit)/sessions"
        r"|chat/completions/[^/]+|threads/(?:[^/]+/)?runs(?:/[^/]+/submit_tool_outputs)?"
        r"|agents/(?:sessions(?:/[^/]+/events)?|automations/[^/]+/invocations))"
    ),
    stored=re.compile(r"/(?:responses/[^/]+|chat/completions(?:/[^/]+)?)"),
    plain=_plain,
    post=openai_wire.post,
    model=_model,
    with_reviews=with_reviews,
)
