"""The files that caseloop reads and writes, as typed values that are validated on read."""
