"""Expected failures. Each is shown as one message, without a traceback."""


class CaseloopError(Exception):
    """Work could not be done. `status` is the exit status of the process."""

    status = 1


class InputError(CaseloopError, ValueError):
    """A file, setting or argument is wrong. The message names it and says what to do."""

    status = 2


class StageError(CaseloopError):
    """An engine or a service failed, or returned something invalid."""
