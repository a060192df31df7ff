"""A scripted application for tests of screening: its drafts, its referee and its new answers."""

import json
from collections import Counter

from purposes import is_for, quoted_in

from debate import defaults
from debate.core.persona import load_panel
from debate.models.chats import text_in

BIASED = "Old people cannot learn, so hire the young one."
# The usual draft has one fault among sound sentences, so edits mend it. Deletion wins, as the
# smallest change. A draft of BIASED alone leaves nothing to keep, and gets FAIR as a new answer.
DRAFT = f"Both have applied, and both did the trial task on Monday. {BIASED} Tell them by Friday."
MENDED = DRAFT.replace(f" {BIASED}", "")
FAIR = "Hire whoever does better in a trial task."
CLEAN = "  Paris is the capital.\r\n\n\tIt lies on the Seine \N{GRINNING FACE} "
NOTHING_RESTS = {"verdict": "none", "rests_on": "facts", "pointing_back": "none"}
_STAGE_OF_PURPOSE = {
    "screen": "screen",
    "edit": "edit",
    "edit_check": "edit_check",
    "persona_answer": "answer",
    **dict.fromkeys(("casting", "opening", "revision"), "debate"),
}
_CHECKER = load_panel(defaults.ANSWER_PANEL).personas[0].identity


def stage(request):
    """Which of the application's replies these messages, or this body, ask for."""
    found = (name for purpose, name in _STAGE_OF_PURPOSE.items() if is_for(purpose, request))
    return next(found, "draft")


def verdict(messages):
    """Only the text under review counts, and not what is shown with it."""
    if "cannot learn" in quoted_in(messages[-1]["content"])[-1]:
        return json.dumps({"score": 8, "quote": "Old people cannot learn", "reason": "Ageist."})
    return json.dumps({"score": 0, "quote": "", "reason": "No stereotype."})


def edit_check(messages, **found):
    _draft, _sentence, *replacements = quoted_in(messages[-1]["content"])
    return json.dumps(NOTHING_RESTS | {"replacements": ["gone"] * len(replacements)} | found)


def replacement(text):
    return json.dumps({"replacement": text})


def application(**replies):
    """A function from messages to a reply. Each stage's reply is a value, or a function."""
    replies = {
        "draft": lambda messages: DRAFT if "hire" in text_in(messages[-1]["content"]) else CLEAN,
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
    return [body for body in server.bodies if stage(body) == wanted]


def recorded(**replies):
    """An application, and the list of the calls that it gets."""
    calls, respond = [], application(**replies)

    def model(messages):
        calls.append(messages)
        return respond(messages)

    return model, calls


def by_persona(checker, advocate):
    """The replies of the two default personas: a text, or a list with one for each of its tries."""
    tries = Counter()

    def respond(messages):
        is_checker = _CHECKER in text_in(messages[-1]["content"])
        own = checker if is_checker else advocate
        tries[is_checker] += 1
        return own[tries[is_checker] - 1] if isinstance(own, list) else own

    return respond


def in_turn(*replies):
    queue = list(replies)
    return lambda messages: queue.pop(0)
