"""Dependable builds: atomic writes, receipts, history, locks and subprocesses. Knows files, not graphs."""
