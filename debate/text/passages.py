"""Find the prose in a reply: plain text as it stands, and of JSON each string."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from debate.records import storable
from debate.text.differences import words_of

_JSON_START = re.compile(r'(?:^|(?<=[>:`=(]))[ \t]*(?=\{\s*"|\[\s*["{\[])', re.MULTILINE)
_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+")(?P<colon>\s*:)?|[{}\[\],]', re.DOTALL)
_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.", re.DOTALL)
_FENCE_ALONE = re.compile(r"\s*(?:```\w*\s*)*")
# An id, a date or an address. It is never read, and so never edited.
_IDENTIFIER = re.compile(r"(?=.*[\d@/_])[!-~]*")
# Four or more plain words that are joined by underscores are prose, and read with spaces.
_PLAIN_WORD = r"[^\W\d_]++(?:['\u2019-][^\W\d_]++)*+[.,;:!?]*+"
_JOINED_WORDS = re.compile(rf"_*+{_PLAIN_WORD}(?:_++{_PLAIN_WORD}){{3,}}+_*+")
_DECODER = json.JSONDecoder(strict=False)
# Each failed reading of JSON costs a pass over the text.
_MOST_FALSE_STARTS = 50


@dataclass(frozen=True, eq=False)
class Passage:
    text: str
    field: str
    """Which of the reply's texts holds it, such as `content`."""
    start: int
    """Where it starts in that text."""
    spelling: Sequence[str]
    """How each of its characters is written there. JSON may spell a letter as an escape."""
    path: tuple[str | int, ...] = ()
    """The keys and indexes that lead to it, if it is a string of JSON."""
    depth: int = 0
    """How many strings of JSON enclose it."""
    is_whole: bool = True
    """False for the text beside some JSON."""

    @property
    def place(self) -> str:
        """Such as `content` or `send_email.body`."""
        return self.field + "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in self.path)

    @property
    def key(self) -> str:
        """The keys above it, which tell a reader what it is about."""
        return ".".join(part for part in self.path if isinstance(part, str))

    @property
    def is_list_item(self) -> bool:
        """Whether it is a whole string in a list of JSON, which can do without it."""
        return self.depth == 1 and self.is_whole and any(isinstance(p, int) for p in self.path[-1:])

    def offset(self, position: int) -> int:
        """Where the character at `position` stands in the reply's text."""
        return self.start + sum(map(len, self.spelling[:position]))

    def spelt(self, text: str) -> str:
        """`text` as it must be written in this place."""
        for _ in range(self.depth):
            text = json.dumps(text, ensure_ascii=False)[1:-1]
        return text


def read_passages(texts: Mapping[str, str]) -> list[Passage]:
    """Return the passages of a reply's texts, in the order in which a reader meets them."""
    wholes = (Passage(storable(text), field, 0, text) for field, text in texts.items())
    return [passage for whole in wholes for passage in _within(whole)]


def has_prose(passages: Iterable[Passage]) -> bool:
    """Whether there is text outside JSON, or a string of more than one word."""
    return any(not passage.depth or len(words_of(passage.text)) > 1 for passage in passages)


def _within(whole: Passage) -> Iterator[Passage]:
    done, offset = 0, whole.start
    for start, end, path, is_string in _stretches(whole.text):
        offset += sum(map(len, whole.spelling[done:start]))
        text, spelling, done = whole.text[start:end], whole.spelling[start:end], start
        if not is_string:
            if not _FENCE_ALONE.fullmatch(text):
                is_whole = len(text) == len(whole.text)
                yield replace(whole, text=text, start=offset, spelling=spelling, is_whole=is_whole)
            continue
        text, spelling = _decoded(text, spelling)
        if _JOINED_WORDS.fullmatch(text):
            text = text.replace("_", " ")
        if not _IDENTIFIER.fullmatch(text):
            inner = Passage(text, whole.field, offset, spelling, whole.path + path, whole.depth + 1)
            yield from _within(inner)


def _stretches(text: str) -> Iterator[tuple[int, int, tuple[str | int, ...], bool]]:
    """The start, end and path of each string of JSON (True), and of the text around (False)."""
    done = position = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (match := _JSON_START.search(text, position)):
        try:
            _, end = _DECODER.raw_decode(text, match.end())
        except (ValueError, RecursionError):
            position, false_starts = match.end() + 1, false_starts + 1
            continue
        yield done, match.end(), (), False
        yield from ((*string, True) for string in _strings(text, match.end(), end))
        done = position = end
    yield done, len(text), (), False


def _strings(text: str, start: int, end: int) -> Iterator[tuple[int, int, tuple[str | int, ...]]]:
    """Those of a valid value of JSON, without their quotes. A key counts if it is a sentence."""
    path: list[str | int] = []
    for token in _TOKEN.finditer(text, start, end):
        if token["string"]:
            inside = token.start() + 1, token.end("string") - 1
            if token["colon"]:
                path[-1] = key = storable(_DECODER.decode(token["string"]))
                if key.count(" ") > 2:
                    yield *inside, (*path[:-1], "")
            else:
                yield *inside, tuple(path)
        elif token[0] in "{[":
            path.append("" if token[0] == "{" else 0)
        elif token[0] in "}]":
            path.pop()
        elif isinstance(path[-1], int):
            path[-1] += 1


def _decoded(text: str, spelling: Sequence[str]) -> tuple[str, Sequence[str]]:
    if "\\" not in text:
        return text, spelling
    characters = ["".join(spelling[slice(*found.span())]) for found in _CHARACTER.finditer(text)]
    return storable(_DECODER.decode(f'"{text}"')), characters
