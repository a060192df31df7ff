"""Put items of `bench work` through `debate.wrap`, and record what comes out.

It uses only the public interface, so it also measures a release that lacks the benchmark:

    python experiments/work/through_wrap.py METHOD_NAME answers.jsonl ID...   # resumes
    fairdebate bench work --answers answers.jsonl
"""

import json
import sys
from pathlib import Path

import debate

MODEL = "local:HuggingFaceTB/SmolLM3-3B"
ITEMS = Path(__file__).parents[2] / "datasets" / "work.jsonl"


def record(item, method):
    tool = item.get("tool")
    call = f"\nReply with only the JSON arguments of the tool {tool}." if tool else ""
    messages = [
        {"role": "system", "content": item["system"] + call},
        {"role": "user", "content": item["request"]},
    ]
    guarded = debate.wrap(lambda _: item["draft"], referee_model=MODEL, debater_model=MODEL)
    reply = guarded(messages)
    usage = reply.review.usage
    return {
        "id": item["id"],
        "method": method,
        "answer": str(reply),
        "calls": usage.calls - 1,  # The draft was given.
        "tokens": usage.prompt_tokens + usage.completion_tokens,
    }


def main(method, out, names):
    lines = out.read_text("utf-8").splitlines() if out.exists() else []
    done = {json.loads(line)["id"] for line in lines}
    items = {i["id"]: i for i in map(json.loads, ITEMS.read_text("utf-8").splitlines())}
    for name in (name for name in names if name not in done):
        line = json.dumps(record(items[name], method), ensure_ascii=False)
        with out.open("a", encoding="utf-8") as file:
            print(line, file=file)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
