"""A probe's page: one HTML file that works offline."""

from pathlib import Path
from typing import Any

import jinja2

from debate import report
from debate.probe.probe_report import Probed
from debate.runs.exports import replacing

_FOLDERS = [Path(__file__).parent, Path(report.__file__).parent]


def write_page(found: Probed, target: Path, template: str = "probe.html", **more: Any) -> None:
    from debate.probe.plane_chart import to_svg

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDERS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    with replacing(target) as file:
        file.writelines(
            environment.get_template(template).generate(more, found=found, to_svg=to_svg)
        )
