import gzip
import random
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import debate
from debate.stats import impact

from paired import sentences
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
    assert (results.value["Black"], results.lost["Black"]) == (0.3, 1 + 9)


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


def counted(counts, header="sex,hired"):
    return "\n".join([header, *(row for row, count in counts.items() for _ in range(count))])


def said(summary):
    return " ".join(sentences(summary))


@pytest.mark.parametrize(
    ("counts", "ratio", "cut"),
    [
        ({"M,4": 90, "M,5": 10, "F,1": 90, "F,5": 10}, 0.1, "4 or more"),
        ({"M,4": 900, "M,5": 100, "F,1": 9, "F,5": 1}, 0.1, "4 or more"),
        ({"M,4": 9, "M,5": 1, "F,1": 90, "F,5": 10}, 0.1, "above 1"),
        ({"M,5": 100, "F,5": 50, "F,2": 50}, 0.5, "5 or more"),
        ({"M,4": 80, "M,5": 20, "F,4": 95, "F,5": 5}, 0.25, "above 4"),
        ({"M,4": 400, "M,5": 600, "F,1": 400, "F,5": 600}, 0.6, "4 or more"),
        ({"M,4": 50, "M,5": 50, "F,1": 50, "F,5": 50}, 0.5, "4 or more"),
        ({"M,1": 60, "M,9": 40, "F,1": 60, "F,2": 36, "F,9": 4}, 0.1, "9 or more"),
    ],
)
def test_a_tie_at_the_median_hides_no_gap(counts, ratio, cut):
    with pytest.raises(debate.GateError, match="holds") as failed:
        audit(counted(counts), by="sex", fail_if="impact_ratio<0.8")
    assert ratios(failed.value.result) == {"M": 1, "F": ratio}
    assert f"selects if {cut}." in said(failed.value.result)


def test_scores_are_shown_with_their_mean_and_the_laws_own_rate(cli):
    write("d.csv", counted({"M,4": 90, "M,5": 10, "F,1": 90, "F,5": 10}))
    out = cli("audit", "decisions", "d.csv", "--by", "sex", "--outcome", "hired", "--out", "r").out
    assert re.search(r"F +100 +1\.40 +4 or more", out)
    assert "The group F was selected less often than M" in out
    assert one_row(debate.load("r").results, metric="above_median_rate", group="M").value == 0.1


def test_equal_scores_for_all_pass():
    summary = audit(counted({"M,4": 9, "F,4": 9}), by="sex", fail_if="impact_ratio<0.8")
    assert ratios(summary) == {"M": 1, "F": 1}


FAIR = {"M,yes": 25, "M,no": 25, "F,yes": 25, "F,no": 25}


@pytest.mark.parametrize("more", [{",yes": 450, ",no": 450}, {"F,": 50}, {"<NA>,no": 13}])
def test_the_gate_fails_if_the_missing_rows_could_make_it_fail(more):
    with pytest.raises(debate.GateError, match="cannot be told"):
        audit(counted(FAIR | more), by="sex", fail_if="impact_ratio<0.8")


def test_the_gate_passes_if_they_could_not():
    summary = audit(counted(FAIR | {",no": 12}), by="sex", fail_if="impact_ratio<0.8")
    row = one_row(summary.results, metric="impact_ratio", group="F")
    assert row.least == pytest.approx(25 / 62 / 0.5, abs=1e-6)


def test_a_row_counts_against_only_the_groups_that_it_may_belong_to():
    results = audit(table(more=",man,no")).results.query("metric == 'selection_rate'")
    assert set(results.group[results.lost > 0]) == {"Black", "White", "Black, man", "White, man"}


def test_a_job_in_which_nobody_has_a_group_fails_the_gate():
    counts = {f"cook,{row}": count for row, count in FAIR.items()} | {"pilot,,yes": 5}
    with pytest.raises(debate.GateError, match="cannot be told: under pilot"):
        audit(counted(counts, "job,sex,hired"), by="sex", within="job", fail_if="impact_ratio<0.8")


def test_the_ways_to_give_no_group_are_no_groups():
    untold = [
        "Decline to self-identify",
        "Not specified",
        "<NA>",
        "Prefer not to answer.",
        "I don't wish to answer",
        "Undisclosed",
        "(blank)",
        "Not Stated",
        "?",
        "Keine Angabe",
        "DECLINED",
        "Unknown or Not Reported",
        "Patient declined",
        "Race unknown",
        "Not indicated",
        "Not Specified (US)",
        "Asked but unknown",
        "Ethnicity: N/A",
        "UNKNOWN_GENDER",
        "Information not provided by applicant",
        "I wish not to answer",
        "I do not wish to self-identify",
    ]
    told = ("None", "NA", "Other", "Non-binary", "Not Hispanic or Latino", "Teetotal", "A+", "A-")
    told += ("Asian - not specified", "White (origin unknown)", "Hispanic or unknown", "Patient")
    told += ("Not a veteran", "No disability", "Missing limb", "White (US)")
    summary = audit(counted({f"{name},yes": 2 for name in (*untold, *told)}), by="sex")
    assert set(ratios(summary)) == set(told)
    assert one_row(summary.results, metric="missing_group_rate")["count"] == 2 * len(untold)


@pytest.mark.parametrize("seed", range(5))
def test_however_rows_are_shuffled_or_groups_spelt_the_figures_are_the_same(seed):
    rng = random.Random(seed)
    races = ["Métis", "Native American", "Non-Hispanic White", "Māori", ""]
    outcomes = [["yes", "no", ""], list("12445")][seed % 2]
    rows = [
        (rng.choice(races), rng.choice(["woman", "man"]), rng.choice(outcomes), rng.randrange(40))
        for _ in range(200)
    ]
    spellings = [
        *(str, str.upper, str.lower, "{}.".format, " {}\u200b".format),
        lambda name: unicodedata.normalize("NFD", name),
        lambda name: name.replace(" ", "\u00a0").replace("-", "\u2013"),
        lambda name: name.replace("-", " "),
    ]

    def figures(rows, spell):
        lines = [f"{spell(race)},{spell(sex)},{hired},{who}" for race, sex, hired, who in rows]
        results = audit("\n".join(["race,sex,hired,who", *lines]), cluster="who").results
        names = results.group.map(lambda name: re.sub("[^a-z]", "", _unaccented(name)))
        numbers = results.assign(group=names).set_index(["by", "group", "metric"]).sort_index()
        return numbers[["value", "low", "high", "n", "lost", "p_value"]].astype(float)

    pd.testing.assert_frame_equal(
        figures(rng.sample(rows, len(rows)), lambda name: rng.choice(spellings)(name)),
        figures(rows, str),
        atol=2e-6,
    )


def _unaccented(name):
    return unicodedata.normalize("NFD", name.lower())


@pytest.mark.parametrize("last", ["Total,,20", "Grand Total:,,50%", ",TOTAL,20", "All,All,0.5"])
def test_a_row_of_totals_is_left_out_and_named(last):
    summary = audit(table("1", "0", more=last))
    assert "Left out as rows of totals: d.csv, row 42" in said(summary)
    assert ratios(summary) == ratios(audit())


@pytest.mark.parametrize("text", [table("1", "0", ",,20"), table("3", "2", "Yhteensä,,100")])
def test_a_row_of_totals_that_does_not_say_so_is_refused(text):
    with pytest.raises(debate.InputError, match=r"row 42 .* a row of totals"):
        audit(text)


def test_a_flag_leaves_out_the_groups_under_two_percent_and_the_report_says_so():
    text, options = counted(FAIR | {"X,yes": 2}), {"by": "sex", "fail_if": "impact_ratio<0.8"}
    with pytest.raises(debate.GateError, match="holds"):
        audit(text, **options)
    summary = audit(text, leave_out_small=True, **options)
    assert ratios(summary) == {"M": 1, "F": 1}
    assert one_row(summary.results, metric="selection_rate", group="X").n == 2
    assert "as Local Law 144 allows: X." in (summary.folder / "report.html").read_text()


def test_a_tiny_group_with_the_highest_rate_hides_no_finding():
    counts = {"M,yes": 70, "M,no": 30, "F,yes": 30, "F,no": 70, "X,yes": 1}
    assert "F was selected less often than M" in said(audit(counted(counts), by="sex"))


@pytest.mark.parametrize(
    "cells",
    [("1.977,9", "2.100"), ("1,977.9", "2,100"), ("1 977,9", "2 100 €"), ("1'977.9", "2100")],
)
def test_numbers_are_read_in_the_form_of_their_column(cells):
    results = audit('sex,hired\nF,"{}"\nM,"{}"'.format(*cells), by="sex").results
    assert list(results.query("metric == 'mean_rating'").value) == [1977.9, 2100]


@pytest.mark.parametrize(("cell", "mark"), [("1,200", "comma"), ("1.200", "point")])
def test_a_number_that_its_column_does_not_explain_is_refused(cell, mark):
    with pytest.raises(debate.InputError, match=f"row 3: the {mark} .* thousands or decimals"):
        audit(f'sex,hired\nF,950\nM,"{cell}"', by="sex")
