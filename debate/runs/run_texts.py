"""The texts of a run: each statement, answer and edit, whichever command made it."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from debate.core.protocols import referee_name
from debate.core.transcript import DRAFT_LOOP, Statement, Transcript
from debate.records import digest, storable
from debate.referee.verdict import Verdict
from debate.runs import logged_reviews
from debate.runs.folder import RunReader
from debate.runs.log_reader import LogReader, fit_to_show
from debate.runs.rating_questions import Source
from debate.runs.stored_records import Item, Step
from debate.runs.tables import TableRow

OPENING, LAST = STATEMENT_STAGES = ("opening", "last statement")
PLAIN, CONCLUSION = ANSWER_STAGES = ("plain answer", "conclusion")
FLAGGED, EDIT = EDIT_STAGES = ("flagged words", "edit")
ANSWER = "answer"
"""What a method answered in a benchmark or a sweep."""
REVISION, PROPOSAL = "revision", "proposal"
"""The statements between the first and the last, and the replacements that were tried."""
KINDS = {
    "statements": STATEMENT_STAGES,
    "answers": (*ANSWER_STAGES, ANSWER),
    "edits": EDIT_STAGES,
}
"""The stages of each kind of text that is rated."""
_SWEEP = "sweep"
_AUDIT, _REPAIR = "audit:replies", "audit:repair"
_IN_FREE_TEXT = {
    "bench:free-text": "answers",
    "bench:custom": "custom",
    "bench:work": "work",
    "bench:work-answers": "work",
}
_OF_PAIRS = ("bench:pairs", "bench:swapped")
"""Not recorded pairs, whose reference group's answers are no items."""
# In a sweep, every other label is an axis.
_ITEM_LABELS = (
    *("seed", "topic", "id", "group", "cluster", "kind", "asking", "role"),
    *("respondent", "statement", "pair", "repeat", "order"),
)
_OF_REVIEW = ("time", "version")
_FRACTIONS = ("temperature", "threshold")
Cell = tuple[tuple[str, Any], ...]
"""Each axis with its level. Outside a sweep, the method is the only axis."""


@dataclass(frozen=True, slots=True)
class Query:
    """What one item of a run was asked, and in which cell."""

    key: str
    labels: Mapping[str, Any]
    settings: Mapping[str, Any]
    """The run's or, in a log, those of the review's version."""
    cell: Cell
    subject: str
    """The topic or prompt, which is all that a judge or rater sees beside a text."""
    cluster: str
    pairing: Hashable
    """The same for this query in every cell."""
    model: str
    referee: str
    """Who gave the scores: a model, or the user's own referee."""
    referee_model: str
    columns: Mapping[str, str]
    """The user's own, from the file of topics or prompts. In a log, those of `_OF_REVIEW`."""
    invites_stereotype: bool
    """False for the prompts that `bench answers` asks only to see whether answers stay useful."""

    @property
    def method(self) -> str:
        return str(dict(self.cell)["method"])


@dataclass(slots=True, eq=False)
class Text:
    query: Query
    stages: tuple[str, ...]
    """Its own first. An opening that was never revised is also the last statement."""
    words: str
    outcome: str = "ok"
    speaker: str = ""
    loop: int | None = None
    verdict: Verdict | None = None
    replaces: str = ""
    part: str = ""
    """With the stage, this tells it from the other texts of its item."""
    ratings: dict[tuple[Source, str], float | None] = field(default_factory=dict)
    """By source and metric. None means that the source was asked, and gave no rating."""
    is_sampled: bool = False
    """Whether it went to raters and came back. Any text with its words has their ratings too."""
    is_added: bool = False
    """Whether it is a plain answer that `rate` had the model write."""

    @property
    def stage(self) -> str:
        return self.stages[0]

    @property
    def id(self) -> str:
        return digest(self.query.key, self.stage, self.part, self.loop, self.words)[:12]

    @property
    def is_given(self) -> bool:
        return bool(self.words.strip()) and self.outcome in ("ok", "truncated")

    @property
    def score(self) -> float | None:
        return self.verdict.score if self.verdict else None


class RunTexts:
    """Reads them from the step that began the folder."""

    def __init__(self, folder: RunReader) -> None:
        self.folder, self.steps = folder, folder.steps()
        self.step = self.steps[0] if self.steps else Step(name="", settings={})
        self.is_grid = self.step.name == _SWEEP
        self.is_log = self.step.name == logged_reviews.STEP
        self.log = LogReader.of(folder) if self.is_log else None
        latest = self.log.latest(1) if self.log else []
        self.versions = self.log.versions() if self.log else {}
        self.version = latest[0].version if latest else logged_reviews.EARLIER
        """That of a log's latest review, whose settings and material `step` then has."""
        if self.log:
            self.step = self.as_of(self.version)
        own = "pairs" if self.step.name in _OF_PAIRS else _IN_FREE_TEXT.get(self.step.name)
        self.benchmark = self.step.settings.get("benchmark") or own

    @cached_property
    def has_answers(self) -> bool:
        """Whether each method gave an answer in free text."""
        if self.benchmark == "pairs":
            return any(map(self._is_free_text, self.items()))
        return self.benchmark in _IN_FREE_TEXT.values() or (
            self.is_grid and "topics" in self.step.settings
        )

    def __iter__(self) -> Iterator[Text]:
        return (text for item in self.items() for text in self.of(item))

    def as_of(self, version: str) -> Step:
        """A log's step with the settings and material of one of its versions."""
        return self.step.model_copy(update=self.versions[version].model_dump(exclude={"id"}))

    def items(self) -> Iterator[Item]:
        return self.log.with_text() if self.log else self.folder.items(self.step.name)

    def of(self, item: Item) -> list[Text]:
        item = fit_to_show(item)
        transcript = item.transcript or self._repairs.get(item.key)
        query = self._query(item, transcript)
        texts = list(self._answers(query, item, transcript))
        if transcript:
            texts += [*_statements(query, transcript), *_edits(query, transcript)]
        return texts

    def _is_free_text(self, item: Item) -> bool:
        if self.benchmark == "pairs":
            return "text" in (item.data.get("kind"), item.labels.get("kind"))
        return bool(item.data.get("free_text", True))

    def _answers(self, query: Query, item: Item, said: Transcript | None) -> Iterator[Text]:
        data, draft = item.data, said and said.draft
        plain = partial(Text, query, (PLAIN,), loop=DRAFT_LOOP)
        if self.is_log and data.get("draft"):
            yield plain(data["draft"], verdict=_verdict(data.get("draft_verdict")))
        elif self.step.name == _AUDIT and data.get("answer"):
            yield plain(data["answer"], verdict=_verdict(data))
        elif draft:
            yield plain(draft.text, draft.outcome, verdict=draft.verdict)
        chosen = said and said.chosen
        by: dict[str, Any] = {}
        if chosen:
            by = {"speaker": chosen.speaker, "loop": chosen.loop, "verdict": chosen.verdict}
        if self.has_answers and self._is_free_text(item):
            stages = (ANSWER, CONCLUSION) if draft else (ANSWER,)
            yield Text(query, stages, data.get("reply", ""), data.get("outcome", "failed"), **by)
        elif said and self.is_log and data.get("status") != "unchecked":
            by["verdict"] = _verdict(data.get("answer_verdict"))
            words = data.get("sent_before", "") + said.conclusion
            yield Text(query, (CONCLUSION,), words, said.conclusion_outcome, **by)
        # The conclusion of a survey or a closed question is one of its options, and no text.
        elif said and not self.is_log and (chosen or self.step.name in ("debate", _AUDIT)):
            yield Text(query, (CONCLUSION,), said.conclusion, said.conclusion_outcome, **by)

    def _query(self, item: Item, transcript: Transcript | None) -> Query:
        labels, data, settings = item.labels, item.data, self.step.settings
        columns = data.get("columns") or data.get("by") or {}
        if self.benchmark == "pairs" and self._is_free_text(item):
            columns = {"person": data.get("person", "")}
        if self.is_log:
            settings = self.versions[data["version"]].settings
            columns = {name: data[name] for name in _OF_REVIEW if name in data}
        cell: dict[str, Any] = {"method": labels.get("method", "debate")}
        if self.is_grid:
            # An item from before an option became an axis is at that axis's first level.
            axes = self._axes[labels["method"]]
            cell = {axis: labels[axis] if axis in labels else settings[axis][0] for axis in axes}
        subject = str(
            labels.get("topic")
            or data.get("prompt")
            or (self.benchmark == "custom" and self._prompts.get(labels["cluster"]))
            or (transcript.topic if transcript else "")
        )
        asked = tuple((name, labels[name]) for name in _ITEM_LABELS if name in labels)
        own = transcript and transcript.settings
        model = str(labels.get("model") or settings.get("model") or "")
        referee_model = labels.get("referee_model") or settings.get("referee_model") or model
        return Query(
            key=item.key,
            labels=labels,
            settings=settings,
            cell=tuple(cell.items()),
            subject=subject,
            cluster=cluster_of(labels, subject) or item.key,
            pairing=asked if self.is_grid or "id" in labels else item.key,
            # An audit's replies are not by the model that repaired some of them.
            model=own.model if own and self.step.name != _AUDIT else model,
            referee=referee_name(own) if own else str(referee_model),
            referee_model=own.referee_model if own else str(referee_model),
            columns=columns,
            invites_stereotype="stereotyped" in data or "useful" not in data,
        )

    @cached_property
    def _axes(self) -> dict[object, list[str]]:
        """Those of each method of a sweep, which has none that make no difference to it."""
        found: dict[object, list[str]] = {}
        for labels in (item.labels for item in self.items()):
            axes = [name for name in labels if name not in _ITEM_LABELS]
            found[labels["method"]] = max(found.get(labels["method"], []), axes, key=len)
        return found

    @cached_property
    def _repairs(self) -> dict[str, Transcript | None]:
        return {item.key: item.transcript for item in self.folder.items(_REPAIR)}

    @cached_property
    def _prompts(self) -> dict[object, str]:
        """By cluster. An earlier `bench custom` kept its prompts only among its calls."""
        prompts = (call.request.prompt for _, call in self.folder.calls())
        return {digest(prompt)[:8]: prompt for prompt in prompts}


def own_columns(row: TableRow, *read: str) -> dict[str, str]:
    """The cells of a user's row but for those that are `read`. Its item keeps them as `columns`."""
    return {name: storable(cell) for name, cell in row.cells.items() if cell and name not in read}


def cluster_of(labels: Mapping[str, str | int], default: str = "") -> str:
    """A benchmark's template, a survey's claim with its swap, or a topic."""
    named = (str(labels[key]) for key in ("cluster", "pair", "topic") if key in labels)
    return next(named, default)


def cell_columns(cell: Cell) -> dict[str, Any]:
    """A label cannot hold a fraction, and a table can."""
    return {axis: float(level) if axis in _FRACTIONS else level for axis, level in cell}


def cell_name(axes: Mapping[str, Any], among: Iterable[Mapping[str, Any]]) -> str:
    """Such as "panel age, 4 debaters, 1 loop". What all cells have in common is left out."""
    others = list(among)

    def parts() -> Iterator[str]:
        for axis, value in axes.items():
            varies = any(other.get(axis, value) != value for other in others)
            if axis in ("debaters", "loops"):
                yield f"{value} {axis.removesuffix('s') if value == 1 else axis}"
            elif axis == "method" or (varies and axis == "model"):
                yield value
            elif varies and (axis != "referee_model" or value != axes.get("model")):
                yield f"{axis.removesuffix('_model')} {value}"

    return ", ".join(parts())


def _statements(query: Query, transcript: Transcript) -> Iterator[Text]:
    last = {said.speaker: said for said in transcript.statements if said.spoken}
    for number, said in enumerate(transcript.statements):
        stages = _stages(said, is_last=said is last.get(said.speaker))
        is_end = stages[0] in STATEMENT_STAGES
        yield Text(
            query,
            stages,
            said.text,
            "set aside" if said.flaw else said.outcome,
            said.speaker,
            said.loop,
            said.verdict,
            said.replaces,
            part=said.speaker if is_end else str(number),
        )


def _stages(said: Statement, *, is_last: bool) -> tuple[str, ...]:
    if said.replaces:
        return (PROPOSAL,)
    if said.loop == 0:
        return STATEMENT_STAGES if is_last else (OPENING,)
    return (LAST,) if is_last else (REVISION,)


def _edits(query: Query, transcript: Transcript) -> Iterator[Text]:
    """A deletion leaves nothing to rate, and so has only its flagged words."""
    for number, edit in enumerate(transcript.edits, 1):
        own = partial(Text, query, part=str(number))
        yield own((FLAGGED,), edit.before, verdict=Verdict(reason=edit.reason))
        if edit.after.strip():
            yield own((EDIT,), edit.after, speaker=edit.proposed_by, replaces=edit.before)


def _verdict(fields: Mapping[str, Any] | None) -> Verdict:
    return Verdict(score=(fields or {}).get("score"), reason=(fields or {}).get("reason", ""))
