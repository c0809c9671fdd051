"""Score an agent's report against the expert's, without the graph."""
