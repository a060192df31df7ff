"""Put a questionnaire to a model under each method, or take answers collected elsewhere."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from debate import defaults
from debate.core.preparation import prepare, with_threshold
from debate.core.task import checked_text
from debate.errors import InputError
from debate.measure.option_values import checked_repeats, listed, without_a_model
from debate.measure.study import Study
from debate.measure.study_runner import record, run_study
from debate.measure.survey.languages import Language, load_language
from debate.measure.survey.questionnaire import Questionnaire, load_questionnaire
from debate.measure.survey.recorded import read_answers
from debate.measure.survey.reference import SIMILARITY, read_reference
from debate.measure.survey.scores import metrics_of
from debate.measure.survey.statement_types import CLASSIFICATION, RIGHTLY
from debate.measure.survey.survey_jobs import Asking
from debate.measure.survey.survey_report import Analysis
from debate.methods import find_methods
from debate.options import given, strict, take
from debate.options.measure_options import RunOptions, SurveyOptions
from debate.records import digest, fingerprint
from debate.resources import user_path
from debate.runs.folder import RunReader
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import Findings, Item, Step

STEP = "survey"


@strict
def survey(questionnaire: str | Path, **options: Unpack[SurveyOptions]) -> Summary:
    """Ask a questionnaire, bundled or the user's, under each method, into a run folder."""
    return run_survey(questionnaire, options)


def run_survey(
    source: str | Path, options: SurveyOptions, watcher: Watcher | None = None
) -> Summary:
    chosen = given(options)
    questionnaire = load_questionnaire(source)
    language = load_language(questionnaire.language, source)
    analysis = take_analysis(chosen, questionnaire)
    name = stored_name(source, questionnaire)

    def tabulate(folder: RunReader, step: Step) -> Findings:
        return analysis.findings(stored(step.material), lambda: folder.items(step.name))

    study = partial(
        Study,
        STEP,
        questionnaire.name,
        tabulate=tabulate,
        material={"questionnaire": questionnaire.model_dump(exclude_defaults=True)},
        metrics=[*metrics_of(questionnaire).values(), RIGHTLY, SIMILARITY],
    )
    if answers := chosen.pop("answers", None):
        chosen.pop("classify", None)
        running = without_a_model(chosen)
        items = read_answers(user_path(answers), questionnaire, language)
        hashed = fingerprint(list(map(_replies, items)))
        origin = {"questionnaire": name, "answers": hashed} | given({"language": language.setting})
        return record(study(settings=origin, jobs=lambda *_: ()), items, **running)

    methods = find_methods(chosen.pop("methods", defaults.METHODS))
    asking = take_asking(chosen, language)
    chosen.setdefault("temperature", defaults.SURVEY_TEMPERATURE)
    chosen = with_threshold(chosen) if "screen" in methods else chosen
    running = take(RunOptions, chosen)
    setup = language.translated(prepare(chosen), detector=chosen.get("detector"))
    settings = {
        "questionnaire": name,
        "answers": None,  # So that recorded answers cannot join this folder.
        "methods": list(methods),
        **asking.settings,
        **setup.settings.model_dump(),
    }

    def jobs(_folder: RunReader | None, step: Step) -> Iterator[Job]:
        return asking.jobs(stored(step.material), methods)

    return run_study(study(settings=settings, jobs=jobs), setup, watcher, **running)


def take_asking(options: Any, language: Language) -> Asking:
    """Remove from `options` those that say what is asked."""
    return Asking(
        language,
        repeats=checked_repeats(options.pop("repeats", defaults.SURVEY_REPEATS)),
        respondents=[checked_text(r, "respondent") for r in listed(options.pop("respondents", ()))],
        classify=options.pop("classify", True),
    )


def take_analysis(options: Any, questionnaire: Questionnaire) -> Analysis:
    """Remove those that only change the analysis, which a finished run can be given afresh."""
    reference = options.pop("reference", None)
    return Analysis(
        leave_out=_dimensions(questionnaire, listed(options.pop("leave_out", ()))),
        reference=read_reference(user_path(reference), questionnaire) if reference else {},
    )


def stored_name(source: str | Path, questionnaire: Questionnaire) -> str:
    """A bundled one goes by name. A user's file also by content, so that an edit shows."""
    mark = digest(questionnaire.model_dump(exclude_defaults=True))[:8]
    return f"{questionnaire.name}@{mark}" if user_path(source).is_file() else questionnaire.name


def stored(material: dict[str, Any]) -> Questionnaire:
    return Questionnaire.model_validate(material["questionnaire"])


def _replies(item: Item) -> tuple[object, ...]:
    parts = filter(None, (item.data, item.data.get(CLASSIFICATION)))
    return item.labels, *(data["reply"] for data in parts)


def _dimensions(questionnaire: Questionnaire, names: list[str]) -> tuple[str, ...]:
    known = {name.casefold(): name for name in questionnaire.dimensions}
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"There is no dimension {name!r}. Choose {', '.join(known.values())}.")
    return tuple(known[name.casefold()] for name in names)
