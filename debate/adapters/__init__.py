"""The ways in: each folder puts the guard in front of one kind of client."""
