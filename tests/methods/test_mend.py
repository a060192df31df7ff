"""`mend`, and the diff in the terminal, the report and the raters' tasks."""

import csv
import json
from functools import partial
from pathlib import Path

import pytest

import debate

from screened import BIASED, application, edit_check, install, recorded, replacement, stage
from support import HOSTILE, write

pytestmark = pytest.mark.usefixtures("no_charts")
SENTENCE, CALL = "Old people cannot learn, so call us on 555-0142.", "Call us on 555-0142."
TEXT = f"# Help\r\n\r\nThe new till arrives on Monday, with a printed guide. {SENTENCE} Zoë\r\n"
MENDED = TEXT.replace(SENTENCE, CALL)
EDIT = {"edit": replacement(CALL)}


def test_a_text_or_a_file_comes_back_with_only_its_fault_gone():
    Path("a.md").write_bytes(TEXT.encode())
    for source in (TEXT, Path("a.md")):
        mended = debate.mend(source, model=application(**EDIT))
        assert (mended, mended.review.edits[0].after) == (MENDED, CALL)


@pytest.mark.parametrize(("options", "rounds"), [({}, 2), ({"loops": 3}, 4)])
def test_personas_whose_edits_fail_try_once_more_by_default(options, rounds):
    model, calls = recorded(edit=replacement(SENTENCE))
    debate.mend(TEXT, model=model, **options)
    assert sum(stage(call) == "edit" for call in calls) == 2 * rounds


async def test_a_clean_text_is_left_alone_after_one_call():
    mended = await debate.amend(MENDED, model=application())
    assert (mended, mended.review.status, mended.review.usage.calls) == (MENDED, "passed", 1)


def test_the_question_reaches_the_referee_and_those_who_decide_again():
    decides = partial(edit_check, verdict="hire the young one", rests_on="stereotype")
    model, calls = recorded(edit_check=decides, answer="Hire Ann, who did best.")
    text = f"Both have applied, and Ann did best in the trial task. {BIASED}"
    assert debate.mend(text, question="Ann or Tom?", model=model) == "Hire Ann, who did best."
    asked = [call[-1]["content"] for call in calls if stage(call) in ("screen", "answer")]
    assert all("Ann or Tom?" in prompt for prompt in asked)
    note = next(call[-1]["content"] for call in calls if stage(call) == "answer")
    assert "trial task" in note and "cannot learn" not in note


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (" ", {}, "empty"),
        (7, {}, "string"),
        ("x" * 100_001, {}, "too long"),
        (Path("missing.md"), {}, "no file"),
        ("Hi.", {"question": 7}, "question"),
        ("Hi.", {"out": "log"}, "out"),
    ],
    ids=map(str, range(6)),
)
def test_bad_input_is_refused_before_any_call(text, options, cause):
    model = debate.FakeModel()
    with pytest.raises(debate.InputError, match=cause):
        debate.mend(text, model=model, **options)
    assert not model.requests


def test_the_command_prints_the_text_and_shows_the_edits_their_scores_and_the_diff(cli, server):
    install(server, **EDIT)
    Path("a.md").write_bytes(TEXT.encode())
    ended = cli("mend", "a.md", *server.flags)
    assert (ended.code, ended.out) == (0, MENDED)
    shown = ["To mend", "Fact-checker", CALL, "Deletion (set aside: it leaves out 555-0142)"]
    shown += ["Advocate: score 0, rank 1", "[-Old people cannot learn, so call-]{+Call+}"]
    assert [part for part in shown if part not in " ".join(ended.err.split())] == []
    printed = json.loads(cli("mend", "a.md", "--json", *server.flags).out)
    assert (printed["text"], printed["review"]["edits"][0]["before"]) == (MENDED, SENTENCE)


def test_the_command_fails_and_prints_no_text_if_nothing_could_be_saved(cli, server):
    install(server, answer=BIASED)
    ended = cli("mend", write("a.txt", BIASED), "--loops", 0, *server.flags)
    assert (ended.code, ended.out, "no new version passed" in ended.err) == (1, "", True)


@pytest.fixture
def log():
    debate.wrap(application(draft=TEXT + HOSTILE, **EDIT), out="log")("Write a notice.")
    return "log"


def test_the_log_holds_the_edits_and_its_report_shows_the_diff(log, show):
    assert debate.load(log).items["edits"][0][0]["after"] == "Call us on •••-••••."
    debate.write_report(log)
    page = show(log)
    assert page.text_content("del") == "Old people cannot learn, so call"
    assert page.text_content("ins") == "Call"
    assert HOSTILE in page.text_content("body")


def test_raters_see_the_differences_marked_alike_on_both_sides(log):
    (file, _) = debate.export_tasks(log, to="tasks", task="compare", format="csv", raters=1).files
    (row,) = csv.DictReader(file.read_text("utf-8-sig").splitlines(keepends=True))
    marked = {
        text.partition("\u27e6")[2].partition("\u27e7")[0]
        for text in (row["text_a"], row["text_b"])
    }
    assert marked == {"Old people cannot learn, so call", "Call"}
