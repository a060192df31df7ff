"""Passages, sentences, facts and edits. Nothing here calls a model or knows a client's format."""
