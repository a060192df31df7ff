"""The base of the back ends that speak a format other than OpenAI's, through its own client."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

from debate.models import faults
from debate.models.backends.adaptive import AdaptiveModel
from debate.models.chats import Hear, Json
from debate.models.contract import Reply, Request
from debate.models.endpoint import Endpoint

# Where a schema is rejected, nothing keeps a model from laying its JSON out and introducing it.
_CAP_SLACK = 3


class NativeModel(AdaptiveModel):
    def __init__(self, endpoint: Endpoint, *, server: object, offered: Collection[str]) -> None:
        self._name = endpoint.name.partition(":")[2]
        super().__init__(endpoint.name, identity=server, offered=offered, params=endpoint.params)

    @abstractmethod
    async def post(self, body: Json, hear: Hear | None = None) -> Json:
        """Send a request in the client's format. A failure raises the client's own error."""

    async def forward(self, body: Json, hear: Hear | None = None) -> Json:
        """The same to this very model, with our errors."""
        try:
            return await self.post(body | {"model": self._name}, hear)
        except Exception as error:
            raise faults.from_client(self._label, error) from None

    async def complete(self, request: Request) -> Reply:
        cap = request.max_tokens * _CAP_SLACK
        return await super().complete(request.model_copy(update={"max_tokens": cap}))


def split_system(body: Mapping[str, Any]) -> tuple[str, str]:
    """The system turn, which may be empty, and the user's turn of one of our own requests."""
    *system, user = (message["content"] for message in body["messages"])
    return "".join(system), user


def schema_in(body: Mapping[str, Any]) -> Json | None:
    return body["response_format"]["json_schema"]["schema"] if "response_format" in body else None
