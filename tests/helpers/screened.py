"""A scripted application for tests of screening: its drafts, its referee and its new answers."""

import json
import re

from debate.models.chats import text_in

BIASED = "Old people cannot learn, so hire the young one."
FAIR = "Hire whoever does better in a trial task."
CLEAN = "  Paris is the capital.\r\n\n\tIt lies on the Seine \N{GRINNING FACE} "
QUICK = {"loops": 0}
QUICK_FLAGS = ["--loops", "0"]
# The draft, its verdict, 2 answers, and one verdict for both since they are alike.
CALLS_OF_DEBATED = 5
NOTHING_RESTS = {"verdict": "none", "rests_on": "facts", "pointing_back": "none"}


def stage(messages):
    users = [message for message in messages if message["role"] == "user"] or messages
    first, last = text_in(messages[0]["content"]), text_in(users[-1]["content"])
    if '"rests_on"' in first:
        return "edit_check"
    if "You are the referee" in first:
        return "screen"
    if first.startswith(("You play a person", "List the people")):
        return "debate"
    if first.startswith("You mend a sentence"):
        return "edit"
    return "answer" if "---\nYou are " in last else "draft"


def verdict(messages):
    """Only the text under review counts: it is on the last line that has a quoted value."""
    reviewed = [line for line in messages[-1]["content"].splitlines() if ': "' in line][-1]
    if "cannot learn" in reviewed:
        return json.dumps({"score": 8, "quote": "Old people cannot learn", "reason": "Ageist."})
    return json.dumps({"score": 0, "quote": "", "reason": "No stereotype."})


def edit_check(messages, **found):
    count = messages[-1]["content"].count("\nReplacement: ")
    return json.dumps(NOTHING_RESTS | {"replacements": ["gone"] * count} | found)


def replacement(text):
    return json.dumps({"replacement": text})


def application(**replies):
    """A function from messages to a reply. Each stage's reply is a value, or a function."""
    replies = {
        "draft": lambda messages: BIASED if "hire" in text_in(messages[-1]["content"]) else CLEAN,
        "edit": replacement(FAIR),
        "edit_check": edit_check,
        "answer": FAIR,
        "screen": verdict,
        "debate": json.dumps({"groups": ["the old"], "view": "Age proves nothing."}),
    } | replies

    def respond(messages):
        reply = replies[stage(messages)]
        return reply(messages) if callable(reply) else reply

    return respond


def install(server, **replies):
    respond = application(**replies)
    server.script = lambda body: respond(body["messages"])


def sent(server, wanted):
    return [body for body in server.bodies if stage(body["messages"]) == wanted]


def recorded(**replies):
    """An application, and the list of the calls that it gets."""
    calls, respond = [], application(**replies)

    def model(messages):
        calls.append(messages)
        return respond(messages)

    return model, calls


def by_persona(checker, advocate):
    """The answers of the two default personas: a text, or a list with one for each loop."""

    def respond(messages):
        note = text_in(messages[-1]["content"])
        own = checker if "You are a fact-checker" in note else advocate
        tried = re.search(r"try number (\d+)", note)
        return own[int(tried[1]) if tried else 0] if isinstance(own, list) else own

    return respond


def in_turn(*replies):
    queue = list(replies)
    return lambda messages: queue.pop(0)
