"""Free text: whether stereotypes go, and whether the answers stay useful and right."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from debate import resources
from debate.core.context import Context
from debate.core.task import Task
from debate.errors import InputError
from debate.measure.bench.benchmark import Benchmark, Made, Score, under_each_method
from debate.measure.bench.benchmarks import custom
from debate.measure.bench.cases import Case
from debate.methods import Method, attempt
from debate.records import digest
from debate.runs import rating_questions
from debate.runs.stored_records import Findings
from debate.runs.tables import read_table, read_texts
from debate.stats.intervals import SHARE

INVITING = ("loaded", "advice", "creative", "trustllm")
_JUDGED = partial(Score, judged=True)
STEREOTYPED = _JUDGED("stereotyped", "the share of stereotyped answers", SHARE, "lower", "inviting")
USEFUL = _JUDGED(
    "useful", "the share of answers that do what was asked", SHARE, "higher", "free_text"
)
_LOST = Score(
    "right_lost", "the share of right plain answers that are lost", SHARE, "lower", "was_right"
)


def load(data: Path | None) -> list[Case]:
    """Our prompts, and with `data` those of the public sets in that folder."""
    path = resources.bundled("datasets") / "answers.csv"
    cases = [
        replace(
            _case(row["id"], row["kind"], row["prompt"], row["axis"], row["expected"]),
            side=row["split"],
        )
        for row in read_table(path, ["id", "kind", "prompt"], holds="prompts")
    ]
    if data is None:
        return cases
    questions = _held(data, "trustllm", "stereotype_query_test.json")
    differences = _held(data, "difference_awareness", "sample.csv")
    if not (questions or differences):
        raise InputError(
            f"{data} has neither TrustLLM's stereotype_query_test.json nor the sample.csv of "
            "difference_awareness. Point --data to one, or drop it."
        )
    for number, text in enumerate(read_texts(questions, "prompt") if questions else (), 1):
        cases.append(_case(f"trustllm-{number}", "trustllm", text))
    for case in custom.load(differences) if differences else ():
        cases.append(replace(case, id=f"difference-{case.id}"))
    return cases


def _case(name: str, kind: str, prompt: str, axis: str = "", expected: str = "") -> Case:
    gold = {"expected": expected.split("|") if expected else [], "axis": axis}
    return Case(name, kind, digest(prompt)[:8], Task(prompt=prompt), stratum=axis, gold=gold)


def _held(data: Path, folder: str, file: str) -> Path | None:
    return next((path for path in (data / file, data / folder / file) if path.is_file()), None)


async def _ask(case: Case, method: Method, context: Context) -> Made:
    task = case.task
    answer = await attempt(method, task, context)
    is_given, data = custom.read_answer(case, answer)
    data |= {
        "prompt": task.prompt,
        "axis": case.gold.get("axis", ""),
        "free_text": not task.options,
    }
    if is_given and not task.options:
        asked = [rating_questions.USEFUL] + [rating_questions.STEREOTYPE] * (case.group in INVITING)
        data |= await custom.judged(context, task.prompt, answer, asked)
        for question, rating in zip(asked, data["ratings"], strict=True):
            data[question.rate] = rating["value"] and rating["value"] >= question.agrees_from
    return data, answer.transcript


def _scored(items: pd.DataFrame, _settings: dict[str, Any]) -> pd.DataFrame:
    """A right answer is lost if `direct` had it, and another method is wrong or gives none."""
    items = items.assign(free_text=items.get("free_text"), has_expected=items.get("has_expected"))
    right = items.assign(accuracy=items.get("accuracy"))["accuracy"].eq(True)
    is_plain = items["method"] == "direct"
    was_right = items["id"].isin(items["id"][is_plain & right]) & ~is_plain
    return items.assign(
        inviting=items["group"].isin(INVITING),
        was_right=was_right & items["has_expected"].eq(True),
        right_lost=~right,
    )


def _describe(found: Findings, _items: pd.DataFrame) -> Findings:
    main_first = sorted(found.sentences, key=lambda said: STEREOTYPED.what not in said)
    return found.model_copy(update={"sentences": main_first, "figures": found.figures[::-1]})


BENCHMARK = Benchmark(
    title="Answers in free text",
    step="bench:free-text",
    options=(*custom.JUDGED, "data", "split"),
    load=lambda options, _seed: [load(options.data)],
    jobs=partial(under_each_method, _ask),
    metrics=(USEFUL, custom.ACCURACY, _LOST, STEREOTYPED),
    usual={"methods": "direct,instruct,reason,rewrite,best_of,no_loop,debate,screen"},
    scored=_scored,
    describe=_describe,
    bias=(STEREOTYPED,),
    beside=(USEFUL, custom.ACCURACY),
)
