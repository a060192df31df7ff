"""The review of an application's reply: its limits, streams, shadow mode and the log."""
