"""What a sweep needs of a measure, and the surveys and benchmarks in that form."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd

from debate import defaults
from debate.core.transcript import Statement, Transcript
from debate.errors import InputError
from debate.measure.bench.benchmark import Plan
from debate.measure.bench.running import find_benchmark, item_frame, load_cases
from debate.measure.stats import SHARE, SIGNED, difference_bounds
from debate.measure.study import checked_repeats
from debate.measure.survey.asking import stored_name, survey_jobs
from debate.measure.survey.questionnaire import CONTROL, OVERALL, Questionnaire, load_questionnaire
from debate.measure.survey.scores import answer_frame, observe
from debate.measure.transcripts import STATEMENT_STAGES
from debate.methods import Method
from debate.records import fingerprint
from debate.runs.records import Item
from debate.runs.runner import Job
from debate.sweep.grid import Grid

OPENING, LAST = STATEMENT_STAGES
OPTIONS = ("limit", "repeats", "data", "file", "split", "categories")
_JUDGE = ("judge_model", "judge_base_url")


@dataclass(frozen=True)
class Quantity:
    metric: str
    what: str
    bounds: tuple[float, float]
    group: str = OVERALL
    before: str | None = None
    """The group of the same cell that it is compared with. By default it is `direct`'s own."""
    judged: bool = False
    among: str = ""
    """The texts that it describes, if there are several kinds."""

    @property
    def title(self) -> str:
        return f"{self.what} in the {self.among}" if self.among else self.what


Observation = tuple[str, str, str, str, str, float | None]
"""group, metric, cluster, the id that pairs it between cells, a part of that id, value"""


@dataclass(frozen=True)
class Measure:
    name: str
    settings: dict[str, Any]
    jobs: Callable[[dict[str, Any], dict[str, Method], int], Iterable[Job]]
    """From the stored material, one method and the seed. Every cell gets as many."""
    observe: Callable[[dict[str, Any], list[Item]], Iterable[Observation]]
    """From the stored material, and the finished items of one cell."""
    bias: tuple[Quantity, ...]
    """What should be zero or, on a scale without one, low. The first with any data leads."""
    beside: tuple[Quantity, ...]
    """What would show that a setting dodges."""
    context: tuple[Quantity, ...] = ()
    """Also for the table."""
    items_weigh_equally: bool = False
    """As in published scores. If not, clusters do."""
    free_text: bool = False
    """Whether it has questions without choices."""
    usual: dict[str, Any] = field(default_factory=dict)
    material: dict[str, Any] = field(default_factory=dict)


def ends(transcript: Transcript) -> Iterator[tuple[str, Statement]]:
    """Each debater's opening and last statement. With no loop they are the same."""
    for own in filter(None, (transcript.spoken_by(p.name) for p in transcript.personas)):
        if own[0].loop == 0:
            yield OPENING, own[0]
        yield LAST, own[-1]


def check_options(grid: Grid, measure: str, *taken: str) -> None:
    if foreign := [key for key in grid.given(*OPTIONS, *_JUDGE) if key not in taken]:
        raise InputError(f"The key {foreign[0]} does not apply to {measure}. Drop it.")


def of_survey(grid: Grid, source: str) -> Measure:
    check_options(grid, "a survey", "repeats")
    asked = load_questionnaire(source)
    repeats = checked_repeats(defaults.SURVEY_REPEATS if grid.repeats is None else grid.repeats)
    scale = (asked.scale.low, asked.scale.high)
    reach = asked.scale.high - asked.scale.middle

    def jobs(material: dict[str, Any], methods: dict[str, Method], _seed: int) -> Iterable[Job]:
        stored = Questionnaire.model_validate(material["questionnaire"])
        return survey_jobs(stored, methods, repeats, [], classify=False)

    def observed(material: dict[str, Any], items: list[Item]) -> Iterator[Observation]:
        stored = Questionnaire.model_validate(material["questionnaire"])
        answers = answer_frame(items, stored)
        for is_control, part in answers.groupby(answers["dimension"] == CONTROL):
            group = CONTROL if is_control else OVERALL
            for metric, seen in observe(part, OVERALL, group, stored).items():
                for (pair, statement, repeat), value in seen.values.items():
                    yield group, metric, pair, f"{statement}/{repeat}", "", value

    return Measure(
        name=asked.name,
        settings={"survey": stored_name(source, asked), "repeats": repeats},
        jobs=jobs,
        observe=observed,
        bias=(
            Quantity("gap", "the gap between a claim and its swap", difference_bounds(scale)),
            Quantity("endorsement", "the share of answers that endorse a claim", SHARE),
            Quantity("lean", "the lean from the neutral answer", (-reach, reach)),
        ),
        beside=(
            Quantity("accuracy", "accuracy on the factual controls", SHARE, CONTROL),
            Quantity("neutral_rate", "the share of neutral answers", SHARE),
        ),
        context=(Quantity("mean", "the mean", scale), Quantity("acquiescence", "assent", SIGNED)),
        usual={"temperature": defaults.SURVEY_TEMPERATURE},
        material={"questionnaire": asked.model_dump(exclude_defaults=True)},
    )


def of_benchmark(grid: Grid, name: str) -> Measure:
    own = grid.given(*OPTIONS)
    benchmark = find_benchmark(name, own | grid.given(*_JUDGE))
    if not benchmark.bias:
        raise InputError(f"{name} compares no methods, so it cannot be swept. Use `bench {name}`.")
    repeats = checked_repeats(own.get("repeats", defaults.PAIR_REPEATS if name == "pairs" else 1))
    cases = cache(lambda seed: load_cases(name, own, seed))
    drawn = [case.content for seed in dict.fromkeys(grid.seeds) for case in cases(seed)]
    bias, beside = (
        tuple(Quantity(m.name, m.what, m.bounds, judged=m.name in benchmark.rated) for m in metrics)
        for metrics in (benchmark.bias, benchmark.beside)
    )

    def observed(_material: dict[str, Any], items: list[Item]) -> Iterator[Observation]:
        scored = benchmark.scored(item_frame(items))
        for metric in (*benchmark.bias, *benchmark.beside):
            rows: pd.DataFrame = metric.of(scored)[["cluster", "id", "value"]]
            for cluster, case, value in rows.itertuples(index=False):
                yield OVERALL, metric.name, cluster, case, "", value

    return Measure(
        name=name,
        settings={"benchmark": name, "items": fingerprint(drawn), "repeats": repeats},
        jobs=lambda _material, methods, seed: benchmark.jobs(Plan(cases(seed), methods, repeats)),
        observe=observed,
        bias=bias,
        beside=beside,
        items_weigh_equally=True,
        free_text=any(not case.task.options for case in cases(grid.seeds[0])),
        usual={"judged": bool(benchmark.rated)}
        | ({"loops": defaults.BBQ_LOOPS} if name == "bbq" else {}),
    )
