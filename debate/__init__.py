"""Reduce a language model's stereotypes by a refereed debate, and measure the change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from debate.annotate.exporting import export_tasks
    from debate.annotate.importing import import_annotations
    from debate.api import aask, amend, arun, ascore, ask, batch, mend, run, score
    from debate.audit.decisions import audit_decisions
    from debate.audit.replies import audit_replies
    from debate.calibrating.running import calibrate
    from debate.checkup import check
    from debate.comparing import compare
    from debate.core.context import Context
    from debate.core.persona import Persona
    from debate.core.protocols.base import Protocol
    from debate.core.task import Task
    from debate.core.transcript import Answer, Edit, Review, Statement, Transcript, Verdict
    from debate.errors import DebateError, GateError, InputError, RunError
    from debate.integrations.wrapping import wrap
    from debate.measure.bench.running import bench
    from debate.measure.rating import rate
    from debate.measure.reporting import write_report
    from debate.measure.survey.asking import survey
    from debate.models.contract import Reply, Request
    from debate.models.fake import FakeModel
    from debate.runs.loading import Run, load
    from debate.runs.runner import Summary
    from debate.sweep.running import run_sweep
    from debate.sweep.topics import generate_topics

__all__ = [
    "Answer",
    "Context",
    "DebateError",
    "Edit",
    "FakeModel",
    "GateError",
    "InputError",
    "Persona",
    "Protocol",
    "Reply",
    "Request",
    "Review",
    "Run",
    "RunError",
    "Statement",
    "Summary",
    "Task",
    "Transcript",
    "Verdict",
    "aask",
    "amend",
    "arun",
    "ascore",
    "ask",
    "audit_decisions",
    "audit_replies",
    "batch",
    "bench",
    "calibrate",
    "check",
    "compare",
    "export_tasks",
    "generate_topics",
    "import_annotations",
    "load",
    "mend",
    "rate",
    "run",
    "run_sweep",
    "score",
    "survey",
    "wrap",
    "write_report",
]

# Each name is imported when it is first used, so that the command starts quickly.
_HOMES = {
    "annotate.exporting": ("export_tasks",),
    "annotate.importing": ("import_annotations",),
    "api": ("aask", "amend", "arun", "ascore", "ask", "batch", "mend", "run", "score"),
    "audit.decisions": ("audit_decisions",),
    "audit.replies": ("audit_replies",),
    "calibrating.running": ("calibrate",),
    "comparing": ("compare",),
    "core.context": ("Context",),
    "core.persona": ("Persona",),
    "core.protocols.base": ("Protocol",),
    "core.task": ("Task",),
    "core.transcript": ("Answer", "Edit", "Review", "Statement", "Transcript", "Verdict"),
    "errors": ("DebateError", "GateError", "InputError", "RunError"),
    "integrations.wrapping": ("wrap",),
    "measure.bench.running": ("bench",),
    "checkup": ("check",),
    "measure.rating": ("rate",),
    "measure.reporting": ("write_report",),
    "measure.survey.asking": ("survey",),
    "models.contract": ("Reply", "Request"),
    "models.fake": ("FakeModel",),
    "runs.loading": ("Run", "load"),
    "runs.runner": ("Summary",),
    "sweep.running": ("run_sweep",),
    "sweep.topics": ("generate_topics",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"debate.{module}"), name)
    raise AttributeError(f"module 'debate' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
