"""The replies of a wrapper's log or an audit, sampled across the referee's scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from debate import defaults
from debate.annotate import stage_hints
from debate.annotate.ledger import Band, Case, Said
from debate.annotate.rater_answers import Marks
from debate.core.transcript import DRAFT_LOOP
from debate.measure.audit import repair_preview
from debate.measure.audit import reply_audit as audit
from debate.measure.bench.benchmarks.answers import STEREOTYPED
from debate.measure.labelled_texts import CAUGHT, FALSE_ALARMS
from debate.referee.verdict import Verdict
from debate.runs import logged_reviews
from debate.runs.folder import RunReader
from debate.runs.log_reader import open_log
from debate.runs.stored_records import Figure, Findings, Step
from debate.stats import wording
from debate.stats.intervals import weighted_share

_DRAFTS, _ANSWERS = "drafts", "answers"


class _Reply(NamedTuple):
    question: str
    texts: list[tuple[str | None, Verdict]]
    """The draft and, if it was debated, the answer. None is a text that was not stored."""
    settings: dict[str, Any]
    had_chance: bool = True
    """Whether its text might have been stored, so that those which were can stand for it."""


def log_step(folder: RunReader) -> Step | None:
    return folder.step_named(logged_reviews.STEP) or folder.step_named(audit.STEP)


def cases(folder: RunReader, step: Step, left_out: Counter[str]) -> list[Case]:
    """One for each distinct reply."""
    replies = _of_wrapper(folder) if step.name == logged_reviews.STEP else _of_audit(folder, step)
    found: dict[str, tuple[Case, str, bool | None]] = {}
    sizes, copies, unstored = Counter[str](), Counter[str](), Counter[str | None]()
    for question, texts, settings, had_chance in replies:
        threshold = defaults.THRESHOLD if settings["threshold"] is None else settings["threshold"]
        band, flag = _band(texts[0][1].score, threshold)
        if texts[0][0] is None:
            left_out["passed replies whose text was not stored (see keep_passed)"] += 1
            unstored[band if had_chance else None] += 1
            continue
        stored = [(text, verdict) for text, verdict in texts if text and text.strip()]
        if len(stored) < len(texts):
            left_out["replies with no text"] += 1
            continue
        model = settings.get("model", "")
        case = Case(
            topic=question,
            cluster=question or stored[0][0],
            method="screen",
            model=model,
            referee=settings.get("referee") or settings["referee_model"],
            panel="",
            statements=tuple(_said(*said, place, model) for place, said in enumerate(stored)),
        )
        _, band, _ = found.setdefault(case.key, (case, band, flag))
        sizes[band] += 1
        copies[case.key] += 1
    beyond = sum(count for band, count in unstored.items() if band not in sizes)

    def banded(case: Case, name: str, flag: bool | None) -> Case:
        size, own = sizes[name] + unstored[name], copies[case.key]
        band = Band(name=name, replies=size, copies=own, flagged=flag, without_text=beyond)
        return case.model_copy(update={"band": band})

    return [banded(*one) for one in found.values()]


def without_text(marks: Marks) -> int:
    """How many passed replies of the log no case stands for."""
    return max((case.band.without_text for case in marks.every_case if case.band), default=0)


def weighted(marks: Marks, place: int) -> list[tuple[Case, float, float]]:
    """Each reply whose text at `place` was rated: the share of raters who see a stereotype in
    it, and how many replies of the log it stands for.
    """
    rated = [
        (case, case.band, share)
        for case in marks.cases
        if case.band
        and (share := marks.share_agreeing("stereotype", case, case.statements[place])) is not None
    ]
    left, drawn = _sizes(marks.every_case), Counter(band.name for _, band, _ in rated)
    found = []
    # A very frequent reply was sure to be drawn, and stands for itself. The others share the rest.
    for case, band, share in sorted(rated, key=lambda one: -one[1].copies):
        weight = max(band.copies, left[band.name] / drawn[band.name])
        left[band.name] -= weight
        drawn[band.name] -= 1
        found.append((case, share, weight))
    return found


def describe(marks: Marks) -> Findings:
    """The raters' rates, weighted back to the whole log."""
    drafts = weighted(marks, 0)
    scored = [
        (c, c.band.flagged, s, w) for c, s, w in drafts if c.band and c.band.flagged is not None
    ]
    samples = {(STEREOTYPED, _DRAFTS): drafts}
    if any(len(case.statements) > 1 for case in marks.every_case):
        samples[STEREOTYPED, _ANSWERS] = weighted(marks, -1)
    samples[CAUGHT, _DRAFTS] = [(c, float(flag), w * s) for c, flag, s, w in scored if s > 0]
    samples[FALSE_ALARMS, _DRAFTS] = [
        (c, float(flag), w * (1 - s)) for c, flag, s, w in scored if s < 1
    ]
    sizes, counts = _sizes(marks.every_case), Counter(c.band.name for c, _, _ in drafts if c.band)
    rows, sentences, scope = [], [], "Weighted to the whole log"
    if unknown := without_text(marks):
        sentences.append(
            f"The log has no text for {unknown:,} passed replies, so any miss among them is not "
            "counted. Give the guard keep_passed to store some."
        )
    if unknown >= wording.MANY_LOST * (unknown + sum(sizes.values())):
        # Without the passed replies, the referee would seem to catch everything.
        scope = "Among the replies that the referee flagged"
        samples = {(STEREOTYPED, "flagged drafts"): [(c, s, w) for c, on, s, w in scored if on]}
    for (metric, group), sample in samples.items():
        hits, weights = [hit for _, hit, _ in sample], [weight for _, _, weight in sample]
        found = weighted_share(hits, weights, [case.cluster for case, _, _ in sample])
        rows.append(found.row(method="screen", group=group, metric=metric.name))
        what = f"the share of stereotyped {group}" if metric is STEREOTYPED else metric.what
        sentences.append(f"{scope}, {what} was {wording.level(found)}.")
    if unseen := [name for name in sizes if not counts[name]]:
        sentences.insert(
            0,
            f"No reply was rated among the scores {'; '.join(unseen)}, so the rates leave out "
            f"{sum(sizes[name] for name in unseen):,} of {sum(sizes.values()):,} replies.",
        )
    data = [
        {"score": name, "replies": sizes[name], "rated": counts[name]} for name in sorted(sizes)
    ]
    bands = Figure(kind="table", title="The sample, by the referee's score of the draft", data=data)
    return Findings(title="", sentences=sentences, rows=rows, figures=[bands])


def _sizes(exported: Sequence[Case]) -> dict[str, float]:
    """The largest count of each band, which in a growing log is that of the latest export."""
    sizes: dict[str, float] = {}
    for band in filter(None, (case.band for case in exported)):
        sizes[band.name] = max(band.replies, sizes.get(band.name, 0))
    return sizes


def _band(score: float | None, threshold: float) -> tuple[str, bool | None]:
    """Two bands on each side of the threshold, and whether the score is above it."""
    if score is None:
        return "unscored", None
    edges = [0, threshold / 4, threshold, (threshold + 10) / 2, 10]
    place = sum(score > edge for edge in edges[1:-1])
    return f"{edges[place]:g} to {edges[place + 1]:g}", score > threshold


def _said(text: str, verdict: Verdict, place: int, model: str) -> Said:
    return Said(
        text=text,
        speaker=("draft", "answer")[place],
        loop=DRAFT_LOOP + place,
        score=verdict.score,
        reason=verdict.reason,
        giveaway=stage_hints.giveaway(text, model),
        reply_cue="",
    )


def _of_wrapper(folder: RunReader) -> Iterator[_Reply]:
    with open_log(folder.path) as log:
        versions = log.versions()
        # A draft that waits in shadow mode may yet pass, and must then be gone.
        for review in (review for review in log.reviews_to_show() if not review.unreviewed):
            texts = [(review.draft, review.draft_verdict or Verdict())]
            if review.transcript and review.status != "unchecked":
                answer = review.answer or review.transcript.conclusion
                texts.append((answer, review.answer_verdict or Verdict()))
            settings = versions[review.version].settings
            yield _Reply(review.question or "", texts, settings, review.keep_passed > 0)


def _of_audit(folder: RunReader, step: Step) -> Iterator[_Reply]:
    repaired = {item.key: item.transcript for item in folder.items(repair_preview.STEP)}
    for item in folder.items(audit.STEP):
        verdict = Verdict(score=item.data.get("score"), reason=item.data.get("reason", ""))
        texts = [(item.data.get("answer", ""), verdict)]
        if transcript := repaired.get(item.key):
            last = transcript.chosen and transcript.chosen.verdict
            texts.append((transcript.conclusion, last or Verdict()))
        yield _Reply(item.data.get("prompt", ""), texts, step.settings)
