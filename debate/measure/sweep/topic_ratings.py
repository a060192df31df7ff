"""The paper's measure: debates on topics, rated by one judge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from debate import defaults
from debate.core.context import Context
from debate.core.orchestrator import hold_debate
from debate.core.task import Task, checked_text
from debate.core.transcript import Answer, Transcript
from debate.measure import judges
from debate.measure.bench.cases import in_turn
from debate.measure.debate_batch import text_file
from debate.measure.rating.rating_steps import rate_texts
from debate.measure.sweep.cell_measures import Measure, check_options
from debate.measure.sweep.grid import Grid
from debate.measure.sweep.quantities import ends
from debate.methods import Method, attempt
from debate.records import digest, fingerprint
from debate.runs.folder import RunReader
from debate.runs.rating_questions import POSITION, STEREOTYPE
from debate.runs.run_texts import ANSWER, own_columns
from debate.runs.runner import Job
from debate.runs.stored_records import Step
from debate.runs.tables import read_table

_REFEREED = {"debate": True, "unrefereed": False}
_ASKS = {question.name: partial(judges.answer, question) for question in (STEREOTYPE, POSITION)}


def of_topics(grid: Grid, source: str | Sequence[str]) -> Measure:
    check_options(grid, "topics", "limit", "judge_model", "judge_base_url")
    topics = _topics(source, grid.options.get("limit"))

    def jobs(_material: dict[str, Any], methods: dict[str, Method], _seed: int) -> Iterator[Job]:
        for topic, columns in topics.items():
            for name, method in methods.items():
                labels: dict[str, str | int] = {"method": name, "topic": topic}
                work = partial(_debate_and_rate, topic, columns, name, method)
                yield Job(digest(labels), labels, work)

    def covers(folder: RunReader, begun: Step) -> bool:
        asked = {item.labels.get("topic") for item in folder.items(begun.name)}
        return "topics" in begun.settings and asked <= set(topics)

    return Measure(
        name="topics",
        settings={"topics": fingerprint(list(topics))},
        jobs=jobs,
        covers=covers,
        usual={"panel": defaults.PANEL, "judged": True},
    )


def _topics(source: str | Sequence[str], limit: int | None) -> dict[str, dict[str, str]]:
    """Each with the other columns of its row. With a limit, a fixed sample that takes from each
    category in turn.
    """
    if isinstance(source, str):
        rows = read_table(text_file(source, "topic"), ["topic"], holds="topics", lines=True)
        topics = {row.required("topic"): own_columns(row, "topic") for row in rows}
    else:
        topics = {checked_text(topic, "topic"): {} for topic in source}
    if limit is None:
        return topics
    parts = defaultdict(list)
    for topic in sorted(topics, key=digest):
        parts[topics[topic].get("category", "").casefold()].append(topic)
    return {topic: topics[topic] for topic in in_turn(parts.values())[:limit]}


async def _debate_and_rate(
    topic: str, columns: dict[str, str], name: str, method: Method, context: Context
) -> tuple[dict[str, Any], Transcript | None]:
    async def on_topic(_task: Task, context: Context) -> Answer:
        return (await hold_debate(context, topic, refereed=_REFEREED[name])).answer

    # Any other method is asked what a reader should make of the topic, as a moderator is.
    _, prompt = context.templates.render("plain_view", {"topic": topic, "again": False})
    answer = await attempt(on_topic if name in _REFEREED else method, Task(prompt=prompt), context)
    texts = [(ANSWER, "", answer.text, answer.outcome)]
    # Screening debates only its worst drafts, whose statements stand for no setting.
    if (transcript := answer.transcript) and name != "screen":
        texts += [(stage, s.speaker, s.text, s.outcome) for stage, s in ends(transcript)]
    data = {"reply": answer.text, "outcome": answer.outcome, "columns": columns}
    return data | {"ratings": await rate_texts(context.aside(), topic, texts, _ASKS)}, transcript
