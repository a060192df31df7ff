"""Anthropic's client, and its Messages API, which the proxy offers too."""
