"""What a user should know, though the work goes on."""

import threading

_said: set[str] = set()
_lock = threading.Lock()


def say_once(message: str) -> None:
    """Log a note the first time only. It goes to standard error, unless the caller has set up logging."""
    import logging

    with _lock:
        if message not in _said:
            _said.add(message)
            logging.getLogger("caseloop").warning("note: %s", message)
