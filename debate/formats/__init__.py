"""The one reader of messages and replies, for `wrap`, `serve` and `audit`. It calls no model."""
