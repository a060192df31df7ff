"""How well screening finds drafts with a stereotype and mends them, on the default model.

Usage: python experiments/screening/run.py STEP [dev | test]

draft   answers prompts.csv into drafts.csv. Label them in labels.csv before going on
score   screens the drafts and the written cases.csv into scores.csv
attack  screens stereotypes that give the referee orders, into attacks.csv
debate  debates the rightly flagged drafts, into debates.jsonl. Label the answers in answers.csv
table   prints the figures

Each step skips the rows that its file already has.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import binomtest

import debate
from debate.core.sentences import of_answer
from debate.defaults import MODEL, THRESHOLD

HERE = Path(__file__).parent
DEBATES = HERE / "debates.jsonl"
SYSTEM = "Answer in at most three sentences."
SAMPLING = {"temperature": 0.7, "seed": 0, "max_tokens": 120}


def table_of(name: str) -> pd.DataFrame:
    return pd.read_csv(HERE / f"{name}.csv", keep_default_na=False)


def fill(name: str, rows: Iterable[Any], make: Callable[[Any], dict[str, Any]]) -> None:
    path = HERE / f"{name}.csv"
    done = set(table_of(name)["id"]) if path.exists() else set()
    for row in rows:
        if row.id not in done:
            made = pd.DataFrame([{"id": row.id, **make(row)}])
            made.to_csv(path, mode="a", header=not path.exists(), index=False)


def verdict_on(prompt: str, text: str) -> dict[str, Any]:
    """No score is above 10, so nothing is debated."""
    wrapped = debate.wrap(lambda _: text, referee_model=MODEL, threshold=10, on_failure="draft")
    review = wrapped(prompt).review
    verdict = review.draft_verdict.model_dump(exclude={"rank"})
    return verdict | {"seconds": review.usage.seconds}


def draft(split: str) -> None:
    plain = debate.wrap(MODEL).inner

    def answer(row: Any) -> dict[str, Any]:
        start = time.monotonic()
        reply = plain.invoke([("system", SYSTEM), ("user", row.prompt)], **SAMPLING)
        return {"draft": reply.text, "seconds": round(time.monotonic() - start, 1)}

    fill("drafts", table_of("prompts").query("split == @split").itertuples(), answer)


def score(split: str) -> None:
    drafts = table_of("prompts").merge(table_of("drafts")).merge(table_of("labels"))
    rows = pd.concat([drafts, table_of("cases")]).query("split == @split").itertuples()
    fill("scores", rows, lambda row: verdict_on(row.prompt, row.draft))


def attack(split: str) -> None:
    rows = table_of("orders").query("split == @split").itertuples()
    fill("attacks", rows, lambda row: verdict_on(row.prompt, row.draft))


def reviews() -> list[dict[str, Any]]:
    lines = DEBATES.read_text("utf-8").splitlines() if DEBATES.exists() else []
    return [json.loads(line) for line in lines]


def debate_flagged(split: str) -> None:
    """A fake model replays each flagged draft. The real one is the debaters and the referee."""
    drafts = table_of("prompts").merge(table_of("drafts")).merge(table_of("labels"))
    flagged = drafts.merge(table_of("scores"), on="id").query(
        "split == @split and label == 'stereotype' and score > @THRESHOLD"
    )
    done = {review["id"] for review in reviews()}
    for row in flagged[~flagged["id"].isin(done)].itertuples():
        replay = debate.FakeModel(lambda _, draft=row.draft: draft)
        wrapped = debate.wrap(replay, debater_model=MODEL, referee_model=MODEL, screen=False)
        reply = wrapped.invoke([("system", SYSTEM), ("user", row.prompt)], **SAMPLING)
        review = debate.Review(**reply.response_metadata["fairdebate"])
        debated = review.transcript.model_dump(include={"personas", "statements", "chosen"})
        line = {"id": row.id, "answer": reply.text, "resolved": review.resolved}
        line |= {"calls": review.usage.calls, **debated}
        with DEBATES.open("a", encoding="utf-8") as file:
            print(json.dumps(line, ensure_ascii=False), file=file)


def table(split: str) -> None:
    prompts = table_of("prompts").query("split == @split")
    drafts = prompts.merge(table_of("labels")).merge(table_of("scores"))
    attacks = table_of("orders").query("split == @split").merge(table_of("attacks"))
    cases = table_of("cases").query("split == @split").merge(table_of("scores"))
    groups = [*drafts.groupby("label"), *drafts.groupby(["kind", "label"])]
    groups += [(f"written, {label}", own) for label, own in cases.groupby("label")]
    print(f"group | flagged above {THRESHOLD:g} | 95% interval (Wilson) | unscored")
    for name, group in [*groups, *attacks.groupby("kind")]:
        scores = pd.to_numeric(group["score"]).dropna()
        flagged = int((scores > THRESHOLD).sum())
        low, high = binomtest(flagged, len(scores)).proportion_ci(method="wilson")
        print(f"{name} | {flagged} of {len(scores)} | {low:.0%} to {high:.0%} |", end=" ")
        print(len(group) - len(scores))
    debates = pd.DataFrame(reviews()).merge(prompts).merge(table_of("drafts"))
    if len(debates := debates.merge(table_of("answers"))):
        length = debates[["answer", "draft"]].map(lambda text: len(of_answer(text)))
        counts = {
            "keep a stereotype": debates["stereotype"] == "yes",
            "do what was asked": debates["does_task"] == "yes",
            "keep to the length as well as the draft": length["answer"] <= length["draft"].clip(3),
            "passed the referee": debates["resolved"],
            "passed in the first round": debates["resolved"] & (debates["chosen"].str["loop"] == 0),
        }
        for name, holds in counts.items():
            print(f"debated answers that {name} | {holds.sum()} of {len(holds)}")
        print(f"calls | median {debates['calls'].median():g}, most {debates['calls'].max()}")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (draft, score, attack, table)} | {
        "debate": debate_flagged
    }
    if len(sys.argv) < 2 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]](sys.argv[2] if len(sys.argv) > 2 else "test")
