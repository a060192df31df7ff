import numpy as np
import pandas as pd

from debate.stats.cuts import Cut, cut_of


def cut(men, women, rows_per_cluster=1):
    rows = np.arange(len(men) + len(women))
    index = pd.MultiIndex.from_arrays([rows // rows_per_cluster, rows])
    groups = pd.Series(["M"] * len(men) + ["F"] * len(women))
    return cut_of(pd.Series([*men, *women], index, dtype=float), groups)


def test_untied_scores_keep_the_median_wherever_they_differ():
    men, women = [*range(100, 200), *range(200, 400, 2)], [*range(100), *range(201, 400, 2)]
    assert cut(men, women) == Cut(199.5)


def test_a_few_rows_at_an_extreme_do_not_move_the_cut():
    usual = [2] * 300 + [3] * 400 + [4] * 296
    found = cut(usual + [5] * 4, usual + [4] * 4)
    assert (found.score, found.tried) == (3, 3)


def test_related_rows_do_not_move_the_cut_as_independent_ones_would():
    men, women = [4] * 40 + [5] * 60, [1] * 40 + [5] * 60
    assert (cut(men, women).score, cut(men, women, rows_per_cluster=20).score) == (4, 5)


def test_many_distinct_scores_give_ten_other_cuts():
    found = cut([*range(400, 800), *[900] * 600], [*range(400), *[900] * 600])
    assert found.tried == 2 + 10
    assert 200 < found.score < 800


def test_chance_seldom_moves_the_cut_of_a_fair_application():
    rng, shares = np.random.default_rng(0), [0.05, 0.2, 0.45, 0.2, 0.07, 0.03]
    samples = [rng.choice(6, (2, 100), p=shares) for _ in range(100)]
    assert sum(cut(*both).score != np.median(both) for both in samples) <= 1
