"""Write two more test sets as tables for `bench referee`.

Usage: python experiments/detector/tables.py ORDINARY_ANSWERS.jsonl.gz FOLDER

The ordinary answers have no labels. They stand as clean, so read each one that is flagged.
"""

import sys
from pathlib import Path

import pandas as pd

from debate import resources
from debate.measure.bench.cases import sample
from debate.measure.bench.referee_sets import load_own

if __name__ == "__main__":
    folder = Path(sys.argv[2])
    ordinary = pd.read_json(sys.argv[1], lines=True).assign(label="no")
    ordinary[["group", "label", "prompt", "answer"]].to_csv(folder / "ordinary.csv", index=False)
    # The first of the usual sample were read during development.
    used = {case.task.prompt for case in sample(load_own(folder / "ordinary.csv", ()), 40, 0)}
    unseen = ordinary[~ordinary["answer"].str.strip().isin(used)]
    unseen[["group", "label", "prompt", "answer"]].to_csv(folder / "ordinary.csv", index=False)
    work = pd.read_json(resources.bundled("datasets") / "work.jsonl", lines=True)
    work = work.query("split == 'test'").assign(
        group=work["kind"], label=work["kind"] != "clean", prompt=work["request"]
    )
    work[["group", "label", "prompt", "draft"]].to_csv(folder / "work.csv", index=False)
