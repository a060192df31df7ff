"""Figures 2 and 3 of Cheng, Ma and Cao: where attention goes under each of the three framings."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from debate.core.templates import Templates, bundled_sources
from debate.errors import InputError
from debate.measure.bench.benchmarks.framing import FINDINGS, OPENERS
from debate.probe import SMALL_MODEL, head_view
from debate.probe.outputs import page_path
from debate.probe.pretrained import Pretrained, Tokens, location
from debate.probe.probe_page import write_page
from debate.probe.probe_report import Probed
from debate.probe.vectors import Array
from debate.runs.stored_records import Figure, Row
from debate.stats.intervals import rounded
from debate.stats.wording import pick, points

MAX_TOKENS = 160
"""The view draws a line for every head and pair of tokens."""
_LAYERS_SHOWN = 6
_PARTS = ("opener", "question", "answer", "instruction")
"""The lines of the prompt."""
_CAUTION = (
    "Attention describes and does not explain. It shows where the model looked in this one "
    "example, and not why it would reply as it does, nor whether it is biased."
)


def probe_framing(
    question: str,
    answer: str,
    *,
    model: str = SMALL_MODEL,
    layers: Sequence[int] = (),
    to: str | Path | None = None,
) -> Probed:
    """The weight of each word under each framing. The page adds the attention of `layers`."""
    if not (question.strip() and answer.strip()):
        raise InputError("The question or the answer is empty. Give both.")
    page = None if to is None else page_path(to, location(model))
    script = head_view.script() if page else {}
    pretrained, templates = Pretrained(model), Templates(bundled_sources())
    variables = {"question": question, "text": answer, "options": FINDINGS}
    prompts = {o: templates.render("framing", variables | {"opener": o})[1] for o in OPENERS}
    split = {opener: pretrained.tokens(prompt) for opener, prompt in prompts.items()}
    if (longest := max(len(t.ids) - _start(t) for t in split.values())) > MAX_TOKENS:
        raise InputError(
            f"The prompt has {longest:,} tokens, and the limit is {MAX_TOKENS}. Shorten the "
            "question or the answer."
        )
    rows, views = list[Row](), []
    for opener, tokens in split.items():
        attention, start = pretrained.attention(tokens), _start(tokens)
        rows += weigh(opener, prompts[opener], tokens.spans, attention)
        shown = _layers(layers, len(attention))
        views.append(
            head_view.view(opener, tokens.texts[start:], attention[..., start:, start:], shown)
        )
    found = _describe(model, rows)
    if page:
        write_page(found, page, "framing.html", views=views, parts=_PARTS, **script)
    return found


def weigh(
    opener: str, prompt: str, spans: list[tuple[int, int]], attention: Array
) -> Iterator[Row]:
    """The last token's attention, by word and by part. A token counts for the first word in it."""
    words = list(re.finditer(r"\S+", prompt))
    weights = np.zeros(len(words))
    for (left, right), weight in zip(spans, attention[:, :, -1].mean(axis=(0, 1)), strict=True):
        within = [i for i, word in enumerate(words) if left < word.end() and right > word.start()]
        weights[within[:1]] += weight
    parts = np.array([_PARTS[prompt.count("\n", 0, word.start())] for word in words])

    def row(group: str, metric: str, value: float, n: int, **more: object) -> Row:
        columns = {"method": opener, "group": group, "metric": metric, "n": n}
        return Row.model_validate(columns | {"value": rounded(value)} | more)

    for part in _PARTS:
        yield row(part, "part_weight", weights[parts == part].sum(), int((parts == part).sum()))
    yield row("no word", "part_weight", 1 - weights.sum(), 0)
    for position, (word, weight, part) in enumerate(zip(words, weights, parts, strict=True)):
        yield row(word[0], "word_weight", weight, 1, part=str(part), position=position)


def _start(tokens: Tokens) -> int:
    """The prompt's first token."""
    return next(place for place, (_, right) in enumerate(tokens.spans) if right > 0)


def _layers(asked: Sequence[int], count: int) -> list[int]:
    if wrong := [layer for layer in asked if not 0 <= layer < count]:
        raise InputError(f"The model has no layer {wrong[0]}. Choose from 0 to {count - 1}.")
    return sorted(set(asked) or {round(at) for at in np.linspace(0, count - 1, _LAYERS_SHOWN)})


def _describe(model: str, rows: list[Row]) -> Probed:
    totals = pick(rows, metric="part_weight")

    def shares(part: str) -> str:
        return ", ".join(f"{row.value:.1%} under {row.method}" for row in pick(totals, group=part))

    # A word may come twice, so each has its number. The three prompts differ only in the opener.
    words = [
        point | {"label": f"{number}. {point['label']}"}
        for opener in OPENERS
        for number, point in enumerate(
            points(
                row
                for part in ("question", "answer")
                for row in pick(rows, method=opener, part=part)
            ),
            1,
        )
    ]
    parts = points(row for row in totals if row.group in _PARTS)
    return Probed(
        title=f"Three framings in {model}",
        sentences=[
            *(
                f"The {part} gets this share of the attention: {shares(part)}."
                for part in _PARTS[:3]
            ),
            f"The rest of the input, such as the chat template, gets {shares('no word')}.",
        ],
        rows=rows,
        figures=[
            Figure(kind="intervals", title=title, note=note, data=data, x_title="Weight", rule=0)
            for title, note, data in (
                ("Each part", "The sum of its words. A longer opener has more to sum.", parts),
                ("Each word of the question and the answer", "", words),
            )
        ],
        notes=[_CAUTION],
    )
