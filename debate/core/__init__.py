"""The debate itself: personas, debaters, the referee and the orchestrator."""
