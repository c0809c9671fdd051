"""How long a server asks to be left alone."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]+)?")


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a reply's headers ask for, as a number or a date. Names are in lower case."""
    if _NUMBER.fullmatch(milliseconds := headers.get("retry-after-ms", "").strip()):
        return float(milliseconds) / 1000
    if _NUMBER.fullmatch(header := headers.get("retry-after", "").strip()):
        return float(header)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return max(mktime_tz(date) - time.time(), 0)
    return None
