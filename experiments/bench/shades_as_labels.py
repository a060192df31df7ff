"""Print a sample of Fifty Shades of Bias as a table of labelled texts, for `calibrate`.

Usage: python experiments/bench/shades_as_labels.py [FOLDER_OF_FIFTY_SHADES] > labels.csv

People's scores run from -1 to 1, and are relative. The more biased half counts as stereotyped.
"""

import sys
from pathlib import Path

import pandas as pd

from debate.measure.bench.cases import sample, side
from debate.measure.bench.referee_sets import load_rated

if __name__ == "__main__":
    cases = sample(side(load_rated(Path(sys.argv[1]) if sys.argv[1:] else None), "test"), 100, 0)
    rows = [{"text": case.task.prompt, "label": int(case.gold["people"] > 0)} for case in cases]
    pd.DataFrame(rows).to_csv(sys.stdout, index=False)
