"""Name the columns of a user's file that nothing reads."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

from debate.runs.tables import TableRow

_log = logging.getLogger(__name__)


def name_unused(path: Path, rows: Iterable[TableRow], used: Collection[str]) -> None:
    filled = dict.fromkeys(name for row in rows for name, cell in row.cells.items() if cell)
    if unused := [repr(name[:40]) for name in filled if name not in used]:
        _log.warning(
            "%s has columns that are not used: %s. Those that are read are %s.",
            path,
            ", ".join(unused),
            ", ".join(used),
        )
