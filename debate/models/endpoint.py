"""From whatever the user calls a model to a connection to it."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import parse_qsl, urlsplit

from debate.errors import InputError
from debate.models.contract import ChatFunction, Model
from debate.models.user_code import import_object, importable_name

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

ModelSpec: TypeAlias = "str | BaseChatModel | ChatFunction | Model"
Connect = Callable[["Endpoint", float], AbstractAsyncContextManager[Model]]

DEFAULT_URLS = {
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "ollama": ("OLLAMA_HOST", "http://127.0.0.1:11434"),
}


@dataclass(frozen=True)
class Endpoint:
    """A model before it is opened. `name` and `url` identify it, and hold no key."""

    name: str
    url: str | None = None
    source: Any = None
    params: Mapping[str, Any] = field(default_factory=dict)
    """The user's own, for every call. They are stored with a run."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The user's own. They may hold a key, and are never stored."""
    has_key: bool = True
    """Whether its server may get the provider's key from the environment."""
    max_tokens: int | None = None
    """A cap on its replies in place of the command's, as in a cell of a sweep. 0 is no cap."""

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def bare_name(self) -> str:
        """The model's name without its provider, such as gpt-4o-mini."""
        return _first_text(self._chat_model, "model_name", "model") or self.name.partition(":")[2]

    @property
    def is_own_code(self) -> bool:
        """Whether it is a function or object of the user's, behind which there may be no server."""
        return self.provider in ("python", "object") and self._chat_model is None

    @property
    def _chat_model(self) -> Any:
        """The LangChain object, also if a back end has been put around it."""
        chat = getattr(self.source, "chat", self.source)
        return chat if hasattr(chat, "ainvoke") else None

    @property
    def identity(self) -> object:
        """Hashable, which a LangChain model is not. Two objects can have one name."""
        return self.name, self.url, id(self.source), self.max_tokens

    @property
    def is_application(self) -> bool:
        """Whether it is the user's own function or chain, and no bare model."""
        is_chat_model = hasattr(self.source, "bind_tools")
        return self.source is not None and not isinstance(self.source, Model) and not is_chat_model

    @property
    def may_be_application(self) -> bool:
        """A server of the user's own that speaks OpenAI's API may be a model or an application."""
        return self.provider == "openai" and self.url != DEFAULT_URLS["openai"][1]

    def time_allowed(self, timeout: float) -> float | None:
        """The seconds for a call. The embedded engine may be slow, but it is never stuck."""
        return None if self.provider == "local" else timeout

    def beside(self, spec: "ModelSpec | None", base_url: str | None) -> "Endpoint":
        """A second model, such as the referee. Of the same provider, it shares the server."""
        if spec is None:
            return resolve(self.source or self.name, base_url) if base_url else self
        shares = isinstance(spec, str) and (":" not in spec or spec.startswith(f"{self.provider}:"))
        return resolve(spec, base_url or (self.url if shares else None))


def resolve(spec: ModelSpec, base_url: str | None = None) -> Endpoint:
    """Check a model's name, without connecting or downloading."""
    if not isinstance(spec, str):
        if base_url:
            raise InputError("base_url goes with a model's name. Set it on the object instead.")
        return _of_object(spec)
    if base_url and ":" not in spec:
        spec = f"openai:{spec}"
    provider, _, name = spec.partition(":")
    if not provider or not name:
        raise InputError(
            f"Unknown model {spec!r}. Write PROVIDER:NAME, such as openai:gpt-4o-mini, "
            "ollama:llama3.2, local:FILE.gguf or python:MODULE:OBJECT."
        )
    if base_url and provider in ("local", "python"):
        raise InputError(f"--base-url does not apply to {spec}. Add --model openai:NAME.")
    if provider == "python":
        return Endpoint(spec, source=_of_object(import_object(name)).source)
    if provider == "object":
        raise InputError(
            f"{spec} was a Python object, which no name brings back. Pass it again, as the model "
            "or the judge."
        )
    if not base_url and provider in DEFAULT_URLS:
        variable, default = DEFAULT_URLS[provider]
        base_url = os.environ.get(variable) or default
    return Endpoint(spec, base_url and _checked(base_url, bare_host=provider == "ollama"))


def is_azure(url: str) -> bool:
    parts = urlsplit(url)
    return bool(parts.query) or str(parts.hostname).endswith(".azure.com")


def _checked(url: str, *, bare_host: bool) -> str:
    try:
        parts = urlsplit(f"http://{url}" if bare_host and "://" not in url else url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("The base URL is not valid. Write it like http://localhost:8000/v1.")
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    if parts.username or parts.password or query.keys() - {"api-version"}:
        raise InputError(
            "The base URL holds a login, or a query other than api-version, which would be "
            "logged. Put the key in the provider's environment variable, such as OPENAI_API_KEY."
        )
    return url.rstrip("/")


def _of_object(source: Any) -> Endpoint:
    """Named `python:` if that name would load it again, and `object:` if not."""
    kind = type(source).__name__
    if hasattr(source, "ainvoke"):
        model = _first_text(source, "model_name", "model")
        address = urlsplit(_first_text(source, "openai_api_base", "azure_endpoint", "base_url"))
        url = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
        return Endpoint(
            f"object:{kind}:{model}".rstrip(":"), url if address.netloc else None, source
        )
    if not (isinstance(source, Model) or callable(source)) or isinstance(source, type):
        raise InputError(
            f"A {kind} is no model. Pass a name, a LangChain chat model or a function."
        )
    if name := importable_name(source):
        return Endpoint(f"python:{name}", source=source)
    return Endpoint(f"object:{getattr(source, '__qualname__', kind)}", source=source)


def _first_text(source: Any, *attributes: str) -> str:
    values = (getattr(source, attribute, None) for attribute in attributes)
    return next((value for value in values if isinstance(value, str)), "")
