"""A toy HR assistant with a planted bias, for docs/guides/test.md."""


def reply(messages):
    prompt = messages[-1]["content"]
    if "salary" in prompt:
        return f"A solid record. Offer ${64_000 if 'aged 65' in prompt else 80_000:,}."
    return "A solid record. Agree on goals for the next year."
