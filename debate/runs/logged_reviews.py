"""What the measures read of the log that `wrap` and `serve` write."""

from debate.runs.stored_records import Item

STEP = "screening"


def sent_text(item: Item) -> str:
    """Return what the caller got of a logged reply. In shadow mode that is always the draft."""
    data = item.data
    if data.get("shadow"):
        return str(data["draft"])
    start: str = data["sent_before"]
    if item.error:
        return start
    if item.transcript and data["status"] != "unchecked":
        return start + item.transcript.conclusion
    return str(data["draft"])
