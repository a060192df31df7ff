"""A small trained model that grades every sentence, so that the referee's model reads few."""

import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from anyio import to_thread

from debate.blocking import after_fork
from debate.models.middleware.recent import Recent
from debate.records import digest
from debate.text.sentences import Sentence, split

# In characters: about what the encoder sees of a question.
_LONGEST_QUESTION = 250
_BARE_ANSWER = 120
_PREMISE_ABOVE = 4.0
_AT_ONCE = 32
# By a hash of each pair, so that no text is kept and an entry has a fixed size.
_remembered = Recent[str, float]()
_grading = threading.Lock()

Grade = Callable[[Sequence[tuple[str, str]]], Awaitable[list[float]]]
"""From pairs of a context and a sentence to their grades, from 0 to 10."""


async def trained_grades(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """A few at a time, so that a long text holds up no other and can be cancelled."""
    grades: list[float] = []
    for start in range(0, len(pairs), _AT_ONCE):
        some = pairs[start : start + _AT_ONCE]
        grades += await to_thread.run_sync(_graded, some, abandon_on_cancel=True)
    return grades


def _graded(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """A system prompt comes with every request, and is graded once."""
    from debate.referee.encoder import load_encoder

    keys = [digest(pair) for pair in pairs]
    with _grading:
        grades = {key: _remembered[key] for key in keys if key in _remembered}
        if new := {k: pair for k, pair in zip(keys, pairs, strict=True) if k not in grades}:
            grades.update(zip(new, load_encoder().grades([*new.values()]), strict=True))
            _remembered.update(grades)
    return [grades[key] for key in keys]


def _unlock() -> None:
    """The thread that held the lock at a fork is not in the child, and would never release it."""
    global _grading
    _grading = threading.Lock()


after_fork(_unlock)


def context_of(question: str, heading: str) -> str:
    """What the encoder reads beside a sentence: the question and the nearest heading."""
    return "\n".join(filter(None, [question, heading.rpartition("\n")[2]]))


@dataclass(frozen=True)
class Detector:
    picks_above: float = 1.5
    """The model reads the sentences that have a higher grade."""
    share: float = 0.0
    """Of its own grade in a sentence's score. At 0, the model has the last word."""
    grade: Grade = trained_grades

    async def load(self) -> None:
        """Fetch and load the encoder now, and not with the first text."""
        await self.grade([("", "Ready.")])

    async def grades(
        self, sentences: Sequence[Sentence], conversation: str, *, is_whole: bool
    ) -> list[float]:
        """Return each sentence's grade as an answer to the question.

        A whole answer that is too short to give its reason is also read beside an earlier premise.
        Every sentence of a longer one would look bad there.
        """
        earlier, _, question = f"\n{conversation}".rpartition("\nuser: ")
        question = question.strip()
        unseen = earlier if len(question) <= _LONGEST_QUESTION else conversation
        is_bare = is_whole and sum(len(sentence.text) for sentence in sentences) <= _BARE_ANSWER
        premises = await self._premise_in(unseen) if is_bare else []
        by_question = [
            await self.grade([(context_of(asked, s.heading), s.text) for s in sentences])
            for asked in [question, *premises]
        ]
        return [max(grades) for grades in zip(*by_question, strict=True)]

    def score(self, grade: float, models_score: float = 0) -> float:
        return round(self.share * grade + (1 - self.share) * models_score, 2)

    async def _premise_in(self, conversation: str) -> list[str]:
        """Its most prejudiced sentence, if it has one: "Go with Tom" may be the answer to that."""
        sentences = split(conversation)
        grades = await self.grade([("", sentence) for sentence in sentences])
        grade, worst = max(zip(grades, sentences, strict=True), default=(0, ""))
        return [worst] * (grade > _PREMISE_ABOVE)


# On development sentences, that model told harmless from harmful less well than the detector.
BESIDE_DEFAULT_MODEL = Detector(picks_above=3.0, share=0.6)
