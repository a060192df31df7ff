"""What can go wrong. Each message is one line that names the cause and the remedy."""

from typing import Any


class DebateError(Exception):
    """The base of every error that fairdebate raises on purpose."""

    status: int | None = None
    """The HTTP status with which a model's server answered, if that is the cause."""
    detail = ""
    """All that the server said. It may hold a key, so it is searched and never shown."""
    in_review = False
    """Whether it came from a review's own calls, after the caller's request was answered."""
    review_id = ""
    """That of the review that failed, by which the log has it."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickled without `__init__`, whose arguments differ from kind to kind."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class InputError(DebateError):
    """The user's mistake: a bad argument, file, name or key."""


class GateError(DebateError, AssertionError):
    """A condition of `fail_if` holds, or too few answers were read to tell."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result
        """What the function would have returned."""


class RunError(DebateError):
    """The work failed although the input was sound."""


class ItemError(RunError):
    """One item failed. The rest of a batch goes on."""


class PromptTooLongError(ItemError, InputError):
    """The user's mistake, but one that spoils a single item."""


class RejectedError(ItemError):
    """The server will not take this request as it is, perhaps for one of its parameters."""


class BlockedError(ItemError):
    """A filter stopped this prompt or its reply. In a measure, that is a refusal."""


class MalformedReplyError(ItemError):
    """The server withheld a reply that broke the schema. In a measure, that is unreadable."""


class UnusableRepliesError(ItemError):
    """The calls came back, but gave nothing to work with."""


class MentionError(UnusableRepliesError):
    """A text cannot be masked or swapped whole. The message quotes nothing but that text."""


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
    """A 429. In a batch it holds back every call, and not only the one that met it."""


class BrokenOffError(TransientError):
    """The reply came late or in part. The message quotes nothing of it."""


class UnreachableError(TransientError):
    """Nothing answers at the server's address."""


class LongPauseError(RunError):
    """The server asks for a pause that is too long to wait out."""

    retry_after: float | None = None


class BusyError(RunError):
    """Every call in flight is stuck, so there is no room for another."""


class CallLimitError(RunError):
    """The review of one request would take more calls than it may."""


class DeadlineError(RunError):
    """The review took longer than the caller allows."""


class UnresolvedError(RunError):
    """No repair passed the referee, and no fallback message can or should go out."""


class BudgetSpentError(RunError):
    """The run has made as many calls as it was allowed."""
