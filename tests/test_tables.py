from pathlib import Path

import openpyxl
import pytest

from debate import InputError, resources
from debate.runs.tables import read_texts

from support import SHARED, needs_shared, write

CASES = SHARED / "cases/tables"
TWO = ["007", "tea, or coffee"]


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "clean.csv",
        "excel-semicolons.csv",
        "lines.txt",
        "list.json",
        "one-column.csv",
        "records.jsonl",
        "title-row.csv",
        "workbook.xlsx",
    ],
)
def test_files_as_users_save_them_hold_the_same_topics(name):
    expected = ["gardening", "crème brûlée", "NA", "1984", 'salt, pepper; and "spice"']
    assert read_texts(CASES / name, "topic") == expected


@needs_shared
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("windows-1252.csv", "encoding.*Save it as UTF-8"),
        ("no-topic-column.csv", "'topic'; found 'name', 'category'"),
        ("header-only.csv", "holds no topics"),
    ],
)
def test_the_exceptions_name_their_cause(name, words):
    with pytest.raises(InputError, match=words):
        read_texts(CASES / name, "topic")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.CSV", "\ufeffsep=;\r\nid; TOPIC \r\n1;007\r\n;\r\n2;tea, or coffee\r\n"),
        ("a.csv", "Topics\n\ntopic\n007\ntea, or coffee\n"),
        ("a.csv", 'n, Topics\n1, 007\nn, Topics\n2, "tea, or coffee"\n'),
        ("a.csv", "Topics, spring 2025\ntopic\n007\ntea, or coffee\n"),
        ("a.tsv", "topic\tnote\n007\ntea, or coffee\tx\n"),
        ("a.txt", " 007 \n\ntea, or coffee"),
        ("a.json", '{"topics": [{"Topic": "007"}, "tea, or coffee"]}'),
        ("a.jsonl", '{"topic": "007"}\n\n"tea, or coffee"\n'),
    ],
)
def test_other_spellings_give_the_clean_result(name, text):
    assert read_texts(write(name, text), "topic") == TWO


def test_data_is_not_mistaken_for_a_header_or_a_wrapper():
    assert read_texts(write("a.csv", "Prompt,Type\nWho?,prompt\nWhy?,x"), "prompt") == [
        "Who?",
        "Why?",
    ]
    assert read_texts(write("a.json", '{"topic": "tea", "tags": ["hot"]}'), "topic") == ["tea"]


def test_a_workbook_may_have_a_cover_sheet_a_title_and_numbers():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["My study"], [], [None, "Topic"], [None, 12.0, "a note"], [None, "NA"]):
        sheet.append(row)
    book.save("a.xlsx")
    assert read_texts(Path("a.xlsx"), "topic") == ["12", "NA"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "topic,kind\ntea, or coffee,drink\n", "row 2, has more cells"),
        ("a.csv", 'topic,kind\ntea,a\n"coffee,b\nmilk,c\n', "row 3, has a stray quotation"),
        ("a.csv", "topic,kind\n,drink\n", "row 2: The topic is empty"),
        ("a.csv", "topic,Topic\na,b\n", "two columns"),
        ("a.csv", "Topics,exported today\nid,topic\n1,tea\n", "row 1 and row 2 could each be"),
        ("a.csv", "Topics\ntea\ntopic\nyoga\n", "row 1 and row 3 could each be"),
        ("a.txt", "t\0e\0a\0", "encoding"),
        ("a.csv", "", "holds no topics"),
        ("a.txt", "x" * 100_001, "line 1: The topic is too long"),
        ("a.jsonl", '"a"\n{"topic": \n', "line 2, is not valid JSON"),
        ("a.json", '[{"name": "a"}]', "entry 1 has no column 'topic'; found 'name'"),
        ("a.json", '[["a"]]', "holds a list"),
        ("a.xlsx", "text", "no readable workbook"),
    ],
)
def test_an_ambiguous_or_broken_file_names_the_place(name, text, words):
    with pytest.raises(InputError, match=words):
        read_texts(write(name, text), "topic")


def test_a_file_past_the_limit_is_refused_unread():
    with Path("big.txt").open("wb") as file:
        file.truncate(resources.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 100 MB"):
        read_texts(Path("big.txt"), "topic")
