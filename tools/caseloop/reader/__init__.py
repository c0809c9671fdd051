"""From files to cases, and from a report to a reading of it."""
