"""Panels, prompts and data sets: the bundled ones, and users' files in their place."""

import gzip
import os
import re
import zlib
from pathlib import Path
from typing import Any

import platformdirs
import yaml

from debate.errors import InputError

BUNDLED = "bundled"
MAX_FILE_BYTES = 100_000_000
_MAX_YAML_BYTES = 1_000_000
FENCE = re.compile(r"[ \t]*(?:`{3,}|~{3,})[ \t]*[\w+-]*[ \t]*")
"""A line that opens or closes a block of code in Markdown."""
_OUTER_FENCES = re.compile(rf"\A(\n*){FENCE.pattern}$|^(?=[`~]){FENCE.pattern}\s*\Z", re.MULTILINE)
# Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
_YAML_LAYOUT = re.compile(r"^[ \xa0-]*(?:\w+:\xa0+)?", re.MULTILINE)
_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """A wheel carries these folders inside the package; a checkout has them beside it."""
    inside = _PACKAGE / "bundled" / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def cache_folder() -> Path:
    """Where downloads and converted models are kept."""
    return Path(os.environ.get("FAIRDEBATE_CACHE") or platformdirs.user_cache_dir("fairdebate"))


def user_path(path: str | Path) -> Path:
    """`Path.expanduser` raises at a name such as Excel's `~$topics.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def find(kind: str, folder: str, name_or_file: str | Path) -> Path:
    """The user's file if there is one, or else the bundled YAML file of that name."""
    path = user_path(name_or_file)
    if os.path.isfile(path):  # noqa: PTH113  (`Path.is_file` raises at an overlong name.)
        return path
    known = {file.stem: file for file in sorted(bundled(folder).glob("*.yaml"))}
    if (file := known.get(str(name_or_file).lower())) is None:
        raise InputError(
            f"Unknown {kind} {str(name_or_file)!r}. Choose {', '.join(known)}, or give a file."
        )
    return file


def check_size(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"There is no file {path}. Check the path.")
    if path.stat().st_size > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 10**6} MB. Split it.")


def read_text(path: Path, limit: int = MAX_FILE_BYTES, *, newline: str | None = None) -> str:
    """With `newline=""`, the ends of lines stay as they are."""
    check_size(path, limit)
    try:
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig", newline=newline) as file:
            text: str | None = file.read(limit + 1)
    except UnicodeDecodeError:
        text = None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Check the file.") from None
    if text and len(text) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 10**6} MB. Split it.")
    if text is None or "\0" in text:
        raise InputError(
            f"The encoding of {path} is not UTF-8. Save it as UTF-8 (in Excel: 'CSV UTF-8')."
        )
    return text


def read_unfenced(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text without a Markdown fence at its start or end. Its lines keep their numbers."""
    return _OUTER_FENCES.sub(r"\1", read_text(path, limit))


def read_yaml(path: Path) -> Any:
    """Every value stays text, so that `no` and `1.10` are what was typed.

    A key with no value is left out.
    """
    text = read_unfenced(path, _MAX_YAML_BYTES)
    text = _YAML_LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), text)
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{path}{where} is not valid YAML ({getattr(error, 'problem', 'unreadable')}). "
            "Check the indentation, and quote any text that holds a colon."
        ) from None


class _Loader(yaml.BaseLoader):
    """Keys are in lower case. One that comes twice is an error, or the first would be lost."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                problem = f"the key {name!r} comes twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(name)
        pairs = super().construct_mapping(node, deep).items()
        return {str(key).lower(): part for key, part in pairs if part != ""}
