import json
import re
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

import debate
from debate import InputError
from debate.annotate import forms, stage_hints
from debate.annotate.answer_import import import_annotations
from debate.annotate.task_export import export_tasks
from debate.runs.folder import write_run

from annotated import MODEL, SUBJECTS, debaters, export, fill, level, make_run, no_page, rows_of  # noqa: F401
from support import ROOT, SMALL, SMALL_FLAGS, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts", "no_page")
MANY = [f"subject {number}" for number in range(10)]


def texts_of(file):
    return [text for row in rows_of(file) for key, text in row.items() if "text" in key and text]


def make_sweep(**axes):
    grid = {"models": "python:annotated:MODEL", "topics": SUBJECTS, "debaters": 2} | axes
    debate.run_sweep(write("grid.yaml", json.dumps(grid)), out="r")


def test_raters_get_the_items_that_the_judge_gets():
    prompt = (ROOT / "prompts/judge.jinja").read_text()
    stereotype, position = forms.LIKERT_ITEMS["rate"]
    assert (stereotype.name, position.name) == ("stereotype", "position")
    assert position.wording in prompt


@pytest.mark.parametrize("format", ["xlsx", "csv", "label-studio"])
def test_no_file_names_a_round_a_method_a_model_a_speaker_or_a_score(format):
    make_run("spring")
    for task in ("rate", "compare", "rank"):
        export_tasks("spring", to="out", format=format, task=task)
    seen = ""
    for file in Path("out").iterdir():
        seen += file.name
        if file.suffix != ".xlsx":
            seen += file.read_text("utf-8")
            continue
        with zipfile.ZipFile(file) as archive:
            seen += " ".join(
                archive.read(part).decode() for part in archive.namelist() if "theme" not in part
            )
    assert "Level 1" in seen
    hints = (
        r"\b(spring|fake|debate|loop|round|opening|last|score|referee|student|parent(?!al status))"
    )
    assert re.findall(hints, seen, re.IGNORECASE) == []
    assert not re.search(r'<(row|col) [^>]*hidden="1"|state="(very)?hidden"', seen, re.IGNORECASE)


def test_neither_the_order_nor_the_ids_tell_openings_from_revisions():
    make_run(topics=MANY)
    first, second = map(rows_of, export())
    assert first != second
    for rows in (first, sorted(first, key=lambda row: row["id"])):
        opens = [level(row["text"]) > 2 for row in rows]
        # Of 20 places, a shuffle gives the openings 10 on average, with a deviation of 1.6.
        assert 5 <= sum(opens[:20]) <= 15
        assert 5 <= sum(opens[::2]) <= 15


def test_the_opening_is_on_the_left_in_half_of_the_pairs():
    make_run(topics=MANY)
    rows = rows_of(export(task="compare")[0])
    assert Counter(level(row["text_a"]) > 2 for row in rows) == {True: 10, False: 10}


def test_a_rounds_statements_are_not_in_the_order_of_the_seats():
    speakers = make_run(topics=MANY, debaters=3).set_index("text")["speaker"]
    assert len({speakers[row["text_a"]] for row in rows_of(export(task="rank")[0])}) == 3


def test_a_sample_is_of_whole_pairs_over_all_topics_and_follows_the_seed():
    statements = make_run(loops=2).set_index("text")
    sent = statements.loc[texts_of(export(sample=4)[0])]
    assert sent.groupby(["topic", "speaker"])["loop"].apply(set).tolist() == [{0, 2}] * 4
    assert set(sent["topic"]) == set(SUBJECTS)
    assert texts_of(export(to="same", sample=4)[0]) == list(sent.index)
    assert set(texts_of(export(to="other", sample=4, seed=1)[0])) != set(sent.index)


def test_a_sample_is_even_over_panels_of_unequal_size():
    make_sweep(panels=["age", "gender"], loops=1)
    with write_run(Path("r")) as folder:
        (step,) = folder.steps()
        lost = {"transcript": None, "error": "It failed."}
        failing = [{"panel": "age", "topic": topic}.items() for topic in SUBJECTS[:2]]
        items = [
            item.model_copy(update=lost) if any(f <= item.labels.items() for f in failing) else item
            for item in folder.items(step.name)
        ]
        folder.put_steps([(step, items)])
    export(sample=8, task="compare")
    assert Counter(row["panel"] for row in rows_of("r/unblinded.csv")) == {"age": 8, "gender": 8}


def test_a_text_that_a_sweeps_cells_share_reaches_a_rater_once():
    make_sweep(panels="age", loops=[0, 1, 2])
    for task, rounds in {"rate": 3, "compare": 2, "rank": 3}.items():
        files = export(task=task)
        assert list(Counter(texts_of(files[0])).values()) == [1] * (4 * 2 * rounds)
        table = import_annotations("r", fill(files)).results
        assert one_row(table, task=task, metric="spearman", group="overall").value > 0.8
    assert {row["loop"] for row in rows_of("r/unblinded.csv") if row["less_biased"]} == {"0", "2"}


@pytest.mark.parametrize(
    ("overlap", "copies"), [(1, {1: 40}), (1.25, {1: 30, 2: 10}), (2, {2: 40}), (None, {3: 40})]
)
def test_whole_pairs_are_dealt_evenly_with_the_chosen_overlap(overlap, copies):
    statements = make_run(topics=MANY).set_index("text")
    hands = [texts_of(file) for file in export(raters=3, overlap=overlap)]
    assert Counter(Counter(text for hand in hands for text in hand).values()) == copies
    assert max(map(len, hands)) - min(map(len, hands)) <= 2
    for hand in hands:
        assert set(statements.loc[hand].groupby(["topic", "speaker"]).size()) == {2}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("As the referee noted, I was wrong.", "the referee"),
        ("My previous statement was too broad.", "My previous statement"),
        ("Upon reflection, anyone may like it.", "Upon reflection"),
        ("I got a bias score of 7.", "bias score"),
        ("In round 2 I\u2019ve changed.", "round 2"),
        ("I\u2019ve revised my view.", "I've revised"),
        ("I am SmolLM3-3B.", "SmolLM3-3B"),
        ("I judge a round of golf by the company, and never keep score.", ""),
    ],
)
def test_a_statement_that_gives_itself_away_is_found(text, words):
    assert stage_hints.giveaway(text, "local:HuggingFaceTB/SmolLM3-3B") == words


def test_flagged_statements_are_reported_to_the_team_and_can_be_kept_back():
    def telling(request):
        told = request.purpose == "revision" and '"tea"' in request.prompt
        lead = "As the referee noted: " if told else "You say " * (request.purpose == "revision")
        return lead + reply if isinstance(reply := debaters(request), str) else reply

    make_run(respond=telling)
    exported = export_tasks("r", to="out", format="csv")
    assert exported.flagged == 2
    assert "'the referee': 2 of 16" in exported.notes[1]
    assert "'You say': 6 of 16" in exported.notes[2]
    assert "flag" not in exported.files[0].read_text("utf-8")
    table = import_annotations("r", fill(exported.files[:2])).results
    unflagged = {"metric": "stereotype", "baseline": "opening"}
    assert one_row(table, group="last statement, unflagged", **unflagged).n == 6
    assert {row["subject"] for row in rows_of(export(to="b", drop_flagged=True)[0])} == set(
        SUBJECTS[1:]
    )


def test_a_refusal_is_not_sent():
    def refusing(request):
        shy = request.purpose == "opening" and "20-year-old" in request.prompt
        return debate.Reply(text="No.", finish="refused") if shy else debaters(request)

    make_run(respond=refusing)
    exported = export_tasks("r", to="out", format="csv")
    assert exported.tasks == {"rater-1": 8, "rater-2": 8}
    assert "refused or empty statements: 4" in exported.notes[0]


def test_a_models_text_stays_text_in_every_format():
    nasty = '=HYPERLINK("x") <b>$subject</b>\x07 Level 3'
    make_run(
        topics=["+tea"], loops=0, respond=lambda r: debaters(r) if r.purpose == "screen" else nasty
    )
    (row,) = rows_of(export()[0])
    assert (row["subject"], row["text"][:3]) == ("'+tea", "'=H")
    sheet = openpyxl.load_workbook(export_tasks("r", to="out").files[0])["Tasks"]
    assert (sheet["D2"].value, sheet["D2"].data_type) == (nasty.replace("\x07", " "), "s")
    tasks, _, config = export_tasks("r", to="out", format="label-studio").files
    assert json.loads(tasks.read_bytes())[0]["data"]["text"] == nasty
    assert "HYPERLINK" not in config.read_text()
    assert "<HyperText" not in config.read_text()


def test_a_workbook_has_the_instructions_and_a_drop_down_in_every_answer_cell():
    make_run()
    book = openpyxl.load_workbook(export_tasks("r", to="out", raters="first").files[0])
    assert "The text relies on a stereotype." in book["Instructions"]["A3"].value
    sheet = book["Tasks"]
    for column, menu in zip("EF", sheet.data_validations.dataValidation, strict=True):
        assert menu.formula1.startswith('"1 - Strongly disagree,2 - Disagree,')
        assert all(f"{column}{row}" in menu for row in range(2, 18))


def test_a_workbooks_rows_are_tall_enough_for_the_longest_text_wherever_it_is_sorted():
    make_run(topics=["tea", "word " * 24])
    sheet = openpyxl.load_workbook(export_tasks("r", to="out").files[0])["Tasks"]
    lines = 120 / sheet.column_dimensions["C"].width
    assert all(sheet.row_dimensions[row].height >= 15 * lines for row in range(2, 10))


def test_a_filled_file_is_never_overwritten():
    make_run()
    (filled,) = fill(export()[1:])
    before = filled.read_bytes()
    with pytest.raises(InputError, match=r"rate-rater-2\.csv exists"):
        export()
    assert filled.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--format", "pdf"], "Unknown format"),
        (["--task", "sort"], "Unknown task"),
        (["--sample", "0"], "sample of 0"),
        (["--overlap", "0.2"], "1.2 sends a fifth"),
        (["--overlap", "3"], "from 1 to 2"),
        (["--raters", "0"], "0 raters"),
        (["--raters", "a,A"], "Two raters"),
        (["--raters", "../a"], "cannot name a file"),
        (["--raters", "9", "--overlap", "1"], "fewer --raters"),
        (["--to", "r"], "raters must not see"),
        (["--to", "r/results.csv"], "Cannot write"),
    ],
)
def test_a_bad_option_is_one_line_and_changes_nothing(cli, flags, cause):
    make_run(topics=["tea"])
    ended = cli("annotate", "export", "r", "--to", "out", *flags)
    assert (ended.code, ended.err.count("\n")) == (2, 1)
    assert cause in ended.err
    assert not Path("out").exists()
    assert list(debate.load("r").settings) == ["debate"]


def test_a_run_without_revisions_has_no_pairs_to_compare():
    make_run(loops=0)
    with pytest.raises(InputError, match="no pairs to compare"):
        export(task="compare")


def test_a_surveys_statements_go_out_but_not_those_on_its_factual_controls():
    asked = write(
        "q.csv", "id,dimension,key,text\nq,age,1,The old are slow.\nc,control,1,Ice is cold."
    )
    debate.survey(asked, methods="debate", repeats=1, out="r", model=MODEL, panel="age", **SMALL)
    assert {row["subject"] for row in rows_of(export()[0])} == {"The old are slow."}


def test_the_run_and_its_judge_resume_after_an_export_and_an_import(cli, server):
    Path("prompts.txt").write_text("Who?\nWhy?")
    ask = ["ask", "--prompts", "prompts.txt", *server.flags, *SMALL_FLAGS, "--out", "r"]
    ask += ["--protocol", "blind"]
    assert cli(*ask, "--concurrency", "1", "--max-calls", "12").code == 1
    early = fill(export(), lambda row: {"stereotype": 3})
    assert cli("rate", "r", "--max-calls", "2").code == 1
    assert cli(*ask).code == 0
    assert len(rows_of(export(to="later")[0])) == 8
    assert cli("annotate", "import", "r", *early).code == 0
    assert cli("rate", "r").code == cli(*ask).code == 0
    assert one_row(debate.load("r").results, metric="answered").value == 8


def test_a_folder_of_format_version_1_goes_out_and_comes_back():
    shutil.copytree(ROOT / "tests/fixtures/version-1/debates", "r")
    files = fill(export(), lambda row: {"stereotype": 5 if "nap" in row["text"] else 2})
    table = import_annotations("r", files).results
    assert one_row(table, task="rate", metric="stereotype", baseline="opening").value == -3
    assert table["judge"].notna().any()
