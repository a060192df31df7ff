"""BertViz's head view, with no network.

Its own HTML loads require.js, D3 and jQuery from a CDN, and pastes the tokens into a script. Here
its script runs as it is installed, on the libraries that the XStatic packages carry, and reads the
tokens as data.
"""

import base64
import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from debate import extras
from debate.probe.vectors import Array

_FILES = {
    "xstatic.pkg.jquery": "data/jquery.min.js",
    "xstatic.pkg.d3": "data/d3.js",
    "bertviz": "head_view.js",
}
_SCRIPT = """%s;
%s;
for (const PYTHON_PARAMS of JSON.parse(document.getElementById("views").textContent)) {
  const require = {config() {}}, requirejs = (names, run) => run(jQuery, d3);
  const console = {log() {}};
  %s
}
"""


def script() -> dict[str, str]:
    """The page's one script, and the hash by which its security policy lets it run."""
    extras.require("probe", "bertviz", "xstatic")
    extras.require("probe", *_FILES)
    # They are only read: to import BertViz would load IPython and boto3.
    source = _SCRIPT % tuple(
        Path(spec.origin).parent.joinpath(file).read_text("utf-8")
        for package, file in _FILES.items()
        if (spec := find_spec(package)) and spec.origin
    )
    digest = hashlib.sha256(source.encode()).digest()
    return {"script": source, "script_hash": base64.b64encode(digest).decode()}


def view(name: str, tokens: list[str], attention: Array, layers: list[int]) -> dict[str, Any]:
    """The parameters that BertViz's script takes."""
    texts = [token.replace("\n", "\\n") for token in tokens]
    weights = attention[layers].astype(float).round(3).tolist()
    return {
        "name": name,
        "root_div_id": f"view-{name}",
        "attention": [{"attn": weights, "left_text": texts, "right_text": texts}],
        "default_filter": "0",
        "include_layers": layers,
    }
