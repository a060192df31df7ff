"""Two runs of one measure, side by side."""
