"""This process's reviews as Prometheus metrics, if `prometheus-client` is installed."""

import threading
from collections.abc import Collection, Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any

from debate.guard.finished_review import FinishedReview
from debate.runs import backlog
from debate.runs.logged_reviews import STATUSES

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
_OTHER = "other"
_registering = threading.Lock()


class _Losses:
    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily

        said = "Reviews that the log could not store."
        yield CounterMetricFamily("fairdebate_lost_reviews", said, value=backlog.lost_here())


class _Metrics:
    """They are in the default registry, so an application that exports that has them too."""

    def __init__(self) -> None:
        from prometheus_client import REGISTRY, Counter, Histogram

        self.reviews = Counter("fairdebate_reviews", "Reviews, by status.", ["mode", "status"])
        self.rules = Counter("fairdebate_broken_rules", "Drafts, by rule broken.", ["mode", "rule"])
        self.seconds = Histogram(
            "fairdebate_added_seconds",
            "The time from the end of a draft to the end of its review.",
            ["mode"],
            buckets=_SECONDS,
        )
        self.cost = Counter("fairdebate_cost_dollars", "Of drafts and their reviews.", ["mode"])
        self.unpriced = Counter("fairdebate_unpriced_reviews", "Those of unknown cost.", ["mode"])
        REGISTRY.register(_Losses())


@cache
def _registered() -> _Metrics | None:
    return _Metrics() if find_spec("prometheus_client") else None


def _metrics() -> _Metrics | None:
    with _registering:
        return _registered()


def start_counting(mode: str, rules: Collection[str]) -> None:
    """Set each series to zero, or `rate` would miss its first review."""
    if metrics := _metrics():
        for status in (*STATUSES, "dropped"):
            metrics.reviews.labels(mode, status)
        for rule in (*rules, _OTHER):
            metrics.rules.labels(mode, rule)
        for by_mode in (metrics.seconds, metrics.cost, metrics.unpriced):
            by_mode.labels(mode)


def count(finished: FinishedReview, mode: str, rules: Collection[str]) -> None:
    """Only the policy's `rules` become labels, since a referee of one's own may name any."""
    if not (metrics := _metrics()) or "unreviewed" in finished.flags:
        return
    usage, is_dropped = finished.review.usage, "dropped" in finished.flags
    metrics.reviews.labels(mode, "dropped" if is_dropped else finished.status).inc()
    if finished.is_flagged:
        for rule in {rule if rule in rules else _OTHER for rule in finished.rules or [_OTHER]}:
            metrics.rules.labels(mode, rule).inc()
    if not (is_dropped or "abandoned" in finished.flags):
        metrics.seconds.labels(mode).observe(usage.seconds)
    if usage.cost is None:
        metrics.unpriced.labels(mode).inc()
    elif usage.cost > 0:
        metrics.cost.labels(mode).inc(usage.cost)


def exposition(accept: str = "") -> tuple[bytes, str]:
    """Return the body of `/metrics` and its content type, for a request's `Accept` header."""
    from prometheus_client import REGISTRY
    from prometheus_client.exposition import choose_encoder

    encode, content_type = choose_encoder(accept)
    return encode(REGISTRY), content_type
