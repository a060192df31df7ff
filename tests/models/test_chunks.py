from debate.models import chunks


def test_a_stream_adds_up_although_it_repeats_names_and_brings_fields_late():
    def part(arguments, url):
        call = {"index": 0, "id": "a", "function": {"name": "f", "arguments": arguments}}
        return chunks.delta({}, role="assistant", tool_calls=[call], annotations=[{"url": url}])

    end = {"index": 0, "delta": {}, "finish_reason": "stop", "native_finish_reason": "SAFETY"}
    events = [chunks.delta({}, 1, content="B"), part("{", "u"), part("}", "v")]
    first, second = chunks.assembled([*events, chunks.chunk({}, end)])["choices"]
    assert first["message"] == {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"index": 0, "id": "a", "function": {"name": "f", "arguments": "{}"}}],
        "annotations": [{"url": "u"}, {"url": "v"}],
    }
    assert (first["native_finish_reason"], second["message"]["content"]) == ("SAFETY", "B")
