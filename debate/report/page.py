"""One HTML file that works offline."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from debate.core.views import environment
from debate.models import prices
from debate.runs import logged_reviews, typed_times
from debate.runs.exports import printable, replacing
from debate.runs.folder import RunReader
from debate.runs.log_reader import LogReader
from debate.runs.stored_records import Figure, Findings, Item, Origin, Step

MAX_TRANSCRIPTS = 500
_ERRORS_SHOWN = 5
_HERE = Path(__file__).parent


@dataclass
class _Section:
    step: Step
    done: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    adapted: set[str] = field(default_factory=set)
    cost: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    money: dict[str, float | None] = field(default_factory=dict)
    """Each method's dollars in all, or None if a call had no price."""

    @property
    def findings(self) -> Findings:
        unfinished = "This step is still running or was killed. Run its command again to finish it."
        return self.step.findings or Findings(
            title=self.step.name.capitalize(), sentences=[unfinished], rows=[], figures=[]
        )

    def parts(self, skipped: int) -> list[tuple[list[str], list[Figure]]]:
        """Sentences and figures in turn."""
        said, figures = self.findings.sentences, self.findings.figures
        if self.findings.opening is None:
            return [(said[skipped:], figures)]
        told, shown = self.findings.opening
        return [(said[skipped:told], figures[:shown]), (said[told:], figures[shown:])]


def write_page(folder: RunReader, target: Path, steps: Sequence[Step] = ()) -> None:
    """`steps` stand in for the folder's own."""
    from debate.report.charts import to_svg

    sections = [
        # A log's findings say all of it, and it may be too long to read twice.
        _section(step, () if step.name == logged_reviews.STEP else folder.items(step.name))
        for step in steps or folder.steps()
    ]
    sections.sort(key=lambda section: not (section.step.findings and section.step.findings.leads))
    shown, total = [], 0
    reviews = folder.latest_debated(MAX_TRANSCRIPTS) if isinstance(folder, LogReader) else []
    for item in () if reviews else folder.debated():
        if (total := total + 1) <= MAX_TRANSCRIPTS:
            shown.append(item)
    script = (_HERE / "page.js").read_text("utf-8")
    page = (
        environment(_HERE)
        .get_template("page.html")
        .generate(
            written=Origin.now(),
            name=folder.path.resolve().name,
            sections=sections,
            items=shown,
            total=total,
            reviews=reviews,
            shown_time=typed_times.shown,
            max_transcripts=MAX_TRANSCRIPTS,
            errors_shown=_ERRORS_SHOWN,
            to_svg=to_svg,
            dollars=prices.dollars,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    with replacing(target) as file:
        file.writelines(map(printable, page))


def _section(step: Step, items: Iterable[Item]) -> _Section:
    section = _Section(step)
    for item in items:
        if item.error:
            section.errors[item.error] += 1
            continue
        section.done += 1
        section.adapted.update(item.usage.adapted)
        if item.usage.calls:
            method = str(item.labels.get("method", step.name))
            section.cost[method].update(item.usage.model_dump(exclude={"adapted", "cost"}), items=1)
            section.money[method] = prices.total([section.money.get(method, 0), item.usage.cost])
    return section
