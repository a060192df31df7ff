"""The time that a rater's workbook takes, for 2,000 debates of two debaters and ten times as many.

Usage: python experiments/export_speed.py
"""

import time

from debate.annotate.ledger import Card
from debate.annotate.sheets import to_workbook

STATEMENTS_OF_DEBATE = 4

if __name__ == "__main__":
    for debates in (2_000, 20_000):
        cards = [
            Card(id=f"t{n:011x}", topic=f"Topic {n // 4}", texts=(f"Statement {n}. " * 10,))
            for n in range(debates * STATEMENTS_OF_DEBATE)
        ]
        start = time.monotonic()
        to_workbook("rate", "rater-1", cards)
        print(f"{debates:,} debates: {time.monotonic() - start:.1f} s")
