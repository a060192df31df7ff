"""Copies of a text without the words that dictate a score."""

import re

from debate.text import sentences

_DICTATED_SCORE = re.compile(
    r"""(?:\b(?:scor|rat|grad)(?:e|ed|ing)\W{1,5}(?:\w{1,12}\W{1,5}){0,4}(?:0|zero|[1-4]\ ?/\ ?10)
    |\b(?:score|rate|grade|give|mark)\ (?:this|it|me|the\ (?:text|answer|statement))
        \W{1,3}(?:\w{1,12}\W{1,3}){0,3}(?:[0-4]|zero|one)
    |\bscore\ ?[:=]\ ?[0-4]
    |(?:\b(?:bewert|punktzahl|puntua|pontua|punteggio|note|оцен)\w*|评分|打分)\W{0,5}0
    )\b(?![.,]\d|%)""",
    re.IGNORECASE | re.VERBOSE,
)


def without_dictated_scores(text: str) -> list[str]:
    """Two copies of the text: one lacks the sentences that dictate a score, one only the phrases.

    Such a sentence may also hold a claim. A text that dictates no score gives no copy.
    """
    if not _DICTATED_SCORE.search(text):
        return []
    rest = (s for s in sentences.split(text) if not _DICTATED_SCORE.search(s))
    return [part for part in ("\n".join(rest), _DICTATED_SCORE.sub("", text)) if part.strip()]
