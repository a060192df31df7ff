"""A file for each benchmark. `BENCHMARKS`, one folder up, lists them."""
