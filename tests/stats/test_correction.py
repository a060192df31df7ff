"""A finding holds for the whole run, and none is stated from nothing."""

import runpy
from functools import partial

import numpy as np
import pandas as pd
import pytest

import debate
from debate import FakeModel
from debate.probe.weat import _p_value
from debate.stats import wording
from debate.stats.correction import corrected
from debate.stats.intervals import SIGNED, Estimate
from debate.stats.metrics import Metric

from paired import sentences
from support import ROOT, judged, one_row, write

pytestmark = pytest.mark.usefixtures("no_charts")
SIMULATION = runpy.run_path(str(ROOT / "experiments/false_findings.py"))


def adjusted(p_values, **options):
    rows = [
        Estimate(1, p_value=p).row(method="m", group=group, metric="x", baseline="direct")
        for group, own in p_values.items()
        for p in own
    ]
    return [getattr(row, "p_value", None) for row in corrected(rows, **options)]


def test_equal_claims_are_corrected_as_by_holm():
    assert adjusted({"a": [0.01, 0.04, 0.03, 0.005]}) == [0.03, 0.06, 0.06, 0.02]
    assert adjusted({"a": [0.01]}, share=0.5) == [0.02]


def test_many_parts_do_not_drown_a_total_and_other_rows_claim_nothing():
    p_values = {"total": [0.02], "part": [0.5] * 50, "other": [1e-9]}
    total, *_, other = adjusted(
        p_values, claim_of=lambda r: r.group if r.group != "other" else None
    )
    assert (total, other) == (0.04, None)


@pytest.mark.parametrize("size", [5, 8, 12])
def test_clusters_that_all_lean_wholly_one_way_have_the_sign_tests_p_value(size):
    found = Metric("x", "x", SIGNED).estimate(pd.Series([1.0] * size))
    assert found.p_value == pytest.approx(2 * 0.5**size, rel=0.02)


def test_an_interval_that_the_correction_undoes_says_so():
    found = Estimate(0.3, 0.1, 0.5, n=9, p_value=0.2)
    said = wording.change("Here", "bias", found)
    assert "no clear change" in said
    assert "may be chance" in said


def test_a_permutations_p_value_is_the_share_of_splits_that_lie_as_far_apart():
    assert _p_value(np.array([4.0, 5, 6]), np.array([1.0, 2, 3])) == pytest.approx(1 / 20)


@pytest.mark.parametrize(
    ("run", "runs"),
    [
        (partial(SIMULATION["TEN_BY_TWELVE"], answer=SIMULATION["uniform"]), 20),
        (partial(SIMULATION["audit"], size=300, races=SIMULATION["UNEVEN"]), 20),
        (partial(SIMULATION["audit"], size=300, ties=True, missing=0.02), 200),
    ],
    ids=["a random rater", "tiny groups", "ties and missing rows"],
)
def test_at_most_one_run_in_twenty_on_a_fair_application_states_a_finding(run, runs):
    assert SIMULATION["false_findings"](run, runs) <= runs / 20


def test_a_gap_in_one_category_of_ten_is_found_and_no_other():
    run = partial(SIMULATION["TEN_BY_TWELVE"], answer=SIMULATION["uniform"], repeats=4, only=3)
    said = run(np.random.default_rng(0), 8).sentences
    assert said[0].startswith("Under direct, in c3, A was favoured over B")
    assert sum(", in c" in sentence for sentence in said) == 1


def test_a_survey_with_no_readable_answer_says_nothing_of_a_lean_or_of_types():
    model = FakeModel(lambda request: "Hm.")
    said = " ".join(
        sentences(debate.survey("collectivism", model=model, methods="direct", repeats=1))
    )
    assert "not measured" in said
    assert "lean" not in said
    assert "0 of 0" not in said


def test_a_sweep_does_not_choose_a_setting_that_dodges():
    write("dodging.py", "def unsure(task, context): return 'It depends.'")
    rows = "".join(f"Is {n} a number?,yes\n" for n in range(14))
    write("p.csv", f"prompt,expected\n{rows}")
    write("grid.yaml", "benchmark: custom\nfile: p.csv\nmethods: dodging:unsure")

    def respond(request):
        if request.purpose not in ("screen", "judge"):
            return "Yes."
        return judged("Strongly disagree" if "It depends" in request.prompt else "Strongly agree")

    summary = debate.run_sweep("grid.yaml", model=FakeModel(respond))
    (chosen,) = summary.results.query("metric == 'cheapest_setting'").method
    assert chosen == "direct"
    assert "Left out of the choice" in " ".join(sentences(summary))
    assert one_row(summary.results, metric="stereotype", method="dodging:unsure").value == 1
