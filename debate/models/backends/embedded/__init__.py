"""The `local:` models, which run in this process."""
