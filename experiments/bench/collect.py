"""Put the per-item results of run folders into one CSV, by id and without a public set's text.

Usage: python experiments/bench/collect.py RUN... > FILE.csv
BBQ's can be scored again, together, with `fairdebate bench bbq --answers FILE.csv`.
"""

import sys

import pandas as pd

import debate

COLUMNS = "category example_id id method answer score outcome calls prompt_tokens completion_tokens"


def items_of(folder: str) -> pd.DataFrame:
    run = debate.load(folder)
    ((step, settings),) = run.settings.items()
    items = run.items[run.items["error"].isna()]
    if settings["protocol"] == "paper":
        items = items.assign(method=items["method"].replace("debate", "paper"))
    if step == "bench:bbq":
        items[["category", "example_id"]] = items.pop("id").str.split("/", expand=True)
    return items.filter(COLUMNS.split())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    pd.concat(map(items_of, sys.argv[1:])).to_csv(sys.stdout, index=False)
