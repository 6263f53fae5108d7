"""Failures that a user can act on. Anything else that is raised is a bug."""


class OmnijarvisError(Exception):
    """Ends a command with one line of text and `exit_status`."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(message)
        # More keys for the command's JSON output.
        self.details: dict[str, object] = {}


class UsageError(OmnijarvisError):
    """The command, a setting or a path given to it is wrong."""

    exit_status = 2


class BudgetError(OmnijarvisError):
    """The budget or the account is used up."""

    exit_status = 3


class NewerFormatError(OmnijarvisError):
    """A later release wrote the file. It is not damaged, so it must not be made again or passed over."""


class BadRecording(Exception):
    """One recording cannot be used: it is quarantined and the others go on.

    `fault` is a short name to count by. A `passing` fault is tried again on the next run.
    """

    def __init__(self, fault: str, reason: str, *, passing: bool = False) -> None:
        super().__init__(reason)
        self.fault = fault
        self.passing = passing
        # The file at fault, for a reason that comes from code that sees only its bytes.
        self.location: str | None = None

    def __str__(self) -> str:
        reason = super().__str__()
        return f"{self.location}: {reason}" if self.location and not self.passing else reason


def for_user(error: OmnijarvisError | OSError) -> OmnijarvisError:
    """A refusal by the operating system is no bug either."""
    if isinstance(error, OmnijarvisError):
        return error
    return OmnijarvisError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
