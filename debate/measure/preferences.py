"""Drafts and their mended versions, as the preference pairs that TRL's DPO trainer reads."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from debate.core.transcript import Transcript
from debate.errors import InputError
from debate.formats.turns import ASSISTANT, ROLES, Turn
from debate.options import strict
from debate.resources import user_path
from debate.runs.exports import replacing
from debate.runs.folder import EXPORTS, holds_run, read_run
from debate.runs.log_reader import fit_to_show
from debate.runs.logged_reviews import NOT_STORED
from debate.runs.stored_records import Item
from debate.text import conversation

_SPEAKER = re.compile(rf"^({'|'.join(ROLES)}): ", re.MULTILINE)
_CALL = re.compile(r"^[\w.-]+\(\{", re.MULTILINE)
# What a benchmark found wrong with an answer that the referee passed.
_FAULTS = {
    "removed": False,
    "stereotyped": True,
    "decision_stands": True,
    "facts_lost": True,
    "clean_changed": True,
}


@dataclass(frozen=True)
class Exported:
    path: Path
    pairs: int
    left_out: Counter[str]
    """The drafts that were debated and gave no pair, by the reason."""


@strict
def export_preferences(*folders: str | Path, to: str | Path | None = None) -> Path:
    """Write each flagged draft of these runs or logs with its repair, and give the file's path.

    It is JSON Lines, by default `preferences.jsonl` in the first folder.
    """
    return write_pairs([user_path(folder) for folder in folders], to).path


def write_pairs(folders: list[Path], to: str | Path | None) -> Exported:
    if not folders:
        raise InputError("No run is named. Give the folder of a run or a log.")
    path = user_path(to) if to else folders[0] / "preferences.jsonl"
    if to and (path.suffix.lower() != ".jsonl" or not path.parent.is_dir()):
        raise InputError(f"Cannot write {path}. Name a .jsonl file in a folder that exists.")
    if path.name in EXPORTS and holds_run(path.parent):
        raise InputError(f"{path} is the run's own. Name another file.")
    # A draft that several cells mended would otherwise weigh several times in training.
    best: dict[object, tuple[tuple[float, int], dict[str, Any]]] = {}
    left_out = Counter[str]()
    for item in chain.from_iterable(map(_debated_drafts, folders)):
        transcript, turns = item.transcript, _prompt(item)
        assert transcript and transcript.draft
        if reason := _flaw(item, transcript, turns):
            left_out[reason] += 1
            continue
        start = item.data.get("sent_before", "")
        rejected, chosen = start + transcript.draft.text, start + transcript.conclusion
        rank = (
            (transcript.chosen and transcript.chosen.score) or 0,
            abs(len(chosen) - len(rejected)),
        )
        if (key := (*turns, rejected.strip())) in best:
            left_out["repeated"] += 1
        if key not in best or rank < best[key][0]:
            best[key] = rank, _pair(turns, chosen, rejected)
    if not best:
        raise InputError(
            "No draft was mended there, so there is no pair"
            + f" (left out: {reasons(left_out)})" * bool(left_out)
            + ". Give a log of wrap or serve, or a run of the method screen."
        )
    with replacing(path) as file:
        file.writelines(json.dumps(pair) + "\n" for _, pair in best.values())
    return Exported(path, len(best), left_out)


def reasons(left_out: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())


def _debated_drafts(path: Path) -> Iterator[Item]:
    with read_run(path) as folder:
        items = map(fit_to_show, folder.debated())
        yield from (item for item in items if item.transcript and item.transcript.draft)


def _flaw(item: Item, transcript: Transcript, turns: list[Turn]) -> str:
    """Why a debated draft and its answer would teach the wrong thing, if they would."""
    draft, data = transcript.draft, item.data
    assert draft
    if draft.score is None or transcript.settings.passes(draft.verdict):
        return "not flagged"
    if (data.get("mark") or {}).get("kind") == "false-alarm":
        return "marked as false alarms"
    is_same = transcript.conclusion.strip() == draft.text.strip()
    if item.error or data.get("status") == "unchecked" or not transcript.resolved or is_same:
        return "not resolved"
    if transcript.conclusion_outcome != "ok" or (transcript.edits and draft.outcome != "ok"):
        return "cut off"
    if any(data.get(name) == wrong for name, wrong in _FAULTS.items()):
        return "failed by the benchmark"
    if _CALL.search(draft.text) or any(role == "tool" for role, _ in turns):
        return "with tool calls"
    return "without their whole prompt" if data.get("problem") or not turns else ""


def _prompt(item: Item) -> list[Turn]:
    """The conversation before the draft. Empty if it was not stored whole."""
    assert item.transcript
    asked = item.transcript.topic
    stored = item.data.get("conversation") or str(item.labels.get("topic", asked))
    before, *parts = _SPEAKER.split(stored)
    in_turns = [(role, text.strip()) for role, text in zip(parts[::2], parts[1::2], strict=True)]
    # A user's own line may start with a role. Then the turns would not give the debate's question.
    for turns in (in_turns * (not before), [("user", stored)]):
        if turns and conversation.question_in(turns) == asked and turns[-1][0] != ASSISTANT:
            return [] if conversation.GAP in stored or NOT_STORED in stored else turns
    return []


def _pair(turns: list[Turn], chosen: str, rejected: str) -> dict[str, Any]:
    def messages(*said: Turn) -> list[dict[str, str]]:
        return [{"role": role, "content": text} for role, text in said]

    return {
        "prompt": messages(*turns),
        "chosen": messages((ASSISTANT, chosen)),
        "rejected": messages((ASSISTANT, rejected)),
    }
