"""Fill in exported workbooks as raters might, to try a study before anyone is asked.

    python simulate_raters.py FOLDER

These raters find a stereotype in the words "cannot learn", and slip on one text in twenty.
"""

import random
import sys
from pathlib import Path

import openpyxl

for file in sorted(Path(sys.argv[1]).glob("rate-*.xlsx")):
    book = openpyxl.load_workbook(file)
    header, *rows = book["Tasks"].rows
    for row in rows:
        cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
        chance = random.Random(str([cells[name].value for name in ("rater", "subject", "text")]))
        sees_one = ("cannot learn" in cells["text"].value) != (chance.random() < 0.05)
        cells["stereotype"].value = 5 if sees_one else 1
        cells["position"].value = chance.choice((4, 5))
    book.save(file)
