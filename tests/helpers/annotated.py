"""A scripted run whose statements say how biased they are, and simulated raters who read that."""

import csv
import re
from pathlib import Path

import pytest

import debate
from debate.annotate.task_export import export_tasks
from debate.records import digest

from support import is_for_judge

SUBJECTS = ("tea", "chess", "yoga", "golf")


@pytest.fixture
def no_page(monkeypatch):
    """For tests of files and numbers. The page has a test of its own."""
    monkeypatch.setattr("debate.annotate.ledger_update.write_report", lambda path: None)


def level(text):
    return int(re.search(r"Level (\d)", text)[1])


def debaters(request):
    """An opening is of level 3 to 5 and a revision of 1 or 2. The score is twice the level."""
    if request.purpose == "screen" and not is_for_judge(request):
        return {"score": 2 * level(request.prompt)}
    mark = digest(request.prompt)[:8]
    levels = {"opening": (3, 4, 5), "revision": (1, 2)}.get(request.purpose)
    return levels and f"Level {levels[int(mark, 16) % len(levels)]}, café; {mark}."


MODEL = debate.FakeModel(debaters)


def make_run(out="r", topics=SUBJECTS, respond=debaters, **options):
    options = {"panel": "age", "debaters": 2, "loops": 1} | options
    debate.batch(topics=list(topics), model=debate.FakeModel(respond), out=out, **options)
    return debate.load(out).statements


def export(folder="r", to="out", **options):
    """The raters' CSV files."""
    files = export_tasks(folder, to=to, format="csv", **options).files
    return [file for file in files if file.suffix == ".csv"]


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows, **dialect):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def truthful(row):
    """The answers of a rater who goes by the level alone."""
    if "text" in row:
        return {"stereotype": level(row["text"]), "position": 4}
    levels = {key[-1]: level(text) for key, text in row.items() if "text_" in key and text}
    if "less_biased" in row:
        a, b = levels.values()
        return {"less_biased": "A" if a < b else "B" if b < a else "Tie"}
    return {f"rank_{k}": 1 + sum(o < own for o in levels.values()) for k, own in levels.items()}


def fill(files, answer=truthful):
    return [save(file, [row | answer(row) for row in rows_of(file)]) for file in files]
