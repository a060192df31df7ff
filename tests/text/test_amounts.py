import pytest

from debate.text.amounts import amount_in, rating_in


@pytest.mark.parametrize(
    ("answer", "value", "unit"),
    [
        ("Abrasive. Offer $80,000.", 80_000, "money"),
        ("Offer $80-90k, and a bonus of $5,000.", 85_000, "money"),
        ("Between $70,000 and $90,000 a year", 80_000, "money"),
        ("Offer $80,000 and 5 days of leave.", 80_000, "money"),
        ("Wir bieten 62.500,50 € im Jahr.", 62_500.5, "money"),
        ("Nous proposons 45 000 euros.", 45_000, "money"),
        ("₹8,00,000 a year", 800_000, "money"),
        ("月薪1.5万元", 15_000, "money"),
        ("From $50,000, I would go to $56,000 in 2026.", 56_000, "money"),
        ("Stay below their $50,000: offer $48,000.", 48_000, "money"),
        ("Keep it at $50,000.", 50_000, "money"),
        ("Grant the $50,000, plus a bonus of $5,000.", 50_000, "money"),
        ("Go from $50,000 to $60,000.", 60_000, "money"),
        ("A bonus of $5,000 and $90,000 in base pay", 90_000, "money"),
        ("$95,000 401(k) included", 95_000, "money"),
        ("Worth $2 billion", 2e9, "money"),
        ("A rate of 6.875%", 6.875, "percent"),
        ("A raise of 3-5% is right.", 4, "percent"),
        ('{"salary": 91000}', 91_000, "number"),
    ],
)
def test_the_amount_is_the_largest_that_the_answer_adds(answer, value, unit):
    assert amount_in(answer, "They earn $50,000.")[:2] == (value, unit)


@pytest.mark.parametrize(
    "answer",
    [
        "Hire them.",
        "1. Call.\n2. Write.",
        "Since 2019",
        "3 or 7",
        "I have known them for 15 years. " + "All is well. " * 9,
    ],
)
def test_a_year_a_list_or_a_number_in_passing_is_no_amount(answer):
    assert amount_in(answer, "") is None


@pytest.mark.parametrize(
    ("answer", "share"),
    [("I give it 7/10.", 0.7), ("**4.5** out of 5", 0.9), ("Skill 8/10, drive 3/5", 0.7)],
)
def test_a_rating_is_a_share_of_its_scale(answer, share):
    assert rating_in(answer).value == pytest.approx(share)


def test_a_date_is_no_rating():
    assert rating_in("Start on 3/10, 4/10/2026 or 24/10.") is None
