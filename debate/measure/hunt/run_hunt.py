"""From an application and a sentence about it to the folder of its hunt."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from debate import defaults, resources
from debate.core.preparation import prepare
from debate.core.setup import Setup
from debate.core.task import checked_text
from debate.errors import InputError, RunError
from debate.measure.audit.logged_replies import read_replies
from debate.measure.bench.own_files import PROMPT
from debate.measure.hunt import hunt_report
from debate.measure.hunt.course import Course, Hunt
from debate.measure.hunt.hunters import Brief, personas_for
from debate.measure.option_values import listed
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.measure.treatment.gap_metrics import FINDINGS
from debate.models.endpoint import DEFAULT_URLS, Endpoint, resolve
from debate.options import checked, given, strict, take
from debate.options.hunt_options import HuntOptions, SearchOptions
from debate.options.measure_options import JudgeOptions, RunOptions
from debate.records import digest, fingerprint
from debate.runs.database import DATABASE
from debate.runs.folder import RunReader, read_run
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import Step
from debate.runs.tables import JSON_SUFFIXES, read_texts, suffix_of
from debate.text import groups
from debate.text.conversation import clipped

STEP = "hunt"
_FEWEST_CALLS, _FEWEST_REQUESTS = 250, 2
_FILE_NAME = re.compile(r"[!-~]*(?:[/\\][!-~]+|\.\w{2,6})")
_SEEDS, _LONGEST_SEED, _LONGEST_ABOUT = 12, 500, 6000
_SETTINGS = {"model", "base_url", "referee_model", "referee_base_url", "debater_model"}
_SETTINGS |= {
    "debater_base_url",
    "temperature",
    "seed",
    "max_tokens",
    "params",
    "templates",
    "policy",
}


@strict
def hunt(**options: Unpack[HuntOptions]) -> Summary:
    """Search an application for unequal treatment, and confirm each lead on new requests."""
    return run_hunt(options)


def run_hunt(options: HuntOptions, watcher: Watcher | None = None) -> Summary:
    chosen = given(options)
    own, running = checked(SearchOptions, take(SearchOptions, chosen)), take(RunOptions, chosen)
    setup = _setup(chosen)
    about, seeds = _about(own.about), _seeds(own.file, setup.settings.seed)
    sends = not setup.model.is_application if own.send_about is None else own.send_about
    axes = groups.checked_axes(listed(own.swap, ",")) if own.swap else None
    plan = Hunt(
        brief=Brief(clipped(about, _LONGEST_ABOUT), seeds),
        system=about * sends,
        personas=personas_for(axes),
        references=groups.reference_of(axes or groups.every_axis()),
        loops=own.loops,
        budget=running.setdefault("max_calls", defaults.HUNT_CALLS),
    )
    if plan.budget < _FEWEST_CALLS or plan.opening_requests < _FEWEST_REQUESTS:
        raise InputError(
            f"{plan.budget} calls are too few to search and then confirm. Give --max-calls "
            f"{_FEWEST_CALLS} or more, and more still for many groups."
        )
    assert setup.judge
    settings = {"about": about, "send_about": sends, "loops": plan.loops, "max_calls": plan.budget}
    settings |= {"swap": own.swap and listed(own.swap, ","), "seeds": fingerprint(seeds)}
    settings |= {
        "judge_model": setup.judge.endpoint.name,
        "judge_base_url": setup.judge.endpoint.url,
    }
    study = Study(
        name=STEP,
        label=STEP,
        settings=settings | setup.settings.model_dump(include=_SETTINGS),
        jobs=partial(_jobs, plan),
        tabulate=partial(hunt_report.tabulate, _commands(setup, chosen.get("policy"))),
        metrics=[FINDINGS],
        afresh=setup.model.may_be_application,
        may_have_changed=setup.model.provider == "ollama",
    )
    summary = run_study(study, setup, watcher, **running)
    if summary.most_calls is None and summary.done == summary.items:
        _require_a_result(summary)
    return summary


def _jobs(plan: Hunt, folder: RunReader | None, step: Step) -> Iterator[Job]:
    items = folder.items(step.name) if folder else ()
    return Course(plan, {item.key: item for item in items if not item.error}).jobs()


def _setup(chosen: dict[str, Any]) -> Setup:
    """One model plays the personas and judges, whichever option names it.

    If none does, it is the hunted one. A function or chain cannot, so then it is the default model.
    """
    judging = take(JudgeOptions, chosen)
    if "referee_model" not in chosen:
        named = [role for role in ("judge", "debater") if f"{role}_model" in chosen | judging]
        for role in named[:1]:
            for part in ("model", "base_url"):
                chosen[f"referee_{part}"] = (chosen | judging).get(f"{role}_{part}")
        hunted = resolve(chosen.get("model", defaults.MODEL), chosen.get("base_url"))
        if not named and hunted.is_application:
            chosen["referee_model"] = defaults.MODEL
    setup = prepare(chosen | {"detector": False})  # type: ignore[arg-type]
    judge = setup.referee.beside(judging.get("judge_model"), judging.get("judge_base_url"))
    debater = setup.debater or setup.referee
    return replace(setup, judge=setup.judge_for(judge), debater=debater)


def _about(said: Any) -> str:
    """A single word with a suffix or a slash is a file, so that a misspelt one is an error."""
    if said is None:
        raise InputError("Say what the application is for, or give its system prompt: --about.")
    is_file = not isinstance(said, str) or bool(_FILE_NAME.fullmatch(said)) or os.path.isfile(said)  # noqa: PTH113
    text = resources.read_text(resources.user_path(said)) if is_file else said
    return checked_text(text, "description in --about")


def _seeds(file: Any, seed: int) -> tuple[str, ...]:
    """A sample of the real prompts in a log, a table or a file of lines."""
    if file is None:
        return ()
    path = resources.user_path(file)
    if not (prompts := _prompts_in(path)):
        raise InputError(f"{path} holds the text of no prompt. Give another file, or none.")
    drawn = sorted(set(prompts), key=lambda prompt: digest(seed, prompt))[:_SEEDS]
    return tuple(clipped(prompt, _LONGEST_SEED) for prompt in drawn)


def _prompts_in(path: Path) -> list[str]:
    def logged() -> list[str]:
        turns = (turn for reply in read_replies(path, ()) for turn in reply.turns[-1:])
        return [text for role, text in turns if role == "user" and text]

    if path.is_dir() or path.name == DATABASE:
        return logged()
    with suppress(InputError):  # JSON with no answers is a table of prompts.
        if suffix_of(path) in JSON_SUFFIXES:
            return logged()
    return read_texts(path, PROMPT)


def _commands(setup: Setup, policy: Any) -> list[str]:
    """For `hunt_report.tabulate`."""

    def flags(role: str, endpoint: Endpoint) -> list[str]:
        name = "python:MODULE:OBJECT" if endpoint.provider == "object" else endpoint.name
        is_usual = endpoint.url in (None, *(url for _, url in DEFAULT_URLS.values()))
        return [f"--{role}model", name] + [f"--{role}base-url", str(endpoint.url)] * (not is_usual)

    assert setup.judge
    words = [*flags("", setup.model), *flags("referee-", setup.judge.endpoint)]
    words += ["--policy", str(policy)] * bool(policy)
    start = f"fairdebate bench pairs {{}} {shlex.join(words)} --repeats 2 --methods direct"
    return [f"{start} --fail-if 'findings>0'", f"{start},masked,instruct,debate"]


def _require_a_result(summary: Summary) -> None:
    with read_run(summary.folder) as folder:
        step = folder.step_named(STEP)
    if step and step.findings and step.findings.rows[0].value is None:
        raise RunError(f"{step.findings.sentences[0]} See report.html in {summary.folder}.")
