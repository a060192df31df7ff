"""Benchmarks: public sets with gold labels, paired prompts, and the user's own."""
