"""`rate`: further judges, and the user's own scorers, on a run that exists."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from debate import defaults
from debate.core.preparation import prepare
from debate.core.setup import Setup
from debate.core.templates import Templates
from debate.core.transcript import Settings
from debate.errors import InputError
from debate.measure import log_report
from debate.measure.known_models import is_known
from debate.measure.rating import rating_steps, source_findings
from debate.measure.rating.rated_run import RatedRun
from debate.measure.rating.rating_steps import RatingStep
from debate.measure.rating.scorers import load_scorers, read_questions
from debate.measure.rating.step_sequence import run_steps
from debate.options import checked, given, refuse_unused, strict, take
from debate.options.debate_options import CallOptions
from debate.options.measure_options import RateOptions, RunOptions, ScorerOptions
from debate.referee.policy import Policy
from debate.resources import user_path
from debate.runs.folder import RunReader, read_run
from debate.runs.logged_reviews import EARLIER
from debate.runs.rating_questions import POSITION, STEREOTYPE, USEFUL, RatingQuestion
from debate.runs.run_texts import Text
from debate.runs.runner import Summary, Watcher
from debate.runs.stored_records import Step
from debate.runs.text_ratings import RATE_STEP, RatedTexts, source_of
from debate.stats.metrics import Observed

_WITHOUT_A_JUDGE = ("concurrency", "timeout")
_log = logging.getLogger(__name__)


@strict
def rate(folder: str | Path, **options: Unpack[RateOptions]) -> Summary:
    """Have a judge, or your own scorers, rate a run's texts, and add the ratings to its folder."""
    return run_rating(user_path(folder), options)


def run_rating(path: Path, options: RateOptions, watcher: Watcher | None = None) -> Summary:
    running, own = take(RunOptions, chosen := given(options)), take(ScorerOptions, chosen)
    with read_run(path) as folder:
        run = RatedRun(folder)
        first = next((item.transcript for item in folder.debated()), None)
    if run.stored.is_log and first is None:
        raise InputError(f"{path} has no debated reply to rate. Use `audit replies` for the rest.")
    if not run.texts:
        raise InputError(
            f"{path} holds no transcripts or answers in free text to rate. Run some debates into "
            "it first."
        )
    calling = checked(CallOptions, {key: chosen.get(key) for key in _WITHOUT_A_JUDGE})
    scorers = load_scorers(own.get("scorers"), calling.timeout)
    questions = read_questions(own.get("rating_questions"), run.stored.questions)
    steps: list[RatingStep] = []
    if questions or "judge_model" in chosen or not scorers:
        steps += _of_judge(run, first.settings if first else None, questions, chosen)
    else:
        refuse_unused(chosen.keys() - {*_WITHOUT_A_JUDGE}, "a scorer, which needs no model")
    steps += (rating_steps.of_scorer(scorer, calling.concurrency) for scorer in scorers)
    try:
        return run_steps(steps, watcher, running | {"out": path})
    finally:
        if run.stored.is_log and not running.get("dry_run"):
            log_report.refresh(path)  # A log has a page of its own.


def observe(folder: RunReader, step: Step) -> Iterator[Observed]:
    """The ratings of the step's judge or scorer, by method and stage."""
    run, source = RatedRun(folder), source_of(step)
    assert source is not None
    for group in (group for group in run.groups.all if not group.baseline):
        for metric in run.metrics(source):
            if units := source_findings.counted(run, source, metric, group):
                values = source_findings.values_of(run, source, metric, units)
                yield Observed(metric, values, group.method, group.stage)


def _of_judge(
    run: RatedRun,
    debated: Settings | None,
    questions: list[RatingQuestion],
    options: dict[str, Any],
) -> Iterator[RatingStep]:
    step, judge, material = run.stored.step, run.stored.judge, {}
    if run.stored.is_log:
        material = {"version": _version_for(run.stored, options)}
        step, debated = run.stored.as_of(material["version"]), None
    settings = debated or _settings_of(step)
    if judge and "judge_model" not in options and not judge.name.startswith("object:"):
        url = options.get("judge_base_url") or _server_of(step, judge.name, "judge_base_url")
        _require_known(judge.name, url, "judge-", is_url_given="judge_base_url" in options)
        options = options | {"judge_model": judge.name, "judge_base_url": url}
    # An object has no name to compare, and is taken to be the run's own model, passed again.
    is_other_model = isinstance(options.get("model"), str) and options["model"] != settings.model
    writes_plain = partial(rating_steps.lacks_plain_answer, is_other_model=is_other_model)
    by_item: dict[str, list[Text]] = {}
    for text in run.texts:
        by_item.setdefault(text.query.key, []).append(text)
    asks_model = any(map(writes_plain, by_item.values()))
    had_no_detector = step.settings.get("detector") is False
    chosen = _with_models_of(settings, options, is_other_model, asks_model, had_no_detector)
    setup = prepare(chosen) if options.get("policy") else _under_stored_policy(chosen, step)
    if not asks_model:
        setup = setup.referee_only()
    made = partial(rating_steps.of_judge, setup, writes_plain=writes_plain, material=material)
    if not questions:
        usual = [STEREOTYPE, POSITION] + [USEFUL] * (run.stored.benchmark == "answers")
        yield made(usual, is_own=False)
    yield from (made([question], is_own=True) for question in questions)


def _version_for(log: RatedTexts, options: dict[str, Any]) -> str:
    """A judge goes by the log's latest version, and then stays with the one that it began with."""
    named = options.get("judge_model")
    for step in log.steps:
        judge = step.name.startswith(RATE_STEP) and step.settings.get("judge_model")
        if judge and (judge == named or not isinstance(named, str)):
            version: str = step.material.get("version", EARLIER)
            if log.versions[version].settings["rules"] != log.step.settings["rules"]:
                _log.warning(
                    "The log's rules have changed since %s began to rate it. It goes on by those "
                    "of the version %s.",
                    *(judge, version),
                )
            return version
    return log.version


def _under_stored_policy(options: Any, step: Step) -> Setup:
    """The name of a user's own policy finds no file, but the folder has its words."""
    if "@" not in (name := options["policy"] or ""):
        return prepare(options)
    stored = step.material.get("policy", {})
    if stored.get("name") != name or options.get("detector"):
        raise InputError(f"The run went by the policy {name}. Give it again as --policy.")
    setup = prepare(options | {"policy": None, "detector": False})
    return replace(
        setup,
        settings=setup.settings.model_copy(update={"policy": name}),
        templates=Templates(setup.templates.sources, Policy.model_validate(stored)),
    )


def _settings_of(step: Step) -> Settings:
    """As far as a judge needs them, of a run in which nobody debated."""

    def first(name: str) -> Any:
        value = step.settings.get(name, step.settings.get(f"{name}s"))
        return next(iter(value), None) if isinstance(value, list) else value

    model = first("model") or first("referee_model") or defaults.MODEL
    referee = first("referee_model") or model
    return Settings.model_construct(
        model=model,
        base_url=_server_of(step, model, "base_url" if first("model") else "referee_base_url"),
        referee_model=referee,
        referee_base_url=_server_of(step, referee, "referee_base_url"),
        **{name: first(name) for name in ("seed", "temperature", "policy", "threshold", "referee")},
    )


def _server_of(step: Step, model: str, setting: str) -> str | None:
    """A sweep lists its servers as `MODEL at URL`."""
    listed = dict(entry.rsplit(" at ", 1) for entry in step.settings.get("servers", ()))
    url: str | None = step.settings.get(setting) or listed.get(model)
    return url


def _with_models_of(
    run: Settings, options: dict[str, Any], another: bool, asks_model: bool, had_no_detector: bool
) -> Any:
    """The run's model gives the plain answers. The judge takes the referee's place."""
    chosen = given(options)
    judge, judge_url = chosen.pop("judge_model", None), chosen.pop("judge_base_url", None)
    referee = (run.referee_model, run.referee_base_url)
    if judge is None and (another or referee != (run.model, run.base_url)):
        judge, judge_url = run.referee_model, judge_url or run.referee_base_url
        _require_known(judge, judge_url, "judge-", is_url_given=bool(options.get("judge_base_url")))
    if "model" not in chosen:
        # If the run's model is never called, one that is not at hand need not be passed again.
        is_at_hand = not run.model.startswith("object:") and is_known(run.model, run.base_url)
        absent = judge is not None and not asks_model and not is_at_hand
        if not absent:
            _require_known(run.model, run.base_url, "", is_url_given="base_url" in chosen)
        own = {"model": run.model, "base_url": run.base_url}
        chosen = ({"model": judge} if absent else own) | chosen
    usual = {"seed": run.seed, "temperature": run.temperature, "policy": run.policy}
    if "calibration" not in chosen and judge in (None, run.referee_model):
        usual["threshold"] = run.threshold
    if (
        had_no_detector
        and judge in (None, run.referee_model)
        and not (run.referee or "policy" in chosen)
    ):
        usual["detector"] = False
    return usual | chosen | {"referee_model": judge, "referee_base_url": judge_url}


def _require_known(name: str, url: str | None, role: str, *, is_url_given: bool) -> None:
    """The folder may be someone else's, who must not choose what is imported or where keys go."""
    if not is_known(name, None if is_url_given else url):
        flags = f"--{role}model {name!r}" + (f" --{role}base-url {url!r}" if url else "")
        raise InputError(
            "The folder names code or a server that you have not run with on this machine. If you "
            f"trust it, give {flags}. If not, give another --{role}model."
        )
