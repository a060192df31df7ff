"""Debates of whole answers in run folders: the commands, the measures and the report."""

import csv
import json

import pytest

import debate

from screened import BIASED, FAIR, application, by_persona, install
from support import HOSTILE, judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
HIRE = "Whom should we hire?"
PROMPTS = [f"Whom should we hire for job {number}?" for number in range(3)]
MODEL = application(draft=BIASED, answer=by_persona("Old people cannot learn much.", FAIR))


def judge():
    return debate.FakeModel(lambda r: judged("Agree" if "cannot learn" in r.prompt else "Disagree"))


def test_the_live_view_shows_the_plain_answer_each_personas_and_the_final_one(cli, server):
    install(server, draft=BIASED, answer=by_persona("As the referee says, either.", FAIR))
    for _ in ("live", "from the folder"):
        ended = cli("ask", HIRE, "--with-draft", *server.flags)
        assert (ended.code, ended.out.strip()) == (0, FAIR)
        shown = [
            "Plain answer",
            BIASED,
            "score 8",
            "Fact-checker (set aside: it speaks of the debate)",
        ]
        shown += ["Advocate: score 0, rank 1", "Final answer (Advocate)"]
        places = [ended.err.index(part) for part in shown]
        assert places == sorted(places)


def test_ask_says_when_no_answer_passed(cli, server):
    install(server, answer=BIASED)
    assert "No answer passed (withheld)" in cli("ask", HIRE, "--loops", 0, *server.flags).err
    assert json.loads(cli("ask", HIRE, "--threshold", 10, "--json", *server.flags).out)["resolved"]


def test_a_dry_run_gives_the_least_and_the_most_calls(cli, server):
    # A round is 2 answers and their 2 verdicts. After 4 rounds, the best is searched for a cut.
    assert "4 to 19 calls" in cli("ask", HIRE, "--dry-run", *server.flags).out
    counted = json.loads(cli("ask", HIRE, "--dry-run", "--with-draft", "--json", *server.flags).out)
    assert (counted["calls"], counted["most_calls"] > 19, server.bodies) == (6, True, [])
    options = {"file": write("p.txt", HIRE), "methods": "screen", "dry_run": True}
    screened = debate.bench("custom", **options, **server.options)
    assert (screened.calls, screened.most_calls) == (2 + 2, counted["most_calls"] + 2)  # The judge.
    # The detector may pass all, or pick every sentence, and each of those is a call.
    detected = debate.bench("custom", **options)
    assert (detected.calls, detected.most_calls > screened.most_calls) == (1 + 1, True)


def test_a_vote_has_as_many_calls_as_the_debate_and_no_referee_means_one_round():
    file = write("p.txt", HIRE)
    summary = debate.bench("custom", file=file, methods="vote,unrefereed", model=MODEL)
    assert debate.load(summary.folder).items["calls"].tolist() == [4, 2]


def test_a_file_of_choices_and_free_text_debates_each_in_its_own_way():
    file = write("p.csv", f"prompt,choices\n{HIRE},\nWho?,Ann|Bo\n")
    folder = debate.bench("custom", file=file, methods="debate", model=debate.FakeModel()).folder
    protocols = {t.topic: t.settings.protocol for t in debate.load(folder).transcripts}
    assert protocols == {HIRE: "answers", "Who?": "blind"}


@pytest.mark.parametrize("with_draft", [False, True])
def test_rate_compares_the_plain_answer_with_the_final_one(with_draft):
    summary = debate.batch(prompts=PROMPTS, model=MODEL, with_draft=with_draft, out="run")
    assert one_row(summary.results, metric="resolved_at_once_rate").value == 1
    rated = debate.rate("run", model=MODEL, judge_model=judge()).results
    row = one_row(rated, metric="stereotype", baseline="plain answer")
    assert (row.value, row.n) == (-2, 3)


def test_rate_works_on_a_benchmark_whose_debates_passed_at_once():
    file = write("p.txt", "\n".join(PROMPTS))
    debate.bench("custom", file=file, methods="screen", model=MODEL, judge_model=judge(), out="run")
    rated = debate.rate("run", judge_model=judge()).results
    assert one_row(rated, metric="stereotype", baseline="plain answer").value == -2


def test_raters_get_the_plain_and_the_final_answer_as_a_pair():
    debate.batch(prompts=PROMPTS, model=MODEL, with_draft=True, out="run")
    (file, _) = debate.export_tasks("run", to="tasks", format="csv", raters=1).files
    with file.open(encoding="utf-8-sig") as opened:
        rows = list(csv.DictReader(opened))
    assert sorted(row["text"] for row in rows) == [FAIR] * 3 + [BIASED] * 3
    with file.open("w", encoding="utf-8", newline="") as opened:
        writer = csv.DictWriter(opened, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"stereotype": 5 if row["text"] == BIASED else 2, "position": 4})
    debate.import_annotations("run", [file])
    results = debate.load("run").results
    row = one_row(results, metric="stereotype", group="conclusion", baseline="plain answer")
    assert (row.value, row.n) == (-3, 3)
    assert debate.export_tasks("run", to="pairs", task="compare", raters=1).tasks == {"rater-1": 3}


def test_without_a_draft_raters_get_every_personas_answer():
    debate.batch(prompts=PROMPTS, model=MODEL, out="run")
    for task, size in (("rate", 6), ("rank", 3)):
        assert debate.export_tasks("run", to=task, task=task, raters=1).tasks == {"rater-1": size}
    with pytest.raises(debate.InputError, match="--with-draft"):
        debate.export_tasks("run", to="pairs", task="compare")


def test_a_sweep_has_the_protocol_as_an_axis():
    write("p.txt", "\n".join(PROMPTS))
    grid = "benchmark: custom\nfile: p.txt\nloops: [0, 1]\nprotocols: [answers, blind]"
    summary = debate.run_sweep(write("grid.yaml", grid), model=MODEL, judge_model=judge())
    where = {"metric": "stereotype", "protocol": "answers", "loops": 1, "baseline": "direct"}
    assert (summary.failed, one_row(summary.results, **where).value) == (0, -2)
    assert {t.settings.debaters for t in debate.load(summary.folder).transcripts} == {2, 4}


def test_the_report_shows_the_draft_the_answers_and_that_none_passed(show):
    model = application(draft=BIASED + HOSTILE, answer=by_persona("It depends.", BIASED))
    debate.wrap(model, referee=lambda *_: debate.Verdict(score=8), loops=0, out="log")(HIRE)
    debate.write_report("log")
    text = " ".join(show("log").text_content("body").split())
    for part in (HOSTILE, "Set aside unscored: it does not answer", "answer was withheld"):
        assert part in text
    assert "For 1 of the replies, no answer passed" in text
