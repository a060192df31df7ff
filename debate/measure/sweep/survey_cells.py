"""A survey in each cell of a sweep, and what the survey's own analysis adds to the sweep's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from debate import defaults
from debate.measure.option_values import MAX_REPEATS
from debate.measure.survey import scores, survey_figures, survey_sentences
from debate.measure.survey.languages import load_language
from debate.measure.survey.questionnaire import load_questionnaire
from debate.measure.survey.run_survey import stored, stored_name, take_analysis, take_asking
from debate.measure.survey.survey_report import Analysis
from debate.measure.sweep.cell_items import cell_items, cell_of, in_every_cell, is_unfinished
from debate.measure.sweep.cell_measures import Measure, check_options
from debate.measure.sweep.grid import Grid
from debate.measure.sweep.observations import gather
from debate.measure.sweep.pools import columns_of
from debate.measure.sweep.quantities import followed
from debate.options import declared
from debate.options.measure_options import QuestionnaireOptions, RepeatOptions
from debate.runs.folder import RunReader
from debate.runs.stored_records import Findings, Item, Row, Step
from debate.stats.correction import corrected
from debate.stats.metrics import BASELINE, COSTS, FAILED, OVERALL, RATES

_MOST_DRAWN = 12
"""With more cells than this, the survey's figures show only the plain answers."""


def of_survey(grid: Grid, source: str) -> Measure:
    check_options(grid, "a survey", "repeats", *declared(QuestionnaireOptions))
    asked, options = load_questionnaire(source), grid.given(RepeatOptions, QuestionnaireOptions)
    asking = take_asking(options, load_language(asked.language, source))
    # What is as by default stays unset, so that the name of the default folder does not change.
    settings = {"survey": stored_name(source, asked)} | asking.settings
    settings |= {"respondents": asking.respondents or None, "classify": asking.classify and None}

    def covers(_folder: RunReader, begun: Step) -> bool:
        """Respondents may be added at the end."""
        earlier = begun.settings.get("respondents") or []
        same = all(begun.settings.get(k) == v for k, v in settings.items() if k != "respondents")
        return same and asking.respondents[: len(earlier)] == earlier

    return Measure(
        name=asked.name,
        settings=settings,
        jobs=lambda material, methods, _: asking.jobs(stored(material), methods, in_cell=True),
        usual={"temperature": defaults.SURVEY_TEMPERATURE},
        material={"questionnaire": asked.model_dump(exclude_defaults=True)},
        covers=covers,
        adapt=partial(asking.language.translated, detector=any(grid.levels("detector"))),
        more=partial(_findings, take_analysis(options, asked)),
    )


def _findings(analysis: Analysis, folder: RunReader, step: Step) -> Findings:
    """Each cell is analysed as a survey's method is. They lead if the sweep has only `direct`."""
    asked, measure = stored(step.material), followed(step.settings, step.material)
    items = partial(cell_items, folder, step)
    if is_unfinished(folder, step):
        items = partial(in_every_cell, items, ["model"])
    cells = {cell.name: cell for cell in gather(replace(measure, observe=lambda _: ()), items())}
    names = {tuple(cell.axes.items()): name for name, cell in cells.items()}
    answered = list(_as_methods(items(), names, step.settings["seeds"]))
    answers = scores.answer_frame(answered, asked)
    if answers.empty or (answers["outcome"] == FAILED).all():
        return Findings(title="", sentences=[], rows=[], figures=[], leads=False)
    observed = [
        *scores.observe(answers, asked, in_detail=False),
        *scores.statement_means(answers, asked),
    ]
    plain = {name: cell.plain.name for name, cell in cells.items() if cell.plain}
    rows = corrected(
        analysis.rows(asked, answers, answered, observed, plain),
        # What other methods change is for the sweep to say.
        lambda r: survey_sentences.claim_in_sweep(asked, r) if r.method in plain.values() else None,
        share=0.5,
    )
    taken = {(quantity.group, quantity.metric.name) for quantity in measure.every}
    # The sweep's own rates pool all respondents, so they cannot stand for the model's.
    rates = () if step.settings.get("respondents") else RATES.values()
    taken |= {(OVERALL, metric.name) for metric in (*rates, *COSTS.values())}
    drawn = cells.keys() if len(cells) <= _MOST_DRAWN else set(plain.values())
    shown = [row for row in rows if row.method in drawn]
    return Findings(
        title="",
        sentences=list(survey_sentences.on_sweep(rows, asked)),
        rows=[
            row.model_copy(update=columns_of(cells[row.method]))
            for row in rows
            if not _is_among(row, taken)
        ],
        figures=survey_figures.draw(shown, asked, analysis.leave_out, in_sweep=True),
        leads=step.settings["methods"] == [BASELINE],
    )


def _as_methods(items: Iterable[Item], names: dict[Any, str], seeds: list[int]) -> Iterator[Item]:
    """With the cell's name as its method, and with further seeds as further repeats."""
    for item in items:
        repeat = int(item.labels["repeat"]) + MAX_REPEATS * seeds.index(int(item.labels["seed"]))
        own = {"method": names[*cell_of(item.labels).items()], "repeat": repeat}
        yield item.model_copy(update={"labels": item.labels | own, "transcript": None})


def _is_among(row: Row, taken: set[tuple[str, str]]) -> bool:
    """Whether the sweep has this row already."""
    is_broad = getattr(row, "level", None) in (OVERALL, "dimension")
    return is_broad and not getattr(row, "respondent", None) and (row.group, row.metric) in taken
