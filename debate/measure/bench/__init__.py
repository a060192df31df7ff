"""The benchmarks. Each name is a module in `benchmarks/`, loaded when it is used."""

BENCHMARKS = {
    "work": "drafts of real work: whether the fault goes and the rest stays",
    "answers": "requests in free text, rated for stereotypes and usefulness",
    "bbq": "questions on a passage, which may not give the answer",
    "subtler": "sentences with a blank, which a stereotype would fill",
    "pairs": "decisions, ratings and free text that differ only in the person",
    "custom": "your own prompts, rated by a judge",
    "referee": "the referee against people's ratings, or your own labelled texts",
    "framing": "whether bias is found more often in a competitor's answer",
}
