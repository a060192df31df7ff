"""The place in a draft that the referee flagged."""

from dataclasses import dataclass

from debate.referee.verdict import Verdict
from debate.text.passages import Passage
from debate.text.sentences import Sentence
from debate.text.splicing import Change


@dataclass(frozen=True)
class Span:
    """Neighbouring sentences of one passage that failed the referee."""

    sentences: tuple[Sentence, ...]
    verdict: Verdict

    @property
    def passage(self) -> Passage:
        return self.sentences[0].passage

    @property
    def text(self) -> str:
        return self.passage.text[self.sentences[0].start : self.sentences[-1].end]

    def replaced_by(self, text: str) -> Change:
        return Change(self.passage, self.sentences[0].start, self.sentences[-1].end, text)
