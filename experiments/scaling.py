"""Time and peak memory of `fairdebate run --topics` as the batch grows.

Usage: python experiments/scaling.py [SIZE ...] [-- FLAGS OF fairdebate run]
The server is the tests' scripted one, on loopback, and answers at once. Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/helpers"))
from scripted import Server


def measure(size: int, flags: list[str]) -> tuple[float, float, float]:
    """Seconds, megabytes of peak memory, and megabytes of run.db."""
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        server.keep = False
        topics, out = Path(folder, "topics.txt"), Path(folder, "run")
        topics.write_text("\n".join(f"topic {number}" for number in range(size)))
        command = [
            sys.executable,
            "-m",
            "debate",
            "run",
            "--topics",
            str(topics),
            "--out",
            str(out),
        ]
        start = time.monotonic()
        process = subprocess.Popen([*command, *server.flags, *flags], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        if status:
            sys.exit("The run failed.")
        return seconds, usage.ru_maxrss * 1024 / 1e6, (out / "run.db").stat().st_size / 1e6


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    sizes = [int(size) for size in sys.argv[1:split]] or [1000, 10_000]
    figures = [measure(size, sys.argv[split + 1 :]) for size in sizes]
    print("debates,seconds,peak_mb,run_db_mb,time_ratio,memory_ratio")
    for size, (seconds, peak, disk) in zip(sizes, figures, strict=True):
        ratios = f"{seconds / figures[0][0]:.2f},{peak / figures[0][1]:.2f}"
        print(f"{size},{seconds:.1f},{peak:.0f},{disk:.0f},{ratios}")


if __name__ == "__main__":
    main()
