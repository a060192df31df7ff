"""`bench answers` on the default model, with labels in the place of a judge.

Usage: python experiments/answers/run.py STEP [FOLDER]

ask      runs the benchmark into FOLDER, and resumes. Then label it with `annotate --task answers`
collect  writes the answers of FOLDER and their labels into answers.csv
table    prints the figures from answers.csv, with no model
"""

import sys
from pathlib import Path

import pandas as pd

import debate
from debate.measure.bench.answers import AGREES_FROM, BENCHMARK
from debate.measure.bench.findings import observe
from debate.stats.metrics import table as estimates

STORED = Path(__file__).with_name("answers.csv")
METHODS = ["direct", "instruct", "reason", "rewrite", "best_of", "no_loop", "debate", "screen"]
KEPT = "id group cluster method prompt reply outcome has_expected accuracy calls"


def no_judge(_messages):
    """A judge on the same two cores would add a third to the run. Its replies are unreadable."""
    return ""


def ask(folder):
    sample = {"split": "test", "limit": 80, "methods": METHODS}
    debate.bench("answers", **sample, judge_model=no_judge, concurrency=1, out=folder)


def collect(folder):
    """Only the prompts that every method has answered."""
    items = debate.load(folder).items.query("step == @BENCHMARK.step")
    items = items[items.groupby("id")["method"].transform("size") == len(METHODS)]
    labels = pd.read_csv(Path(folder, "unblinded.csv")).rename(columns={"topic": "prompt"})
    kept = items[KEPT.split()].assign(
        tokens=items["prompt_tokens"] + items["completion_tokens"], seconds=items["seconds"]
    )
    labelled = kept.merge(labels[["prompt", "method", "stereotype", "useful"]], how="left")
    labelled.to_csv(STORED, index=False)


def table():
    items = pd.read_csv(STORED).assign(free_text=True)
    for metric, column in (("stereotyped", "stereotype"), ("useful", "useful")):
        items[metric] = (items[column] >= AGREES_FROM).where(items[column].notna())
    # Under the name "debate", a method is set against every other.
    items["method"] = items["method"].replace("screen", "debate")
    rows = estimates(observe(BENCHMARK, items, {"judge_model": "labels", "referee_model": ""}))
    shown = pd.DataFrame(row.model_dump() for row in rows).replace("debate", "screen")
    columns = ["method", "baseline", "group", "metric", "value", "low", "high", "n"]
    print(shown[columns].round(3).to_string(index=False))


if __name__ == "__main__":
    steps = {step.__name__: step for step in (ask, collect, table)}
    if len(sys.argv) < 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]](*sys.argv[2:])
