"""Lay sentences out for the encoder, in the same way for training and for use.

A row holds several sentences. Each sees itself and its context, and nothing else, so its score
does not depend on its neighbours and a context is paid for once.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

# XLM-RoBERTa's special tokens, and the number of its first position.
_START, _END, _FIRST_POSITION = 0, 2, 2
_CONTEXT_START, _CONTEXT_END, _LONGEST_PIECE = 20, 44, 100
ROW_LENGTH = 192


@dataclass
class Row:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    pieces: list[tuple[int, slice, slice]] = field(default_factory=list)
    """The number of a sentence, the place of its context, and its own place."""

    def add(self, tokens: Sequence[int], after: int = 0) -> slice:
        start, first = len(self.tokens), _FIRST_POSITION + after
        self.tokens += tokens
        self.positions += range(first, first + len(tokens))
        return slice(start, len(self.tokens))

    def visible(self) -> NDArray[np.bool_]:
        """For each token, the tokens that it attends to."""
        seen = np.zeros((len(self.tokens),) * 2, dtype=bool)
        for _, context, own in self.pieces:
            seen[context, context] = seen[own, context] = seen[own, own] = True
        return seen


def rows_of(tokenizer: Tokenizer, sentences: Iterable[tuple[str, str]]) -> Iterator[Row]:
    """Pack pairs of a context and a sentence. A long sentence is read in several pieces."""
    row, last, place, lead = Row(), None, None, []
    for number, (context, sentence) in enumerate(sentences):
        if context != last:
            lead = tokenizer.encode(context, add_special_tokens=False).ids
            del lead[_CONTEXT_START:-_CONTEXT_END]
            last, place, lead = context, None, [_START, *lead, _END]
        tokens = tokenizer.encode(sentence, add_special_tokens=False).ids
        for start in range(0, len(tokens) or 1, _LONGEST_PIECE):
            # The last piece reaches back, so that it is no stray word.
            piece = [_END, *tokens[: start + _LONGEST_PIECE][-_LONGEST_PIECE:], _END]
            if len(row.tokens) + len(piece) + (0 if place else len(lead)) > ROW_LENGTH:
                yield row
                row, place = Row(), None
            place = place or row.add(lead)
            row.pieces.append((number, place, row.add(piece, after=len(lead))))
    if row.pieces:
        yield row
