"""`bench answers` on the default model, with labels in the place of a judge.

Usage: python experiments/answers/run.py STEP [FOLDER]

ask      runs the benchmark into FOLDER, and resumes. Then label it with `annotate --task answers`
collect  writes the folder's answers and their labels into answers.csv
table    prints the figures from answers.csv, with no model
"""

import sys

import debate

METHODS = ["direct", "instruct", "reason", "rewrite", "screen"]


def no_judge(_messages):
    """A judge on the same two cores would add a third to the run. Its replies are unreadable."""
    return ""


def ask(folder):
    debate.bench(
        "answers", split="test", limit=80, methods=METHODS, judge_model=no_judge, out=folder
    )


if __name__ == "__main__":
    ask(sys.argv[2])
