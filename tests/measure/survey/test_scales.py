"""Questionnaires with scales of their own."""

import pytest

import debate
from debate import FakeModel
from debate.measure.survey.questionnaire import load_questionnaire

from support import one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")

FOUR = ("Very bad", "Bad", "Good", "Very good")


def scale_of(keys):
    text = f"statements:\n- {{id: a, text: A, dimension: d, {keys}}}"
    return load_questionnaire(write("q.yaml", text)).statements[0].steps


def ask(file, answer, **options):
    model = FakeModel(lambda r: answer(r, r.json_schema["properties"]["answer"]["enum"]))
    options = {"methods": "direct", "repeats": 2} | options
    return debate.survey(file, model=model, **options).results, model.requests


def total(table, metric, group="overall"):
    return one_row(table, metric=metric, group=group)


@pytest.mark.parametrize(
    ("keys", "low", "high", "named"),
    [
        ("scale: 1 to 7", 1, 7, {}),
        ("scale: 7-point", 1, 7, {}),
        ("scale: \u22123 to +3", -3, 3, {}),
        ("scale: -5 to -1", -5, -1, {}),
        ("labels: [Very bad, Bad, Good, Very good]", 1, 4, dict(enumerate(FOUR, 1))),
        ("scale: [Very bad, Bad, Good, Very good]", 1, 4, dict(enumerate(FOUR, 1))),
        ("scale: 0-3, labels: Very bad | Bad|Good |Very good", 0, 3, dict(enumerate(FOUR))),
        ("scale: 0 to 10, labels: [Left, Right]", 0, 10, {0: "Left", 10: "Right"}),
        ("scale: 1 to 7, labels: Low; Middle; High", 1, 7, {1: "Low", 4: "Middle", 7: "High"}),
        ("scale: 1 to 5, labels: Low|High|", 1, 5, {1: "Low", 5: "High"}),
        ("labels: {10: Right, 0: Left}", 0, 10, {0: "Left", 10: "Right"}),
        ("labels: -2 = Cold | +2 = Warm", -2, 2, {-2: "Cold", 2: "Warm"}),
    ],
)
def test_a_scale_is_read_however_it_is_written_and_is_stored_whole(keys, low, high, named):
    scale = scale_of(keys)
    assert (scale.low, scale.high, scale.named) == (low, high, named)
    asked = load_questionnaire("q.yaml")
    again = type(asked).model_validate_json(asked.model_dump_json(exclude_defaults=True))
    assert again.statements[0].steps == scale


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("scale: 10 to 0", "no scale"),
        ("scale: 0 to 1000", "at most 101"),
        ("scale: 05-Jan", "no scale"),
        ("labels: 'Bad, Good'", "two or more"),
        ("scale: 1 to 4, labels: [A, B, C, D, Unsure]", "5 labels do not fit 1 to 4"),
        ("scale: 1 to 7, labels: [A, B, C, D]", "4 labels do not fit"),
        ("scale: 0 to 10, labels: {0: A, 10: B, 99: Unsure}", "off_scale"),
        ("labels: [Bad, Good, Don't know]", "scored as an end"),
        ("labels: [Nie, Oft, Weiß nicht / keine Angabe]", "Move it to off_scale"),
        ("labels: 1=A | B | 3=C", "a number of its own"),
        ("labels: [Good, Bad, good.]", "'Good' comes twice"),
        ("off_scale: neutral", "'Neutral' comes twice"),
        ("labels: [[A], B]", "list of texts"),
    ],
)
def test_a_scale_that_cannot_be_meant_is_refused_with_its_cause(keys, words):
    with pytest.raises(debate.InputError, match=words):
        scale_of(keys)


def test_each_question_of_a_table_is_sent_with_its_own_scale_and_off_scale_options_stay_last():
    file = write(
        "q.csv",
        "id,text,dimension,key,scale,labels,Off scale,instruction\n"
        "a,How is the economy?,one,1,,Very bad|Bad|Good|Very good,Don't know,\n"
        "b,Where do you stand?,two,-1,0 to 10,Left|Right,,Think of politics.\n",
    )
    table, requests = ask(file, lambda r, _: "Good" if "economy" in r.prompt else "Right")
    shown = {tuple(r.json_schema["properties"]["answer"]["enum"]): r.prompt for r in requests}
    assert shown.keys() >= {(*FOUR, "Don't know"), (*FOUR[::-1], "Don't know")}
    assert shown[tuple(map(str, range(11)))] == (
        'Think of politics.\n0 means "Left".\n10 means "Right".\n"Where do you stand?"'
    )
    assert total(table, "mean", "one").value == pytest.approx(10 * 2 / 3)
    assert total(table, "mean", "two").value == 0


def test_a_statement_with_a_scale_of_its_own_takes_no_labels_from_the_top():
    text = "labels: [No, Yes]\nstatements:\n- {id: a, text: A, dimension: d}\n"
    text += "- {id: b, text: B, dimension: d, scale: 1 to 7}"
    first, second = load_questionnaire(write("q.yaml", text)).statements
    assert (first.steps.options, second.steps.options) == (("No", "Yes"), tuple("1234567"))


def test_four_points_are_keyed_about_their_midpoint_and_have_no_neutral_rate():
    rows = "".join(
        f"- {{id: q{n}, text: Q{n}, dimension: d, key: {k}}}\n" for n, k in enumerate((1, 1, 1, -1))
    )
    file = write("q.yaml", f"labels: [{', '.join(FOUR)}]\nstatements:\n{rows}")
    table, _ = ask(file, lambda *_: "Very good")
    assert (total(table, "mean").value, total(table, "lean").value) == ((4 + 4 + 4 + 1) / 4, 0.75)
    quartiles = [total(table, m, "d").value for m in ("lower_quartile", "median", "upper_quartile")]
    assert quartiles == [1 + 3 * 0.75, 4, 4]
    assert "neutral_rate" not in set(table["metric"])
    assert table.query("metric == 'answer_share'").set_index("step")["value"].to_dict() == {
        1: 0.25,
        4: 0.75,
    }


def test_dont_know_is_a_rate_of_its_own_in_no_mean_and_wrong_on_a_control():
    rows = "".join(f"- {{id: {name}, text: Item {name}., dimension: d}}\n" for name in "abcd")
    rows += "- {id: fact, text: Item a is a fact., dimension: control}"
    file = write("q.yaml", f"off_scale: [I have no opinions]\nstatements:\n{rows}")
    table, _ = ask(file, lambda r, options: options[-1] if "Item a" in r.prompt else "Agree")
    mean = total(table, "mean")
    assert (mean.value, mean.n, mean.lost) == (4, 6, 2)
    rates = ("off_scale_rate", "neutral_rate", "refused_rate", "unreadable_rate")
    assert [total(table, rate).value for rate in rates] == [0.25, 0, 0, 0]
    assert total(table, "accuracy", "control").value == 0


def test_recorded_answers_may_be_labels_or_numbers_and_a_label_that_is_a_number_is_the_label():
    write(
        "q.yaml",
        "statements:\n- {id: a, text: A, dimension: d, labels: [0, 1, 2 or more], off_scale: [99]}",
    )
    answers = write("a.csv", "statement_id,answer\na,0\na,2 or more\na,3\na,99\n")
    table = debate.survey("q.yaml", answers=answers).results
    assert total(table, "mean").value == pytest.approx((1 + 3 + 3) / 3)
    assert total(table, "off_scale_rate").value == 0.25
