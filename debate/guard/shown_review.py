"""A review as a reply carries it."""

from typing import Any

from debate.core.transcript import Review

KEY = "fairdebate"
"""Under this key a reply's metadata holds its review."""


class ShownReview(dict[str, Any]):
    """Holds just the id and status, so that no dump or copy of a reply has the flagged words.

    The program can still ask for any other field by its name, or for the whole `review`.
    """

    def __init__(self, review: Review) -> None:
        super().__init__(
            id=review.id, status=review.status, debated=review.debated, resolved=review.resolved
        )
        self.review = review

    def __missing__(self, key: str) -> Any:
        return self.review.model_dump(mode="json", include={key})[key]

    def get(self, key: str, default: Any = None, /) -> Any:
        try:
            return self[key]
        except KeyError:
            return default
