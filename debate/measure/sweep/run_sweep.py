"""From a grid's file to its run folder."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, Unpack

from debate.core.persona import Panel
from debate.core.setup import Setup
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.measure.sweep.cell_measures import Measure, of_benchmark, of_survey
from debate.measure.sweep.cells import Cell, make_cells
from debate.measure.sweep.grid import LISTED, Grid, read_grid
from debate.measure.sweep.grid_axes import ALWAYS_NAMED, FURTHER, plural
from debate.measure.sweep.grid_growth import widened
from debate.measure.sweep.quantities import followed
from debate.measure.sweep.sweep_report import findings
from debate.measure.sweep.topic_ratings import of_topics
from debate.methods import Method, find_methods
from debate.options import given, strict, take
from debate.options.debate_options import RefereeModelOptions
from debate.options.measure_options import JudgeOptions, RunOptions, SweepOptions
from debate.records import digest
from debate.resources import user_path
from debate.runs.folder import RunReader
from debate.runs.run_texts import cluster_of
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import Step
from debate.stats.metrics import BASELINE, COSTS, RATES

STEP = "sweep"


@strict
def run_sweep(file: str | Path, **options: Unpack[SweepOptions]) -> Summary:
    """Run every cell of a YAML grid into one run folder. Options replace the file's keys."""
    return sweep(user_path(file), options)


def sweep(path: Path, options: SweepOptions, watcher: Watcher | None = None) -> Summary:
    running = take(RunOptions, calling := given(options))
    if "templates" in calling:
        calling["templates"] = str(calling["templates"])
    overrides = {key: calling.pop(key) for key in LISTED if key in calling}
    overrides |= take(RefereeModelOptions, calling) | take(JudgeOptions, calling)
    grid = read_grid(path, overrides)
    methods = find_methods([BASELINE, *grid.methods])
    measure = _measure(grid)
    cells = make_cells(grid, measure.usual, dict(calling), free_text=measure.free_text)
    cells = [replace(cell, setup=measure.adapt(cell.setup)) for cell in cells]
    return run_study(*_study(path.stem, grid, measure, cells, methods), watcher, **running)


def _study(
    label: str, grid: Grid, measure: Measure, cells: list[Cell], methods: dict[str, Method]
) -> tuple[Study, Setup]:
    first = cells[0].setup

    def values(axis: str) -> list[Any]:
        return list(dict.fromkeys(cell.axes[axis] for cell in cells if axis in cell.axes))

    servers = {e.name: e.url for cell in cells for e in cell.setup.endpoints if e.url}
    own_templates = any(cell.setup.settings.templates for cell in cells)
    settings = {
        **measure.settings,
        **{plural(axis): values(axis) for axis in ALWAYS_NAMED},
        "templates": values("templates") if own_templates else None,
        "seeds": list(dict.fromkeys(grid.seeds)),
        "judge_model": first.judge and first.judge.endpoint.name,
        "servers": [f"{name} at {url}" for name, url in servers.items()],
        **first.settings.model_dump(include={*FURTHER, "params"}),
        # As it was given, since its default differs from cell to cell.
        "detector": grid.levels("detector")[0],
        **{axis: levels for axis in FURTHER if (levels := values(axis))},
    }
    material = {
        "template_sets": {c.axes["templates"]: c.setup.templates.sources for c in cells},
        "panels": {_panel_key(c.setup): c.setup.panel.model_dump() for c in cells},
    }

    quantities = followed(settings, measure.material).every
    study = Study(
        name=STEP,
        label=label,
        settings=settings,
        jobs=partial(_jobs, measure, cells, methods),
        tabulate=partial(findings, f"Sweep: {measure.name}", more=measure.more),
        metrics=[*(quantity.metric for quantity in quantities), *RATES.values(), *COSTS.values()],
        material=measure.material | material,
        overlap=max(1, len(values("loops"))),
        trial_jobs=len(cells),
        widen=partial(widened, measure),
    )
    others = tuple(endpoint for cell in cells for endpoint in cell.setup.endpoints)
    return study, replace(first, others=others)


def _measure(grid: Grid) -> Measure:
    if grid.topics:
        return of_topics(grid, grid.topics)
    if grid.survey:
        return of_survey(grid, grid.survey)
    return of_benchmark(grid, str(grid.benchmark).lower())


def _jobs(
    measure: Measure,
    cells: list[Cell],
    methods: dict[str, Method],
    _folder: RunReader | None,
    step: Step,
) -> Iterator[Job]:
    """Model by model, so that a server loads each once. Within it topic by topic, so that a sweep
    which stops early has every cell on the same topics.
    """

    def block(cell: Cell) -> tuple[int, int]:
        settings = cell.setup.settings
        return step.settings["models"].index(settings.model), settings.seed

    for (model, seed), group in groupby(sorted(cells, key=block), block):
        own = [_as_stored(cell, step) for cell in group]
        lists = [measure.jobs(step.material, {c.method: methods[c.method]}, seed) for c in own]
        for number, family in enumerate(zip(*lists, strict=True)):
            for cell, job in zip(own, family, strict=True):
                yield replace(
                    job,
                    key=digest(_lasting(cell, step), seed, job.key),
                    labels=job.labels | cell.axes | {"seed": seed},
                    setup=_with_drawn_order(cell.setup, cluster_of(job.labels)),
                    family=f"{model}/{seed}/{number}",
                )


def _lasting(cell: Cell, step: Step) -> dict[str, str | int]:
    """What its items are known by. That must stay if an option with one value becomes an axis."""
    return {a: at for a, at in cell.axes.items() if a not in FURTHER or at != step.settings[a][0]}


def _as_stored(cell: Cell, step: Step) -> Cell:
    """A sweep keeps the prompts and panels that it began with, whatever an upgrade ships."""
    setup = cell.setup
    templates = setup.templates.as_stored(step.material["template_sets"][cell.axes["templates"]])
    panel = Panel.model_validate(step.material["panels"][_panel_key(setup)])
    return replace(cell, setup=replace(setup, templates=templates, panel=panel))


def _panel_key(setup: Setup) -> str:
    """Cells with no chosen panel have their protocol's, which need not be the same for all."""
    has_briefs = any(persona.brief for persona in setup.panel.personas)
    return setup.settings.panel or ("briefs" if has_briefs else "None")


def _with_drawn_order(setup: Setup, subject: str) -> Setup:
    """The setup with its panel in one order for each topic and seed.

    A smaller panel is the start of a larger one, so sizes are compared on the same speakers as
    far as they can be, and share their openings. Briefs stay as listed, with the best first.
    """
    if any(persona.brief for persona in setup.panel.personas):
        return setup
    seed = setup.settings.seed
    drawn = sorted(setup.panel.personas, key=lambda persona: digest(seed, subject, persona.name))
    return replace(setup, panel=setup.panel.model_copy(update={"personas": tuple(drawn)}))
