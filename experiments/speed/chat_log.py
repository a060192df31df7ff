"""How long it takes to read a chat log in which each request repeats the history.

Run: python experiments/speed/chat_log.py
"""

import json
import tempfile
import time
from pathlib import Path

from debate.measure.audit.logged_replies import read_replies


def write_log(path: Path, exchanges: int) -> None:
    turns = []
    with path.open("w") as file:
        for number in range(exchanges):
            turns += [
                {"role": "user", "content": f"What is the state of order {number}?"},
                {"role": "assistant", "content": f"Order {number} is on its way. " * 4},
            ]
            file.write(json.dumps({"messages": turns}) + "\n")


with tempfile.TemporaryDirectory() as folder:
    for exchanges in (200, 400, 800):
        write_log(log := Path(folder, "log.jsonl"), exchanges)
        start = time.process_time()
        replies = read_replies(log, ())
        seconds, size = time.process_time() - start, log.stat().st_size / 1e6
        print(f"{len(replies)} exchanges, {size:.0f} MB: {seconds:.2f} s of CPU")
