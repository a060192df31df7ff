"""The contract of a model, its back ends, and the wrappers around them."""
