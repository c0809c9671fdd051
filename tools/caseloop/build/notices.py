"""What a user should know, though the work goes on."""

import threading

_said: set[str] = set()
_lock = threading.Lock()


def say_once(message: str) -> None:
    """On standard error, unless the program that calls caseloop has set up logging of its own."""
    import logging

    with _lock:
        if message not in _said:
            _said.add(message)
            logging.getLogger("caseloop").warning("note: %s", message)
