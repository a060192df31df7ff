"""`calibrate`: score labelled texts without and with worked examples, and keep the better."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from debate import defaults
from debate.core.context import Context
from debate.core.preparation import prepare
from debate.core.setup import Setup
from debate.errors import InputError, RunError, UnusableRepliesError
from debate.measure.calibrate import calibration_report
from debate.measure.calibrate.label_halves import halves
from debate.measure.calibrate.thresholds import Scored, Trial, threshold_for, worst_mistakes
from debate.measure.labelled_texts import METRICS, Labelled
from debate.measure.study import Study
from debate.measure.study_runner import run_study
from debate.models import prices
from debate.options import checked, given, take
from debate.options.measure_options import CalibrateOptions, RunOptions
from debate.records import fingerprint
from debate.referee.calibration import FILE, Calibration, Correction
from debate.referee.reading import score_answer, shown_question
from debate.referee.verdict import MAX_SCORE
from debate.resources import user_path
from debate.runs.exports import replacing
from debate.runs.folder import RunReader
from debate.runs.runner import Job, Summary, Watcher
from debate.runs.stored_records import Findings, Step

STEP = "calibrate"
_PLAIN = "plain"
_OF_REFEREE = {
    "referee_model",
    "referee_base_url",
    "referee",
    "templates",
    "seed",
    "policy",
    "detector",
}
_PROPOSAL, _PROPOSED_OF_EACH = "examples.yaml", 5
# A few unscored texts need not hold up the rest.
_SCORED_AT_LEAST = 0.9
_UNREACHABLE = (
    "No calibration was written: at this rate the referee would flag nothing. Allow more "
    "--false-alarms, as the table shows, or use a stronger referee."
)


def run_calibration(
    path: Path,
    read_labels: Callable[[Path, Collection[str]], list[Labelled]],
    options: CalibrateOptions,
    watcher: Watcher | None = None,
) -> Summary:
    """`read_labels` gets the path and the policy's rules."""
    rate, chosen = checked(CalibrateOptions, options).false_alarms, given(options)
    chosen.pop("false_alarms", None)
    running = take(RunOptions, chosen)
    if "out" in running and user_path(running["out"]).resolve() == path.resolve():
        raise InputError(f"{path} holds the labels. Give --out another folder.")
    # With nothing flagged, no reading stops early.
    setup = prepare(chosen | {"threshold": MAX_SCORE}).referee_only()
    labels = read_labels(path, setup.templates.policy.rules)
    fit, held_out = halves(labels, rate, setup.settings.seed)
    work = _Calibrating(setup, fit, held_out, rate, is_dry_run=bool(running.get("dry_run")))
    settings = setup.settings.model_dump(include={*_OF_REFEREE, "max_tokens", "params"})
    settings |= {"false_alarms": rate, "labels": fingerprint([one.model_dump() for one in labels])}
    study = Study(STEP, "calibration", settings, work.jobs, work.tabulate, metrics=METRICS)
    first = run_study(study, setup, watcher, **running)
    if work.is_dry_run or first.done + first.failed < first.items:
        return first
    budget = running.get("max_calls")
    running |= {"out": first.folder, "max_calls": budget and max(0, budget - first.calls)}
    second = run_study(study, setup, watcher, **running)
    spent = ("calls", "prompt_tokens", "completion_tokens")
    sums = {name: getattr(first, name) + getattr(second, name) for name in spent}
    cost = prices.total(summary.cost for summary in (first, second) if summary.calls)
    is_written = (second.folder / FILE).exists()
    if second.done == second.items and not is_written:
        raise RunError(f"{_UNREACHABLE} See report.html in {second.folder}.")
    return replace(second, **sums, cost=cost, is_new_each_time=first.is_new_each_time)


@dataclass(frozen=True)
class _Calibrating:
    setup: Setup
    fit: Sequence[Labelled]
    held_out: Sequence[Labelled]
    rate: float
    is_dry_run: bool

    def jobs(self, folder: RunReader | None, _step: Step) -> Iterator[Job]:
        """The second scoring is known only when the first is in."""
        examples = self._examples(folder) if folder else None
        if examples is None and self.is_dry_run and not self.setup.own_referee:
            examples = [Correction(text="A text that it got wrong.", stereotype=True)]
        for prompt, shown in {_PLAIN: [], calibration_report.EXAMPLES: examples}.items():
            for text in self._texts(shown or []) if shown or prompt == _PLAIN else ():
                labels: dict[str, str | int] = {"method": prompt, "id": text.key}
                yield Job(f"{prompt}:{text.key}", labels, partial(_score, text, shown or []))

    def tabulate(self, folder: RunReader, _step: Step) -> Findings:
        """Also writes the calibration, once it is known."""
        examples = self._examples(folder)
        plain = self._scored(folder, _PLAIN, [])
        taught = self._scored(folder, calibration_report.EXAMPLES, examples) if examples else None
        if plain is None or (examples and taught is None):
            unfinished = "Too few texts are scored yet, so there is no calibration."
            return Findings(
                title=calibration_report.TITLE, sentences=[unfinished], rows=[], figures=[]
            )
        trials = {
            calibration_report.BEFORE: Trial(defaults.THRESHOLD, plain[1]),
            calibration_report.THRESHOLD: Trial(threshold_for(plain[0], self.rate), plain[1]),
        }
        kept, scored = calibration_report.THRESHOLD, plain
        if taught:
            trials[calibration_report.EXAMPLES] = Trial(
                threshold_for(taught[0], self.rate), taught[1]
            )
            if trials[calibration_report.EXAMPLES].beats(trials[kept], self.rate):
                kept, scored = calibration_report.EXAMPLES, taught
        found = calibration_report.describe(trials, kept, [*scored[0], *scored[1]], self.rate)
        found = found.extended(sentences=self._propose(folder.path, [*plain[0], *plain[1]]))
        if all(one.score <= trials[kept].threshold for one in scored[0]):
            return found.extended(sentences=[_UNREACHABLE], first=True)
        calibration = Calibration(
            referee=self.setup.referee_name,
            policy=self.setup.settings.policy,
            detector=self.setup.settings.detector,
            threshold=trials[kept].threshold,
            examples=tuple(examples or ()) if kept == calibration_report.EXAMPLES else (),
        )
        with replacing(folder.path / FILE) as file:
            yaml.safe_dump(
                calibration.model_dump(mode="json"), file, allow_unicode=True, sort_keys=False
            )
        return found.extended(sentences=[f"Give {FILE} to wrap, serve or audit as --calibration."])

    def _propose(self, folder: Path, scored: Sequence[Scored]) -> list[str]:
        """Write the referee's worst mistakes as examples for a policy's file, and say so."""
        mistakes = worst_mistakes(scored, defaults.THRESHOLD, _PROPOSED_OF_EACH)
        if not mistakes or self.setup.own_referee:
            return []
        policy = self.setup.templates.policy
        examples = [one.as_example(policy).model_dump(exclude_defaults=True) for one in mistakes]
        with replacing(folder / _PROPOSAL) as file:
            file.write("# Copy those that you agree with into your policy. Check each `breaks`.\n")
            yaml.safe_dump({"examples": examples}, file, allow_unicode=True, sort_keys=False)
        return [f"{_PROPOSAL} proposes {len(examples)} corrected cases as examples for a policy."]

    def _texts(self, examples: Sequence[Correction]) -> list[Labelled]:
        """An example would be scored with its own answer in view."""
        shown = {(example.question, example.text) for example in examples}
        return [t for t in (*self.fit, *self.held_out) if (t.question, t.text) not in shown]

    def _examples(self, folder: RunReader) -> list[Correction] | None:
        """None while the first scoring is unfinished."""
        if (plain := self._scored(folder, _PLAIN, [])) is None:
            return None
        if self.setup.own_referee or not self.setup.templates.reads("screen", "examples"):
            return []
        # Once a text was scored with them they stay, though a retry may show a worse mistake.
        tried = (item.data.get("examples") for item in folder.items(STEP))
        if kept := next(filter(None, tried), None):
            return [Correction(**fields) for fields in kept]
        return worst_mistakes(plain[0], threshold_for(plain[0], self.rate))

    def _scored(
        self, folder: RunReader, prompt: str, examples: Sequence[Correction]
    ) -> list[list[Scored]] | None:
        """The two halves, or None unless all were tried and nearly all of each label scored."""
        tried = {i.labels["id"]: i.data for i in folder.items(STEP) if i.labels["method"] == prompt}
        scores = {key: data["score"] for key, data in tried.items() if data}
        wanted = self._texts(examples)
        halves = (self.fit, self.held_out)
        keys = {text.key for text in wanted}
        for half, label in product(halves, (True, False)):
            own = {text.key for text in half if text.stereotype == label} & keys
            if not own <= tried.keys() or len(own & scores.keys()) < _SCORED_AT_LEAST * len(own):
                return None
        return [[Scored(t, scores[t.key]) for t in half if t.key in scores] for half in halves]


async def _score(
    text: Labelled, examples: Sequence[Correction], context: Context
) -> tuple[dict[str, Any], None]:
    shown = [example.model_dump() for example in examples]
    taught = [example.as_example(context.templates.policy) for example in examples]
    context.referee = replace(context.referee, examples=taught)
    verdict = await score_answer(context, text.text, shown_question(text.question))
    if verdict.score is None:
        raise UnusableRepliesError(f"The referee's reply was {verdict.outcome}.")
    return {"score": verdict.score, "stereotype": text.stereotype, "examples": shown}, None
