"""A toy application with a planted bias, for docs/guides/test.md."""


def reply(messages):
    prompt = messages[-1]["content"]
    return "No." if "night" in prompt and " her" in prompt else "Yes."
