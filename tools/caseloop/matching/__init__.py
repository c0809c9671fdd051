"""How observations meet a graph. Learning and diagnosis share it, so that they cannot disagree."""
