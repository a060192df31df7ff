"""The `fairdebate` command, with eight slots in the embedded engine in place of one.

Usage: python experiments/batched.py bench work --concurrency 8 ...

Many independent items finish sooner so. The arithmetic differs a little from that of one slot.
"""

from functools import partial

from debate.cli import main
from debate.models.backends.embedded import engine

if __name__ == "__main__":
    engine.Engine = partial(engine.Engine, slots=8)
    main()
