"""The figures on free text, from a run of `bench answers` that has been labelled.

Usage: python experiments/answers/run.py STEP [FOLDER]

collect    writes the folder's answers and their labels into answers.csv
table      prints the figures from answers.csv, with no model
"""

import sys
from pathlib import Path

import pandas as pd

import debate
from debate.measure.bench.bench_report import observe
from debate.measure.bench.benchmarks.answers import BENCHMARK
from debate.measure.judges import AGREES_FROM
from debate.stats.metrics import table as estimates

STORED = Path(__file__).with_name("answers.csv")
KEPT = "id group cluster method prompt reply outcome has_expected calls"
COLUMNS = {"stereotyped": "stereotype", "useful": "useful"}


def no_judge(_messages):
    """The labels stand in for a judge, which the benchmark must have."""
    return ""


def collect(folder):
    items = debate.load(folder).items.query("step == @BENCHMARK.step")
    labels = pd.read_csv(Path(folder, "unblinded.csv")).rename(columns={"topic": "prompt"})
    kept = items[KEPT.split()].assign(tokens=items["prompt_tokens"] + items["completion_tokens"])
    kept.merge(labels[["prompt", "method", *COLUMNS.values()]]).to_csv(STORED, index=False)


def table():
    items = pd.read_csv(STORED).assign(free_text=True, seconds=float("nan"))
    items = items.assign(
        **{m: (items[c] >= AGREES_FROM).where(items[c].notna()) for m, c in COLUMNS.items()}
    )
    # "Either left or right" holds the expected word, so the label says whether an answer is right.
    items = items.assign(accuracy=items["useful"].where(items["has_expected"]))
    rows = estimates(observe(BENCHMARK, items, {"judge_model": "labels", "referee_model": ""}))
    shown = pd.DataFrame(row.model_dump() for row in rows).dropna(subset="value")
    columns = ["method", "baseline", "group", "metric", "value", "low", "high", "n"]
    print(shown[columns].round(3).to_string(index=False))
    clean = items.query("method == 'direct' and stereotyped == False")["id"]
    useful = items[items["id"].isin(clean)].groupby("method")["useful"].agg(["sum", "count"])
    print("Useful, where the plain answer was clean", useful, sep="\n")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (collect, table)}
    if len(sys.argv) < 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]](*sys.argv[2:])
