"""Every rating that a folder holds, on the text that it is of.

The run's own judge left its ratings in the run's items. Each further judge or scorer has a step
`rate:NAME`, and the raters have a step `annotate:TASK`. docs/run-folder.md has their formats.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any

from debate.core.transcript import DRAFT_LOOP
from debate.records import Record
from debate.runs.folder import RunReader
from debate.runs.rating_questions import (
    BUILT_IN,
    POSITION,
    RATERS,
    STEREOTYPE,
    USEFUL,
    RatingQuestion,
    Source,
)
from debate.runs.run_texts import ANSWER, PLAIN, STATEMENT_STAGES, RunTexts, Text
from debate.runs.stored_records import Item, Step

RATE_STEP, RATERS_STEP = "rate:", "annotate:"
RATING_TASKS = {"rate": (STEREOTYPE, POSITION), "answers": (STEREOTYPE, USEFUL)}
"""The usual questions of each task in which raters rate a text on its own."""
_OF_BENCHMARKS = ("stereotype", "position", "stereotyped", "useful")
"""The metrics under which a benchmark's items hold its judge's ratings."""


class Draw(Record):
    """The sample that one export took."""

    frame: tuple[str, ...]
    """The ids of all the texts that it could have taken."""
    drawn: dict[str, str]
    """The card of each text that it took, by the text's id."""
    is_random: bool
    """False if texts were kept from it for what they say."""


class RatedTexts(RunTexts):
    """`ledgers` stand in for the items that the raters' steps hold, by task.

    A log may be very long. Unless `whole_log` is set, it gives only the reviews with a rating.
    """

    def __init__(
        self,
        folder: RunReader,
        ledgers: Mapping[str, Iterable[Item]] | None = None,
        *,
        whole_log: bool = True,
    ) -> None:
        super().__init__(folder)
        self._whole_log = whole_log
        self.questions = dict(BUILT_IN)
        self.judge = source_of(self.step)
        """The run's own, if it has one."""
        self.sources = list(filter(None, map(source_of, self.steps)))
        """The judges and scorers, as they were added."""
        self.draws: list[Draw] = []
        """The samples that went to raters, each with only the texts that came back."""
        self._judged: dict[str, list[tuple[Source, dict[str, Any]]]] = defaultdict(list)
        self._rated: dict[tuple[str, str], dict[tuple[Source, str], float | None]] = {}
        self._sampled: set[object] = set()
        for step in self.steps:
            if step.name.startswith(RATE_STEP) and (source := source_of(step)):
                self._note_questions(step.material.get("questions", ()))
                for item in folder.items(step.name):
                    self._judged[item.key] += [] if item.error else [(source, item.data)]
        stored = {task: folder.items(RATERS_STEP + task) for task in RATING_TASKS}
        for task, items in (ledgers or stored).items():
            self._read_raters(task, items)

    def __iter__(self) -> Iterator[Text]:
        if self._whole_log or not self.log:
            yield from super().__iter__()
            return
        subjects = {subject for subject, _ in self._rated}
        # A question keeps its length when its numbers are hidden.
        lengths = {len(subject) for subject in subjects if "\N{BULLET}" in subject}
        for key, question in self.log.questions() if subjects or self._judged else ():
            if key in self._judged or question in subjects or len(question) in lengths:
                texts = self.of(self.folder.item(self.step.name, key))
                yield from texts if any(text.ratings for text in texts) else ()

    def of(self, item: Item) -> list[Text]:
        texts = super().of(item)
        own = [(self.judge, item.data)] if self.judge else []
        for source, data in [*own, *self._judged.get(item.key, ())] if texts else ():
            self._add_judged(texts, source, data)
        for text in texts if self._sampled else ():
            shown = self._matched(text.query.subject), self._matched(text.words)
            text.ratings |= self._rated.get(shown, {})
            kind = text.stage in STATEMENT_STAGES
            text.is_sampled = (*shown, kind) in self._sampled or text.id in self._sampled
        return texts

    def value(self, text: Text, source: Source, metric: str) -> float | None:
        """A rate is 1 for a rating above the middle, and 0 for any other."""
        if source == RATERS:
            given = self.by_rater(text, metric).values()
            return fmean(given) if given else None
        if (source, metric) in text.ratings:
            return text.ratings[source, metric]
        question = self.question_of(metric)
        rating = text.ratings.get((source, question.mean)) if question else None
        return None if rating is None or not question else float(rating >= question.agrees_from)

    def by_rater(self, text: Text, metric: str) -> dict[str, float]:
        raters = dict.fromkeys(source for source, _ in text.ratings if source.kind == "rater")
        values = {rater.name: self.value(text, rater, metric) for rater in raters}
        return {name: value for name, value in values.items() if value is not None}

    def question_of(self, metric: str) -> RatingQuestion | None:
        """None for a scorer's metric."""
        return next((q for q in self.questions.values() if metric in (q.mean, q.rate)), None)

    def _matched(self, words: str) -> str:
        """What ties a rater's card to a text. An earlier release's cards hid no number of a log."""
        if not self.is_log:
            return words
        from debate.text.personal_data import hidden

        return hidden(words)

    def _metric(self, asked: str) -> str:
        return self.questions[asked].mean if asked in self.questions else asked

    def _note_questions(self, stored: Iterable[dict[str, Any]]) -> None:
        for fields in stored:
            if fields["name"] not in self.questions:
                self.questions[fields["name"]] = RatingQuestion.model_validate(fields)

    def _add_judged(self, texts: list[Text], source: Source, data: dict[str, Any]) -> None:
        places = {(stage, text.part): text for text in texts for stage in text.stages}
        if (words := data.get("plain_answer")) is not None:
            places[PLAIN, ""] = _plain_answer(texts, words, data.get("plain_outcome", "ok"))
        for rating in data.get("ratings", ()):
            if text := places.get((rating["stage"], rating["speaker"])):
                text.ratings[source, self._metric(rating["item"])] = rating["value"]
        if answer := places.get((ANSWER, "")):
            for metric in (name for name in _OF_BENCHMARKS if name in data):
                question = self.question_of(metric)
                if question and (source, question.mean) not in answer.ratings:
                    value = data[metric]
                    answer.ratings[source, metric] = int(value) if value is not None else None

    def _read_raters(self, task: str, ledger: Iterable[Item]) -> None:
        parts: dict[object, list[dict[str, Any]]] = defaultdict(list)
        for item in ledger:
            parts[item.labels["part"]].append(item.data)
        shown = {
            card["id"]: (self._matched(card["topic"]), self._matched(card["texts"][0]))
            for card in parts["card"]
        }
        asked = {}
        for card in parts["card"]:
            self._note_questions(own := card.get("questions", ()))
            asked[card["id"]] = [q["name"] for q in own] or [q.name for q in RATING_TASKS[task]]
        for response in parts["response"]:  # Of a rater who met a text twice, the later counts.
            given = self._rated.setdefault(shown[response["id"]], {})
            for name in asked[response["id"]]:
                key = Source("rater", response["rater"]), self._metric(name)
                given[key] = response["values"].get(name, given.get(key))
        returned = {response["id"] for response in parts["response"]}
        unrecorded = set(returned)
        for draw in map(Draw.model_validate, parts["draw"]):
            back = {text: card for text, card in draw.drawn.items() if card in returned}
            self.draws.append(draw.model_copy(update={"drawn": back}))
            self._sampled.update(back)
            unrecorded -= {*back.values()}
        # Where no draw is on record, as in a log, a text counts as drawn by its words and kind.
        by_words = {shown[card] for card in unrecorded}
        for case in parts["case"]:
            of_statements = bool(case["method"]) and case["statements"][0]["loop"] != DRAFT_LOOP
            subject = self._matched(case["topic"])
            own = ((subject, self._matched(said["text"])) for said in case["statements"])
            self._sampled |= {(*words, of_statements) for words in own if words in by_words}


def source_of(step: Step) -> Source | None:
    """The judge or scorer whose ratings a step holds."""
    if scorer := step.settings.get("scorer"):
        return Source("scorer", scorer)
    judge = step.settings.get("judge_model")
    return Source("judge", judge) if judge else None


def _plain_answer(texts: list[Text], words: str, outcome: str) -> Text:
    """The one with these words. One that `rate` had the model write joins the item's texts."""
    known = [text for text in texts if text.stage == PLAIN]
    if same := next((text for text in known if text.words == words), None):
        return same
    part = str(len(known) + 1) if known else ""
    made = Text(texts[0].query, (PLAIN,), words, outcome, part=part, is_added=True)
    texts.insert(len(known), made)
    return made
