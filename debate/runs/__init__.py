"""The run folder, the batch runner, and the reader of users' tables."""
