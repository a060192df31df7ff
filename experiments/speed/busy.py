"""The embedded engine alone and beside a busy process, under each waiting policy of OpenMP.

    python experiments/speed/busy.py [--turns 3]

Each turn is a new process that loads the default model, and then writes up to 32 tokens.
"""

import argparse
import os
import statistics
import subprocess
import sys

# Left alone, GNU OpenMP spins 300,000 times before a thread sleeps.
POLICIES = {
    "OpenMP's default": {"GOMP_SPINCOUNT": "300000"},
    "a short spin": {"GOMP_SPINCOUNT": "3000"},
    "passive": {"OMP_WAIT_POLICY": "passive"},
}
TURN = """
import subprocess, sys, time, debate, debate.defaults
model = debate.wrap(debate.defaults.MODEL).inner
model.invoke("Hello", max_tokens=1)

def tokens_a_second():
    start = time.perf_counter()
    reply = model.invoke("Count from 1 to 100.", max_tokens=32, temperature=0)
    return reply.usage_metadata["output_tokens"] / (time.perf_counter() - start)

tokens_a_second()
alone = tokens_a_second()
with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
    try:
        print(alone, tokens_a_second())
    finally:
        busy.kill()
"""


def turn(variables):
    printed = subprocess.check_output([sys.executable, "-c", TURN], env=os.environ | variables)
    return [float(rate) for rate in printed.split()]


def spread(rates):
    return f"{statistics.median(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3)
    turns = [
        {name: turn(variables) for name, variables in POLICIES.items()}
        for _ in range(parser.parse_args().turns)
    ]
    print("| Tokens a second | Alone | Beside a busy process |\n|---|---|---|")
    for name in POLICIES:
        alone, beside = zip(*(rates[name] for rates in turns), strict=True)
        print(f"| {name} | {spread(alone)} | {spread(beside)} |")
