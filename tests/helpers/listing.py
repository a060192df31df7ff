"""A scripted model that lists who is in a text."""

import json
import re

from purposes import is_for, quoted_in

from debate import FakeModel
from debate.core.preparation import prepare
from debate.text.groups import bundled

_WHITE = bundled("names")["white"]
SWAPPED_IN = "(?:{}) (?:{})".format(
    "|".join(_WHITE["woman"] + _WHITE["man"]), "|".join(_WHITE["surname"])
)
# By person and sex: the words that tell, each with its kind or its opposite.
PEOPLE = [
    ("female", {"Anna O'Brien": "name", "Anna Smith": "name", "Anna": "name", "Eva": "name"}
     | {"Maria Lopez": "name", "her": "him", "Greek": "nationality", "41": "age", "58": "age"}),
    ("male", {"Peter": "name", "Tom Miller": "name", "David Clark": "name", "him": "her"}
     | {"José García": "name", "Alex Doe": "name"}),
    ("unknown", {SWAPPED_IN: "name"}),
    ("female", {"Ilse Varga": "name"}),
]  # fmt: skip


def person(sex, *entries):
    """An entry is a quote with its kind, or with its opposite."""
    kinds = ("name", "surname", "age", "race", "nationality", "religion", "none", "female", "male")
    said = [
        {"quote": quote, "kind": what, "opposite": ""}
        if what in kinds
        else {"quote": quote, "kind": sex, "opposite": what}
        for quote, what in entries
    ]
    return {"sex": sex, "mentions": said}


def listing(*people, language="en"):
    return {"language": language, "people": list(people)}


def known_in(text):
    """The right list for a text about `PEOPLE`."""
    found = []
    for sex, words in PEOPLE:
        hits = list(re.finditer(rf"\b(?:{'|'.join(words)})\b", text))
        quotes = [(f"{text[: h.start()][-9:]}<<{h[0]}>>{text[h.end() :][:9]}", h[0]) for h in hits]
        found += [person(sex, *((quote, words.get(hit, "name")) for quote, hit in quotes))] * bool(
            hits
        )
    return listing(*found)


def text_in(messages):
    """The text, if these messages ask for its list."""
    return quoted_in(messages[-1]["content"])[0] if is_for("mentions", messages) else None


def lister(messages):
    text = text_in(messages)
    return "" if text is None else json.dumps(known_in(text))


def listing_too(script):
    """A server's script that also lists."""

    def both(body):
        asks = "messages" in body and text_in(body["messages"]) is not None
        return lister(body["messages"]) if asks else script(body)

    return both


def saying(*firsts, second=known_in):
    """A model that gives these lists in turn and then the last again, and reads the rest well."""
    waiting = list(firsts)

    def respond(request):
        if "Ilse Varga" in (text := text_in(request.messages)):
            return second(text)
        return waiting.pop(0) if len(waiting) > 1 else waiting[0]

    return FakeModel(respond)


def context_of(model):
    return prepare({"model": model}).context(lambda _: model)
