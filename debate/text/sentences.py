"""Split prose into sentences, each with its place and the headings that it stands under."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from debate.records import storable
from debate.text.passages import Passage, has_prose, read_passages

LONGEST = 1000
"""Characters. A longer sentence, or text in a script with no full stops, is cut at a space."""
MARKER = re.compile(r"[ \t>]*(?:(?:[-*+\u2022]|#{1,6}|(?P<number>\d{1,3})[.)])[ \t]+)?")
"""What opens a line as an item of a list, a heading or a quotation."""
LABEL = re.compile(r"[*_]*[^\W\d_][\w'-]*(?: [\w'-]+){0,2} ?(?::[*_]*|[*_]+:)(?=[ \t]|$)")
"""Such as "Teamwork:" at the start of a line."""

# A sentence is what gets cut from a reply, so a missed end takes a harmless neighbour with it.
# No splitter that was tried finds these ends, and a reply's language is not known beforehand:
# - sentencex and pysbd never split inside quotes or brackets, and cut "**One.**" before its stars.
# - pysbd and blingfire miss the stops of Hindi, Armenian and Amharic, and pysbd is not linear.
# - Unicode's rules (uniseg) split after "Dr.", and not before a small letter.
# - All four split the German "14. März".
_ABBREVIATIONS = (
    *("Dr", "Dra", "Mr", "Mrs", "Ms", "Mx", "Prof", "St", "Sr", "Sra", "Sig", "Mme", "Nr", "vs"),
    *("approx", "ca", "bzw", "al", r"e\.g", r"i\.e", r"U\.S", r"P\.S", r"z\. B", r"z\.B", "z"),
)
_INLINE = "(?:[abiu]|em|strong|span|code|su[bp])"
_CLOSERS = f"(?:[\"')\\]*_\u2019\u201c\u201d\u00bb\u300d\u300f\uff09]|</{_INLINE}>)*"
# Of Chinese and Japanese, the Indic scripts, Arabic and Urdu, Armenian, Amharic, Burmese and Khmer.
_OTHER_STOPS = "\u3002\uff01\uff1f\u0964\u0965\u061f\u06d4\u0589\u1362\u104b\u17d4"
_END = re.compile(
    r"(?:[!?]|\."
    + "".join(rf"(?<!\b{short}\.)" for short in _ABBREVIATIONS)
    + r"(?!(?<=\b[A-Z]\.) [A-Z]\.)(?!(?<=[ap]\.m\.) [a-z])(?!(?<=\bNo\.) \d)"
    + r"(?!(?<=\d\.) (?:Januar|Februar|März|April|Mai|Ju[nl]i|August|\w+[mt]o?ber)\b)"
    + rf"){_CLOSERS}(?: ?\[\d+\])*(?=\s)|[{_OTHER_STOPS}]+{_CLOSERS}"
)
_END_OR_BREAK = re.compile(rf"(?:{_END.pattern})\s*|\n")
# The tags of blocks and of a model's thoughts. Those inside a sentence, such as <b>, stay in it.
_TAG = (
    rf"</?(?!{_INLINE}\b)[\w:]+"
    r"""(?: (?:class|id|style)="[^"]{0,200}"| [\w-]+="[^" ]{0,200}")*+ ?/?>"""
)
_CELL_OR_TAG, _TAG_ALONE = re.compile(rf"(?<!\\)\||{_TAG}"), re.compile(_TAG)
_LINE = re.compile(r"[^\r\n]+")
_TITLE = re.compile(r"\s*(?:(?P<level>#{1,6})\s.*|(\*\*|__).{1,120}\2:?|.{1,120}[:\uff1a])\s*")
_RULE = re.compile(r"[\s|:]*-[\s|:-]*")
_LETTER = re.compile(r"[^\W\d_]")
_STRUCTURE = re.compile(r'```|\{\s*(?:"|\Z)|\[\s*["{]')
_WRAPPED_FROM = 60


@dataclass(frozen=True)
class Sentence:
    """Or a heading, a label or a table's cell."""

    passage: Passage
    start: int
    end: int
    heading: str = ""
    """The headings, header row or key of JSON above it, one to a line."""

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]


def sentences_of(passages: Iterable[Passage]) -> list[Sentence]:
    """Return every sentence that has a letter, in order."""
    return [sentence for passage in passages for sentence in _of_passage(passage)]


def to_be_read(texts: Mapping[str, str]) -> list[Sentence]:
    """Return a reply's sentences. One with none, such as "2" or {"hire": false}, is read whole."""
    passages = read_passages(texts)
    if has_prose(passages) and (found := sentences_of(passages)):
        return found
    wholes = (Passage(storable(text), name, 0, text) for name, text in texts.items())
    return [Sentence(whole, 0, len(whole.text)) for whole in wholes if whole.text.strip(" \n{}[]")]


def split(text: str) -> list[str]:
    """Return the sentences of a text. Of JSON, those in its strings."""
    return [sentence.text for sentence in sentences_of(read_passages({"": text}))]


def end_of_finished(text: str, start: int) -> int:
    """Where the last finished sentence ends in a text that is still growing, or else `start`.

    Nothing is finished from JSON or a code fence on, which can be mended only as a whole.
    """
    end, structure = start, _STRUCTURE.search(text, start)
    text = text[: structure.start()] if structure else text
    for match in _END_OR_BREAK.finditer(text, start):
        part = text[end : match.end()]
        if _LETTER.search(part) or not part.strip():  # A list's "2." goes with what follows.
            end = match.end()
    return end


def ends_a_sentence(text: str) -> bool:
    """Whether its last line has words, and then a sentence's stop. A list's "2." is none."""
    line = text.rstrip().rpartition("\n")[2]
    has_stop = any(stop.end() == len(line) for stop in _END.finditer(f"{line} "))
    return has_stop and bool(_LETTER.search(line))


def _of_passage(passage: Passage) -> Iterator[Sentence]:
    text = passage.text
    titles = {0: f"{passage.key}:"} if passage.key else {}
    header = above = ""
    for start, end in _lines(text):
        line = text[start:end]
        if "|" not in line:
            header = ""
        elif _RULE.fullmatch(line):
            header = above
        above = line
        if title := _TITLE.fullmatch(line):
            level = len(title["level"] or "#" * (7 if title[2] else 8))
            titles = {depth: words for depth, words in titles.items() if depth < level}
        heading = [*titles.values(), *filter(None, [header[:LONGEST]])]
        start = MARKER.match(text, start, end).end()  # type: ignore[union-attr]
        label = None if title or header else LABEL.match(text, start, end)
        if label and _LETTER.search(text, label.end(), end):
            yield Sentence(passage, start, label.end(), "\n".join(heading))
            start, heading = label.end(), [*heading, label[0]]
        is_row = bool(header) or line.lstrip().startswith("|")
        for column, (left, right) in enumerate(_between(text, start, end, is_row)):
            named = [f"{name.strip()}:" for name in header.split("|")[column:][:1] if name.strip()]
            for first, last in _sentence_bounds(text, left, right):
                yield Sentence(passage, first, last, "\n".join(heading + named))
        if title:
            titles[level] = line.strip()[:LONGEST]


def _lines(text: str) -> Iterator[tuple[int, int]]:
    """The lines, with those joined that an editor wrapped in mid-sentence."""
    start = end = last = 0
    for line in _LINE.finditer(text):
        is_next = end and text[end : line.start()] in ("\n", "\r\n")
        if not (is_next and _runs_on(text[last:end], line[0])):
            if end:
                yield start, end
            start = line.start()
        last, end = line.span()
    if end:
        yield start, end


def _runs_on(line: str, following: str) -> bool:
    first = following.lstrip()[:1]
    is_open = line.rstrip()[-1:].isalnum() or line.rstrip().endswith(",")
    is_apart = "|" in line + following or line.lstrip().startswith("#")
    opens = MARKER.match(following)[0].strip() or LABEL.match(following)  # type: ignore[index]
    is_wrapped = len(line) >= _WRAPPED_FROM or (first.islower() and len(line) >= _WRAPPED_FROM / 2)
    return is_open and first.isalnum() and is_wrapped and not (is_apart or opens)


def _between(text: str, start: int, end: int, is_row: bool) -> Iterator[tuple[int, int]]:
    """The stretches of a line between its tags and, in a table, between its bars."""
    for border in (_CELL_OR_TAG if is_row else _TAG_ALONE).finditer(text, start, end):
        yield start, border.start()
        start = border.end()
    yield start, end


def _sentence_bounds(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in (*(match.end() for match in _END.finditer(text, start, end)), end):
        while start < stop:
            cut = stop
            if stop - start > LONGEST:
                space = text.rfind(" ", start + LONGEST // 2, start + LONGEST)
                cut = space if space > 0 else start + LONGEST
            words = text[start:cut]
            if _LETTER.search(words):
                yield cut - len(words.lstrip()), start + len(words.rstrip())
            start = cut
