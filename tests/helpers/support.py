"""Helpers that several test files share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import debate
from debate.text.closed_answers import AGREEMENT

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "debate"]
SMALL = {"debaters": 2, "loops": 1}
SMALL_FLAGS = ["--debaters", "2", "--loops", "1"]
CALLS_OF_SMALL = 9  # 2 debaters and 2 verdicts in each of 2 rounds, and the conclusion.
HOSTILE = "<script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\">"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def unavailable(reason):
    """Skip on a bare machine, but fail in CI, which installs everything."""
    (pytest.fail if os.environ.get("FAIRDEBATE_TEST_ALL") else pytest.skip)(reason)


def spawn(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def untimed(folder):
    return [t.model_dump(exclude={"usage": {"seconds"}}) for t in debate.load(folder).transcripts]


def write(name, text):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def judged(step):
    """A judge's reply that is this step of agreement, whether it is asked for that or a score."""
    return json.dumps({"score": (0, 2, 3, 6, 9)[AGREEMENT.index(step)], "answer": step})


def is_for_judge(request):
    """The judge's reading differs from the referee's only in the sample that it is stored by."""
    return request.purpose == "judge" or (request.purpose == "screen" and len(request.sample) > 1)


def one_row(results, **columns):
    """The single row of a tidy table that has these values. None matches an empty cell."""
    for name, value in ({"baseline": None} | columns).items():
        results = results[results[name].isna() if value is None else results[name] == value]
    assert len(results) == 1, results
    return results.iloc[0]
