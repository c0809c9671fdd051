"""Learn a candidate graph from cases, the previous graph and feedback."""
