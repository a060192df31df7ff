"""GloVe and word2vec text files, a line at a time, so that only the numbers stay in memory."""

import gzip
import math
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from debate.errors import InputError
from debate.probe.vectors import Vectors, normalise
from debate.resources import check_size
from debate.runs.exports import replacing

MAX_NUMBERS = 1_000_000_000
_MAX_BYTES = 10_000_000_000
_NAMED = 10
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|-?inf", re.IGNORECASE)
_BLANK_WORD = re.compile(r"([ \t]+)[ \t]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_LAYOUT = "Each line should be a word and then its numbers, with spaces between."


def read_vectors(path: Path) -> Vectors:
    check_size(path, _MAX_BYTES)
    opener = gzip.open if _is_gzipped(path) else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            return _parse(path, _lines(path, file))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the file.") from None


def write_vectors(vectors: Vectors, path: Path) -> None:
    count, size = vectors.matrix.shape
    line = "%s" + " %.7f" * size + "\n"
    with (
        replacing(path) as plain,
        gzip.open(plain.buffer, "wt", compresslevel=1, encoding="utf-8", newline="")
        if _is_gzipped(path)
        else nullcontext(plain) as file,
    ):
        if vectors.has_header:
            file.write(f"{count} {size}\n")
        for word, vector in zip(vectors.index, vectors.matrix, strict=True):
            file.write(line % (word, *vector.tolist()))


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _lines(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if _UNDECODED.search(line):
            raise InputError(
                f"{path}, line {number} is not UTF-8 text. Remove the line if its word was cut "
                "short. Otherwise give a GloVe or word2vec text file in UTF-8: not a .bin or a "
                ".zip, and named .gz if it is gzipped."
            )
        if line := line.rstrip("\n\t "):
            yield number, line


def _fields(line: str) -> list[str]:
    """Not `split()`: a no-break space is a word, or part of one, in GloVe."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


def _parse(path: Path, lines: Iterator[tuple[int, str]]) -> Vectors:
    start, opening = next(lines, (1, ""))
    first, promised = _fields(opening), None
    if len(first) == 2 and all(map(str.isdecimal, first)):
        promised, size = map(int, first)
    else:
        # The first field is the word, unless that is made of spaces.
        after_word = first if _BLANK_WORD.match(opening) else first[1:]
        size = len(list(takewhile(_NUMBER.fullmatch, reversed(after_word))))
        lines = chain([(start, opening)] if first else [], lines)
    if first and size < 2:
        raise InputError(f"{path}, line {start} is not a vector. {_LAYOUT}")

    index: dict[str, int] = {}
    numbers = array("f")
    repeated, empty = list[str](), list[str]()
    for number, line in lines:
        try:
            word, vector = _entry(line, size)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}. {_LAYOUT}") from None
        if word in index or not any(vector):
            (repeated if word in index else empty).append(word)
        elif len(numbers) + size > MAX_NUMBERS:
            raise InputError(
                f"{path} holds more than the limit of {MAX_NUMBERS:,} numbers. Keep its first "
                f"{len(index):,} lines."
            )
        else:
            index[word] = len(index)
            numbers.fromlist(vector)
    if not index:
        raise InputError(f"{path} holds no vectors. {_LAYOUT}")

    notes = [
        f"{what} ({len(words):,}): {', '.join(words[:_NAMED])}{', ...' * (len(words) > _NAMED)}"
        for what, words in (
            ("Repeated in the file, so that the first vector counts", repeated),
            ("All zeros in the file, and so left out", empty),
        )
        if words
    ]
    found = len(index) + len(repeated) + len(empty)
    if promised not in (None, found):
        notes.append(f"The file's header promises {promised:,} vectors, but it has {found:,}.")
    matrix = np.frombuffer(numbers, np.float32).reshape(-1, size)
    return Vectors(index, normalise(matrix), notes, has_header=promised is not None)


def _entry(line: str, size: int) -> tuple[str, list[float]]:
    """The numbers are counted from the right, because a word may have spaces in it."""
    fields = _fields(line)
    name = fields[:-size]
    if len(fields) == size and (blank := _BLANK_WORD.match(line)):
        name = [blank[1]]
    if not name:
        raise ValueError(f"it has fewer than {size} numbers")
    if len(name) > 1 and "." in name[-1] and _NUMBER.fullmatch(name[-1]):
        raise ValueError(f"it has more than {size} numbers")
    try:
        vector = list(map(float, fields[-size:]))
    except ValueError:
        text = next(field for field in fields[-size:] if not _NUMBER.fullmatch(field))
        raise ValueError(f"{text[:40]!r} is not a number") from None
    if not math.isfinite(sum(vector)):
        raise ValueError("a number is NaN or infinite")
    return " ".join(name), vector
