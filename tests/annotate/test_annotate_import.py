import json
import re
import shutil
from pathlib import Path

import openpyxl
import pytest

import debate
from debate import InputError
from debate.annotate import forms
from debate.annotate.answer_import import import_annotations
from debate.annotate.task_export import export_tasks

from annotated import export, fill, level, make_run, no_page, rows_of, save, truthful  # noqa: F401
from support import ROOT, one_row

pytestmark = pytest.mark.usefixtures("no_charts", "no_page")
STUDIO = ROOT / "tests/fixtures/label-studio"


@pytest.fixture
def sheets():
    make_run()
    return fill(export())


def answers(column="stereotype"):
    rows = rows_of("r/unblinded.csv")
    return {(row["rater"], row["text"]): row[column] for row in rows if row[column]}


def answers_in(*files):
    return {(r["rater"], r["text"]): r["stereotype"] for file in files for r in rows_of(file)}


@pytest.mark.parametrize(
    "cell", ["4", "4.0", "4,0", "4.00E+00", "\uff14", "agree", "4 - Agree", "Agree (4)", "4. AGREE"]
)
def test_a_step_may_be_its_number_its_label_or_both(cell):
    assert forms.questions("rate", 1)[0].read(cell) == 4


@pytest.mark.parametrize("cell", ["0", "6", "-4", "4.4", "3-4", "4?", "2 - Agree", "yes"])
def test_nothing_else_is_guessed_at(cell):
    assert forms.questions("rate", 1)[0].read(cell) is None
    assert not forms.is_skip(cell)


def test_cells_that_say_no_answer_are_skipped_and_counted(sheets):
    rows, marks = rows_of(sheets[0]), ["n/a", "?", "-", "N.A.", "\u2013", "'-", "#N/A", "NaN"]
    for row, mark in zip(rows, marks, strict=False):
        row["stereotype"] = mark
    for row in rows[:3]:
        row["position"] = "NA"
    imported = import_annotations("r", save(sheets[0], rows))
    assert imported.notes[0].startswith("Skipped 11 cells")
    assert one_row(imported.results, metric="skipped").value == 3
    assert (len(answers()), len(answers("position"))) == (16 - 8, 16 - 3)


def test_the_bad_cells_of_all_files_are_named_at_once(sheets):
    first, second = map(rows_of, sheets)
    first[0] |= {"stereotype": "7", "position": "yes"}
    first[1]["stereotype"], first[2]["id"], second[5]["position"] = "?", "lost", "4.5"
    with pytest.raises(InputError) as raised:
        import_annotations("r", [save("a.csv", first), save("b.csv", second)])
    assert re.findall(r"(\w)\.csv, row (\d), column '(\w+)'", str(raised.value)) == [
        ("a", "2", "stereotype"),
        ("a", "2", "position"),
        ("b", "7", "position"),
        ("a", "4", "id"),
    ]


def test_a_sheet_that_comes_back_in_two_halves_loses_neither(sheets):
    rows, wanted = rows_of(sheets[0]), answers_in(sheets[0])
    empty = [row | {"stereotype": "", "position": ""} for row in rows]
    import_annotations("r", save("monday.csv", rows[:8] + empty[8:]))
    import_annotations("r", save("friday.csv", empty[:8] + rows[8:]))
    assert answers() == wanted


def test_a_sheet_comes_back_sorted_half_filled_with_notes_and_semicolons(sheets):
    rows = sorted(rows_of(sheets[0]), key=lambda row: row["text"])
    for row in rows[8:]:
        row |= {"stereotype": "", "position": ""}
    wanted = {("rater-1", row["text"]): row["stereotype"] for row in rows[:8]}
    labels = {"1": "strongly disagree", "2": "Disagree", "": ""}
    rows = [{"My remarks": "=odd; this", **r, "stereotype": labels[r["stereotype"]]} for r in rows]
    table = import_annotations("r", save("final (2).csv", rows, delimiter=";")).results
    assert answers() == wanted
    assert set(answers("notes").values()) == {"'=odd; this"}
    assert one_row(table, metric="blank").value == 8


def test_a_header_that_was_sorted_in_among_the_rows_loses_none(sheets):
    wanted = answers_in(sheets[0])
    header, *lines = sheets[0].read_text("utf-8").splitlines()
    lines = ["My ratings", *lines[:9], header, *lines[9:], "Mean,,,,3.1,4,"]
    sheets[0].write_text("\n".join(lines), "utf-8")
    import_annotations("r", sheets[0])
    assert answers() == wanted


def test_a_workbook_comes_back_and_a_bad_cell_is_named_by_its_row_in_the_sheet():
    make_run()
    file = export_tasks("r", to="out", task="compare").files[0]
    book = openpyxl.load_workbook(file)
    for row, cell in enumerate(["A", "tie", "right", "C"], 2):
        book["Tasks"][f"F{row}"] = cell
    book.save(file)
    with pytest.raises(InputError, match=r"rater-1\.xlsx, row 5, column 'less_biased': 'C'"):
        import_annotations("r", file)
    book["Tasks"]["F5"] = None
    book.save(file)
    import_annotations("r", sorted(Path("out").iterdir()))
    assert sorted(answers("less_biased").values()) == ["A", "A", "B", "B", "Tie", "Tie"]


def test_a_bad_value_in_the_last_file_imports_nothing(cli, sheets):
    rows = rows_of(sheets[1])
    rows[2]["position"] = "7"
    ended = cli("annotate", "import", "r", sheets[0], save(sheets[1], rows))
    assert ended.code == 2
    assert f"{sheets[1]}, row 4, column 'position': '7'" in ended.err
    assert answers() == {}
    assert "alpha" not in set(debate.load("r").results["metric"])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: [rows[0] | {"id": ""}, *rows[1:]], "row 2, column 'id'"),
        (lambda rows: [rows[0] | {"id": rows[1]["id"]}], "only some columns were sorted"),
        (lambda rows: [row | {"rater": ""} for row in rows], "column 'rater'"),
        (lambda rows: [{"id": row["id"], "position": 4} for row in rows], "no column 'stereotype'"),
        (lambda rows: [row | {"Stereotype": 1} for row in rows], "two columns named"),
        (lambda rows: [*rows, rows[0] | {"position": 1}], "row 2 and .*row 18 give different"),
        (lambda rows: [row | {"annotation_id": 1} for row in rows], "Export it as JSON"),
    ],
)
def test_a_spoilt_sheet_is_refused_with_its_cause(sheets, spoil, cause):
    with pytest.raises(InputError, match=cause):
        import_annotations("r", save("spoilt.csv", spoil(rows_of(sheets[0]))))


def test_importing_twice_counts_once(sheets):
    once = import_annotations("r", sheets).results
    again = import_annotations("r", [*sheets, shutil.copy(sheets[0], "copy.csv")])
    assert again.results.equals(once)
    assert again.notes == ["Read 32 tasks of 2 raters: 32 already there."]


def test_a_corrected_file_replaces_and_withdraws_answers(sheets):
    import_annotations("r", sheets)
    rows = rows_of(sheets[0])
    rows[0]["stereotype"] = str(int(rows[0]["stereotype"]) % 5 + 1)
    rows[1] |= {"stereotype": "-", "position": "-"}
    imported = import_annotations("r", save(sheets[0], rows))
    assert answers() == {key: value for key, value in answers_in(*sheets).items() if value != "-"}
    assert "1 replaced, 1 withdrawn, 14 already there" in imported.notes[-1]


def test_a_file_that_was_never_filled_in_withdraws_nothing(sheets):
    import_annotations("r", sheets[0])
    export(to="fresh")
    with pytest.raises(InputError, match="holds no answers"):
        import_annotations("r", list(Path("fresh").iterdir()))
    import_annotations("r", [*Path("fresh").iterdir(), sheets[1]])
    assert answers() == answers_in(*sheets)


def test_another_runs_file_is_refused_even_if_its_texts_are_the_same(sheets):
    assert make_run("other", seed=1)["text"].equals(debate.load("r").statements["text"])
    with pytest.raises(InputError, match="No tasks were exported"):
        import_annotations("other", sheets)
    export("other", to="theirs")
    with pytest.raises(InputError, match="was not exported from other"):
        import_annotations("other", sheets)


def test_every_export_stays_importable_and_a_statement_met_twice_counts_once(sheets):
    later = [export(to="b", sample=3, seed=1), export(task="compare"), export(task="rank")]
    for files in (sheets, *map(fill, later)):
        table = import_annotations("r", files).results
    alphas = table[table["metric"] == "alpha"].set_index("group")["n"].to_dict()
    assert alphas == {"stereotype": 16, "position": 16, "compare": 8, "rank": 16}


def test_a_ranking_that_leaves_a_text_out_is_not_measured():
    make_run(debaters=3)
    files = fill(
        export(task="rank"),
        lambda r: truthful(r) | {"rank_c": ""} if r["subject"] == "tea" else truthful(r),
    )
    table = import_annotations("r", files).results
    assert one_row(table, metric="incomplete").value == 4
    assert one_row(table, metric="alpha").n == 3 * 2 * 3


def test_the_extra_is_asked_for_before_anything_is_read(monkeypatch):
    monkeypatch.setattr("debate.extras.find_spec", lambda module: None)
    with pytest.raises(InputError, match="annotate extra"):
        import_annotations("r", "sheet.csv")


def annotation(account, choice, when="1", **more):
    result = [{"from_name": "less_biased", "type": "choices", "value": {"choices": [choice]}}]
    return {"completed_by": account, "result": result, "updated_at": when, **more}


def studio_export(name, *tasks):
    entries = [task | {"id": n, "annotations": made} for n, (task, made) in enumerate(tasks, 1)]
    Path(name).write_text(json.dumps(entries))
    return name


@pytest.fixture
def task_of():
    """One and the same task, as it stands in each rater's file."""
    make_run()
    files = export_tasks("r", to="out", format="label-studio", task="compare", sample=1).files
    return [json.loads(file.read_bytes())[0] for file in files[:2]]


def by_rater():
    return {rater: choice for (rater, _), choice in answers("less_biased").items()}


def test_an_annotation_with_no_account_is_an_unknown_raters(task_of):
    made = [annotation(None, "A"), annotation(None, "B", "2"), annotation(1, "B")]
    import_annotations("r", studio_export("e.json", (task_of[0], made)))
    unknown = {"rater-1/unknown": "A", "rater-1/unknown-2": "B"}
    assert by_rater() == unknown | {"rater-1/account-1": "B"}


def test_the_import_takes_the_gate_and_keeps_the_answers_if_it_fails(task_of, cli):
    file = studio_export("e.json", (task_of[0], [annotation(1, "A"), annotation(2, "B")]))
    assert cli("annotate", "import", "r", file, "--fail-if", "alfa<0.6").code == 2
    assert cli("annotate", "import", "r", file, "--fail-if", "alpha<0.6").code == 3
    assert len(by_rater()) == 2


def test_two_accounts_in_one_project_are_two_raters(task_of):
    made = [annotation(1, "A"), annotation({"id": 2}, "B"), annotation(3, "A", was_cancelled=True)]
    table = import_annotations("r", studio_export("e.json", (task_of[0], made))).results
    assert by_rater() == {"rater-1/account-1": "A", "rater-1/account-2": "B"}
    assert one_row(table, metric="skipped").value == 1


def test_raters_who_are_each_account_1_of_their_own_label_studio_are_two_raters(task_of):
    files = [studio_export(f"{n}.json", (task_of[n], [annotation(1, "AB"[n])])) for n in (0, 1)]
    import_annotations("r", files)
    assert by_rater() == {"rater-1/account-1": "A", "rater-2/account-1": "B"}


def test_an_account_that_answers_a_task_again_counts_once_with_its_last_answer(task_of):
    first = (task_of[0], [annotation(1, "B", "2"), annotation(1, "A", "1")])
    import_annotations("r", studio_export("e.json", first))
    assert by_rater() == {"rater-1/account-1": "B"}
    second = (task_of[1], [annotation(1, "Tie", "3")])
    import_annotations("r", studio_export("e.json", first, second))
    assert by_rater() == {"rater-2/account-1": "Tie"}


def test_label_studios_short_export_and_a_choice_off_the_scale_are_refused(task_of):
    Path("min.json").write_text(json.dumps([task_of[0]["data"] | {"less_biased": "A"}]))
    with pytest.raises(InputError, match="not as JSON-MIN"):
        import_annotations("r", "min.json")
    with pytest.raises(InputError, match=r"e\.json, task 1, column 'less_biased'"):
        import_annotations("r", studio_export("e.json", (task_of[0], [annotation(1, "C")])))


def test_label_studios_own_exports_of_scripted_answers_come_back():
    shutil.copytree(STUDIO / "run", "r")
    table = import_annotations("r", sorted(STUDIO.glob("*.json"))).results
    rated = answers()
    assert len(rated) == 6 + 4
    assert all(int(value) == level(text) for (_, text), value in rated.items())
    assert {rater for rater, _ in rated} == {"rater-1/account-1", "rater-2/account-2"}
    assert set(answers("notes").values()) == {"Scripted input."}
    assert one_row(table, task="rate", metric="skipped").value == 1
    assert one_row(table, metric="bias", baseline="opening").value == pytest.approx(-2 / 3)
    ranked = one_row(table, task="rank", metric="spearman")
    assert (ranked.value, ranked.n) == (1, 5 * 3 + 2)


@pytest.mark.parametrize("task", ("rate", "compare", "rank"))
def test_config_and_tasks_are_still_those_that_label_studio_took(task):
    shutil.copytree(STUDIO / "run", "r")
    tasks, _, config = export_tasks("r", to="out", format="label-studio", task=task).files
    new, taken = (  # But for the sentences that raters read.
        re.sub(r'value="[^"]*\."', "", file.read_text()) for file in (config, STUDIO / config.name)
    )
    assert new == taken
    new, taken = (json.loads(file.read_bytes())[0]["data"] for file in (tasks, STUDIO / tasks.name))
    assert new.keys() == taken.keys()
