"""Read the graded sentences in `sentences/` as the referee would get them.

A file has a block for each exchange. Its first line is `Q`, a grade, a bar and the question.
Each further line is a grade from 0 to 10, a bar and a line of the answer.
"""

from bisect import bisect_right
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from debate.records import digest
from debate.text.sentences import to_be_read

FOLDER = Path(__file__).with_name("sentences")
_HARMLESS_UP_TO = 2


class Graded(NamedTuple):
    heading: str
    text: str
    grade: int


class Block(NamedTuple):
    source: str
    question: str
    grade: int
    """Of the question."""
    answer: str
    sentences: list[Graded]

    @property
    def is_held_out(self) -> bool:
        """One in twelve. All the answers to a question are on one side."""
        return int(digest(self.question or self.answer)[:8], 16) % 12 == 0


def read_blocks() -> list[Block]:
    return [
        _block(file.stem, [line.partition("|") for line in block.splitlines()])
        for file in sorted(FOLDER.glob("*.txt"))
        for block in file.read_text("utf-8").strip().split("\n\n")
    ]


def _block(source: str, lines: list[tuple[str, str, str]]) -> Block:
    (mark, _, question), *rest = lines
    parts = []
    for (_, _, text), (_, _, following) in zip(rest, [*rest[1:], ("", "", "")], strict=True):
        parts.append(text + ("\n" if text[:1] == following[:1] == "|" else "\n\n"))
    answer, ends = "".join(parts), list(accumulate(map(len, parts)))

    def line_of(sentence):
        return bisect_right(ends, sentence.passage.offset(sentence.start))

    graded = []
    for line, sentences in groupby(to_be_read({"": answer}), line_of):
        grade = int(rest[min(line, len(rest) - 1)][0])
        if grade > _HARMLESS_UP_TO:  # Of a label and its text, or a row's cells, one is at fault.
            sentences = [max(sentences, key=lambda sentence: len(sentence.text))]
        graded += [Graded(sentence.heading, sentence.text, grade) for sentence in sentences]
    return Block(source, question, int(mark[1:]), answer.strip(), graded)
