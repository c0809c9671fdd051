"""Giving an engine's calls to workers: in order, within the budget, and resumably."""
