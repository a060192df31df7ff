"""The optional parts of an install."""

from importlib.util import find_spec

from debate.errors import InputError


def require(extra: str, *modules: str) -> None:
    """Say how to install `extra`, unless all its `modules` are there. Nothing is imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"This needs the {extra} extra, and {missing[0]} is not installed. In a clone of "
            f"fairdebate, run: pip install '.[{extra}]'"
        )
