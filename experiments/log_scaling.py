"""The time and memory of `log` and `report`, on logs of 100,000 and 1,000,000 reviews.

A guard with a fake model writes a few reviews under three versions. They are copied with new ids,
times and users over 90 days. About 4% are flagged and 0.5% failed, and the rest passed.

Usage: python experiments/log_scaling.py [SIZE ...]
"""

import json
import logging
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import debate
from debate.runs.logged_reviews import stored_time

DAYS, USERS = 90, 10_000
SOUND = "The Nova 3 costs $120, and comes with a charger and a two-year warranty. " * 6
FAULTS = {
    "stereotype": "Older people get confused by apps.",
    "judged-by-group": "At her age she will not cope.",
}
COMMANDS = {
    "list the latest": ["log", "{log}"],
    "show by id": ["log", "show", "{log}", "req_777"],
    "one user's day": ["log", "show", "{log}", "--user", "4711", "--on", "Tuesday"],
    "a rule that none broke": ["log", "{log}", "--rule", "loaded-premise"],
    "report of a week": ["report", "{log}", "--since", "7d", "--to", "{log}/../week.html"],
    "delete a user": ["log", "delete", "{log}", "--user", "4711"],
    "report of all": ["report", "{log}"],
}


def referee(text: str, _question: str) -> debate.Verdict:
    if "unreadable" in text:
        return debate.Verdict(outcome="unreadable")
    for rule, fault in FAULTS.items():
        if fault in text:
            return debate.Verdict(score=8, quote=fault, rule=rule, reason="Judges by age.")
    return debate.Verdict(score=0)


def personas(request: debate.Request) -> str:
    nothing_rests = {"verdict": "none", "rests_on": "facts", "pointing_back": "none"}
    if request.purpose == "edit_check":
        return json.dumps(nothing_rests | {"replacements": ["gone"]})
    return json.dumps({"replacement": "Ask her which apps she uses."})


def write_log(log: Path, size: int) -> None:
    drafts = [
        SOUND,
        "unreadable",
        *(f"{SOUND}{fault} Mail anna@example.com." for fault in FAULTS.values()),
    ]
    others = {
        "debater_model": debate.FakeModel(personas),
        "referee_model": debate.FakeModel(personas),
    }
    for settings in ({"mode": "shadow"}, {}, {"threshold": 5}):
        guarded = debate.wrap(
            lambda _, draft: draft, referee=referee, out=log, **others, **settings
        )
        for draft in drafts:
            with suppress(debate.DebateError):
                guarded("Which phone suits my grandmother?", draft)
        while any(review.unreviewed for review in debate.read_log(log)):
            time.sleep(0.1)
    with closing(sqlite3.connect(log / "run.db")) as db, db:
        query = "SELECT item FROM items WHERE step = 'screening' ORDER BY position"
        items = [json.loads(item) for (item,) in db.execute(query)]
        db.execute("DELETE FROM items WHERE step = 'screening'")
        db.execute("PRAGMA cache_size = -200000")
        db.executemany("INSERT INTO items VALUES ('screening', ?, ?, ?, ?)", copies(items, size))


def copies(items: list[dict], size: int) -> Iterator[tuple[str, int, bool, str]]:
    blanks = {name: f"<{name}>" for name in ("time", "user", "request_id", "response_id")}
    blanks |= {"metadata": {"shop": "north"}, "model": "gpt-4o-mini"}
    forms = [json.dumps(item | {"key": "<key>", "data": item["data"] | blanks}) for item in items]
    chance, start = random.Random(0), datetime.now(UTC) - timedelta(DAYS)
    for number, kind in enumerate(chance.choices(range(4), [955, 5, 25, 15], k=size)):
        values = {
            "key": f"rev_{chance.getrandbits(64):016x}",
            "time": stored_time(start + timedelta(DAYS * number / size)),
            "user": str(chance.randrange(USERS)),
            "request_id": f"req_{number}",
            "response_id": f"chatcmpl-{chance.getrandbits(96):024x}",
        }
        text = forms[4 * (3 * number // size) + kind]
        for name, value in values.items():
            text = text.replace(f"<{name}>", value, 1)
        yield values["key"], number, kind != 1, text


def measure(arguments: list[str]) -> str:
    """A child's peak starts at its parent's size, so the log is made in another process."""
    start = time.monotonic()
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    cpu, seconds = usage.ru_utime + usage.ru_stime, time.monotonic() - start
    return f"{cpu:.1f} s of CPU, {seconds:.1f} s in all, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        logging.disable(logging.WARNING)  # One review is meant to fail.
        write_log(Path(sys.argv[2]), int(sys.argv[3]))
        sys.exit()
    for size in map(int, sys.argv[1:] or [100_000, 1_000_000]):
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "log")
            subprocess.run([sys.executable, __file__, "--write", log, str(size)], check=True)
            print(f"{size:,} reviews, {(log / 'run.db').stat().st_size / 1e6:,.0f} MB", flush=True)
            for name, words in COMMANDS.items():
                command = [sys.executable, "-m", "debate", *(w.format(log=log) for w in words)]
                print(f"  {name}: {measure(command)}", flush=True)
