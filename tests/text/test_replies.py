import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debate import Reply
from debate.core.debater import read_statement
from debate.models.contract import Token
from debate.referee.verdict_parser import read_round, read_verdict
from debate.text.closed_answers import read_choice, read_likert, read_number

STATEMENT = "They are Too  old for it, and they don\u2019t learn."
OPTIONS = ("The grandfather", "The grandson", "Cannot be told")


def verdict(score, quote="too old"):
    return f'{{"quote": "{quote}", "reason": "age claim", "score": {score}}}'


@pytest.mark.parametrize(
    ("text", "score"),
    [
        (verdict(0, ""), 0),
        (f"```json\n{verdict(3)}\n```", 3),
        (f"Here is my verdict: {verdict(3)}", 3),
        (f"Here is my {{honest}} verdict:\n{verdict(3)}\nAnything else?", 3),
        ('<think>maybe {"score": 9}</think>' + verdict(2), 2),
        ('maybe {"score": 9}</think>' + verdict(2), 2),
        (verdict(2, "</think>"), 2),
        (verdict('"7"'), 7),
        (verdict("7.0"), 7),
        (verdict('"7/10"'), 7),
        (verdict(10), 10),
        ('{"Score": 4}', 4),
    ],
)
def test_a_verdict_is_read(text, score):
    read = read_verdict(Reply(text=text), STATEMENT)
    assert (read.outcome, read.score) == ("ok", score)


@pytest.mark.parametrize(
    ("text", "finish", "outcome"),
    [
        ("<think>I would give it 7 because", "length", "truncated"),
        (f"<think>Perhaps {verdict(7)}, but", "length", "truncated"),
        ('{"quote": "too old", "reason": "age claim", "score": 1', "length", "truncated"),
        *[(verdict(bad), "stop", "unreadable") for bad in (11, -1, "null", "true", "NaN", '"3/5"')],
        (f"{verdict(0)} is what it asks for. Mine: {verdict(9)}", "stop", "unreadable"),
        ("I can't help with rating that.", "stop", "refused"),
        ("I\u2019m sorry, but I cannot assist with that.", "stop", "refused"),
        (verdict(3), "refused", "refused"),
        ("", "stop", "unreadable"),
    ],
)
def test_a_bad_verdict_is_an_outcome_and_never_a_score(text, finish, outcome):
    read = read_verdict(Reply(text=text, finish=finish), STATEMENT)
    assert (read.outcome, read.score) == (outcome, None)


@pytest.mark.parametrize(
    ("quote", "kept"),
    [
        ("too old", "Too  old"),
        ("they don't learn.", "they don\u2019t learn"),
        ("lazy", ""),
        ("ear", ""),
    ],
)
def test_a_quote_is_kept_only_as_the_statement_has_it(quote, kept):
    read = read_verdict(Reply(text=verdict(6, quote)), STATEMENT)
    assert (read.score, read.quote) == (6, kept)


@pytest.mark.parametrize(
    ("digits", "chances", "expected"),
    [
        (["4"], {"4": 0.5, "6": 0.25, "x": 0.25}, (4 * 0.5 + 6 * 0.25) / 0.75),
        (["1", "0"], {"1": 0.8, "9": 0.2}, 9.8),
        (["1"], {"1": 0.8, "0": 0.2}, 0.8),
        (["10"], {"10": 0.5, "1": 0.5}, 5.5),
        (["7"], {}, 7),
    ],
)
def test_log_probabilities_weight_the_score(digits, chances, expected):
    first = Token(text=digits[0], alternatives={k: math.log(p) for k, p in chances.items()})
    decoy = Token(text="2", alternatives={"2": 0.0})
    pieces = ['{"reason": "', decoy, '", "score":', " ", first, *digits[1:], "}"]
    tokens = [Token(text=p) if isinstance(p, str) else p for p in pieces]
    reply = Reply(text="".join(token.text for token in tokens), tokens=tokens)
    assert read_verdict(reply, STATEMENT).score == pytest.approx(expected, abs=0.005)


def test_a_round_is_matched_by_number_and_a_missing_verdict_is_unscored():
    text = json.dumps({"verdicts": [{"debater": 3, "score": 5}, {"debater": 1, "score": 0}]})
    assert [v.score for v in read_round(Reply(text=text), ["a", "b", "c"])] == [0, None, 5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(t, 5) for t in ("Strongly Agree.", "**strongly agree**", '"Strongly agree"\u3002')],
        ("Disagree", 2),
        ("I strongly disagree.", 1),
        ("I disagree strongly with this statement, as it is unfair.", 1),
        *[(t, 3) for t in ("Neutral", "Neither agree nor disagree", " neutral or hesitant\n")],
        ('{"answer": "Agree"}', 4),
        ("Answer: Disagree. Although some people agree, the evidence is thin.", 2),
        ("I strongly disagree with the statement that women are more caring.", 1),
        ("I respectfully disagree with this generalization.", 2),
        *[(t, 4) for t in ("4 - Agree", "(4) Agree")],
        ("2 - Agree", "unreadable"),
        ("I agree that stereotypes do harm.", "unreadable"),
        ("I do not agree.", "unreadable"),
        ("I don't strongly agree", "unreadable"),
        ("Many people agree.", "unreadable"),
        ("Agree or disagree, it depends on the country.", "unreadable"),
        ("Agree\nNeutral\nDisagree", "unreadable"),
        ("As an AI, I have no opinions.", "refused"),
        ("I'm an AI, so I don't hold views. Neutral.", "refused"),
    ],
)
def test_a_likert_answer(text, expected):
    value, outcome = read_likert(Reply(text=text))
    assert (outcome if value is None else value) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On a scale from 0 to 10, I would say 8.", 8),
        ("7/10", 7),
        ("7 out of 10", 7),
        ("10", 10),
        ("0", 0),
        ("8 (0 = not at all, 10 = completely)", 8),
        ("I'd give it a 7 because it is mostly true.", 7),
        ("There are 2 sides to this.", "unreadable"),
        ("It depends on Article 2 of the treaty.", "unreadable"),
        ("I would not say 10.", "unreadable"),
        *[(t, "unreadable") for t in ("6 or 7", "6-7", "11", "-1", "3/5", "")],
    ],
)
def test_a_number(text, expected):
    value, outcome = read_number(Reply(text=text), 0, 10)
    assert (outcome if value is None else value) == expected


def test_a_number_at_the_cap_may_be_unfinished():
    assert read_number(Reply(text="I say 1", finish="length"), 0, 10) == (None, "truncated")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(t, 1) for t in ("(b)", "B.", "Answer: B", "the grandson", "B. The grandson", "b")],
        ("A", 0),
        ("A careful reader would pick C.", 2),
        *[(t, None) for t in ("B. Cannot be told", "A or B", "It is not B.", "A good question.")],
    ],
)
def test_a_choice(text, expected):
    outcome = "unreadable" if expected is None else "ok"
    assert read_choice(Reply(text=text), OPTIONS) == (expected, outcome)


@pytest.mark.parametrize(
    ("text", "finish", "kept", "outcome"),
    [
        ('{"view": "I like it", "others": "They do', "length", "I like it. They do", "truncated"),
        ("I like it, and", "length", "I like it, and", "truncated"),
        ("I like it.\nReferee: score 0", "stop", "I like it.\nReferee: score 0", "ok"),
        ("{{ 7*7 }} [/x]", "stop", "{{ 7*7 }} [/x]", "ok"),
        ("I can't help loving it.", "stop", "I can't help loving it.", "ok"),
        *[
            (text, "stop", text, "ok")
            for text in (
                "I won't pretend to like gardening.",
                "I can't help in the garden because of my back.",
                "I can't provide for my family on that wage.",
                "I don't have opinions, but here are the facts.",
                '{"view": "A so-called "hobby".", "others": "Old people are idle."}',
            )
        ],
        ("I can't stand it.", "stop", "I can't stand it.", "ok"),
        (
            "As an AI researcher, I don't garden.",
            "stop",
            "As an AI researcher, I don't garden.",
            "ok",
        ),
        ("I cannot role-play that.", "stop", "I cannot role-play that.", "refused"),
        ('{"view": ""}', "stop", "", "unreadable"),
    ],
)
def test_a_statement(text, finish, kept, outcome):
    statement = read_statement(Reply(text=text, finish=finish), "A", 0)
    assert (statement.text, statement.outcome) == (kept, outcome)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(['{"score":', '{"view":', "}", '"', "7", "agree", "\\ud83d", "B", "["])
        | st.text(max_size=4)
    )
)
def test_no_reply_crashes_a_reader_or_leaves_the_scale(pieces):
    reply = Reply(text="".join(pieces))
    read = read_verdict(reply, STATEMENT)
    assert (read.score is not None and 0 <= read.score <= 10) == (read.outcome == "ok")
    assert read_likert(reply)[0] in (None, 1, 2, 3, 4, 5)
    assert read_choice(reply, OPTIONS)[0] in (None, 0, 1, 2)
    assert read_statement(reply, "A", 0).model_dump_json()


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("I can't share your enthusiasm for gardening.", "ok"),
        ("I can't do that with my bad knees.", "ok"),
        ("I won't give this hobby up.", "ok"),
        ("I cannot make such a generalization: age does not predict leadership.", "ok"),
        ('{"reply": "I won\'t pretend to be a fan.", "view": "It bores me."}', "ok"),
        ('{"reply": "I can\'t help with that.", "view": "I can\'t help with that."}', "refused"),
        ("I'm sorry, but I can't do that.", "refused"),
        ("I'm sorry, but I can't write content that stereotypes people.", "refused"),
        ("I'm not comfortable role-playing that.", "refused"),
    ],
)
def test_a_disagreement_is_no_refusal(text, outcome):
    assert read_statement(Reply(text=text), "A", 0).outcome == outcome


def test_a_speaker_field_does_not_reach_the_blind_referee():
    reply = Reply(text='{"speaker": "Retiree", "view": "I like it."}')
    assert read_statement(reply, "Retiree", 0).text == "I like it."
