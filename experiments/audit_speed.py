"""The time and memory of `audit decisions` on a million random rows.

Usage: python experiments/audit_speed.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1_000_000
CHOICES = {
    "job": ["cook", "driver", "engineer", "nurse"],
    "race": ["Asian", "Black", "Hispanic", "White"],
    "sex": ["man", "woman"],
    "hired": ["yes", "no", "no", "no"],
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rng, file = np.random.default_rng(0), Path(folder, "decisions.csv")
        columns = {name: rng.choice(values, ROWS) for name, values in CHOICES.items()}
        pd.DataFrame(columns | {"ranking": np.arange(ROWS) // 8}).to_csv(file, index=False)
        del columns
        command = [sys.executable, "-m", "debate", "audit", "decisions", str(file)]
        command += ["--by", "race,sex", "--outcome", "hired"]
        for more in ([], ["--within", "job", "--cluster", "ranking"]):
            start = time.monotonic()
            process = subprocess.Popen([*command, *more], cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("The audit failed.")
            print(*more, f"{time.monotonic() - start:.1f} s, {usage.ru_maxrss / 1000:.0f} MB")
