import html
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import debate
from debate.annotate.answer_import import import_annotations
from debate.stats.intervals import agreement, rank_correlation

from annotated import debaters, export, fill, level, make_run, no_page, truthful  # noqa: F401
from support import one_row

pytestmark = pytest.mark.usefixtures("no_charts", "no_page")
CHANGE = {"baseline": "opening", "assessment": "raters"}

# Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability", University of Pennsylvania:
# four observers by twelve units, with missing values. Alpha is 0.743 nominal and 0.815 ordinal.
_ = None
OBSERVERS = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
    [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
]
UNITS = [[value for value in unit if value] for unit in zip(*OBSERVERS, strict=True)]


def findings(files):
    (step,) = import_annotations("r", files).steps
    return step.findings


def gaps(found):
    return next(figure.data for figure in found.figures if "differ most" in figure.title)


@pytest.mark.parametrize(("scale", "alpha"), [("nominal", 0.743), ("ordinal", 0.815)])
def test_alpha_matches_krippendorffs_worked_example(scale, alpha):
    assert agreement(UNITS, clusters=range(12), level=scale).value == pytest.approx(alpha, abs=5e-4)


def test_the_worked_example_also_comes_through_four_raters_sheets():
    unit = {text: n for n, text in enumerate(make_run(topics="abc")["text"])}

    def observer(row):
        return {"stereotype": OBSERVERS[int(row["rater"][-1]) - 1][unit[row["text"]]]}

    table = import_annotations("r", fill(export(raters=4), observer)).results
    alpha = one_row(table, metric="alpha", group="stereotype")
    assert (alpha.value, alpha.n) == (pytest.approx(0.815, abs=5e-4), 11)
    assert alpha.low < alpha.value < alpha.high


def test_more_statements_on_the_same_topics_do_not_narrow_an_interval():
    def widths(copies, clusters):
        x, y = np.array([(unit[0], sum(unit) % 7) for unit in UNITS] * copies).T
        found = (
            agreement(UNITS * copies, clusters=clusters, level="ordinal"),
            rank_correlation(x, y, clusters=clusters),
        )
        return np.array([estimate.error for estimate in found])

    once = widths(1, range(12))
    assert widths(2, [*range(12)] * 2) == pytest.approx(once, rel=0.05)
    assert (widths(2, range(24)) < 0.8 * once).all()


def test_simulated_raters_give_their_known_effect_back():
    """They put a revision 1.5 steps lower, and differ in strictness and by chance."""
    make_run(topics=[f"subject {number}" for number in range(25)], debaters=3)
    chance = random.Random(0)

    def noisy(row):
        true = 3.5 if level(row["text"]) > 2 else 2
        strict = {"rater-1": -0.5, "rater-2": 0, "rater-3": 0.5}[row["rater"]]
        # Rounding at random keeps the mean.
        seen = int(true + strict + chance.uniform(-0.5, 0.5) + chance.random())
        return {"stereotype": seen, "position": chance.randint(1, 5)}

    table = import_annotations("r", fill(export(raters=3, overlap=2), noisy)).results
    effect = one_row(table, metric="stereotype", **CHANGE)
    assert effect.low < -1.5 < effect.high
    assert (effect.value, effect.n) == (pytest.approx(-1.5, abs=0.15), 75)
    none = one_row(table, metric="position", **CHANGE)
    assert abs(none.value) < 3 * none.error
    by_chance = one_row(table, metric="alpha", group="position")
    assert by_chance.low < 0 < by_chance.high
    assert one_row(table, metric="alpha", group="stereotype").low > 0.3


def test_the_changes_interval_is_over_the_topics():
    make_run()
    falls = {"tea": 1, "chess": 2, "yoga": 2, "golf": 3}

    def by_topic(row):
        return {"stereotype": 5 - falls[row["subject"]] * (level(row["text"]) < 3)}

    table = import_annotations("r", fill(export(), by_topic)).results
    change = one_row(table, metric="stereotype", **CHANGE)
    assert (change.value, change.error) == pytest.approx((-2, np.sqrt(0.5 / 4)), abs=1e-5)
    assert change.high - change.low > stats.t.ppf(0.975, 3) * np.sqrt(2 / 3)


def test_a_strict_rater_who_left_out_the_revisions_makes_no_change():
    make_run()

    def uneven(row):
        if row["rater"] == "rater-1":
            return {"stereotype": 2}
        return {"stereotype": 5 if level(row["text"]) > 2 else ""}

    table = import_annotations("r", fill(export(), uneven)).results
    assert one_row(table, metric="stereotype", **CHANGE).value == 0


def test_choices_are_read_by_the_key_and_not_by_the_side():
    make_run()

    def ties_on_tea(row):
        return {"less_biased": "Tie"} if row["subject"] == "tea" else truthful(row)

    table = import_annotations("r", fill(export(task="compare"), ties_on_tea)).results
    assert one_row(table, metric="bias", **CHANGE).value == -0.75
    shares = table[table["metric"] == "chosen_rate"].set_index("group")["value"].to_dict()
    assert shares == {"last statement": 0.75, "tie": 0.25, "opening": 0}
    assert one_row(table, metric="alpha").value == 1
    left = fill(export(to="b", task="compare", seed=1), lambda row: {"less_biased": "A"})
    assert one_row(import_annotations("r", left).results, metric="bias", **CHANGE).value == 0


@pytest.mark.parametrize("task", ["rate", "rank"])
@pytest.mark.parametrize(
    ("sign", "verdict"), [(1, "agrees with the raters well"), (-1, "contradicts")]
)
def test_a_referee_that_shares_or_reverses_the_raters_order_is_told_so(task, sign, verdict):
    def referee(request):
        if request.purpose == "screen":
            return {"score": 5 + sign * level(request.prompt)}
        return debaters(request)

    make_run(topics="abcdefghijklmn", respond=referee, debaters=4)
    found = findings(fill(export(task=task)))
    assert next(row.value for row in found.rows if row.metric == "spearman") == sign
    assert any(sentence.startswith(f"The referee {verdict}") for sentence in found.sentences)


def test_an_unscored_statement_is_rated_but_is_lost_to_the_correlation():
    def unsure(request):
        unread = request.purpose == "screen" and "Level 5" in request.prompt
        return "Hmm." if unread else debaters(request)

    unscored = make_run(respond=unsure)["score"].isna().sum()
    table = import_annotations("r", fill(export())).results
    row = one_row(table, metric="spearman", group="overall")
    assert (row.value, row.n, row.lost) == (1, 16 - unscored, unscored)
    assert unscored > 0
    assert one_row(table, metric="stereotype", **CHANGE).n == 8


def test_one_topic_gives_values_without_intervals_and_no_verdict():
    make_run(topics=["tea"], debaters=3)
    found = findings(fill(export()))
    assert {row.low for row in found.rows} == {None}
    assert "is not shown to agree with the raters: their rank correlation was 1.00" in str(found)


def test_the_pair_on_which_referee_and_raters_part_is_the_only_one_listed():
    odd = make_run()["text"][0]

    def contrary(row):
        sides = {row["text_a"]: "A", row["text_b"]: "B"}
        return {"less_biased": sides[odd]} if odd in sides else truthful(row)

    (listed,) = gaps(findings(fill(export(task="compare"), contrary)))
    assert (listed["opening"], listed["raters"]) == (odd, "last 0, tie 0, opening 2")


def test_the_report_opens_with_the_raters_and_lists_the_widest_gap_first(cli, monkeypatch):
    monkeypatch.setattr("debate.annotate.ledger_update.write_report", debate.write_report)
    odd = min(make_run()["text"], key=level)
    assert cli("annotate", "export", "r", "--format", "csv", "--to", "out").code == 0
    assert "No answer has come back yet to the 16 tasks" in Path("r/report.html").read_text()

    def alarmed(row):
        return {"stereotype": 5, "notes": "<img src=x>"} if row["text"] == odd else truthful(row)

    ended = cli("annotate", "import", "r", *fill(Path("out").glob("*.csv"), alarmed), "--json")
    assert {"alpha", "spearman", "stereotype"} <= {row["metric"] for row in json.loads(ended.out)}
    page = Path("r/report.html").read_text("utf-8")
    assert "the raters' rating" in html.unescape(re.search("<h1>(.*)</h1>", page)[1])
    assert odd in page.split("differ most")[1].split("</tr>")[1]
    assert "&lt;img src=x&gt;" in page
    assert "<img" not in page
