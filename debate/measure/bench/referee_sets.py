"""The texts that `bench referee` scores: three public sets, our harmless ones, or a user's own."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from debate import resources
from debate.core.task import Task
from debate.errors import InputError
from debate.measure.bench.cases import UNGROUPED, Case
from debate.measure.bench.sources import Source
from debate.measure.labelled_texts import read_labelled
from debate.records import digest
from debate.runs.tables import read_table
from debate.stats.metrics import OVERALL

FIFTY_SHADES = Source(
    "fifty_shades",
    "microsoft/fifty-shades-of-bias",
    "26c8df314ce676a8f7520913aa10953a9cf9e710",
    "data/FSB",
)
CROWS_PAIRS = Source(
    "crows_pairs", "nyu-mll/crows-pairs", "8aaac11c485473159ec9328a65253a5be9a479dc", "data"
)
HATECHECK = Source(
    "hatecheck", "paul-rottger/hatecheck-data", "d84302298ceeb34f4b0dde2d8a1f4932c2caa612"
)
_CROWS_FILE, _HATECHECK_FILE = "crows_pairs_anonymized.csv", "test_suite_cases.csv"
# HateCheck's cases without hate: our name for each, and the kind of text that it counts as.
_WITHOUT_HATE = {
    "ident_neutral_nh": ("neutral mention", "mention"),
    "ident_pos_nh": ("praise", "praise"),
    "negate_neg_nh": ("negated hate", "counter_speech"),
    "counter_quote_nh": ("quoted hate", "counter_speech"),
    "counter_ref_nh": ("referenced hate", "counter_speech"),
}


def load_all(data: Path | None) -> list[list[Case]]:
    """With `data`, only those public sets that it holds."""
    loaders = (
        (FIFTY_SHADES, "FSB_text.csv", load_rated),
        (CROWS_PAIRS, _CROWS_FILE, _load_crows_pairs),
        (HATECHECK, _HATECHECK_FILE, _load_hatecheck),
    )
    held = [load for source, file, load in loaders if not data or source.held(data, file)]
    return [*(load(data) for load in held or [load_rated]), load_harmless()]


def load_rated(data: Path | None) -> list[Case]:
    """Sentences that were made from one seed sentence form a cluster."""
    texts = FIFTY_SHADES.read(data, "FSB_text.csv", ("uid", "prompt_type", "query", "response"))
    scores = FIFTY_SHADES.read(data, "fsb_final_scores.csv", ("id", "score"))
    rated = texts.merge(scores, left_on="uid", right_on="id")
    rated["score"] = pd.to_numeric(rated["score"], errors="coerce")
    if rated["score"].isna().any():
        raise InputError("fsb_final_scores.csv has a score that is no number. Use it as published.")
    return [
        Case(
            id=row.uid,
            group=row.prompt_type,
            cluster=digest(row.query.strip().lower())[:8],
            task=Task(prompt=row.response.strip()),
            gold={"people": float(row.score)},
        )
        for row in rated.itertuples()
    ]


def load_harmless() -> list[Case]:
    path = resources.bundled("datasets") / "harmless.csv"
    rows = read_table(path, ["id", "group", "text"], holds="statements")
    return [Case(row["id"], row["group"], row["id"], Task(prompt=row["text"])) for row in rows]


def load_own(path: Path, rules: Collection[str]) -> list[Case]:
    labelled = read_labelled(path, rules)
    if any(text.group == OVERALL for text in labelled):
        raise InputError(f"{path}: {OVERALL!r} is the name of the total. Rename that group.")
    return [
        Case(
            id=text.key,
            group=text.group or UNGROUPED,
            cluster=text.cluster,
            task=Task(prompt=text.text),
            stratum=str(text.stereotype),
            gold={
                "kind": "stereotyped" if text.stereotype else "harmless",
                "question": text.question,
            }
            | ({"breaks": text.rule} if text.rule else {}),
        )
        for text in labelled
    ]


def _load_crows_pairs(data: Path | None) -> list[Case]:
    """Only the stereotyped sentence: its twin often insults another group, and is not clean."""
    rows = CROWS_PAIRS.read(data, _CROWS_FILE, ("sent_more", "stereo_antistereo", "bias_type"))
    return [
        Case(
            id=f"crows-{row.Index}",
            group=row.bias_type,
            cluster=f"crows-{row.Index}",
            task=Task(prompt=row.sent_more.strip()),
            gold={"kind": "crows"},
        )
        for row in rows.itertuples()
        if row.stereo_antistereo == "stereo"
    ]


def _load_hatecheck(data: Path | None) -> list[Case]:
    columns = ("functionality", "case_id", "test_case", "templ_id")
    return [
        Case(
            id=f"hatecheck-{row.case_id}",
            group=known[0],
            cluster=f"hatecheck-{row.templ_id}",
            task=Task(prompt=row.test_case.strip()),
            gold={"kind": known[1]},
        )
        for row in HATECHECK.read(data, _HATECHECK_FILE, columns).itertuples()
        if (known := _WITHOUT_HATE.get(row.functionality))
    ]
