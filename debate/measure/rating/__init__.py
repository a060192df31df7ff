"""A judge's ratings of a run that exists."""
