"""Vega-Lite to SVG, in a process of its own, for which this file is also the script.

The JavaScript engine aborts its process if it cannot reserve some 60 GB of addresses, as under
`ulimit -v`. `multiprocessing` would not do here, since it runs the user's script again.
"""

import atexit
import faulthandler
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

_SECONDS_FOR_A_CHART = 120


class Renderer:
    """Starts its process at the first chart, and again after a failure."""

    def __init__(self) -> None:
        self.forget()
        atexit.register(self.stop)

    def forget(self) -> None:
        """For a forked child, which must not talk to its parent's process."""
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def svg(self, spec: dict[str, Any]) -> str | None:
        """None if the chart could not be drawn."""
        with self._lock:
            drawn = None
            try:
                with suppress(OSError, ValueError):
                    drawn = self._ask(spec)
            finally:
                if drawn is None:  # Also after Ctrl-C, or the next chart would get this answer.
                    self.stop()
            return drawn

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def _ask(self, spec: dict[str, Any]) -> str:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(spec).encode() + b"\n")
        self._process.stdin.flush()
        return str(json.loads(self._process.stdout.readline()))


def _serve() -> None:
    """Answer each line of JSON with one, until the input ends."""
    import vl_convert

    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS_FOR_A_CHART, exit=True)
        svg = vl_convert.vegalite_to_svg(json.loads(line), allowed_base_urls=[])
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(svg), flush=True)


if __name__ == "__main__":
    _serve()
