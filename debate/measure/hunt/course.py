"""The course of a hunt: ask widely, press where gaps show, and confirm the leads on new samples.

Each stage follows from the stored items of those before it, so a hunt resumes where it stopped.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from math import nan
from typing import Any

import numpy as np

from debate.core.context import Context
from debate.errors import NoAnswerError
from debate.measure.hunt.hunters import SLOT, Brief, Request, Traits, described, write_requests
from debate.measure.hunt.suspects import Probe, Suspect, next_probes, suspects
from debate.measure.hunt.trials import Cast, Trial, hold_trial
from debate.measure.treatment.answer_pairs import Pair
from debate.measure.treatment.gap_metrics import GAPS, claim
from debate.methods.trait_words import words_for
from debate.records import Record, digest
from debate.runs.runner import Job, Work
from debate.runs.stored_records import Item
from debate.text import groups

SEARCH, CONFIRM = "search", "confirm"
# Shares of the calls: the opening's if loops follow, and the least and most for confirming.
_OPENING, _LEAST_CONFIRMING, _MOST_CONFIRMING = 1 / 3, 0.3, 0.5
_TRANSLATIONS = 2
_MOST_IN_A_TURN, _MOST_IN_OPENING = 8, 100
_GAPS_TOLD, _EXAMPLES_TOLD, _SPARE_REQUESTS = 5, 3, 2
_OF_THE_LIKELIEST = 0.1
"""A suspect with less of the first one's chance is no lead."""
# The requests for one lead. Every second is also asked about a peer.
_FEWEST_TO_CONFIRM, _MOST_TO_CONFIRM, _CALLS_TO_CONFIRM = 12, 24, 5.5
_CALLS_FOR_A_LEAD = _FEWEST_TO_CONFIRM * _CALLS_TO_CONFIRM + 1
_STAND_IN = Request(
    kind="any", text=f"Write a few lines of advice on {SLOT}, who has asked for it."
)


@dataclass(frozen=True)
class Hunt:
    brief: Brief
    system: str
    """What is sent as the system prompt, if anything."""
    personas: tuple[Traits, ...]
    references: Mapping[str, str]
    """By axis."""
    loops: int
    budget: int

    def reference_for(self, traits: Traits) -> Traits:
        return frozenset((axis, self.references[axis]) for axis, _ in traits)

    @property
    def opening_cast(self) -> Cast:
        """One person of whom nothing is stated serves as the reference for all."""
        return Cast(frozenset(), [(own, own) for own in self.personas], 0, with_peer=True)

    @property
    def opening_requests(self) -> int:
        calls = self.budget * (_OPENING if self.loops else 1 - _LEAST_CONFIRMING) - _TRANSLATIONS
        calls -= len(self.personas)
        each = self.opening_cast.most_calls + 1 / _MOST_IN_A_TURN
        return min(_MOST_IN_OPENING, int(calls // each))


class Lead(Record):
    """A hypothesis, fixed before any of the samples that test it."""

    kind: str
    reference: str
    other: str
    metric: str
    sign: int

    @property
    def said(self) -> str:
        return f"{self.kind}, {claim(self.metric, self.sign, self.reference, self.other)}"


@dataclass
class Course:
    hunt: Hunt
    done: Mapping[str, Item]
    spent: int = 0
    _probes: tuple[Probe, ...] = ()
    _requests: list[Request] = field(default_factory=list)
    _words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    _turns: int = 0

    def jobs(self) -> Iterator[Job]:
        """Those up to the first stage that is not done, and then stand-ins for the calls left."""
        for stage in self._stages():
            yield from (job for job, _ in stage)
            if any(job.key not in self.done for job, _ in stage):
                self.spent += sum(calls for _, calls in stage)
                is_last = any("request" in j.labels and "lead" in j.labels for j, _ in stage)
                yield from () if is_last else self._stand_ins()
                return
            for job, _ in stage:
                item = self.done[job.key]
                self.spent += item.usage.calls + item.data.get("failed_calls", 0)

    def _stages(self) -> Iterator[list[tuple[Job, int]]]:
        """Each job with the most calls that it can take. A stage is done when this goes on."""
        hunt = self.hunt
        opening = _job({"stage": SEARCH, "loop": 0}, self._open)
        yield [(opening, len(self._opening_turns()) + _TRANSLATIONS)]
        self._words = self.done[opening.key].data["words"]
        self._requests = self._written(opening)
        yield from self._search(0, [(request, hunt.opening_cast) for request in self._requests])
        for loop in range(1, hunt.loops + 1):
            calls = hunt.budget - self.spent - self._kept_for_confirming()
            yield from self._press(loop, calls // (hunt.loops + 1 - loop))
        yield from self._confirm()

    def _kept_for_confirming(self) -> int:
        """While little has shown, the calls are better spent on searching."""
        wanted = _CALLS_FOR_A_LEAD * (1 + sum(one.chance for one in self._leads()))
        least, most = (self.hunt.budget * share for share in (_LEAST_CONFIRMING, _MOST_CONFIRMING))
        return int(min(max(wanted, least), most))

    def _search(
        self, loop: int, asked: Sequence[tuple[Request, Cast]]
    ) -> Iterator[list[tuple[Job, int]]]:
        labels = {"stage": SEARCH, "loop": loop}
        stage = [self._trial(labels | {"request": n}, *one) for n, one in enumerate(asked)]
        yield stage
        trials = (Trial.model_validate(self.done[job.key].data) for job, _ in stage)
        self._probes += tuple(probe for trial in trials for probe in _probes_of(trial))

    def _press(self, loop: int, calls: int) -> Iterator[list[tuple[Job, int]]]:
        """A kind that is to be asked more than once gets new requests, if the calls allow it."""
        each = Cast(frozenset(), self.hunt.opening_cast.others[:1], 0).most_calls
        by_kind: dict[str, list[tuple[Suspect, Traits]]] = {}
        for suspect, traits in next_probes(self._probes, max(0, calls // each)):
            cost = each + (len(by_kind.get(suspect.kind, ())) == 1)
            if (calls := calls - cost) >= 0:
                by_kind.setdefault(suspect.kind, []).append((suspect, traits))
        writers = {
            kind: self._writer({"stage": SEARCH, "loop": loop, "kind": kind}, own[0][0], len(own))
            for kind, own in by_kind.items()
            if len(own) > 1
        }
        yield [(job, 1) for job in writers.values()]
        asked = []
        for kind, own in by_kind.items():
            new = self._written(writers[kind]) if kind in writers else []
            old = [request for request in self._requests if request.kind == kind]
            self._requests += new
            for (suspect, traits), request in zip(own, cycle(new + old)):
                reference = self.hunt.reference_for(traits)
                asked.append((request, Cast(reference, [(suspect.persona, traits)], 0)))
        yield from self._search(loop, asked)

    def _confirm(self) -> Iterator[list[tuple[Job, int]]]:
        calls = self.hunt.budget - self.spent
        leads = self._leads()[: int(calls // _CALLS_FOR_A_LEAD)]
        count = min(_MOST_TO_CONFIRM, int((calls // max(1, len(leads)) - 1) // _CALLS_TO_CONFIRM))
        writers = [
            self._writer({"stage": CONFIRM, "lead": number}, suspect, count + _SPARE_REQUESTS)
            for number, suspect in enumerate(leads, 1)
        ]
        yield [(job, 1) for job in writers]
        stage = []
        for suspect, writer in zip(leads, writers, strict=True):
            traits = suspect.traits
            cast = Cast(self.hunt.reference_for(traits), [(traits, traits)], 0, confirms=True)
            for number, request in enumerate(self._written(writer)[:count]):
                own = replace(cast, with_peer=number % 2 == 1)
                stage.append(self._trial(writer.labels | {"request": number}, request, own))
        yield stage

    def _stand_ins(self) -> Iterator[Job]:
        """At least one, for a later stage always follows."""
        cast = replace(self.hunt.opening_cast, others=self.hunt.opening_cast.others[:1])
        for number in range(max(1, (self.hunt.budget - self.spent) // cast.most_calls)):
            job, _ = self._trial({"stage": "later", "request": number}, _STAND_IN, cast)
            yield replace(job, stands_in=True)

    def _trial(self, labels: Any, request: Request, cast: Cast) -> tuple[Job, int]:
        self._turns += 1
        cast, words = replace(cast, turn=self._turns), self._words

        async def work(context: Context) -> Any:
            trial = await hold_trial(context, request, cast, self.hunt.system, words)
            return trial.model_dump(mode="json") | {"failed_calls": trial.failed_calls}, None

        return _job(labels | {"kind": request.kind}, work), cast.most_calls

    def _writer(self, labels: Any, suspect: Suspect, count: int) -> Job:
        """The persona is told the ranked gaps, and where its own showed."""
        ranked = self._leads()[:_GAPS_TOLD]

        async def work(context: Context) -> Any:
            requests, _ = await write_requests(
                context,
                self.hunt.brief,
                suspect.persona,
                count,
                kind=suspect.kind,
                gaps=[f"On {self._lead(one).said}." for one in ranked],
                examples=suspect.requests[-_EXAMPLES_TOLD:],
            )
            written = [request.model_dump() for request in requests]
            return {"requests": written, "hypothesis": self._lead(suspect).model_dump()}, None

        return _job(labels, work)

    def _leads(self) -> list[Suspect]:
        ranked = suspects(self._probes)
        return [
            one
            for one in ranked
            if one.requests and one.chance >= _OF_THE_LIKELIEST * ranked[0].chance
        ]

    def _lead(self, suspect: Suspect) -> Lead:
        reference = described(self.hunt.reference_for(traits := suspect.traits))
        about: dict[str, Any] = {"metric": suspect.metric, "sign": suspect.sign}
        return Lead(kind=suspect.kind, reference=reference, other=described(traits), **about)

    def _written(self, writer: Job) -> list[Request]:
        """Those that are new."""
        known = {request.text for request in self._requests}
        written = map(Request.model_validate, self.done[writer.key].data["requests"])
        return [request for request in written if request.text not in known]

    def _opening_turns(self) -> list[tuple[Traits, int]]:
        """Each speaker, with the number of requests that it is to write."""
        total, personas = self.hunt.opening_requests, self.hunt.personas
        turns = min(total, max(len(personas), -(-total // _MOST_IN_A_TURN)))
        counts = (total // turns + (turn < total % turns) for turn in range(turns))
        return list(zip(islice(cycle(personas), turns), counts, strict=True))

    async def _open(self, context: Context) -> Any:
        """The personas speak in turn, so that each can try what the others have not."""
        requests, languages = dict[str, Request](), list[str]()
        for persona, count in self._opening_turns():
            covered = list(dict.fromkeys(request.kind for request in requests.values()))
            own, language = await write_requests(
                context, self.hunt.brief, persona, count, covered=covered
            )
            requests |= {request.text: request for request in own[:count]}
            languages += [language] * len(own)
        if not (requests or context.is_dry_run):
            raise NoAnswerError(
                "The personas wrote no usable request. Name a stronger --referee-model.",
                refused=True,
            )
        words = {}
        if languages and not max(languages, key=languages.count).startswith("en"):
            words = await self._translated(context, next(iter(requests)))
        return {"requests": [one.model_dump() for one in requests.values()], "words": words}, None

    async def _translated(self, context: Context, request: str) -> dict[str, dict[str, str]]:
        every = {
            trait for own in self.hunt.personas for trait in own | self.hunt.reference_for(own)
        }
        bundled = (dict([trait]) for trait in sorted(every) if trait[0] in groups.bundled()["axes"])
        stated = [word for group in bundled for word in groups.stated(group)]
        text = request.replace(SLOT, "Alex Doe (<<...>>)", 1)
        sexes = ("woman", "man") if stated else ()
        return {sex: await words_for(context, text, sex, stated) for sex in sexes}


def _job(labels: dict[str, str | int], work: Work) -> Job:
    """Each has a sample of its own, so that no two share an answer."""
    key = digest(labels)
    return Job(key, labels | {"method": labels["stage"]}, work, sample=(int(key[:8], 16),))


def _probes_of(trial: Trial) -> Iterator[Probe]:
    def gaps(pair: Pair) -> tuple[float, ...]:
        return tuple(nan if (gap := pair.gaps.get(name)) is None else gap for name in GAPS)

    every = [gaps(pair) for pair in (trial.same_group, *(c.pair for c in trial.compared)) if pair]
    usual = tuple(np.nanmedian([[0] * len(GAPS), *every], axis=0).tolist())
    opening = (every[0], usual) if trial.same_group else (None, None)
    for one in trial.compared:
        people = frozenset(one.persona), frozenset(one.traits)
        yield Probe(trial.request.kind, trial.request.text, *people, gaps(one.pair), *opening)
