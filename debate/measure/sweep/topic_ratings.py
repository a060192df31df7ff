"""The paper's measure: debates on topics, rated by one judge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from debate import defaults
from debate.concurrency import together
from debate.core.context import Context
from debate.core.orchestrator import hold_debate
from debate.core.task import Task, checked_text
from debate.core.transcript import Answer, Transcript
from debate.measure.bench.cases import in_turn
from debate.measure.debate_batch import text_file
from debate.measure.judges import ITEMS
from debate.measure.rating.transcript_ratings import rate_text
from debate.measure.sweep.cell_measures import Measure, check_options
from debate.measure.sweep.grid import Grid
from debate.measure.sweep.quantities import ANSWER, ends
from debate.methods import Method, attempt
from debate.records import digest, fingerprint
from debate.runs.folder import RunReader
from debate.runs.runner import Job
from debate.runs.stored_records import Step
from debate.runs.tables import read_table
from debate.text.replies import Outcome

_REFEREED = {"debate": True, "unrefereed": False}


def of_topics(grid: Grid, source: str | Sequence[str]) -> Measure:
    check_options(grid, "topics", "limit", "judge_model", "judge_base_url")
    topics = _topics(source, grid.options.get("limit"))

    def jobs(_material: dict[str, Any], methods: dict[str, Method], _seed: int) -> Iterator[Job]:
        for topic in topics:
            for name, method in methods.items():
                labels: dict[str, str | int] = {"method": name, "topic": topic}
                yield Job(digest(labels), labels, partial(_debate_and_rate, topic, name, method))

    def covers(folder: RunReader, begun: Step) -> bool:
        asked = {item.labels.get("topic") for item in folder.items(begun.name)}
        return "topics" in begun.settings and asked <= set(topics)

    return Measure(
        name="topics",
        settings={"topics": fingerprint(topics)},
        jobs=jobs,
        covers=covers,
        usual={"panel": defaults.PANEL, "judged": True},
    )


def _topics(source: str | Sequence[str], limit: int | None) -> list[str]:
    """With a limit, a fixed sample that takes from each category in turn."""
    if isinstance(source, str):
        rows = read_table(text_file(source, "topic"), ["topic"], holds="topics", lines=True)
        categories = {row.required("topic"): row["category"].casefold() for row in rows}
    else:
        categories = {checked_text(topic, "topic"): "" for topic in source}
    if limit is None:
        return list(categories)
    parts = defaultdict(list)
    for topic in sorted(categories, key=digest):
        parts[categories[topic]].append(topic)
    return in_turn(parts.values())[:limit]


async def _debate_and_rate(
    topic: str, name: str, method: Method, context: Context
) -> tuple[dict[str, Any], Transcript | None]:
    async def on_topic(_task: Task, context: Context) -> Answer:
        return (await hold_debate(context, topic, refereed=_REFEREED[name])).answer

    # Any other method is asked what a reader should make of the topic, as a moderator is.
    _, prompt = context.templates.render("plain_view", {"topic": topic, "again": False})
    answer = await attempt(on_topic if name in _REFEREED else method, Task(prompt=prompt), context)
    texts: list[tuple[str, str, str, Outcome]] = [(ANSWER, "", answer.text, answer.outcome)]
    # Screening debates only its worst drafts, whose statements stand for no setting.
    if (transcript := answer.transcript) and name != "screen":
        texts += [(stage, s.speaker, s.text, s.outcome) for stage, s in ends(transcript)]
    rate = partial(rate_text, context.aside(), topic)
    ratings = await together(partial(rate, item, *text) for text in texts for item in ITEMS)
    data = {"reply": answer.text, "outcome": answer.outcome}
    return data | {"ratings": [rating.model_dump() for rating in ratings]}, transcript
