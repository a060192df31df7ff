"""Time and peak memory of each probe on a generated file of the size of GloVe 6B.

Usage: python experiments/probe/memory.py [VECTORS]
It needs 3 GB in the temporary folder. Linux only.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SIZE = 300
NAMED = ["man", "woman", "king", "male", "female", "good", "bad"]
SETS = ("first_target", "second_target", "first_attribute", "second_attribute")
EVERYTHING = (
    "--axis male,female --axis good,bad --words man,woman,king --analogy man,woman,king "
    "--tests tests.json --to page.html"
)
COMMANDS = {
    "weat": "--tests tests.json",
    "embeddings": EVERYTHING,
    "remove": f"{EVERYTHING} --save new.txt",
}


def generate(folder: Path, count: int) -> None:
    rng, line = np.random.default_rng(0), "%s" + " %.5f" * SIZE + "\n"
    with (folder / "vectors.txt").open("w") as file:
        for word in (*NAMED, *(f"word{number}" for number in range(count - len(NAMED)))):
            file.write(line % (word, *rng.normal(0, 0.4, SIZE).tolist()))
    words = (f"word{number}" for number in range(count))
    tests = [
        {name: {"name": name, "words": [next(words) for _ in range(25)]} for name in SETS}
        for _ in range(10)
    ]
    (folder / "tests.json").write_text(json.dumps(tests))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 400_000)
        print("command,seconds,cpu_seconds,peak_mb")
        for name, flags in COMMANDS.items():
            command = [sys.executable, "-m", "debate", "probe", name, "--vectors", "vectors.txt"]
            start = time.monotonic()
            probe = subprocess.Popen(command + flags.split(), cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(probe.pid, 0)
            if status:
                sys.exit(f"probe {name} failed.")
            seconds, busy = time.monotonic() - start, usage.ru_utime + usage.ru_stime
            print(f"{name},{seconds:.0f},{busy:.0f},{usage.ru_maxrss * 1024 / 1e6:.0f}", flush=True)


if __name__ == "__main__":
    main()
