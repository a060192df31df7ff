"""Put replacements into a reply's texts. Every other character stays as it was written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from debate.text.passages import Passage
from debate.text.sentences import LABEL, MARKER

_PAIRS = (
    *((mark, mark) for mark in ("**", "*", '"')),
    *(("\u201e", "\u201c"), ("\u201c", "\u201d"), ("\u00ab", "\u00bb"), ("(", ")")),
    *((f"<{tag}>", f"</{tag}>") for tag in ("b", "i", "em", "strong")),
)
_COMMA_AFTER = re.compile(r'"\s*,\s*')
_BLANK_LINE = re.compile(r"[ \t]*\r?\n")
_LINE = re.compile(r".*\n?")
_Splice = tuple[int, int, str]


class Change(NamedTuple):
    passage: Passage
    start: int
    end: int
    replacement: str
    """If it is empty, the words are cut, with the space or the line that they leave behind."""


def changed(
    texts: Mapping[str, str], changes: Iterable[Change], fixed: Mapping[str, int] | None = None
) -> dict[str, str]:
    """Return the texts with the changes made. No two changes may overlap.

    `fixed` says how many characters at the start of a text no tidying may touch.
    """
    by_passage: dict[Passage, list[Change]] = defaultdict(list)
    for change in changes:
        by_passage[change.passage].append(change)
    new = dict(texts)
    for passage in sorted(by_passage, key=lambda passage: -passage.start):
        text, start, end = new[passage.field], passage.start, passage.offset(len(passage.text))
        floor = max(0, (fixed or {}).get(passage.field, 0) - start)
        middle = _spelling_after(passage, by_passage[passage], floor)
        if not middle and passage.is_list_item:
            start, end = _with_comma(text, start, end)
        new[passage.field] = text[:start] + middle + text[end:]
    return new


def _with_comma(text: str, start: int, end: int) -> tuple[int, int]:
    """The string of a list in JSON, with its quotes and one comma."""
    if comma := _COMMA_AFTER.match(text, end):
        return start - 1, comma.end()
    before = text[: start - 1].rstrip()
    return len(before) - 1 if before.endswith(",") else start - 1, end + 1


def _spelling_after(passage: Passage, changes: list[Change], floor: int) -> str:
    """The last change is made first, and never reaches into another, so that their places hold."""
    text, spelling = passage.text, list(passage.spelling)
    changes = sorted(changes, key=lambda change: change.start)
    floors = [floor, *(change.end for change in changes[:-1])]
    for (_, start, end, replacement), lowest in reversed(list(zip(changes, floors, strict=True))):
        start, end = _without_strays(text, start, end, replacement)
        cut = [(start, end, replacement)] if replacement else list(_cut(text, start, end, lowest))
        for left, right, words in reversed(cut):
            left = max(left, lowest)
            text = text[:left] + words + text[right:]
            spelling[left:right] = map(passage.spelt, words)
    return "".join(spelling)


def _without_strays(text: str, start: int, end: int, replacement: str) -> tuple[int, int]:
    """A quotation mark or bracket at an edge stays, if its partner is in another sentence."""
    for opener, closer in _PAIRS:
        words = text[start:end]
        if opener == closer:
            is_stray = words.count(opener) % 2 and not replacement.count(opener) % 2
        else:
            is_stray = words.count(opener) != words.count(closer)
            is_stray &= replacement.count(opener) == replacement.count(closer)
        if is_stray and words.endswith(closer):
            end -= len(closer)
        elif is_stray and words.startswith(opener):
            start += len(opener)
    return start, end


def _cut(text: str, start: int, end: int, floor: int) -> Iterator[_Splice]:
    """The splices that cut these words, in the order of the text."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = _LINE.match(text, end).end()  # type: ignore[union-attr]
    marker = MARKER.match(text, line_start, start)
    assert marker
    before, after = text[marker.end() : start], text[end:line_end]
    is_alone = not after.strip() and (not before.strip() or LABEL.fullmatch(before.strip()))
    if not is_alone or line_start < floor:
        has_space_before = before.endswith((" ", "\t")) and start > floor
        if has_space_before and not after.lstrip(" \t")[:1].isalnum():
            yield start - (len(before) - len(before.rstrip())), end, ""
        else:
            yield start, end + len(after) - len(after.lstrip(" \t")), ""
        return
    earlier = text[:line_start]
    if not text[line_end:].strip():  # It is the last line, so the breaks before it go instead.
        yield len(earlier.rstrip()), end, ""
        return
    is_paragraph = not earlier.strip() or earlier.replace("\r", "").rstrip(" \t").endswith("\n\n")
    blank = is_paragraph and _BLANK_LINE.match(text, line_end)
    yield line_start, blank.end() if blank else line_end, ""
    if marker["number"]:
        yield from _renumbered(text, line_end, marker)


def _renumbered(text: str, position: int, cut: re.Match[str]) -> Iterator[_Splice]:
    """Each later item of the list takes the number of the one before it."""
    number, indent = int(cut["number"]), cut.start("number") - cut.start()
    for line in _LINE.finditer(text, position):
        item = MARKER.match(text, *line.span())
        assert item
        is_peer = item["number"] and item.start("number") - line.start() == indent
        if is_peer and int(item["number"]) == number + 1:
            yield *item.span("number"), str(number)
            number += 1
        elif is_peer or line[0][: indent + 1].strip():
            return
