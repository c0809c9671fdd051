"""Atomic writes, receipts, history, locks, subprocesses and executors. Knows files, not graphs."""
