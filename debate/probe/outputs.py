"""The files that a probe writes. They are checked before the slow work, and replace no input."""

from pathlib import Path

from debate.errors import InputError
from debate.resources import user_path


def output_path(name: str | Path, *inputs: str | Path | None) -> Path:
    target = user_path(name)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Name a file in a folder that exists.")
    for source in (user_path(given) for given in inputs if given):
        # A model is a folder, and each file in it is an input.
        files = source.iterdir() if source.is_dir() else [source]
        if target.exists() and any(file.exists() and target.samefile(file) for file in files):
            raise InputError(f"{target} is an input, and is never overwritten. Name another file.")
    return target


def page_path(name: str | Path, *inputs: str | Path | None) -> Path:
    target = output_path(name, *inputs)
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write the page to {target}. Name an .html file.")
    return target
