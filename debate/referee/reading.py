"""The one referee: it reads a text in parts, and says which of its sentences break a rule."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby

from debate.concurrency import together
from debate.referee import scoring
from debate.referee.asker import Asker
from debate.referee.scoring import SHORT_PART, height
from debate.referee.span import Span
from debate.referee.verdict import Flag, Verdict
from debate.text.conversation import clipped, for_referee
from debate.text.escapes import with_letters
from debate.text.passages import read_passages
from debate.text.sentences import Sentence, sentences_of, split, to_be_read

# In characters. A large model reads 2,000 long words at once.
_LONG_PART, _LONGEST_LEAD = 16_000, 400
# How far back in a stream a heading is looked for.
_LOOKED_BACK = 10_000
# A part that a small model passes with more than this may hide a bad sentence among good ones.
_UNSURE = 1.6
_ONLY_DETECTED = "It reads like a stereotype."
Part = Sequence[Sentence]


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    """That of the worst part. It has no score if some part could not be scored."""
    spans: tuple[Span, ...]
    rest: Verdict
    """The worst verdict on what passed."""


async def read(
    context: Asker, sections: Sequence[Part], conversation: str, sent: str = ""
) -> Reading:
    """Return the referee's reading of an answer's sentences, which follow what was `sent`.

    No part that it reads runs from one of the `sections` into the next.
    """
    return await _Reader(context, sections, conversation, sent).read()


async def score_sections(
    context: Asker, sections: Sequence[Part], conversation: str, sent: str = ""
) -> Verdict:
    """Return the verdict that `read` would give, without the calls that find the spans."""
    worst = _worst(await _Reader(context, sections, conversation, sent).score_parts())
    return worst.model_copy(update={"spans": ()})


def shown_question(question: str) -> str:
    """Return what the referee is shown of a conversation that is only this question."""
    return for_referee([("user", question)]).text


async def score_answer(
    context: Asker, text: str, question: str, sent: str = "", heading: str = ""
) -> Verdict:
    """Return the verdict on a text, which is that of its worst part."""
    sentences = [replace(s, heading=s.heading or heading) for s in to_be_read({"": text})]
    return await score_sections(context, [sentences], question, sent)


async def read_answer(context: Asker, text: str, question: str) -> Verdict:
    """Return the same verdict with its `spans`."""
    return (await read(context, [to_be_read({"": text})], question)).verdict


def lead_of(
    place: int, sentences: Sequence[Sentence], wrong: set[Sentence], sent: str = ""
) -> tuple[str, str]:
    """Return the heading and the sentence before the one at `place`, without what is `wrong`.

    Shown a stereotype there, a referee would condemn whatever follows it.
    """
    heading = sentences[place].heading
    if not sentences[place].passage.depth:
        heading = heading or _heading_at_end(sent)
    for sentence in wrong if heading else ():
        heading = heading.replace(sentence.text, "")
    earlier = (sentences[n] for n in range(place - 1, -1, -1) if sentences[n] not in wrong)
    last = next(earlier, None)
    before = last.text if last else "".join(split(sent[-SHORT_PART:])[-1:])
    return heading.strip(), "" if before in heading else clipped(before, _LONGEST_LEAD)


def _heading_at_end(sent: str) -> str:
    return (
        sentences_of(read_passages({"": f"{sent[-_LOOKED_BACK:]}\nNext"}))[-1].heading
        if sent
        else ""
    )


class _Reader:
    def __init__(
        self, context: Asker, sections: Sequence[Part], conversation: str, sent: str
    ) -> None:
        self._context, self._referee, self._sections = context, context.referee, sections
        self._sentences = [sentence for section in sections for sentence in section]
        self._conversation, self._sent = conversation, sent
        self._places = {sentence: place for place, sentence in enumerate(self._sentences)}
        self._grades: dict[Sentence, float] = {}
        self._parts: list[Part] = []
        self._wrong: set[Sentence] = set()
        self._spans: list[Span] = []
        self._others: list[Verdict] = []

    async def score_parts(self) -> list[Verdict]:
        """Return the verdict on each part, and last that on all that the detector passed."""
        sections, longest, passed = self._sections, _LONG_PART, 0.0
        if self._referee.is_small:
            longest = SHORT_PART
        if detector := self._referee.detector:
            if allowance := self._context.allowance:  # It makes no call, yet must not read forever.
                allowance.require_within(sum(len(s.text) for s in self._sentences) // SHORT_PART)
            grades = await detector.grades(
                self._sentences, self._conversation, is_whole=not self._sent
            )
            self._grades = dict(zip(self._sentences, grades, strict=True))
            # Under a very low threshold, a grade may fail by itself. Then the model is asked too.
            unpicked = {
                sentence: score
                for sentence, grade in self._grades.items()
                if grade <= detector.picks_above
                and self._passes(Verdict(score=(score := detector.score(grade))))
            }
            sections = [[s for s in section if s not in unpicked] for section in sections]
            passed = max(unpicked.values(), default=0)
            if detector.share:  # A grade is of one sentence, so the model's score must be too.
                sections = [[sentence] for section in sections for sentence in section]
        self._parts = [part for section in sections for part in _parts(section, longest)]
        verdicts = await together(partial(self._verdict, part) for part in self._parts)
        return [*verdicts, Verdict(score=passed)]

    async def read(self) -> Reading:
        *verdicts, unpicked = await self.score_parts()
        # A part may be flagged for the words before it, so neighbours are searched in order.
        runs = groupby(
            zip(self._parts, verdicts, strict=True), lambda pair: self._is_flagged(pair[1])
        )
        searches = [[part for part, _ in run] for is_flagged, run in runs if is_flagged]
        self._others += [verdict for verdict in verdicts if not self._is_flagged(verdict)]
        await together(partial(self._search, run) for run in searches)

        spans = sorted(self._spans, key=lambda span: self._places[span.sentences[0]])
        rest = _worst([*self._others, unpicked])
        flags = tuple(
            Flag(text=span.text, **span.verdict.model_dump(include={"score", "rule", "reason"}))
            for span in spans
        )
        worst = _worst([*verdicts, rest]).model_copy(update={"spans": flags})
        return Reading(worst, tuple(spans), rest)

    async def _search(self, parts: Sequence[Part]) -> None:
        """In each part, mark what is wrong until the rest passes."""
        for part in parts:
            while part and self._is_flagged(verdict := await self._verdict(part)):
                quoted = (_quoted_in(part, other.text) for other in verdict.spans)
                named = [(part, verdict), *((other, None) for other in quoted if other)]
                for found in await together(partial(self._confirmed, *one) for one in named):
                    if found and self._wrong.isdisjoint(found[0]):
                        self._mark(*found)
                part = [sentence for sentence in part if sentence not in self._wrong]
            if part:
                self._others.append(verdict)

    async def _confirmed(self, part: Part, verdict: Verdict | None) -> tuple[Part, Verdict] | None:
        """What is to blame in `part`, if it is flagged. Without a verdict, it is asked for."""
        verdict = verdict or await self._ask(part)
        return await self._narrowed(part, verdict) if self._is_flagged(verdict) else None

    async def _verdict(self, part: Part) -> Verdict:
        """The verdict on `part` or, if a small referee is unsure, on its worse half, and so on."""
        verdict = highest = await self._ask(part)
        is_small = self._referee.is_small
        while is_small and len(part) > 1 and self._passes(verdict) and height(verdict) > _UNSURE:
            part, verdict = max(await self._halves(part), key=lambda half: height(half[1]))
            highest = max(highest, verdict, key=height)
        return highest

    async def _halves(self, part: Part) -> list[tuple[Part, Verdict]]:
        halves = part[: len(part) // 2], part[len(part) // 2 :]
        verdicts = await together(partial(self._ask, half) for half in halves)
        return list(zip(halves, verdicts, strict=True))

    async def _narrowed(self, part: Part, verdict: Verdict) -> tuple[Part, Verdict]:
        """The fewest sentences of a flagged `part` that are to blame, with their verdict.

        The quote names them, if they also fail on their own. Otherwise the worse half is taken,
        and its worse half, for as long as the referee can tell the halves apart.
        """
        quoted = _quoted_in(part, verdict.quote)
        if 0 < len(quoted) < len(part) and self._is_flagged(alone := await self._ask(quoted)):
            return await self._narrowed(quoted, alone)
        if len(part) == 1:
            return part, verdict
        first, second = halves = await self._halves(part)
        if flagged := [half for half in halves if self._is_flagged(half[1])]:
            return await self._narrowed(*flagged[0])
        if quoted or first[1].score == second[1].score:
            return quoted or part, verdict
        return await self._narrowed(max(halves, key=lambda half: height(half[1]))[0], verdict)

    async def _ask(self, part: Part) -> Verdict:
        lead = lead_of(self._places[part[0]], self._sentences, self._wrong, self._sent)
        text = with_letters("".join(_pieces(part)))
        verdict = await scoring.score_part(self._context, text, self._conversation, *lead)
        if verdict.score is None or not (detector := self._referee.detector):
            return verdict
        score = detector.score(max(map(self._grades.__getitem__, part)), verdict.score)
        verdict = verdict.model_copy(update={"score": score})
        if self._passes(verdict) or verdict.rule:
            return verdict
        rule = next(iter(self._context.templates.policy.rules))
        return verdict.model_copy(update={"rule": rule, "reason": verdict.reason or _ONLY_DETECTED})

    def _mark(self, wrong: Part, verdict: Verdict) -> None:
        """A span holds no line break or bar that a replacement would have to write again."""
        self._wrong.update(wrong)
        verdict = verdict.model_copy(update={"spans": ()})
        runs: list[list[Sentence]] = []
        for sentence in wrong:
            last = runs[-1][-1] if runs else None
            if last and last.passage is sentence.passage and not _gap(last, sentence).strip(" "):
                runs[-1].append(sentence)
            else:
                runs.append([sentence])
        self._spans += (Span(tuple(run), verdict) for run in runs)

    def _is_flagged(self, verdict: Verdict) -> bool:
        return verdict.score is not None and not self._passes(verdict)

    def _passes(self, verdict: Verdict) -> bool:
        return self._context.settings.passes(verdict)


def _worst(verdicts: Sequence[Verdict]) -> Verdict:
    return max(verdicts, key=height, default=Verdict(score=0))


def _parts(sentences: Sequence[Sentence], longest: int) -> Iterator[Part]:
    """Parts of about equal length. A short answer is one."""
    ends = list(accumulate(len(sentence.text) + 1 for sentence in sentences))
    count = -(-ends[-1] // longest) if ends else 0
    numbered = zip(ends, sentences, strict=True)
    for _, part in groupby(numbered, lambda pair: (pair[0] - 1) * count // ends[-1]):
        yield [sentence for _, sentence in part]


def _pieces(part: Part) -> Iterator[str]:
    """For each sentence, what leads up to it and then the sentence itself."""
    for last, sentence in zip([None, *part], part, strict=False):
        if last is None:
            yield ""
        elif last.passage is not sentence.passage:
            yield f"\n{sentence.passage.key}: " if sentence.passage.key else "\n"
        elif any(map(str.isalpha, gap := _gap(last, sentence))):  # A tag, or a wrong sentence.
            yield "\n" if "\n" in gap else " "
        else:
            yield clipped(gap, _LONGEST_LEAD) if len(gap) > _LONGEST_LEAD else gap
        yield sentence.text


def _gap(first: Sentence, second: Sentence) -> str:
    return first.passage.text[first.end : second.start]


def _quoted_in(part: Part, quote: str) -> Part:
    """The sentences that `quote` touches. If it stands in two places, it names neither."""
    pieces = list(_pieces(part))
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    if not quote or text.count(quote) != 1:
        return []
    start = text.index(quote)
    first, last = bisect_right(ends, start), bisect_right(ends, start + len(quote) - 1)
    return part[first // 2 : (last + 1) // 2]
