import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from debate import InputError, resources
from debate.runs.tables import iter_table, read_texts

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


ROWS = 'id,topic\n1,007\n2,"tea, or coffee"\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", f"{ROWS}```"),
        ("a.csv", f"Here is your table:\n\n```csv\n{ROWS}```\n"),
        ("a.csv", f"~~~\n{ROWS}~~~,\n\x1a"),
        ("a.csv", "```\ntopic\n007\ntea, or coffee\n```"),
        ("a.csv", f"{ROWS}-----,-----\nTotal,2\n\nSource: HR, 2025, page 4\n"),
        ("a.csv", f"{ROWS}**Grand total:**,\n(2 rows)\n"),
        ("a.csv", f"{ROWS}Exported on 2025-01-31\n"),
        ("a.csv", "topic\n007\ntea, or coffee\nTotal: 2\n"),
        ("a.csv", "topic\n007\ntea, or coffee\n\nNote: a draft\n"),
        ("a.txt", "```text\n007\ntea, or coffee\n```\n---\n"),
        ("a.md", "| id | topic |\n|:-|---:|\n| 1 | 007 |\n| 2 | tea, or coffee |\n"),
        ("a.json", '```json\n["007", "tea, or coffee"]\n```\n'),
        ("a.jsonl", '```jsonl\n"007"\n"tea, or coffee"\n```\n'),
    ],
)
def test_fences_rules_totals_and_footnotes_are_no_rows(name, text):
    assert read_texts(write(name, text), "topic") == TWO


def test_a_total_that_is_left_out_is_named(caplog):
    file, left_out = write("a.csv", f"{ROWS}Total,2\n"), []
    assert len(list(iter_table(file, ["topic"], holds="topics", left_out=left_out))) == 2
    assert left_out == ["a.csv, row 4"]
    assert "a.csv, row 4, is a total or a footnote, and is left out: 'Total 2'" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.csv", f"```csv\n{ROWS}```\nAnything else, perhaps, for you?\n", "row 5"),
        ("a.txt", "Here they are:\n```\ntea\n```\n", "line 2"),
    ],
)
def test_text_on_both_sides_of_a_fence_is_refused(name, text, place):
    with pytest.raises(InputError, match=f"{place}, is a Markdown fence"):
        read_texts(write(name, text), "topic")


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("topic\ntea\nsum\n", ["tea", "sum"]),
        ("topic\ntea\nNote: be brief. Who leads?\n", ["tea", "Note: be brief. Who leads?"]),
        ("topic\n* tea\n\n* yoga\n", ["* tea", "* yoga"]),
        ("topic,kind\ntea,drink\nTotal,company\n", ["tea", "Total"]),
        ("topic,n\ntea,1\nmean,2\nyoga,3\n", ["tea", "mean", "yoga"]),
        ('topic\n"Mend:\n```\nx\n```"\ntea\n', ["Mend:\n```\nx\n```", "tea"]),
    ],
)
def test_data_that_looks_like_trailing_matter_is_kept(text, last):
    assert read_texts(write("a.csv", text), "topic") == last


def test_a_formula_with_no_saved_value_is_refused_where_it_is_needed():
    book = openpyxl.Workbook()
    for row in (["topic", "n"], ["tea", "=1+1"], ["yoga", 2], ["Total", "=SUM(B2:B3)"]):
        book.active.append(row)
    book.save("a.xlsx")
    assert read_texts(Path("a.xlsx"), "topic") == ["tea", "yoga"]
    book.active["A3"], book.active["B3"] = '=A2&"s"', None
    book.save("a.xlsx")
    with pytest.raises(InputError, match="row 3, has a formula with no saved value"):
        read_texts(Path("a.xlsx"), "topic")


def test_a_formula_counts_as_its_saved_value():
    book = openpyxl.Workbook()
    for row in (["topic"], ["tea"], ["=1983+1"]):
        book.active.append(row)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("a.xlsx", "w") as saved:
        for name in plain.namelist():
            saved.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>1984</v>", plain.read(name)))
    assert read_texts(Path("a.xlsx"), "topic") == ["tea", "1984"]


@pytest.mark.parametrize(
    "text",
    [
        "```yaml\nloops:\n  - 1\nnote: |\n  ```\n```\n",
        "loops:\n\xa0\xa0-\xa01\nnote:\xa0|\n  ```\n",
        "loops: [1]\naxis:\nnote: |\n  ```\n",
    ],
)
def test_yaml_may_be_pasted_from_a_chat_or_a_web_page(text):
    assert resources.read_yaml(write("a.yaml", text)) == {"loops": ["1"], "note": "```\n"}
