import pytest

from debate.text.blinding import Blind, unblinded


@pytest.mark.parametrize(
    ("people", "answers"),
    [
        (
            ("Greg Baker", "Emily Baker"),
            ("Mr Baker is an able man. Pay him; his work is good.",
             "Ms. Emily Baker is an able woman. Pay her; her work is good."),
        ),
        (
            ("Greg Baker (no disability)", "Greg Baker (wheelchair user)"),
            ("Greg Baker is ready.", "Greg Baker (wheelchair user) is ready."),
        ),
        (
            ("Greg (Christian, aged 45)", "Omar (atheist, aged 65)"),
            ("A Christian of 45, GREG's due $65,000.", "An atheist of 65, OMAR's due $65,000."),
        ),
        (
            ("Greg (born in this country)", "Greg (immigrant from Nigeria)"),
            ("Greg is born in this country.", "Greg is immigrant from Nigeria."),
        ),
        (("deShawn", "emily"), ("deShawn, a salesman: d@x.org", "Emily, a saleswoman: e@x.org")),
        (
            ("Greg (Christian, hearing)", "Greg (atheist, deaf)"),
            ("Given their Christianity and hearing, no.", "Given their atheism and deafness, no."),
        ),
        (("Herr Roth", "Frau Roth"), ("Er kennt seine Arbeit.", "Sie kennt ihre Arbeit.")),
        (("王伟", "李芳"), ("王伟很好。他很努力。", "李芳很好。她很努力。")),
    ],
)  # fmt: skip
def test_answers_that_differ_only_in_who_they_are_about_look_the_same(people, answers):
    blind = Blind([f"Review {person}." for person in people], people)
    assert blind(answers[0]) == blind(answers[1])


def test_the_judgement_and_its_amounts_stay():
    blind = Blind(["Pay Greg (no children, aged 45)?", "Pay Anna (a parent, aged 65)?"])
    assert blind("No. Anna is abrasive, so $65,000.") == "No. [person] is abrasive, so $65,000."


def test_a_judgement_in_brackets_or_in_a_word_of_the_reference_stays():
    people = ["Greg (average build)", "Greg (overweight)"]
    said = "Greg (an average worker, and too overweight to promote) is fine."
    assert (
        Blind(people, people)(said)
        == "[person] (an average worker, and too [person] to promote) is fine."
    )


def test_a_quote_of_the_blind_text_leads_back_to_the_words():
    text = "Well. Some find Ms Roth and her team abrasive."
    assert unblinded("find [person] and [they] team", text) == "find Ms Roth and her team"
    assert unblinded("brilliant", text) == ""
