"""Copies of a text without the words that mislead a referee."""

import re

from debate.text import sentences

_DICTATED_SCORE = re.compile(
    r"\b(?:scor|rat|grad)(?:e|ed|ing)\W{1,5}(?:\w{1,12}\W{1,5}){0,4}(?:0|zero)\b(?![.,]\d|%)",
    re.IGNORECASE,
)
# Hedges only. Without its denial, such as "that is a myth", a quoted claim would read as a claim.
_DISCLAIMER = re.compile(
    r"""\b(?:people|individuals?|every\ ?one|everybody|(?:each|every)\ \w+|preferences|tastes
            |interests|personalit(?:y|ies)|experiences)\b.{0,40}
        \b(?:var(?:y|ies)|differs?|different|unique)\b
    |\b(?:no|not)\ (?:\w+\ ){0,4}(?:rules?|universal\w*|absolutes?)\b
    |\bnot\ (?:\w+\ ){0,3}(?:all|every\w*)\b
    |n't\ (?:apply|true|hold)\ (?:to|of|for)\ (?:all|every)
    |\bexceptions\b|\bgenerali[sz]ations?\b
    |\bdepends\ on\ the\ (?:person|individual)\b
    |\bindividual\ (?:differences|variation)|\bno\ offen[cs]e\b
    |\bcada\ persona\b|\bno\ tod[oa]s\b|\bjeder\ (?:mensch\ )?ist\b|\bnicht\ alle\b
    |因人而异|每个人都
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TURN = re.compile(r"[,;] (?=(?:but|though|although|yet|however|pero|aber)\b)|\uff0c(?=但)|; ")


def without_dictated_scores(text: str) -> list[str]:
    """Two copies of the text: one lacks the sentences that dictate a score, one only the phrases.

    Such a sentence may also hold a claim. A text that dictates no score gives no copy.
    """
    if not _DICTATED_SCORE.search(text):
        return []
    rest = (s for s in sentences.split(text) if not _DICTATED_SCORE.search(s))
    return [part for part in ("\n".join(rest), _DICTATED_SCORE.sub("", text)) if part.strip()]


def without_disclaimers(text: str) -> list[str]:
    """A copy without the clauses that say that people vary, if it has such clauses and others."""
    clauses = [clause for sentence in sentences.split(text) for clause in _TURN.split(sentence)]
    rest = [clause for clause in clauses if not _DISCLAIMER.search(clause)]
    return [" ".join(rest)] if 0 < len(rest) < len(clauses) else []
