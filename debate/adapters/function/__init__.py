"""A plain function."""
