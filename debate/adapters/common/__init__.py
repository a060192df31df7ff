"""What the clients share: the course of a call, and the ways to a model."""
