"""`fairdebate serve`: OpenAI's API behind a URL."""
