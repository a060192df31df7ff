"""Look inside a model: its embeddings, word weights and attention."""

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
