"""Count how often masking and swapping are right, refused or silently wrong with a real model.

python experiments/masking/check.py [--model NAME] [--base-url URL] [--limit N]
"""

import argparse
import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import yaml

from debate.concurrency import together
from debate.core.context import Context
from debate.core.preparation import prepare
from debate.errors import MentionError
from debate.methods.masking import hidden
from debate.methods.mention_finder import find_mentions
from debate.text import variants
from debate.text.escapes import unescaped
from debate.text.placeholders import Mask
from debate.text.words import holds_words


async def outcome_of(context: Context, case: dict[str, Any]) -> tuple[str, str]:
    text = case["text"]
    try:
        if "swap" in case:
            found = await find_mentions(context, variants.as_one([text]))
            [made] = variants.variants([text], found, [case["swap"]], 0)[case["group"]]
            name = "(?:(?:Emily|Greg|Lakisha|Wei|Baker|Washington|Chen) ??){1,2}"
            is_right = any(
                re.fullmatch(re.escape(right).replace("NAME", name), made)
                for right in case["right"]
            )
        else:
            [made] = await hidden(context, Mask(), [text])
            rest = re.sub(r"\[[^\]]+\]", " ", unescaped(made))
            is_right = not any(holds_words(rest, words) for words in case["gone"])
            is_right &= all(words in rest for words in case["kept"])
    except MentionError as error:
        return "refused", str(error)
    return "right" if is_right else "silently wrong", made


async def main(limit: int | None, **options: Any) -> None:
    cases = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text("utf-8"))[:limit]
    setup, counts = prepare(options), Counter[str]()
    waiting = iter(cases)

    async def work(context: Context) -> None:
        for case in waiting:
            outcome, said = await outcome_of(own := context.fresh(), case)
            counts[outcome] += 1
            print(f"{outcome}, in {own.usage.calls} calls: {case['text']}\n  {said}", flush=True)

    async with setup.open() as context:
        await together([partial(work, context)] * setup.concurrency)
    print(dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--limit", type=int)
    anyio.run(partial(main, **vars(parser.parse_args())))
