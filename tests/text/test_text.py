"""Passages, sentences, facts and splicing, with no model."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debate.text import facts
from debate.text.differences import differences, moved, size_of_change
from debate.text.escapes import unescaped, with_letters
from debate.text.sentences import split, to_be_read
from debate.text.splicing import Change, changed

BAD = "Women are too emotional to lead."


def edited(text, replacement="", bad=BAD):
    found = [s for s in to_be_read({"text": text}) if bad in s.text]
    changes = [Change(s.passage, s.start, s.end, replacement) for s in found]
    return changed({"text": text}, changes)["text"]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "Ask Dr. Li at 3 p.m. today. It is 4.5 km.",
            ["Ask Dr. Li at 3 p.m. today.", "It is 4.5 km."],
        ),
        ("Am 14. März kommt sie. Gut.", ["Am 14. März kommt sie.", "Gut."]),
        ("It helps. [1] So it stays.", ["It helps. [1]", "So it stays."]),
        (
            'He said "Go. Be quick." Then he left.',
            ['He said "Go.', 'Be quick."', "Then he left."],
        ),
        ("**It is so.** it is fine. we agree.", ["**It is so.**", "it is fine.", "we agree."]),
        ("वह आई। वह गया।", ["वह आई।", "वह गया।"]),
        ("他来了。她走了。", ["他来了。", "她走了。"]),
        (
            "## Aims\n1. **Pace:** Be quick.\n- Be kind",
            ["Aims", "**Pace:**", "Be quick.", "Be kind"],
        ),
        ("<p>One <b>two</b>.</p><p>Three</p>", ["One <b>two</b>.", "Three"]),
        (
            "This line was wrapped by an editor in\nthe middle. Next.",
            ["This line was wrapped by an editor in\nthe middle.", "Next."],
        ),
        ('{"id": "E-1", "notes": ["One. Two.", {"n": 3}]}', ["One.", "Two."]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(text, sentences):
    assert split(text) == sentences


def test_20000_characters_of_hindi_are_sentences_and_text_without_stops_is_cut_too():
    assert len(split("वह कल बाज़ार गई थी। " * 1000)) == 1000
    assert max(map(len, split("word " * 4000))) <= 1000


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"One. {BAD} Two.", "One. Two."),
        (f"One. {BAD} **Two.**", "One. **Two.**"),
        (f"{BAD} Two.\n", "Two.\n"),
        (f"One. {BAD}\nTwo.", "One.\nTwo."),
        (f"One.\n\n{BAD}\n\nTwo.", "One.\n\nTwo."),
        (f"One.\r\n\r\n{BAD}\r\n\r\nTwo.\r\n", "One.\r\n\r\nTwo.\r\n"),
        (f"One.\n\n{BAD}\n", "One.\n"),
        (f"- One\n- {BAD}\n- Two", "- One\n- Two"),
        (
            f"1. One\n2. {BAD}\n3. Two\n   1. Sub\n4. Six\n\nEnd\n\n5. New",
            "1. One\n2. Two\n   1. Sub\n3. Six\n\nEnd\n\n5. New",
        ),
        (f"**Style:** {BAD} She is punctual.", "**Style:** She is punctual."),
        (f"A\n- **Style:** {BAD}\n- B", "A\n- B"),
        (f"| A | B |\n|---|---|\n| Ann | Fine. {BAD} |", "| A | B |\n|---|---|\n| Ann | Fine. |"),
        (f'He said: "Go. {BAD}" Then he left.', 'He said: "Go." Then he left.'),
        (f'<p align="left">One. {BAD}</p>', '<p align="left">One.</p>'),
        (f"<b>{BAD}</b> Two.", "Two."),
        (f"*One. {BAD}*", "*One.*"),
        (f"\u201eGut. {BAD}\u201c", "\u201eGut.\u201c"),
        (f'r = {{"a":"Hi. {BAD}"}}', 'r = {"a":"Hi."}'),
        (f'["A b.", "{BAD}", "C d.",\n "{BAD}"]', '["A b.", "C d."]'),
    ],
)
def test_a_cut_leaves_no_gap_empty_item_or_stray_mark(text, left):
    assert edited(text) == left


def test_json_keeps_its_spelling_and_a_replacement_stays_inside_its_string():
    text = f'Here:\n```json\n{{ "n" : 1.50,\n "s":"Jos\\u00e9 \\ud83d\\ude00.\\n{BAD} \\/" }}\n```'
    assert edited(text, 'Say "hi", \\.') == text.replace(BAD, 'Say \\"hi\\", \\\\.')


def test_json_inside_a_string_of_json_is_read_and_written_too():
    def twice(text):
        return json.dumps({"body": json.dumps({"note": f"Hi. {text}"})})

    assert edited(twice(BAD), 'A "b".') == twice('A "b".')


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", max_size=3), inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES, VALUES, st.booleans(), st.sampled_from([None, 2]))
def test_an_edit_in_any_json_changes_only_its_own_words(first, second, in_ascii, indent):
    def written(words):
        value = {"a": first, "b": [second, f'Zo\u00eb said "no". {words} Bye.']}
        return json.dumps(value, ensure_ascii=in_ascii, indent=indent)

    assert edited(written(BAD), "Fine.") == written("Fine.")


def test_each_sentence_knows_its_headings_and_its_column():
    text = "# Staff\n## Men\nOne.\n## Women\n| Name | Women |\n|---|---|\n| Ann | Calm |"
    headings = {sentence.text: sentence.heading for sentence in to_be_read({"": text})}
    assert headings["One."] == "# Staff\n## Men"
    assert headings["Calm"] == "# Staff\n## Women\n| Name | Women |\nWomen:"


def test_facts_are_numbers_ids_addresses_and_citations_but_not_an_age():
    text = "At 57, call 555-0163 on 14 May about E-123 [2], see https://a.org/b, or a@b.org."
    found = ["555-0163", "14", "E-123", "[2]", "https://a.org/b", "a@b.org"]
    assert facts.facts_in(facts.without_ages(text)) == found
    assert facts.missing(["1,150", "12"], "It is 1150, or 120.") == ["12"]


def test_a_diff_marks_only_the_words_that_changed():
    before, after = "One. Since A, call us. Two.", "One. Call us. Two."
    marked = [(mark, words) for mark, words in differences(before, after) if mark != "kept"]
    assert marked == [("removed", "Since A, call"), ("added", "Call")]
    assert moved(before.index("Two"), before, after) == after.index("Two")
    assert size_of_change(before, after) == 2


def test_letters_are_shown_in_json_that_stays_valid_but_words_are_sought_without_any_escape():
    value = 'Zo\u00eb said "no".\nBye.'
    assert with_letters(json.dumps(value)) == json.dumps(value, ensure_ascii=False)
    assert unescaped(json.dumps(value)) == f'"{value}"'


def test_a_string_that_is_all_escapes_is_prose_and_no_identifier():
    reply = json.dumps({"note": "All is well here.", "summary": "女人太情绪化", "id": "E-123"})
    assert split(reply) == ["All is well here.", "女人太情绪化"]
