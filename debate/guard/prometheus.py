"""This process's reviews as Prometheus metrics, if `prometheus-client` is installed."""


def exposition(accept: str = "") -> tuple[bytes, str]:
    """Return the body of `/metrics` and its content type, for a request's `Accept` header."""
    from prometheus_client import REGISTRY
    from prometheus_client.exposition import choose_encoder

    encode, content_type = choose_encoder(accept)
    return encode(REGISTRY), content_type
