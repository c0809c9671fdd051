"""Entry points with the names and flags of the reference system."""
