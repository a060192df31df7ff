"""Look inside a model: its embeddings, word weights and attention."""
