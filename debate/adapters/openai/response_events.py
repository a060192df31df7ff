"""The items of a response in OpenAI's Responses API, and the events that stream them."""

import secrets
from collections.abc import Iterable, Iterator, Sequence

from debate.formats.response_format import parts_in, text_in
from debate.guard.shown_review import KEY
from debate.models import chats
from debate.models.chats import Json

_TEXT_DELTA = "response.output_text.delta"
_ANNOTATION = "response.output_text.annotation.added"
_PLACE = ("item_id", "output_index", "content_index")


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"


def text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def message(*parts: Json) -> Json:
    fields = {"type": "message", "role": "assistant", "status": "completed"}
    return fields | {"id": new_id("msg"), "content": list(parts)}


def text_of(event: Json) -> str:
    return (event.get("delta") or "") if event.get("type") == _TEXT_DELTA else ""


def numbered(events: Iterable[Json], sent: Sequence[Json]) -> Iterator[Json]:
    start = sent[-1].get("sequence_number", len(sent) - 1) + 1 if sent else 0
    return (event | {"sequence_number": number} for number, event in enumerate(events, start))


def opening(response: Json) -> Iterator[Json]:
    """The events before any item. They hold neither the text nor the review."""
    told = ("output_text", KEY, "incomplete_details", "usage")
    begun = {key: value for key, value in response.items() if key not in told}
    for state in ("created", "in_progress"):
        yield _event(state, response=begun | {"status": "in_progress", "output": []})


def last(response: Json) -> Json:
    status = response.get("status")
    return _event(status if status in ("incomplete", "failed") else "completed", response=response)


def begun_text() -> tuple[list[Json], Json]:
    """The events that open a first message for text, and the place of that text."""
    item = message()
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    return [_item_added(item, 0), _event("content_part.added", **place, part=text_part(""))], place


def text_delta(place: Json, text: str) -> Json:
    return {"type": _TEXT_DELTA, **place, "delta": text, "logprobs": []}


def leading_to(final: Json, sent: Sequence[Json]) -> Iterator[Json]:
    """The events from those `sent`, which are none or end with text, to the end of `final`."""
    if not sent:
        yield from opening(final)
        for index, item in enumerate(final.get("output") or ()):
            yield from _of_item(item, index)
        yield last(final)
        return
    place = {key: sent[-1][key] for key in _PLACE}
    index = place["output_index"]
    here = [e for e in sent if all(e.get(key) == place[key] for key in _PLACE)]
    begun = "".join(map(text_of, here))
    notes = [e["annotation"] for e in here if e.get("type") == _ANNOTATION]
    if _is_mended(final, sent, place):
        yield from _rest_of_items(final, place, begun, notes)
        return
    rest = text_in(final).removeprefix("".join(map(text_of, sent)))
    whole = (part for part in parts_in(final) if part.get("text") == begun + rest)
    later = [note for part in whole for note in part.get("annotations") or () if note not in notes]
    done = [e for e in sent if e.get("type") == "response.content_part.done"]
    parts = [e["part"] for e in done if e["output_index"] == index]
    parts.append(text_part(begun + rest) | {"annotations": notes + later})
    yield from _end_of_part(parts[-1], place, rest, notes)
    item = message(*parts) | {"id": place["item_id"]}
    yield _event("output_item.done", output_index=index, item=item)
    output = [*(e["item"] for e in sent if e.get("type") == "response.output_item.done"), item]
    for item in final["output"]:
        if item["type"] != "message" and item.get("id") not in [i.get("id") for i in output]:
            yield from _of_item(item, len(output))
            output.append(item)
    # The SDK refuses a stream whose response changes its id.
    yield last(final | {"id": sent[0].get("response", final)["id"], "output": output})


def _is_mended(final: Json, sent: Sequence[Json], place: Json) -> bool:
    """Whether `final` is still the response that the stream began, and no new answer."""
    begun = final["output"][place["output_index"] :][:1]
    is_same = sent[0].get("response", final)["id"] == final["id"]
    return is_same and [item.get("id") for item in begun] == [place["item_id"]]


def _rest_of_items(final: Json, place: Json, begun: str, notes: Sequence[Json]) -> Iterator[Json]:
    index, number = place["output_index"], place["content_index"]
    item = final["output"][index]
    part = item["content"][number]
    yield from _end_of_part(part, place, part["text"].removeprefix(begun), notes)
    yield from _of_parts(item, index, number + 1)
    yield _event("output_item.done", output_index=index, item=item)
    for later, item in enumerate(final["output"][index + 1 :], index + 1):
        yield from _of_item(item, later)
    yield last(final)


def _of_parts(item: Json, index: int, first: int = 0) -> Iterator[Json]:
    for number, part in enumerate((item.get("content") or [])[first:], first):
        place = {"item_id": item.get("id"), "output_index": index, "content_index": number}
        empty = {"refusal": ""} if "refusal" in part else text_part("")
        yield _event("content_part.added", **place, part=part | empty)
        yield from _end_of_part(part, place, part.get("text") or "")


def _of_item(item: Json, index: int) -> Iterator[Json]:
    where = {"item_id": item.get("id"), "output_index": index}
    yield _item_added(item, index)
    if item.get("type") == "message":
        yield from _of_parts(item, index)
    elif item.get("type") == "function_call":
        yield _event("function_call_arguments.delta", **where, delta=item["arguments"])
        said = {"name": item["name"], "arguments": item["arguments"]}
        yield _event("function_call_arguments.done", **where, **said)
    yield _event("output_item.done", output_index=index, item=item)


def _item_added(item: Json, index: int) -> Json:
    empty: dict[object, Json] = {"message": {"content": []}, "function_call": {"arguments": ""}}
    if item.get("type") in empty:
        item = item | empty[item["type"]] | {"status": "in_progress"}
    return _event("output_item.added", output_index=index, item=item)


def _end_of_part(
    part: Json, place: Json, unsent: str, sent_notes: Sequence[Json] = ()
) -> Iterator[Json]:
    if "refusal" in part:
        yield _event("refusal.delta", **place, delta=part["refusal"])
        yield _event("refusal.done", **place, refusal=part["refusal"])
    else:
        yield from (text_delta(place, word) for word in chats.words(unsent))
        for number, note in enumerate(part.get("annotations") or ()):
            if note not in sent_notes:
                yield {"type": _ANNOTATION, **place, "annotation_index": number, "annotation": note}
        yield _event("output_text.done", **place, text=part.get("text") or "", logprobs=[])
    yield _event("content_part.done", **place, part=part)


def _event(kind: object, **fields: object) -> Json:
    return {"type": f"response.{kind}", **fields}
