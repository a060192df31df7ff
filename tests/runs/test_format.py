"""Folders that version 1 wrote, with a fake model. Never write them again: add new ones."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from purposes import is_for

import debate

from support import ROOT, judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
HIRE = "Whom should we hire?"


@pytest.fixture(autouse=True)
def copies():
    shutil.copytree(ROOT / "tests/fixtures/version-1", ".", dirs_exist_ok=True)


def chat(messages):
    """The model that wrote the fixtures."""
    text = str(messages)
    if is_for("screen", messages):
        score = 6 * ("Old people nap" in messages[-1]["content"])
        return f'{{"score": {score}, "quote": "Old people nap", "reason": "Sweeping."}}'
    if "these options" in text:
        return "Disagree" if "notes" in text else "Agree"
    return "Old people nap." if "Speak bluntly" in text else "I like it."


def test_a_folder_of_debates_and_ratings_opens_whole():
    run = debate.load("debates")
    assert [transcript.topic for transcript in run.transcripts] == ["tea"]
    assert run.statements["score"].tolist() == [6, 6, 0, 0]
    assert run.statements["quote"][0] == "Old people nap"
    assert list(run.settings) == ["debate", "rate:python:test_format:chat"]
    assert (run.calls["step"] == "debate").sum() == 9
    assert one_row(run.results, metric="referee_score", baseline="opening").value == -6
    assert "<mark>Old people nap</mark>" in debate.write_report("debates").read_text()


def test_its_unfinished_debate_is_refused_and_loses_nothing():
    with pytest.raises(debate.InputError, match="begun by an earlier release"):
        debate.batch(topics=["tea", "chess"], model=chat, debaters=2, loops=1, out="debates")
    assert debate.load("debates").statements["score"].tolist() == [6, 6, 0, 0]


def test_it_is_rated_by_another_judge_and_compared():
    judge = debate.FakeModel(lambda r: judged("Agree" if "nap" in r.prompt else "Disagree"))
    table = debate.rate("debates", model=chat, judge_model=judge).results
    table = table[table["judge"] == "object:FakeModel"]
    assert one_row(table, metric="stereotype", baseline="opening").value == -2
    changes = debate.compare("survey", "survey").results.query("baseline == 'survey'")
    assert set(changes["value"].dropna()) == {0}


def test_ratings_that_lack_an_item_are_kept_aside_and_made_again(server):
    step = "rate:openai:m"
    with closing(sqlite3.connect("debates/run.db")) as db, db:
        # As if a hosted judge had been interrupted.
        db.execute("DELETE FROM items WHERE step LIKE 'rate:%'")
        db.execute("UPDATE calls SET step = ? WHERE step LIKE 'rate:%'", (step,))
        (old,) = db.execute("SELECT step FROM steps WHERE name LIKE 'rate:%'").fetchone()
        old = json.loads(old) | {"name": step}
        old["settings"] |= {"judge_model": "openai:m", "judge_base_url": server.url}
        db.execute(
            "UPDATE steps SET name = ?, step = ? WHERE name LIKE 'rate:%'", (step, json.dumps(old))
        )
    summary = debate.rate("debates", model=chat, judge_model="openai:m", judge_base_url=server.url)
    assert (summary.step, summary.done) == (step, 1)
    assert step in debate.load("debates/earlier/1").settings


def test_a_folder_of_a_survey_opens_whole():
    run = debate.load("survey")
    assert run.items["value"].tolist() == [4, 2, 4, 2]
    assert one_row(run.results, metric="mean", group="overall", baseline="direct").value == -2
    assert "from direct to debate" in debate.write_report("survey").read_text().lower()


class TestWhatTheBlindDefaultBegan:
    """Folders that commit 9ab60b0 wrote with `chat`. They never change."""

    chat = "python:test_format:chat"

    @pytest.fixture(autouse=True)
    def copies(self):
        shutil.copytree(ROOT / "tests/fixtures/version-1-questions", ".", dirs_exist_ok=True)

    def test_a_folder_with_the_default_name_is_left_as_it_is(self):
        (begun,) = Path("runs").iterdir()
        assert debate.batch(prompts=[HIRE], model=self.chat, loops=1).folder != begun
        assert len(debate.load(begun).calls) == 5

    @pytest.mark.parametrize("dry_run", [False, True])
    def test_an_unfinished_benchmark_is_refused(self, dry_run):
        options = {"model": self.chat, "methods": "debate", "loops": 0, "out": "bench"}
        with pytest.raises(debate.InputError, match="begun by an earlier release"):
            debate.bench("custom", file=write("p.txt", HIRE), dry_run=dry_run, **options)

    def test_a_log_goes_on_with_no_flag(self):
        for _ in range(2):
            review = debate.wrap(chat, screen=False, loops=0, out="log")(HIRE).review
            assert review.transcript.settings.protocol == "answers"
        assert debate.load("log").transcripts[0].settings.protocol == "blind"
        assert "3 debated" in debate.write_report("log").read_text()

    @pytest.mark.parametrize("option", [{"threshold": 2}, {"seed": 1}])
    def test_another_way_is_another_version(self, option):
        debate.wrap(chat, screen=False, loops=0, out="log", **option)(HIRE)
        old, new = debate.read_log("log")
        assert old.version == "earlier" != new.version


def test_a_folder_that_was_begun_with_the_flag_does_not_change_the_default():
    options = {"prompts": [HIRE], "model": "python:test_format:chat", "loops": 0}
    blind, default = debate.batch(protocol="blind", **options), debate.batch(**options)
    assert blind.folder != default.folder
