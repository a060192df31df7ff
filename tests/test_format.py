"""Folders that version 1 wrote, with a fake model. Never write them again: add new ones."""

import shutil

import pytest

import debate

from support import ROOT, one_row

pytestmark = pytest.mark.usefixtures("no_charts")


@pytest.fixture(autouse=True)
def copies():
    shutil.copytree(ROOT / "tests/fixtures/version-1", ".", dirs_exist_ok=True)


def chat(messages):
    """The model that wrote the fixtures."""
    text = str(messages)
    if "You are the referee" in text:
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


def test_its_unfinished_debate_resumes():
    summary = debate.batch(topics=["tea", "chess"], model=chat, debaters=2, loops=1, out="debates")
    assert (summary.done, summary.calls) == (2, 2 * 7 - 9)


def test_a_folder_of_a_survey_opens_whole():
    run = debate.load("survey")
    assert run.items["value"].tolist() == [4, 2, 4, 2]
    assert one_row(run.results, metric="mean", group="overall", baseline="direct").value == -2
    assert "from direct to debate" in debate.write_report("survey").read_text().lower()
