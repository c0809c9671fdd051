"""People's corrections, and the identity by which each stays with its case."""
