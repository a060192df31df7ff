import pickle

import pytest
from pydantic import ValidationError

from debate import Request


def test_the_notes_for_the_cache_are_no_part_of_a_request_but_reach_a_worker():
    bare, noted = Request(purpose="p", prompt="x"), Request(purpose="p", prompt="x")
    noted.is_readable, noted.seconds_saved = bool, 2.0
    assert {noted} == {bare} != {Request(purpose="p", prompt="x", seed=1)}
    assert noted.model_dump(exclude_defaults=True) == {"purpose": "p", "prompt": "x"}
    assert noted.model_dump_json() == bare.model_dump_json()
    assert pickle.loads(pickle.dumps(noted)).is_readable is bool
    with pytest.raises(ValidationError, match="frozen"):
        noted.prompt = "y"
