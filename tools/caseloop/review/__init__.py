"""Reading what a graph holds about its cases, and correcting it."""
