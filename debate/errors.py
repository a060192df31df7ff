"""What can go wrong. Each message is one line that names the cause and the remedy."""


class DebateError(Exception):
    """The base of every error that fairdebate raises on purpose."""

    _status: int | None = None
    """The HTTP status with which a model's server answered, if that is the cause."""
    _in_review = False
    """Whether it came from a review's own calls, after the caller's request was answered."""


class InputError(DebateError):
    """The user's mistake: a bad argument, file, name or key."""


class RunError(DebateError):
    """The work failed although the input was sound."""


class ItemError(RunError):
    """One item failed. The rest of a batch goes on."""


class PromptTooLongError(ItemError, InputError):
    """The user's mistake, but one that spoils a single item."""


class UnusableRepliesError(ItemError):
    """The calls came back and are stored, so a resume would fail in the same way."""


class NoAnswerError(UnusableRepliesError):
    """It is the measured model, and not the referee, that gave nothing to work with."""

    def __init__(self, message: str, *, refused: bool) -> None:
        super().__init__(message)
        self.refused = refused


class TransientError(ItemError):
    """A failed call that may succeed if it is sent again."""

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimitError(TransientError):
    """A 429, which holds back every call and not only the one that met it."""


class UnreachableError(TransientError):
    """Nothing answers at the server's address."""


class BudgetSpentError(RunError):
    """The run has made as many calls as it was allowed."""
