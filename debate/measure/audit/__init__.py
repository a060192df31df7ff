"""Audits of what an application has already said and decided."""
