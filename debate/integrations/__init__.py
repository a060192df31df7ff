"""Screening in front of an application's own model: in Python, or behind a URL."""
