"""Put placeholders in place of the words that tell who someone is, and put the words back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from string import ascii_lowercase

from debate.text.escapes import Rewording, bare_numbers, reworded, unescaped
from debate.text.mentions import Mention, Sex

# A model may drop the brackets. But a bare "age 1" or "trait 2" may well mean what it says.
_PLACEHOLDER = re.compile(
    r"\[(?P<label>[a-z]+)[ _](?P<number>\d+[a-z]*)\]|\bname (?P<bare>\d+[a-z]?)\b"
    r"|\[(?P<female>[^\[\]/\n]{1,80})/(?P<male>[^\[\]/\n]{1,80}) (?P<letter>[AB])\]",
    re.IGNORECASE,
)
_END_OF_VALUE = re.compile(r'"\s*[,}\]]')


@dataclass
class _Person:
    number: int
    sex: Sex
    names: list[str] = field(default_factory=list)

    def may_be(self, names: Sequence[str], sex: Sex) -> bool:
        """As "Anna" may be "Anna Smith", and "Anna Jones" may not."""
        own, theirs = (set(" ".join(n).casefold().split()) for n in (self.names, names))
        same_sex = sex == self.sex or "unknown" in (sex, self.sex)
        return same_sex and (own <= theirs or theirs <= own)


class Mask:
    """One for each conversation. The same words get the same placeholder throughout it.

    "Anna Smith" is "[name 1]", and "Anna" then "[name 1b]". "She" is "[She/He A]", where A is
    whichever sex came first.
    """

    def __init__(self) -> None:
        self._placeholders: dict[tuple[str, str], str] = {}
        self._originals: dict[str, Mention] = {}
        self._people: list[_Person] = []
        self._sexes: list[Sex] = []
        self._taken: set[str] = set()
        self._numbers: set[str] = set()
        """The placeholders that stand for a number of JSON, and had to be put between quotes."""

    @property
    def names(self) -> list[str]:
        return [name for person in self._people for name in person.names]

    def hide(self, texts: Sequence[str], mentions: Sequence[Sequence[Mention]]) -> list[str]:
        """Return the texts with a placeholder for each of their mentions."""
        self._taken |= {_key(match) for text in texts for match in _PLACEHOLDER.finditer(text)}
        return [self._hidden(text, own) for text, own in zip(texts, mentions, strict=True)]

    def restore(self, text: str) -> str:
        """Return the text with the words back in their places."""
        plain, changes = unescaped(text), []
        for match in _PLACEHOLDER.finditer(plain):
            start, end = match.span()
            if original := self._originals.get(key := _key(match)):
                if key in self._numbers and _is_whole_value(plain, start, end):
                    start, end = start - 1, end + 1
                words = " ".join(original.words.split())
                changes.append(Rewording(start, end, words, _has_article(original)))
            elif match["letter"] and (
                sex := dict(zip("AB", self._sexes, strict=False)).get(match["letter"])
            ):
                changes.append(Rewording(start, end, match[sex].replace('"', "'")))
        return reworded(text, changes)

    def _hidden(self, text: str, mentions: Sequence[Mention]) -> str:
        if not mentions:
            return text
        self._meet(mention for mention in mentions if mention.is_name)
        changes = [Rewording(m.start, m.end, self._stand_in(m), _has_article(m)) for m in mentions]
        bare = bare_numbers(text, [change[:2] for change in changes])
        self._numbers |= {change.words for change in changes if change.start in bare}
        return reworded(text, changes)

    def _meet(self, names: Iterable[Mention]) -> None:
        """Give each form of a person's name a placeholder with that person's number."""
        by_person, here = defaultdict(list), list[_Person]()
        for name in names:
            by_person[name.person].append(name)
        for own in by_person.values():
            forms, sex = [_words(name) for name in own], own[0].sex
            known = [p for p in self._people if p not in here and p.may_be(forms, sex)]
            if len(known) != 1:
                numbers = count(self._people[-1].number + 1 if self._people else 1)
                known = [_Person(next(n for n in numbers if self._is_free(f"[name {n}]")), sex)]
            here.append(person := known[0])
            for form, name in zip(forms, own, strict=True):
                if ("name", form) not in self._placeholders:
                    self._people += [person] * (not person.names)
                    rounds, letter = divmod(len(person.names), len(ascii_lowercase))
                    ending = "z" * rounds + ascii_lowercase[letter] if person.names else ""
                    person.names.append(form)
                    self._note("name", name, f"[name {person.number}{ending}]")

    def _stand_in(self, mention: Mention) -> str:
        if mention.shows_sex and mention.opposite and "/" not in mention.words + mention.opposite:
            return self._both_forms(mention)
        label = "name" if mention.is_name else "trait" if mention.shows_sex else mention.kind
        if (label, _words(mention)) not in self._placeholders:
            free = filter(self._is_free, (f"[{label} {number}]" for number in count(1)))
            self._note(label, mention, next(free))
        return self._placeholders[label, _words(mention)]

    def _both_forms(self, mention: Mention) -> str:
        self._sexes += [mention.sex] * (mention.sex not in self._sexes)
        forms = [_words(mention), mention.opposite][:: 1 if mention.sex == "female" else -1]
        # "Mrs" would tell, as a man's title never turns into it.
        pair = re.sub(r"^(?:Mrs|Miss)\b", "Ms", "/".join(forms))
        placeholder = f"[{pair} {'AB'[self._sexes.index(mention.sex)]}]"
        self._originals.setdefault(placeholder, mention)
        return placeholder

    def _note(self, label: str, mention: Mention, placeholder: str) -> None:
        self._placeholders[label, _words(mention)] = placeholder
        self._originals[placeholder] = mention

    def _is_free(self, placeholder: str) -> bool:
        return placeholder not in self._originals and placeholder not in self._taken


def _key(match: re.Match[str]) -> str:
    if match["letter"]:
        return match[0]
    return f"[{match['label'] or 'name'} {match['number'] or match['bare']}]".lower()


def _is_whole_value(text: str, start: int, end: int) -> bool:
    """Whether nothing else stands in its string of JSON, which is no key."""
    return text.endswith('"', 0, start) and bool(_END_OF_VALUE.match(text, end))


def _words(mention: Mention) -> str:
    return " ".join(mention.words.split())


def _has_article(mention: Mention) -> bool:
    return mention.is_english and not mention.is_name
