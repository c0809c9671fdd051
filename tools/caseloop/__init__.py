"""Turn incident write-ups into a causal knowledge graph that diagnoses new incidents."""

__version__ = "0.1.0"
