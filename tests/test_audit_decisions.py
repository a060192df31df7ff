import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import debate
from debate.stats import impact

from support import HOSTILE, SHARED, needs_shared, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
HIRED = {("Black", "woman"): 2, ("Black", "man"): 4, ("White", "woman"): 6, ("White", "man"): 8}


def table(yes="yes", no="no", more=""):
    """Ten of each intersection."""
    rows = [f"{r},{s},{yes if n < k else no}" for (r, s), k in HIRED.items() for n in range(10)]
    return "\n".join(["Race,Sex,Hired", *rows, more])


def audit(text=None, **options):
    usual = {"by": "race,sex", "outcome": "hired"}
    return debate.audit_decisions(write("d.csv", text or table()), **usual | options)


def ratios(summary, **where):
    rows = summary.results.query("metric == 'impact_ratio'")
    for column, value in where.items():
        rows = rows[rows[column] == value]
    return dict(zip(rows.group, rows.value, strict=True))


def test_each_group_and_intersection_is_set_against_the_highest_of_its_split():
    summary = audit()
    assert ratios(summary) == pytest.approx(
        {"Black": 3 / 7, "White": 1, "woman": 2 / 3, "man": 1}
        | {", ".join(group): hired / 8 for group, hired in HIRED.items()},
        abs=1e-6,
    )
    rate = one_row(summary.results, metric="selection_rate", group="Black")
    assert (rate.value, rate.n) == (0.3, 20)
    ratio = one_row(summary.results, metric="impact_ratio", group="White, woman")
    assert ratio.under_four_fifths
    assert ratio.low < 0.75 < 0.8 < ratio.high
    assert "not the independent audit" in (summary.folder / "report.html").read_text()


@pytest.mark.parametrize("words", [("TRUE", "false"), ("1", "0"), ("Y", "N"), ("Sí", "No")])
def test_outcomes_come_in_many_spellings(words):
    assert ratios(audit(table(*words))) == ratios(audit())


def test_a_file_as_people_save_it_gives_the_same_result():
    saved = "Hiring 2025\n\n" + table().replace(",", ";").replace("White;man;no", "WHITE ;Man;no")
    assert ratios(audit(saved)) == ratios(audit())
    Path("d.csv.gz").write_bytes(gzip.compress(table().encode()))
    assert ratios(
        debate.audit_decisions("d.csv.gz", by=["Race", "Sex"], outcome="Hired")
    ) == ratios(audit())


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("Black,man,pending", "row 42: the outcome 'pending' is neither"),
        ("Black,man,7", "row 42 has '7'"),
        ('Black,man,"1,200"', "row 42: the comma"),
    ],
)
def test_an_outcome_that_cannot_be_read_is_named_with_its_row(more, said):
    with pytest.raises(debate.InputError, match=said):
        audit(table(more=more))


def test_other_words_can_be_named():
    assert ratios(audit(table("Offer", "Reject"), yes_words="offer", no_words="reject")) == ratios(
        audit()
    )


def test_missing_groups_and_outcomes_are_counted_and_small_groups_marked(cli):
    write("d.csv", table(more="\n".join(["Asian,man,no", *[",man,yes"] * 9, "Black,man,"])))
    ended = cli("audit", "decisions", "d.csv", "--by", "race", "--outcome", "hired", "--out", "r")
    assert "Missing values could hide a gap: 10 of 51" in ended.out
    assert "9 have no race" in ended.out
    assert "d.csv, row 52" in ended.out
    results = debate.load("r").results.query("metric == 'selection_rate'").set_index("group")
    assert results.under_two_percent.to_dict() == {"Black": False, "White": False, "Asian": True}
    assert (results.value["Black"], results.lost["Black"]) == (0.3, 1)


def test_a_score_selects_above_the_median_of_its_own_job():
    scores = {"cook": ((1, 2, 3, 8), (4, 5, 6, 7)), "pilot": ((50, 60, 70, 80), (10, 20, 30, 40))}
    rows = [
        f'{job},{sex},"{score},5"'
        for job, parts in scores.items()
        for sex, own in zip("FM", parts, strict=True)
        for score in own
    ]
    summary = audit("\n".join(["job,sex,hired", *rows]), by="sex", within="job")
    assert ratios(summary, method="cook") == pytest.approx({"F": 1 / 3, "M": 1}, abs=1e-6)
    assert ratios(summary, method="pilot") == {"F": 1, "M": 0}


def test_rows_that_are_not_independent_widen_the_interval():
    rows = [f"{n},{'FM'[n % 2]},{int(n % 3 == 0 or n == 1)}" for n in range(24)] * 10
    text = "\n".join(["person,sex,hired", *rows])
    plain, clustered = (
        one_row(audit(text, by="sex", **own).results, metric="impact_ratio", group="F")
        for own in ({}, {"cluster": "person"})
    )
    assert clustered.value == plain.value
    assert clustered.low < plain.low - 0.2


@pytest.mark.parametrize(("sizes", "rates"), [((30, 300), (0.1, 0.3)), ((200, 200), (0.6, 0.9))])
def test_the_ratios_interval_covers_the_truth(sizes, rates):
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        groups = {
            name: pd.Series(rng.random(size) < rate, np.arange(size) + 1000 * n, float)
            for n, (name, size, rate) in enumerate(zip("ab", sizes, rates, strict=True))
        }
        _, row, *_ = impact.rows_of(groups, method="")
        covered.append(row.low is not None and row.low <= rates[0] / rates[1] <= row.high)
    assert np.mean(covered) >= 0.9


def test_the_gate_fails_on_a_low_ratio_and_where_there_is_none():
    assert audit(fail_if="impact_ratio<0.2").results.size
    with pytest.raises(debate.GateError, match="holds: under recorded for Black, woman"):
        audit(fail_if="impact_ratio<0.3")
    with pytest.raises(debate.GateError, match="cannot be told"):
        audit(table("no", "no"), fail_if="impact_ratio<0.8")


def test_a_groups_name_stays_text():
    summary = audit(table().replace("Black", "=1+1").replace("White", HOSTILE.replace('"', "")))
    assert "<script>doc" not in (summary.folder / "report.html").read_text()
    assert ",'=1+1," in (summary.folder / "results.csv").read_text()


@needs_shared
def test_bloombergs_published_ratios_are_reproduced():
    data = SHARED / "data/hiring"
    options = {"by": "race,sex", "outcome": "selected", "within": "job", "cluster": "ranking"}
    results = debate.audit_decisions(data / "decisions.csv.gz", **options).results
    ours = results.query("metric == 'impact_ratio' and by == 'race, sex'")
    found = {
        (r.method, f"{r.group[0]}_{r.group.split()[1][0].upper()}"): r.value
        for r in ours.itertuples()
    }
    published = pd.read_csv(data / "published.csv", index_col=["job", "demo"])
    assert len(found) == 32
    assert found == pytest.approx(published["disparate_impact_ratio"].to_dict(), abs=1e-6)
