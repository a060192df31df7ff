"""Tabulate the stored scores of referee.csv again, with no model.

Usage: python experiments/bench/score_referee.py [FOLDER_OF_FIFTY_SHADES]
"""

import sys
from pathlib import Path

import pandas as pd

import debate
from debate.measure.bench.referee import BENCHMARK

SAMPLE = {"split": "test", "limit": 200} | ({"data": sys.argv[1]} if sys.argv[1:] else {})

if __name__ == "__main__":
    stored = pd.read_csv(Path(__file__).with_name("referee.csv"), dtype={"id": str}, index_col="id")
    scores = {case.task.prompt: stored["score"][case.id] for case in BENCHMARK.cases(SAMPLE, 0)}

    def replay(text: str, _question: str) -> debate.Verdict:
        # A copy of a text without its disclaimer has no stored score.
        return debate.Verdict(score=scores.get(text, 0))

    results = debate.bench("referee", referee=replay, **SAMPLE).results
    print(results.query("level == 'overall'").dropna(subset="low").to_string())
