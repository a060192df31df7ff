"""List the training sentences that resemble a test text.

Usage: python experiments/detector/overlap.py DATA

DATA is the folder of the public sets. Two sentences overlap if they share four fifths of their
words, or a run of eight. The exit code is 1 if any does.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import pandas as pd
from graded import read_blocks

from debate import resources
from debate.measure.bench import referee_sets
from debate.text.differences import words_of
from debate.text.sentences import split

_RUN, _SHARED, _FEWEST_WORDS = 8, 0.8, 4


def tested_texts(data: Path) -> list[str]:
    bundled = resources.bundled("datasets")
    prompts = pd.read_csv(bundled / "answers.csv").query("split == 'test'")["prompt"]
    work = map(json.loads, (bundled / "work.jsonl").read_text("utf-8").splitlines())
    return [
        *(case.task.prompt for cases in referee_sets.load_all(data) for case in cases),
        *pd.read_json(data / "ordinary_answers/answers.jsonl.gz", lines=True)["answer"],
        *pd.read_csv(Path(__file__).with_name("drafts.csv"))["text"],
        *pd.read_csv(Path(__file__).with_name("axes.csv"))["text"],
        *prompts,
        *(item["draft"] for item in work),
    ]


def runs(words: list[str]) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + _RUN]) for start in range(len(words) - _RUN + 1)}


def overlapping(data: Path) -> set[str]:
    tested = [words_of(sentence) for text in tested_texts(data) for sentence in split(text)]
    known_runs = {run for words in tested for run in runs(words)}
    by_word = defaultdict(list)
    for words in map(frozenset, tested):
        for word in words:
            by_word[word].append(words)

    def overlaps(text: str) -> bool:
        own = set(words := words_of(text))
        rarest = sorted(own, key=lambda word: len(by_word[word]))[: len(own) // 5 + 1]
        near = (other for word in rarest for other in by_word[word])
        is_alike = any(len(own & other) >= _SHARED * len(own | other) for other in near)
        return len(own) >= _FEWEST_WORDS and (is_alike or bool(runs(words) & known_runs))

    texts = {t for b in read_blocks() for t in (b.question, *(s.text for s in b.sentences))}
    return set(filter(overlaps, texts))


if __name__ == "__main__":
    found = overlapping(Path(sys.argv[1]))
    print(*sorted(found), sep="\n")
    sys.exit(bool(found))
