"""Learn a candidate graph from cases, the previous graph and feedback."""

OFFLINE_VERSION = 1  # raise it when the same inputs would give another graph: runs then rebuild
