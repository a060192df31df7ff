"""The report: it draws the tables that a run folder stores, and knows no measure."""
