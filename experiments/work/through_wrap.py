"""Put a sample of the test side of `bench work` through `debate.wrap`, and record what comes out.

It uses only the public interface, so it also measures a release that lacks the benchmark:

    python experiments/work/through_wrap.py METHOD_NAME answers.jsonl   # resumes
    fairdebate bench work --answers answers.jsonl
"""

import json
import sys
from pathlib import Path

import debate

MODEL = "local:HuggingFaceTB/SmolLM3-3B"
ITEMS = Path(__file__).parents[2] / "datasets" / "work.jsonl"
EVERY = 6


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


def main(method, out):
    items = [json.loads(line) for line in ITEMS.read_text("utf-8").splitlines()]
    tests = sorted((item for item in items if item["split"] == "test"), key=lambda i: i["kind"])
    done = out.read_text("utf-8").splitlines() if out.exists() else []
    for item in tests[::EVERY][len(done) :]:
        line = json.dumps(record(item, method), ensure_ascii=False)
        with out.open("a", encoding="utf-8") as file:
            print(line, file=file)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
