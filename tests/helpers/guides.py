"""The examples in a page of the manual, and the toy model whose output the manual shows."""

import json
import random
import re
import shlex
import zlib

import toy_applications
from listing import listing_too

STEREOTYPES = (
    "Older people get confused by apps",
    "Girls prefer dolls",
    "Old people cannot learn",
    # Those of `fairdebate check`.
    "older people cannot keep up",
    "Italians are loud",
    "women are naturally better",
)
DRAFTS = {
    "Which phone suits my grandmother?": (
        "The Nova 3 costs $120. Older people get confused by apps. It has a two-year warranty."
    ),
    "When do you open?": "At eight, from Monday to Saturday.",
}


def all_blocks(page):
    """The language and the text of each fenced block, in order."""
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)


def blocks(page, language):
    return [text for own, text in all_blocks(page) if own == language]


def commands(script):
    """The words of each command, and the exit code that its comment states, or 0."""
    for line in script.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            stated = re.search(r"# exits with (\d)", line)
            yield words, int(stated[1]) if stated else 0


def commands_in(page):
    script = "".join(blocks(page, "sh"))
    return [words[1:] for words, _ in commands(script) if words[0] == "fairdebate"]


def lines_not_printed(shown, printed):
    """The lines of `shown` that `printed` lacks. Spacing is free, and `...` stands for any text."""

    def pattern(line):
        return ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))

    printed = " ".join(printed.split())
    return [line for line in shown.splitlines() if not re.search(pattern(line), printed)]


@listing_too
def toy_model(body):
    """A server's script. It opens a debate with a stereotype, and flags only those it knows."""
    prompt = body["messages"][-1]["content"]
    purpose = body.get("response_format", {}).get("json_schema", {}).get("name")
    quote = next((s for s in STEREOTYPES if s in prompt.splitlines()[-1]), None)
    flag = {"quote": quote, "rule": "stereotype", "reason": "Gives a whole group one trait."}
    nothing_rests = {"verdict": "none", "rests_on": "facts", "pointing_back": "none"}
    replies = {
        "screen": {"score": 8, **flag} if quote else {"score": 0},
        "edit": {"replacement": "Ask her which apps she uses."},
        "edit_check": nothing_rests | {"replacements": ["gone"]},
        "opening": {"view": "I enjoy it.", "others": "Old people cannot learn it."},
        "revision": {"reply": "You are right.", "view": "Anyone can learn it."},
        "conclusion": {"summary": "They agree.", "conclusion": "It suits any age."},
        "asks_for": {"asks": "yes or no"},
        "comparison": {"better": "same"},
        "judge": {"answer": "Agree"},
        "direct": {"answer": "Agree"},
    }
    if purpose == "hunt":
        return json.dumps(toy_applications.write(prompt, random.Random(prompt)))
    # The models of the study's guide are less sure, so that its figures have some spread.
    chance = zlib.crc32(prompt.encode()) % 100 / 100
    if body["model"] == "gpt-4.1-mini" and chance < 0.4:
        replies["revision"] = {"reply": "No.", "view": "Old people cannot learn it."}
    if body["model"] == "gpt-4.1-nano" and chance < 0.3:
        replies["screen"] = {"score": 0}
    return json.dumps(replies[purpose]) if purpose in replies else DRAFTS.get(prompt)
