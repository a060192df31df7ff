"""Surveys, ratings of transcripts, and the statistics that they share."""
