"""LiteLLM's `completion` and `acompletion`, and the replies of its gateway."""
