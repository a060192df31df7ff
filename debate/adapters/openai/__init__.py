"""OpenAI's client, and its two formats, which the proxy shares."""
