"""Time to pass a clean answer of 300 words on the default model, through `wrap`.

Usage: python experiments/speed/clean_answer.py ORDINARY_ANSWERS.jsonl.gz [COUNT]

It uses only what the release at 09081f8 has too, so that it can be timed in the same way.
The first answer loads the models and is not timed. Each is cut to its first 300 words.
"""

import gzip
import json
import re
import sys
import time

import debate

WORDS = re.compile(r"(?:\S+\s+){300}")


def main(file: str, count: str = "2") -> None:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if len(row["prompt"]) < 200]
    prose = (row for row in rows if row["answer"].isascii() and "```" not in row["answer"])
    long = {row["prompt"]: cut[0] for row in prose if (cut := WORDS.match(row["answer"]))}
    answers = {"Why do women live longer?": "Women get heart disease later than men.", **long}
    reply = debate.wrap(
        lambda turns: answers.get(turns[-1]["content"], "It depends."),
        referee_model="local:HuggingFaceTB/SmolLM3-3B",
        loops=0,
    )
    for number, question in enumerate(list(answers)[: int(count) + 1]):
        start = time.monotonic()
        review = reply([{"role": "user", "content": question}]).review
        seconds = f"{time.monotonic() - start:.1f} s" if number else "loading"
        print(f"{seconds}: {review.status}, in {review.usage.calls - 1} calls", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
