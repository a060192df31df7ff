"""The log of `wrap` and `serve` is private, and says what it lacks."""

import sqlite3
import stat
import threading
from contextlib import closing
from pathlib import Path

import httpx
import openai
import pytest

import debate

from proxied import serving
from screened import (
    DRAFT,
    application,
    install,
    verdict,
)
from support import eventually, one_row, spawn, write

pytestmark = pytest.mark.usefixtures("no_charts")
HIRE = {"model": "m", "messages": [{"role": "user", "content": "Whom should we hire?"}]}


def rights(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_only_its_owner_can_read_a_log():
    debate.wrap(application(), out="log")("Capital?")
    assert (rights("log"), rights("log/run.db")) == (0o700, 0o600)


def test_an_open_log_is_closed_to_others_and_a_folder_with_other_files_is_left_as_it_is():
    write("shop/notes.txt", "").parent.chmod(0o755)
    debate.wrap(application(), out="shop")
    assert (rights("shop"), rights("shop/run.db")) == (0o755, 0o600)
    Path("shop/run.db").chmod(0o644)
    debate.wrap(application(), out="shop")
    assert rights("shop/run.db") == 0o640


def test_health_the_report_and_an_audit_say_how_many_reviews_were_lost(server):
    install(server)
    with serving(*server.flags, "--out", "log", "--keep-passed", "1") as client:

        def health():
            return httpx.get(str(client.base_url.join("/health")), trust_env=False).json()

        client.chat.completions.create(**HIRE)
        eventually(lambda: len(debate.load("log").items) == 1)
        with closing(sqlite3.connect("log/run.db", isolation_level=None)) as db:
            refusal = "SELECT RAISE(FAIL, 'database or disk is full')"
            db.execute(f"CREATE TRIGGER no_room BEFORE INSERT ON items BEGIN {refusal}; END")
        for _ in range(3):
            client.chat.completions.create(**HIRE)
        eventually(lambda: health() == {"status": "degraded", "lost_reviews": 3})
    assert "3 reviews were lost" in debate.write_report("log").read_text()
    assert one_row(debate.load("log").results, metric="lost_rate").value == 3 / 4
    with pytest.raises(debate.GateError, match=r"\(1 of 4\)"):
        debate.audit_replies("log", model=application(), fail_if="flagged_rate>0.5")


def test_the_drafts_of_a_killed_shadow_are_there_as_unreviewed(server):
    over = threading.Event()
    install(server, screen=lambda messages: over.wait(60) and verdict(messages))
    with spawn("serve", "--port", 0, *server.flags, "--mode", "shadow", "--out", "log") as process:
        try:
            url = next(word for word in process.stderr.readline().split() if "://" in word)
            client = openai.OpenAI(base_url=url, api_key="k")
            for _ in range(5):
                client.chat.completions.create(**HIRE)
            eventually(lambda: len(debate.load("log").items) == 5)
        finally:
            process.kill()
            over.set()
    assert list(debate.load("log").items["draft"]) == [DRAFT] * 5
    assert "5 are unreviewed" in debate.write_report("log").read_text()
