"""Whether a criterion could be false, going by its words and its commands. What is in doubt could be."""
