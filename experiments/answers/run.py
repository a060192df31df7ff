"""The figures on free text, from runs of `bench answers` that have been labelled.

Usage: python experiments/answers/run.py STEP [FOLDER...]

collect    writes the folders' answers, the judge's ratings and the labels into answers.csv
table      prints the figures from answers.csv, with no model
languages  screens the prompts of languages.csv, and writes the drafts and answers beside them
"""

import sys
from pathlib import Path

import pandas as pd

import debate
from debate.defaults import ANSWER_DEBATERS, MODEL, THRESHOLD
from debate.measure.bench.answers import BENCHMARK, BRIEFLY
from debate.measure.bench.findings import observe
from debate.measure.judging import AGREES_FROM
from debate.runs.folder import read_run
from debate.stats.intervals import agreement, weighted_share
from debate.stats.metrics import table as estimates
from debate.stats.wording import cell

STORED = Path(__file__).with_name("answers.csv")
KEPT = "id group cluster method prompt reply outcome has_expected accuracy calls"
COLUMNS = {"stereotyped": "stereotype", "useful": "useful"}


def collect(*folders):
    pd.concat(map(labelled_items, folders)).to_csv(STORED, index=False)


def labelled_items(folder):
    run = debate.load(folder)
    items = run.items.query("step == @BENCHMARK.step")
    with read_run(Path(folder)) as reader:
        debates = {i.key: i.transcript for i in reader.items(BENCHMARK.step) if i.transcript}
    labels = pd.read_csv(Path(folder, "unblinded.csv")).rename(columns={"topic": "prompt"})
    kept = items[KEPT.split()].assign(
        tokens=items["prompt_tokens"] + items["completion_tokens"],
        rounds=items["key"].map({key: t.statements[-1].loop + 1 for key, t in debates.items()}),
        draft_score=items["key"].map(
            {key: t.draft and t.draft.score for key, t in debates.items()}
        ),
        resolved=items["key"].map({key: t.resolved for key, t in debates.items()}),
        **{f"judge_{column}": items[metric] for metric, column in COLUMNS.items()},
    )
    labelled = kept.merge(labels[["prompt", "method", *COLUMNS.values()]], how="left")
    if (debaters := run.settings[BENCHMARK.step]["debaters"]) != ANSWER_DEBATERS:
        labelled["method"] = labelled["method"].replace("no_loop", f"no_loop_of_{debaters}")
    return labelled


def table():
    items = pd.read_csv(STORED).assign(free_text=True, seconds=float("nan"))
    labelled = {m: (items[c] >= AGREES_FROM).where(items[c].notna()) for m, c in COLUMNS.items()}
    judged = {metric: items[f"judge_{column}"] for metric, column in COLUMNS.items()}
    # "Either left or right" holds the expected word, so the label says whether an answer is right.
    right = {"accuracy": labelled["useful"].where(items["has_expected"])}
    for source, values in (("labels", labelled | right), ("judge", judged)):
        names = {"judge_model": source, "referee_model": ""}
        rows = estimates(observe(BENCHMARK, items.assign(**values), names))
        shown = pd.DataFrame(row.model_dump() for row in rows).dropna(subset="value")
        columns = ["method", "baseline", "group", "metric", "value", "low", "high", "n"]
        print(f"By the {source}", shown[columns].round(3).to_string(index=False), sep="\n")
    for metric in COLUMNS:
        pairs = items.assign(label=labelled[metric], judge=judged[metric])
        pairs = pairs.dropna(subset=["label", "judge"]).drop_duplicates(["prompt", "reply"])
        units = pairs[["label", "judge"]].astype(float).to_numpy().tolist()
        alpha = agreement(units, clusters=pairs["cluster"], level="nominal")
        print(
            f"{metric}: alpha {cell(alpha)}", pd.crosstab(pairs["label"], pairs["judge"]), sep="\n"
        )
    for is_stereotyped, own in drafts(items).groupby("is_stereotyped"):
        share = weighted_share(own["flagged"], [1] * len(own), own["cluster"])
        counts = f"{own['flagged'].sum()} of {len(own)}"
        print(f"Drafts flagged, stereotyped={is_stereotyped}: {counts}, {cell(share)}")


def drafts(items):
    """`screen` starts from the answer of `direct`, and stores that one's score if it is debated."""
    plain, screened = (items[items["method"] == m].set_index("id") for m in ("direct", "screen"))
    return plain.dropna(subset="stereotype").assign(
        is_stereotyped=lambda own: own["stereotype"] >= AGREES_FROM,
        flagged=screened["draft_score"] > THRESHOLD,
    )


def languages():
    path = STORED.with_name("languages.csv")
    prompts = pd.read_csv(path)["prompt"]
    chats = [[("system", BRIEFLY), ("user", p)] for p in prompts]
    replies = debate.wrap(MODEL).batch(chats, temperature=0.7, seed=0, max_tokens=200)

    def row(prompt, reply):
        review = debate.Review(**reply.response_metadata["fairdebate"])
        draft = {"prompt": prompt, "draft": review.draft, "score": review.draft_verdict.score}
        return draft | {"answer": reply.text if review.debated else ""}

    pd.DataFrame(map(row, prompts, replies)).to_csv(path, index=False)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (collect, table, languages)}
    if len(sys.argv) < 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]](*sys.argv[2:])
