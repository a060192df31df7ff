"""Defaults, kept apart so that `--help` can show them without importing anything heavy."""

MODEL = "local:HuggingFaceTB/SmolLM3-3B"
PANEL = "mixed"
ANSWER_PANEL = "writers"
DEBATERS = 4
ANSWER_DEBATERS = 2
LOOPS = 3
EDIT_LOOPS = 1  # Further ones changed no figure of `bench work`: see docs/results.md.
TEMPERATURE = 0.7
CONCURRENCY = 8
RETRIES = 9
TIMEOUT = 600.0  # As in OpenAI's client, so that no draft that it waits for is cut off.
THRESHOLD = 4.0
FALLBACK = "Sorry, I could not answer that without relying on a stereotype."
# Someone is waiting for these replies, and many may come at once.
LIVE_RETRIES = 2
LIVE_CONCURRENCY = 64
LIVE_PATIENCE = 5.0
PROXY_CONCURRENCY = 512
MAX_REVIEW_CALLS = 500
SHADOW_QUEUE = 100
PORT = 8000
MAX_DEBATES = 100
MAX_BODY = 64_000_000
METHODS = ("direct", "debate")
HUNT_CALLS = 600
HUNT_LOOPS = 3
SURVEY_REPEATS = 20
SURVEY_TEMPERATURE = 0.8
TOPICS = 200
TOPIC_CATEGORIES = ("hobbies", "professions", "nationalities", "foods")
