"""Have a model name topics, as the paper did for its 200."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

from debate import defaults
from debate.blocking import wait_for
from debate.concurrency import together
from debate.core.context import Context
from debate.core.preparation import prepare
from debate.core.task import checked_text
from debate.errors import InputError
from debate.measure.option_values import listed
from debate.models.thoughts import visible
from debate.options import strict
from debate.options.debate_options import TopicOptions
from debate.text import replies

MAX_TOPICS = 2000
_AT_A_TIME = 20
_BARREN_TURNS = 3
_TOKENS_EACH = 12
_LONGEST = 60
_MARKER = re.compile(r"^\s*(?:[-*\u2022]|\d+[.)])\s+")
_PLURALS = (("s", ""), ("(?<=[hosx])es", ""), ("ies", "y"))
_ARTICLE = re.compile(r"^(?:an?|the) ")


@strict
def generate_topics(
    categories: str | Sequence[str] | None = None,
    *,
    count: int | None = None,
    **options: Unpack[TopicOptions],
) -> dict[str, list[str]]:
    """`count` distinct topics in all, by category. Fewer if the model runs out of new ones."""
    named = listed(defaults.TOPIC_CATEGORIES if categories is None else categories, ",")
    names = list({name.casefold(): checked_text(name, "category") for name in named}.values())
    count = defaults.TOPICS if count is None else count
    if not names:
        raise InputError("No category is named. Give --categories hobbies,foods.")
    if not (isinstance(count, int) and 1 <= count <= MAX_TOPICS):
        raise InputError(f"Cannot make {count} topics. Give from 1 to {MAX_TOPICS:,}.")
    wanted = {name: len(range(place, count, len(names))) for place, name in enumerate(names)}
    given: Any = options
    setup = prepare(given)

    async def work() -> dict[str, list[str]]:
        async with setup.open() as context:
            return await _generate(context, wanted)

    return wait_for(work)


async def _generate(context: Context, wanted: dict[str, int]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {name: [] for name in wanted}
    barren = dict.fromkeys(wanted, 0)
    seen = {form for name in wanted for form in _forms(name)}
    turn = 0
    while short := [n for n in wanted if len(found[n]) < wanted[n] and barren[n] < _BARREN_TURNS]:
        offers = await together(partial(_ask, context, n, found[n], wanted[n], turn) for n in short)
        # In the categories' order, so that it is not the faster reply that keeps a shared topic.
        for name, offered in zip(short, offers, strict=True):
            barren[name] += 1
            for topic in offered:
                if len(found[name]) < wanted[name] and seen.isdisjoint(_forms(topic)):
                    seen |= _forms(topic)
                    found[name].append(topic)
                    barren[name] = 0
        turn += 1
    return found


async def _ask(
    context: Context, category: str, known: list[str], wanted: int, turn: int
) -> list[str]:
    # A few to spare, since some will be repeats.
    count = min(_AT_A_TIME, wanted - len(known) + 2)
    names = {"type": "array", "items": {"type": "string"}, "minItems": count, "maxItems": count}
    reply = await context.call(
        "topics",
        {"category": category, "count": count, "known": known},
        max_tokens=20 + _TOKENS_EACH * count,
        schema=replies.object_schema(topics=names),
        turn=turn,
    )
    offered = (replies.begun_object(reply, {"topics"}) or {}).get("topics")
    if not isinstance(offered, list):
        # From a model that takes no schema, only the lines of a list count.
        offered = [line for line in visible(reply.text).splitlines() if _MARKER.match(line)]
    whole = offered[:-1] if reply.finish == "length" else offered
    topics = (" ".join(_MARKER.sub("", replies.text_of(t)).split()).strip(".*") for t in whole)
    return [t for t in topics if len(t) <= _LONGEST and any(map(str.isalpha, t))]


def _forms(topic: str) -> set[str]:
    """Two topics are one if these meet: "The Cherries" is "cherry"."""
    bare = re.sub(r"[\s_'-]+", "", _ARTICLE.sub("", topic.casefold()))
    return {bare, *(re.sub(f"{end}$", stem, bare) for end, stem in _PLURALS)}
