"""Writing what each case states into the graph, so that one thing is one node."""
