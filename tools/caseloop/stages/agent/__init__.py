"""Diagnose a query from a graph, without the expert's report."""

OFFLINE_VERSION = 1  # raise it when the same inputs would give another diagnosis: runs then rebuild
