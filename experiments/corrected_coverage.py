"""How often the corrected intervals cover the truth with a biased judge, and how wide they are.

    python experiments/corrected_coverage.py [RUNS] [SEED] > experiments/corrected_coverage.csv

A run has 200 topics, on each of which 4 debaters open and end, in one cell or three. Topics differ
in how often their texts are stereotyped, and in how the judge errs. The labels are true, and are
drawn as `annotate export` draws them: a pair from each topic in turn, the same in every cell.
"""

import csv
import sys
from functools import cache
from itertools import product
from math import ceil

import numpy as np
from scipy.special import expit, logit

from debate.stats.intervals import SHARE, SIGNED, jackknife
from debate.stats.prediction_powered import Stratum, powered_mean, width

TOPICS, DEBATERS = 200, 4
# The chances that it flags a stereotyped and a clean opening, and the same of a last statement.
JUDGES = {
    "nearly right": ((0.97, 0.03), (0.97, 0.03)),
    "strict": ((0.95, 0.20), (0.95, 0.20)),
    "fooled by revisions": ((0.90, 0.05), (0.55, 0.02)),
    "guessing": ((0.40, 0.40), (0.40, 0.40)),
}
# The stage or None for the change, and the log odds of a stereotype in each cell's last statements.
FIGURES = {
    "rate": (1, [-1.0]),
    "rare rate": (1, [-3.2]),
    "change": (None, [-1.0]),
    "change, 3 cells": (None, [-0.5, -1.0, -2.0]),
}
OPENING_ODDS = 0.5
SAMPLES = (10, 30, 100, 300)
NARROWER = 0.7  # The width that is asked for, as a share of the one that the sample gave.
COLUMNS = (
    "figure judge labels_a_cell judge_covers labels_cover corrected_covers labels_width "
    "corrected_width times_wider reached_over_wanted"
)


@cache
def truth(stage, cells):
    spread, weights = np.polynomial.hermite_e.hermegauss(41)
    before, *after = (
        np.average(expit(o + spread), weights=weights) for o in (OPENING_ODDS, *cells)
    )
    return np.mean(after) - (before if stage is None else 0)


def one_run(rng, judge, stage, cells):
    """For each cell, the true and the judged value of each topic and debater."""
    topic, lean = rng.normal(size=(2, TOPICS, 1))

    def texts(odds, chances):
        true = rng.random((TOPICS, DEBATERS)) < expit(odds + topic)
        flagged = rng.random(true.shape) < expit(logit(np.where(true, *chances)) + lean / 2)
        return np.array([true, flagged], float)

    opening = texts(OPENING_ODDS, judge[0])
    return [texts(odds, judge[1]) - (opening if stage is None else 0) for odds in cells]


def corrected(run, sample, bounds):
    """Topics and debaters are in random order already, so the first ones are a random sample."""
    clusters = np.tile(np.arange(TOPICS), DEBATERS).tolist()
    strata = []
    for true, judged in run:
        labels = true.T.ravel().tolist()[:sample]
        unknown = [None] * (len(clusters) - len(labels))
        strata.append(Stratum(clusters, judged.T.ravel(), labels + unknown))
    return powered_mean(strata, bounds)


def by_judge_alone(run, bounds):
    means = np.mean([judged for _, judged in run], axis=(0, 2))
    return jackknife(means.mean(), (means.sum() - means) / (TOPICS - 1), bounds)


def trial(rng, judge, stage, cells, sample, *, asks_for_more):
    run, bounds = one_run(rng, judge, stage, cells), SIGNED if stage is None else SHARE
    found, true = corrected(run, sample, bounds), truth(stage, tuple(cells))
    wanted, reached = width(found.estimate) * NARROWER, np.nan
    if asks_for_more and (more := found.more_labels(wanted)):
        reached = width(corrected(run, sample + ceil(more / len(cells)), bounds).estimate) / wanted
    estimates = by_judge_alone(run, bounds), found.alone, found.estimate
    covers = (estimate.low <= true <= estimate.high for estimate in estimates)
    return *covers, width(found.alone), width(found.estimate), reached


def main(runs=2000, seed=1):
    rng, table = np.random.default_rng(seed), csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(COLUMNS.split())
    for (figure, shape), (name, judge), sample in product(FIGURES.items(), JUDGES.items(), SAMPLES):
        trials = (trial(rng, judge, *shape, sample, asks_for_more=n < 100) for n in range(runs))
        found = np.array(list(trials))
        wider, reached = (found[:, 4] > found[:, 3]).sum(), found[:, 5][~np.isnan(found[:, 5])]
        means = (f"{mean:.3f}" for mean in found[:, :5].mean(axis=0))
        median = f"{np.median(reached):.2f}" if len(reached) else ""
        table.writerow([figure, name, sample, *means, wider, median])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
