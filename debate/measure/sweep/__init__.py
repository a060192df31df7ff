"""A grid of experiments in one run folder."""
