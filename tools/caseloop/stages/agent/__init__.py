"""Diagnose a query from a graph, without the expert's report."""
