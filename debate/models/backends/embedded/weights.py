"""Find the GGUF file behind a `local:` name, downloading and converting it once."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub import errors as hub_errors
from rich.console import Console
from rich.progress import track

from debate.errors import InputError, RunError
from debate.resources import cache_folder, user_path

_CONVERTIBLE = re.compile(
    r"HuggingFaceTB/(SmolLM3-3B|SmolLM2?-[\d.]+[MB]-Instruct)"
    r"|ibm-granite/granite-3\.3-2b-instruct",
    re.IGNORECASE,
)
_PART = re.compile(r"-\d{5}-of-(?!00000)(\d{5})(?=\.gguf$)")
_PREFERRED = ("q4_k_m", "q4_0", "q8_0")


def locate(name: str) -> Path:
    """`name` is a GGUF file, `OWNER/REPO` or `OWNER/REPO/FILE.gguf`."""
    path = user_path(name)
    if path.is_file():
        return _first_part([path.with_name(part) for part in _parts_of(path.name)])
    parts = name.split("/", 2)
    is_file = name.lower().endswith(".gguf")
    if not re.match(r"\w[\w.-]*/", name) or len(parts) != (3 if is_file else 2):
        raise InputError(
            f"There is no model file {name!r}. Give local: a GGUF file or a Hugging Face "
            "repository, such as local:HuggingFaceTB/SmolLM3-3B."
        )
    try:
        if _CONVERTIBLE.fullmatch(name):
            return _converted(name)
        file = parts[2] if is_file else choose_file(name, _files_of(name))
        repository = "/".join(parts[:2])
        return _first_part([Path(hub.hf_hub_download(repository, p)) for p in _parts_of(file)])
    except (
        hub_errors.RepositoryNotFoundError,
        hub_errors.RemoteEntryNotFoundError,
        hub_errors.HFValidationError,
    ) as error:
        raise InputError(
            f"{name!r} is neither a file nor a model on Hugging Face. Check the name, or set "
            "HF_TOKEN if the repository is private."
        ) from error
    except InputError:
        raise
    except Exception as error:  # The hub's HTTP library has no base class in common with OSError.
        cause = " ".join(str(error).split())[:200]
        raise RunError(
            f"Could not get the model {name!r} ({cause}). Check the name, the network and the "
            "free disk space, or give local: a GGUF file."
        ) from error


def _files_of(repository: str) -> list[str]:
    """The files of a repository or, if the hub cannot be reached, those that are in its cache."""
    try:
        return hub.list_repo_files(repository)
    except Exception:  # Its HTTP library's errors share no base class with its own.
        cached = Path(hub.constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
        snapshots = cached.glob("snapshots/*")
        if files := [f.relative_to(s).as_posix() for s in snapshots for f in s.rglob("*.gguf")]:
            return files
        raise


def _parts_of(file: str) -> list[str]:
    """The names of all the parts of the model that `file` is, or is one part of."""
    if not (part := _PART.search(file)):
        return [file]
    numbers = range(1, int(part[1]) + 1)
    return [f"{file[: part.start()]}-{n:05}-of-{part[1]}{file[part.end() :]}" for n in numbers]


def _first_part(parts: list[Path]) -> Path:
    if missing := [part for part in parts if not part.is_file()]:
        raise InputError(f"{missing[0]} is missing. Put all the model's parts into one folder.")
    return parts[0]


def choose_file(repository: str, files: Iterable[str]) -> str:
    """The usual four-bit file of a repository, or its only one."""
    ggufs = (f for f in files if f.lower().endswith(".gguf") and "mmproj" not in f)
    models = sorted({_parts_of(file)[0] for file in ggufs})
    if not models:
        raise InputError(
            f"{repository} has no GGUF file, and only the SmolLM family and "
            "granite-3.3-2b-instruct are converted. Name a GGUF repository or file."
        )
    whole = {file: _PART.sub("", file).lower() for file in models}
    usual = [f for kind in _PREFERRED for f in models if whole[f].endswith(f"{kind}.gguf")]
    if not usual and len(models) > 1:
        raise InputError(
            f"{repository} has several GGUF files. Name one: local:{repository}/{models[0]}"
        )
    return (usual or models)[0]


def download_checkpoint(repository: str) -> dict[str, Path]:
    """Fetch the files that a conversion needs, and return their paths by name.

    They come one by one: a mirror may list a revision whose files it does not serve.
    """
    files: dict[str, Path] = {}

    def fetch(name: str) -> Path:
        return files.setdefault(name, Path(hub.hf_hub_download(repository, name)))

    fetch("config.json")
    fetch("tokenizer.json")
    if "chat_template" not in json.loads(fetch("tokenizer_config.json").read_bytes()):
        fetch("chat_template.jinja")
    try:
        index = json.loads(fetch("model.safetensors.index.json").read_bytes())
        shards = sorted(set(index["weight_map"].values()))
    except hub_errors.EntryNotFoundError:  # A small model is one file, and has no index.
        shards = ["model.safetensors"]
    for shard in shards:
        fetch(shard)
    return files


def _converted(repository: str) -> Path:
    folder = cache_folder()
    target = folder / f"{repository.split('/')[1].lower()}.gguf"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            from debate.models.backends.embedded.convert import convert

            console = Console(stderr=True)
            convert(
                download_checkpoint(repository),
                target,
                lambda tensors: track(tensors, f"Converting {repository}, once", console=console),
            )
    return target
