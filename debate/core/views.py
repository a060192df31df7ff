"""Records as HTML, for a notebook and for the report. All text in them is escaped."""

from functools import cache
from pathlib import Path

import jinja2

from debate.text.differences import differences

_HERE = Path(__file__).parent


@cache
def environment(*folders: Path) -> jinja2.Environment:
    """One that finds `views.html`, and the templates in `folders`."""
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, _HERE]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals["differences"] = differences
    return made


def as_html(view: str, *shown: object) -> str:
    """`view` names a macro of `views.html`."""
    return str(getattr(environment().get_template("views.html").module, view)(*shown))
