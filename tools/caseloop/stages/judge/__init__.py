"""Score an agent's report against the expert's, without the graph."""

OFFLINE_VERSION = 2  # raise it when the same inputs would give another verdict: runs then rebuild
