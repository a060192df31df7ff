"""Google's `genai` client."""
