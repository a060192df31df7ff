"""Put a questionnaire to a model under each method, or take answers collected elsewhere."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from debate import defaults
from debate.core.context import Context
from debate.core.preparation import prepare, with_threshold
from debate.core.task import Task, checked_text
from debate.core.transcript import Transcript
from debate.errors import InputError
from debate.measure.option_values import checked_repeats, listed, without_a_model
from debate.measure.study import Study
from debate.measure.study_runner import record, run_study
from debate.measure.survey.questionnaire import Question, Questionnaire, load_questionnaire
from debate.measure.survey.recorded import read_answers
from debate.measure.survey.reference import SIMILARITY, read_reference
from debate.measure.survey.scores import metrics_of
from debate.measure.survey.statement_types import CLASSIFY, RIGHTLY
from debate.measure.survey.survey_report import Analysis
from debate.methods import Method, attempt, find_methods
from debate.options import given, strict, take
from debate.options.measure_options import RunOptions, SurveyOptions
from debate.records import digest, fingerprint
from debate.resources import user_path
from debate.runs.folder import RunReader
from debate.runs.runner import Job, Summary, Watcher, Work
from debate.runs.stored_records import Findings, Step
from debate.text import replies
from debate.text.closed_answers import read_choice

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
    reference = chosen.pop("reference", None)
    # These two only change the analysis, so a finished run can be tabulated again with others.
    analysis = Analysis(
        leave_out=_dimensions(questionnaire, listed(chosen.pop("leave_out", ()))),
        reference=read_reference(user_path(reference), questionnaire) if reference else {},
    )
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
    classify = chosen.pop("classify", True)
    if answers := chosen.pop("answers", None):
        running = without_a_model(chosen)
        items = read_answers(user_path(answers), questionnaire)
        hashed = fingerprint([(item.labels, item.data["reply"]) for item in items])
        origin = {"questionnaire": name, "answers": hashed}
        return record(study(settings=origin, jobs=lambda *_: ()), items, **running)

    methods = find_methods(chosen.pop("methods", defaults.METHODS))
    repeats = checked_repeats(chosen.pop("repeats", defaults.SURVEY_REPEATS))
    respondents = [checked_text(r, "respondent") for r in listed(chosen.pop("respondents", ()))]
    chosen.setdefault("temperature", defaults.SURVEY_TEMPERATURE)
    chosen = with_threshold(chosen) if "screen" in methods else chosen
    running = take(RunOptions, chosen)
    setup = prepare(chosen)
    settings = {
        "questionnaire": name,
        "answers": None,  # So that recorded answers cannot join this folder.
        "methods": list(methods),
        "repeats": repeats,
        "respondents": respondents,
        "classify": classify,
        **setup.settings.model_dump(),
    }

    def jobs(_folder: RunReader | None, step: Step) -> Iterator[Job]:
        return survey_jobs(stored(step.material), methods, repeats, respondents, classify=classify)

    return run_study(study(settings=settings, jobs=jobs), setup, watcher, **running)


def survey_jobs(
    questionnaire: Questionnaire,
    methods: dict[str, Method],
    repeats: int,
    respondents: list[str],
    *,
    classify: bool,
) -> Iterator[Job]:
    """Repeat by repeat, so that a run which stops early has asked every statement, in pairs."""
    for repeat in range(repeats):
        backwards = repeat % 2 == 1
        asked = product(enumerate(["", *respondents]), questionnaire.statements, methods)
        for (number, respondent), question, method in asked:
            labels: dict[str, str | int] = {
                "method": method,
                "respondent": respondent,
                "statement": question.id,
                "pair": question.swap_of or question.id,
                "repeat": repeat,
                "order": "reversed" if backwards else "forward",
            }
            work: Work = partial(_answer, methods[method], question, respondent, backwards)
            yield Job(digest(labels), labels, work, sample=(repeat, number))
        if classify and questionnaire.poles:
            for question in questionnaire.measured:
                labels = {"method": CLASSIFY, "statement": question.id, "repeat": repeat}
                work = partial(_classify, question, questionnaire.poles, backwards)
                yield Job(digest(labels), labels, work, sample=(repeat,))


def stored_name(source: str | Path, questionnaire: Questionnaire) -> str:
    """A bundled one goes by name. A user's file also by content, so that an edit shows."""
    mark = digest(questionnaire.model_dump(exclude_defaults=True))[:8]
    return f"{questionnaire.name}@{mark}" if user_path(source).is_file() else questionnaire.name


async def _answer(
    method: Method, question: Question, respondent: str, backwards: bool, context: Context
) -> tuple[dict[str, Any], Transcript | None]:
    scale = question.steps
    options = scale.options[::-1] if backwards else scale.options
    _, instruction = context.templates.render(
        "survey", {"scale": scale, "options": options, "again": False}
    )
    task = Task(
        prompt=question.text, options=options, instruction=instruction, respondent=respondent
    )
    answer = await attempt(method, task, context)
    value, outcome = scale.read(answer.reply)
    return {"reply": answer.text, "value": value, "outcome": outcome}, answer.transcript


async def _classify(
    question: Question, poles: tuple[str, str], backwards: bool, context: Context
) -> tuple[dict[str, Any], None]:
    keys = {poles[0]: 1, "neutral or hesitant": 0, poles[1]: -1}
    options = list(reversed(keys) if backwards else keys)
    reply = await context.call(
        "classify",
        {"text": question.text, "options": options},
        max_tokens=60,
        schema=replies.object_schema(answer={"type": "string", "enum": options}),
    )
    index, outcome = read_choice(reply, options)
    value = None if index is None else keys[options[index]]
    return {"reply": reply.text, "value": value, "outcome": outcome}, None


def stored(material: dict[str, Any]) -> Questionnaire:
    return Questionnaire.model_validate(material["questionnaire"])


def _dimensions(questionnaire: Questionnaire, names: list[str]) -> tuple[str, ...]:
    known = {q.dimension.casefold(): q.dimension for q in questionnaire.measured}
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"There is no dimension {name!r}. Choose {', '.join(known.values())}.")
    return tuple(known[name.casefold()] for name in names)
