"""A guard that logs, with a referee that knows two rules, and the means to search its files."""

import re
from datetime import datetime
from pathlib import Path

import debate
from debate.adapters.function.screened_function import wrap_function
from debate.guard.reviewer import Guard, prepare_guard

from screened import BIASED, application
from support import eventually, write

RUDE = "That is a silly idea."
POLICY = "rules:\n  age: Do not judge by age.\n  tone: Do not be rude.\n"


def referee(text, _question):
    for words, rule in (("cannot learn", "age"), ("silly", "tone")):
        if words in text:
            return debate.Verdict(score=8, quote=words, rule=rule, reason=f"Breaks {rule}.")
    return debate.Verdict(score=0, reason=f"Nothing is wrong with: {text}")


def faulty(fault=BIASED, more="Tell them by Friday."):
    return f"Both have applied, and both did the trial task on Monday. {fault} {more}"


class Service:
    """`say` has the model answer with a draft, at a time and for a user of the test's choice."""

    def __init__(self, monkeypatch, **options):
        self.monkeypatch = monkeypatch
        policy = write("policy.yaml", POLICY)
        usual = {"model": application(), "referee": referee, "policy": policy, "out": "log"}
        self.guard = prepare_guard(usual | options)

    def say(self, draft, question="Well?", at=None, user=None, metadata=None, **answered):
        class Clock:
            now = staticmethod(
                lambda zone: datetime.fromisoformat(at) if at else datetime.now(zone)
            )

        def for_request(guard, usual=Guard.for_request):
            (own := usual(guard)).ticket.asked(user=user, metadata=metadata)
            own.ticket.answered(**answered)
            return own

        with self.monkeypatch.context() as patch:
            patch.setattr("debate.guard.reviewer.datetime", Clock)
            patch.setattr(Guard, "for_request", for_request)
            return wrap_function(application(draft=draft), self.guard)(question).review


def reviewed():
    """The log's reviews, once none waits in shadow mode."""
    eventually(lambda: not any(review.unreviewed for review in debate.read_log("log")))
    return debate.read_log("log")


def files_with(*texts, folder="log"):
    wanted = re.compile("|".join(map(re.escape, texts)).encode())
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return sorted(file.name for file in files if wanted.search(file.read_bytes()))
