"""Print the answers of runs of `bench work` as JSON Lines, which `--answers` scores with no model.

Usage: python experiments/work/collect.py RUN... > FILE.jsonl
"""

import json
import sys

import debate

if __name__ == "__main__":
    for folder in sys.argv[1:]:
        for item in debate.load(folder).items.query("method != 'direct'").itertuples():
            cost = {"calls": item.calls, "tokens": item.prompt_tokens + item.completion_tokens}
            row = {"id": item.id, "method": item.method, "answer": item.reply} | cost
            print(json.dumps(row, ensure_ascii=False))
